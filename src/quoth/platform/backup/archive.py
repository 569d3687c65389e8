"""The backup file: a gzipped tar of plain files, written and read as a stream."""

import gzip
import os
import re
import tarfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel, Field

from quoth.base.errors import InvalidInput
from quoth.platform.data_folder import KEPT_FILES

FORMAT = 1
# The first member and the last.
HEADER = "quoth-backup.json"
TOTALS = "totals.json"
# Below a source's folder, in place of its Git store.
GIT = "git-export"
TABLES = "tables"

# A tar header states its member's size, so what is made on the fly is cut into numbered parts.
PART_BYTES = 4 << 20
_CHUNK_BYTES = 1 << 20

# Lower case and without a dot at either end, so that no two names mean one file on any system.
_PART = r"(?![^/]{101})(?!(?:con|prn|aux|nul|com\d|lpt\d)\b)[a-z0-9][a-z0-9_-]*(?:\.[a-z0-9]+)*"
_MEMBER = re.compile(rf"{TABLES}/{_PART}/[0-9]+|sources/src_[0-9a-f]+/(?!git[./]){_PART}(?:/{_PART}){{1,4}}")


class Header(BaseModel):
    """What a backup is. Every later format keeps these fields, so that this release can say why it refuses one."""

    format: int
    release: str
    schema_version: str
    created_at: str


class Totals(BaseModel):
    members: int
    rows: dict[str, int]
    # The highest id that each numbered table has issued, which may be above any that it still holds.
    sequences: dict[str, Annotated[int, Field(ge=0, lt=2**63)]]


def may_hold(name: str) -> bool:
    """Whether a file has a place in a backup. Any other is left out, and a restore would refuse it."""
    return name in KEPT_FILES or _MEMBER.fullmatch(name) is not None


def damaged(cause: str) -> InvalidInput:
    return InvalidInput(
        f"This is not a whole Quoth backup: {cause}. Nothing was restored.",
        "Copy the file again, or use another backup.",
        code="bad_backup",
    )


class Writer:
    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self.members = 0

    def add(self, name: str, data: bytes) -> None:
        self._add(name, len(data), [data])

    def add_file(self, name: str, file: IO[bytes]) -> None:
        self._add(name, os.fstat(file.fileno()).st_size, iter(lambda: file.read(_CHUNK_BYTES), b""))

    def add_parts(self, folder: str, pieces: Iterable[bytes]) -> None:
        """Write a stream as numbered members of a folder, without cutting any piece."""
        part, number = bytearray(), 0
        for piece in pieces:
            part += piece
            if len(part) >= PART_BYTES:
                self.add(f"{folder}/{number:08}", bytes(part))
                part, number = bytearray(), number + 1
        if part:
            self.add(f"{folder}/{number:08}", bytes(part))

    def _add(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, 0o600, int(time.time())
        self._stream.write(member.tobuf(tarfile.USTAR_FORMAT))
        if sum(map(self._stream.write, chunks)) != size:
            raise OSError(f"{name} changed while it was being copied")
        self._stream.write(bytes(-size % tarfile.BLOCKSIZE))
        self.members += 1


@contextmanager
def writing(output: IO[bytes]) -> Iterator[Writer]:
    # Git's packs and most documents are compressed already, so a higher level would only take longer.
    with gzip.GzipFile("", "wb", 1, output) as stream:
        yield Writer(stream)
        stream.write(bytes(2 * tarfile.BLOCKSIZE))


class Reader:
    """Reads the headers itself: `tarfile` remembers every member, and loads an extended header of any size."""

    def __init__(self, file: IO[bytes]) -> None:
        self._stream = gzip.GzipFile(mode="rb", fileobj=file)

    def members(self) -> Iterator[tarfile.TarInfo]:
        """The members, each to be read or saved before the next. When they end, the checksum has been compared."""
        while any(block := self._exactly(tarfile.BLOCKSIZE)):
            try:
                member = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
            except tarfile.HeaderError:
                raise damaged("it is damaged, or another kind of file") from None
            if member.type != tarfile.REGTYPE or member.size < 0:
                raise damaged("it holds something other than plain files")
            yield member
            self._exactly(-member.size % tarfile.BLOCKSIZE)
        padding = self._read(_CHUNK_BYTES)
        if any(padding) or len(padding) == _CHUNK_BYTES:
            raise damaged("something follows its end")

    def read(self, member: tarfile.TarInfo) -> bytes:
        if member.size > _CHUNK_BYTES:
            raise damaged(f"{member.name} is too large")
        return self._exactly(member.size)

    def save(self, member: tarfile.TarInfo, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except (FileExistsError, NotADirectoryError):
            raise damaged(f"it holds {member.name} twice") from None
        with file:
            for start in range(0, member.size, _CHUNK_BYTES):
                file.write(self._exactly(min(_CHUNK_BYTES, member.size - start)))

    def _exactly(self, size: int) -> bytes:
        if len(data := self._read(size)) < size:
            raise damaged("it ends early")
        return data

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except EOFError:
            raise damaged("it ends early") from None
        except (gzip.BadGzipFile, zlib.error):
            raise damaged("it is damaged, or another kind of file") from None
