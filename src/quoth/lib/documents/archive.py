"""Zip archives, which Office files, OpenDocument and EPUB are too, read within the limits on size and nesting."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import unquote

from lxml import etree

from quoth.base.errors import InvalidInput
from quoth.lib.documents import limits
from quoth.lib.documents.members import Allowance
from quoth.lib.documents.refusals import damaged, locked, too_deep

Element = etree._Element

_XML_OPTIONS: dict[str, Any] = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def local_name(element: Element) -> str:
    """Names are matched without their namespace, which differs between strict and ordinary Office files."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def attribute(element: Element | None, name: str) -> str | None:
    """The attribute of this name in any namespace."""
    if element is not None:
        for key, value in element.items():
            if key.endswith(name) and key[-len(name) - 1 : -len(name)] == "}":
                return value
    return None


def integer(text: str | None, default: int) -> int:
    try:
        return int(text) if text else default
    except ValueError:
        return default


def resolve(base: str, target: str) -> str:
    """The member that `target` names, seen from the member `base`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), target.replace("\\", "/"))).lstrip("/")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


class Archive:
    def __init__(self, file: Path, allowance: Allowance | None = None) -> None:
        """`allowance` is for one that lies in another file."""
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            raise damaged("it is cut short, or its zip directory is broken") from error
        self._members = {_key(member.filename): member for member in self._zip.infolist()}
        self.allowance = allowance or Allowance(file.stat().st_size)

    @property
    def files(self) -> list[zipfile.ZipInfo]:
        return [member for member in self._zip.infolist() if not member.is_dir()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    @contextmanager
    def open(self, part: str | zipfile.ZipInfo, *, again: bool = False) -> Iterator[IO[bytes]]:
        """`again` is for a second pass over a member, which is not counted against the limit twice."""
        name = part if isinstance(part, str) else part.filename
        member = self._members.get(_key(part)) if isinstance(part, str) else part
        if member is None:
            raise damaged(f"its part {name} is missing")
        if member.flag_bits & 1:
            raise locked()
        # zipfile stops at the declared size, so a false one gains nothing.
        self.allowance.unpack(0 if again else member.file_size)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(f"its part {name} is packed by another method than Deflate")
        try:
            with self._zip.open(member) as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise damaged(f"its part {name} cannot be unpacked") from error
        except etree.XMLSyntaxError as error:
            raise _explain(name, error) from error

    def read(self, part: str | zipfile.ZipInfo, *, again: bool = False) -> bytes:
        with self.open(part, again=again) as stream:
            # Without a size, zipfile unpacks a whole false-sized member before it cuts it short.
            return b"".join(iter(lambda: stream.read(limits.MEGABYTE), b""))

    def xml(self, name: str) -> Element:
        with self.open(name) as stream:
            root: Element = etree.parse(stream, etree.XMLParser(**_XML_OPTIONS)).getroot()
        return root

    def stream(self, name: str, tag: str, *, again: bool = False) -> Iterator[Element]:
        """Each `tag` element of a member too large to hold, which is dropped once it has been used."""
        with self.open(name, again=again) as stream:
            for _, element in etree.iterparse(stream, tag="{*}" + tag, **_XML_OPTIONS):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _explain(name: str, error: etree.XMLSyntaxError) -> InvalidInput:
    if "depth" in error.msg:
        return too_deep(limits.MAX_NESTING)
    return damaged(f"its part {name} is not well-formed XML")
