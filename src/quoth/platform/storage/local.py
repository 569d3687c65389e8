"""The file store as a folder on this machine, or on a file system that several share."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import IO

from quoth.base import files
from quoth.platform.storage.interface import FileStore


class LocalFileStore(FileStore):
    def __init__(self, root: Path, prefixes: tuple[str, ...] = ()) -> None:
        self._root = root
        self._prefixes = prefixes
        self._folder = root.joinpath(*prefixes)

    def within(self, prefix: str) -> FileStore:
        return LocalFileStore(self._root, (*self._prefixes, prefix))

    def full_name(self, name: str) -> str:
        return str(PurePosixPath(*self._prefixes, name))

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def open(self, name: str) -> IO[bytes]:
        return (self._folder / name).open("rb")

    def write(self, name: str, data: bytes, *, durable: bool = True) -> None:
        files.write_atomically(self._folder / name, data, durable=durable)

    def flush(self, names: Iterable[str] = ()) -> None:
        present = filter(Path.exists, (self._folder / name for name in names))
        folders_below_root = [self._folder, *self._folder.parents][: len(self._prefixes)]
        files.flush(*present, *folders_below_root)

    def exists(self, name: str) -> bool:
        return (self._folder / name).exists()

    def names(self) -> list[str]:
        return files.names_in(self._folder)

    def delete(self, name: str) -> None:
        files.delete(self._folder / name)

    def age(self, name: str) -> timedelta | None:
        try:
            return timedelta(seconds=time.time() - (self._folder / name).stat().st_mtime)
        except FileNotFoundError:
            return None

    def touch(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.utime(self._folder / name)

    def local_path(self, name: str) -> Path:
        return self._folder / name

    def name_at(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    @contextmanager
    def temporary(self, name: str) -> Iterator[Path]:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            yield self._folder / name
        finally:
            self.delete(name)

    def publish(self, name: str, file: Path) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        file.replace(self._folder / name)
        self.flush()

    @contextmanager
    def building(self, name: str) -> Iterator[Path]:
        try:
            # Without its parents, so that a late build does not bring an erased source's folder back.
            self._folder.mkdir(exist_ok=True)
            yield self._folder / name
        except BaseException:
            self.delete(name)
            raise
