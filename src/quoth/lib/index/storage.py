"""A projection on disk: a directory of immutable parts, each a set of arrays, and a manifest written last."""

import json
import mmap
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quoth.base.files import flush

Array = NDArray[Any]
Stamp = tuple[tuple[int, int, int], ...]

MANIFEST = "manifest"
# A mapping holds a file descriptor, and there can be hundreds of small sources.
MAX_UNMAPPED_BYTES = 4 << 20
_ALIGNMENT = 64
_STAMPED = attrgetter("st_ino", "st_size", "st_mtime_ns")


class Unusable(Exception):
    """Missing, damaged, or of another format."""


@dataclass(frozen=True)
class Part:
    name: str
    size: int
    checksum: int
    modified: int
    hidden: Sequence[int] = ()
    """Files in this part that a later revision changed or deleted."""


@dataclass(frozen=True)
class PartList:
    directory: Path
    identity: str
    parts: list[Part]

    @classmethod
    def read(cls, directory: Path, expected_format: str) -> "PartList":
        try:
            checksum, _, body = (directory / MANIFEST).read_bytes().partition(b"\n")
            if int(checksum) != zlib.crc32(body) or (fields := json.loads(body))["format"] != expected_format:
                raise Unusable(directory)
        except (OSError, ValueError) as error:
            raise Unusable(directory) from error
        return cls(directory, fields["identity"], [Part(**part) for part in fields["parts"]])

    def stamp(self) -> Stamp:
        """Differs once any file of the projection has been replaced or written to."""
        try:
            return tuple(map(_STAMPED, map(os.stat, self._files)))
        except OSError as error:
            raise Unusable(self.directory) from error

    @cached_property
    def _files(self) -> list[str]:
        return [f"{self.directory}{os.sep}{name}" for name in (MANIFEST, *(part.name for part in self.parts))]

    def load(self, part: Part) -> dict[str, Array]:
        """Checks a large part in full only if it was touched since it was written."""
        data: bytes | mmap.mmap
        try:
            with (self.directory / part.name).open("rb") as file:
                stat = os.fstat(file.fileno())
                if stat.st_size != part.size:
                    raise Unusable(self.directory)
                small = part.size <= MAX_UNMAPPED_BYTES
                data = file.read() if small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if (small or stat.st_mtime_ns != part.modified) and zlib.crc32(data) != part.checksum:
                raise Unusable(self.directory)
            return _unpack(data)
        except (OSError, ValueError, TypeError) as error:
            raise Unusable(self.directory) from error


def is_usable(directory: Path, expected_format: str) -> bool:
    try:
        manifest = PartList.read(directory, expected_format)
        for part in manifest.parts:
            manifest.load(part)
    except Unusable:
        return False
    return True


class Writer:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.parts: list[Part] = []

    def add(self, arrays: Mapping[str, Array]) -> None:
        path = self.directory / f"{secrets.token_hex(8)}.part"
        checksum = _write(path, _pack(arrays))
        stat = path.stat()
        self.parts.append(Part(path.name, stat.st_size, checksum, stat.st_mtime_ns))

    def keep(self, base: PartList, part: Part, hidden: Sequence[int] = ()) -> None:
        source, path = base.directory / part.name, self.directory / part.name
        try:
            path.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, path)
            flush(path)
        self.parts.append(replace(part, hidden=hidden, modified=path.stat().st_mtime_ns))


@contextmanager
def new_projection(directory: Path, format: str, identity: str) -> Iterator[Writer]:
    """Leaves a complete directory, or none."""
    directory.mkdir(parents=True, exist_ok=True)
    if any(directory.iterdir()):
        raise FileExistsError(directory)
    try:
        writer = Writer(directory)
        yield writer
        fields = {"format": format, "identity": identity, "parts": [asdict(part) for part in writer.parts]}
        body = json.dumps(fields).encode()
        _write(directory / MANIFEST, iter([b"%d\n" % zlib.crc32(body), body]))
        flush(directory, directory.parent)
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise


def from_json(array: Array) -> Any:
    return json.loads(array.tobytes())


def to_json(value: Any) -> Array:
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


def _write(path: Path, pieces: Iterator[bytes]) -> int:
    checksum = 0
    with path.open("xb") as file:
        for piece in pieces:
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.flush()
        os.fsync(file.fileno())
    return checksum


def _pack(arrays: Mapping[str, Array]) -> Iterator[bytes]:
    header = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()]).encode()
    yield len(header).to_bytes(8, "little") + header + bytes(-(8 + len(header)) % _ALIGNMENT)
    for array in arrays.values():
        yield array.tobytes()
        yield bytes(-array.nbytes % _ALIGNMENT)


def _unpack(data: bytes | mmap.mmap) -> dict[str, Array]:
    offset = 8 + int.from_bytes(data[:8], "little")
    arrays = {}
    for name, dtype, shape in json.loads(data[8:offset]):
        offset += -offset % _ALIGNMENT
        arrays[name] = np.ndarray(shape, dtype, data, offset)
        offset += arrays[name].nbytes
    return arrays
