"""Choosing a file's reader. Contents outrank the name: exports and downloads often carry the wrong extension."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.documents.decoding import decode_file
from quoth.lib.documents.document import Document
from quoth.lib.documents.formats import (
    COMPOUND_FILE,
    IMAGE_IN_REPOSITORY,
    PDF,
    RTF,
    ZIP,
    extension,
    kind_by_name,
    refusal_by_name,
    unsupported,
)
from quoth.lib.documents.markdown import plain_document
from quoth.lib.documents.members import Allowance, Members
from quoth.lib.documents.refusals import Unreadable, damaged, empty, failure

_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|meta|body|style|table|div)\b", re.I)
# Confluence's "Export to Word", among others, is a web page packed as a mail.
_PACKED_PAGE = re.compile(rb"(?:[\w-]+: .*\r?\n(?:[ \t].*\r?\n)*)*?MIME-Version:", re.I)


@dataclass(frozen=True, slots=True)
class Request:
    name: str
    file: Path
    in_repository: bool
    ocr: bool
    encoding: str | None
    # Where the files inside a zip or a mail may be put while they are read.
    scratch: Path | None
    # For such a file: how many others it lies in, and what is left for all of them.
    depth: int = 0
    allowance: Allowance | None = None


def read_file(request: Request, start: bytes) -> Document | Unreadable:
    """`start` is the file's first kilobyte. Readers are imported only when needed."""
    kind = kind_by_name(request.name)
    if start.startswith(PDF) or (kind == "pdf" and PDF in start):
        from quoth.lib.documents.pdf import is_figure, read_pdf

        if request.in_repository and is_figure(request.file):
            return IMAGE_IN_REPOSITORY
        return read_pdf(request.file, ocr=request.ocr)
    if start.startswith(ZIP) and extension(request.name) not in ("pages", "numbers"):
        return _read_archive(request, kind)
    if start.startswith(COMPOUND_FILE):
        return _read_compound_file(request)
    if not start and kind and not (request.in_repository and kind in ("csv", "html", "doc", "msg")):
        raise empty("It is empty (0 bytes).")
    if kind == "image":
        from quoth.lib.documents.ocr import read_image

        return read_image(request.file)
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(RTF):
        from quoth.lib.documents.rich_text import read_rtf

        return read_rtf(request.file.read_bytes())
    if kind == "mail" or (kind in ("doc", "xls", "msg") and _PACKED_PAGE.match(start)):
        from quoth.lib.documents.mail import read_mail

        return read_mail(request.file, _members_of(request))
    if kind not in (None, "csv", "html", "notebook", "doc", "xls", "msg"):
        is_page = _PAGE.match(start.decode("latin-1"))
        raise damaged(f"it is {'a web page, ' if is_page else ''}not a real .{extension(request.name)} file")
    return _read_text(request, kind)


def _read_archive(request: Request, kind: str | None) -> Document:
    from quoth.lib.documents.archive import Archive

    with Archive(request.file, request.allowance) as archive:
        if "META-INF/container.xml" in archive:
            from quoth.lib.documents.epub import read_epub

            return read_epub(archive)
        if "META-INF/manifest.xml" in archive and "content.xml" in archive:
            from quoth.lib.documents.open_document import read_open_document

            return read_open_document(archive)
        if kind == "zip" and "[Content_Types].xml" not in archive:
            from quoth.lib.documents.zips import read_zip

            return read_zip(archive, _members_of(replace(request, allowance=archive.allowance)))
        from quoth.lib.documents.office_kinds import read_office

        return read_office(archive, ocr=request.ocr)


def _read_compound_file(request: Request) -> Document:
    """The container of Office 97–2003 and of Outlook's messages. Its streams' names say which it is."""
    from quoth.lib.documents import old_office

    match old_office.kind_of(request.file):
        case "doc":
            return old_office.read_doc(request.file.read_bytes())
        case "ppt":
            return old_office.read_ppt(request.file.read_bytes())
        case "xls":
            from quoth.lib.documents.old_sheets import read_xls

            return read_xls(request.file)
        case "msg":
            from quoth.lib.documents.outlook import read_msg

            return read_msg(request.file, _members_of(request))


def _read_text(request: Request, kind: str | None) -> Document | Unreadable:
    text, guessed_encoding, _ = decode_file(request.file.read_bytes(), request.encoding)
    if text is None:
        if kind is None:
            return unsupported(extension(request.name))
        raise damaged("it holds binary data where text should be")
    if kind in ("doc", "xls") and _PAGE.match(text):
        # Many programs export a page or a list under a name that opens it in Office.
        kind = "html"
    elif kind == "xls" and text.lstrip().startswith("<?xml"):
        raise InvalidInput("It is XML, not a real .xls file.", "Save it as .xlsx.", code="unsupported")
    document = _parse_text(request, kind, text)
    document.guessed_encoding = guessed_encoding
    return document


def _parse_text(request: Request, kind: str | None, text: str) -> Document:
    if kind in ("csv", "xls"):
        from quoth.lib.documents.delimited import read_delimited

        return read_delimited(text, keep_lines=request.in_repository)
    if kind == "html":
        from quoth.lib.documents.html_source import read_page_or_source

        return read_page_or_source(text, in_repository=request.in_repository)
    if kind == "notebook":
        from quoth.lib.documents.notebook import read_notebook

        return read_notebook(text)
    return plain_document(request.name, text)


def _members_of(request: Request) -> Members:
    allowance = request.allowance or Allowance(request.file.stat().st_size)
    inner = replace(request, depth=request.depth + 1, allowance=allowance)
    return Members(partial(_read_member, inner), inner.depth, allowance, request.encoding)


def _read_member(inner: Request, name: str, data: bytes) -> Document | Unreadable:
    if refused := refusal_by_name(name, in_repository=inner.in_repository):
        return refused
    with TemporaryDirectory(dir=inner.scratch) as folder:
        # Never under its own name, which could point anywhere.
        file = Path(folder, "member")
        file.write_bytes(data)
        try:
            return read_file(replace(inner, name=name, file=file), data[:1024])
        except (Unavailable, ImportError, MemoryError):
            raise
        # A panic in a reader that is written in Rust is no Exception.
        except BaseException as error:
            assert inner.allowance is not None
            if inner.allowance.is_spent:
                raise
            return failure(error)
