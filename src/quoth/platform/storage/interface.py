"""The one way to the files of sources and wikis."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path
from typing import IO, Protocol


class FileStore(Protocol):
    """Named objects that are written whole, as in an object store.

    Git, the search library and the document readers need real paths. They get them only from the last five calls.
    """

    def within(self, prefix: str) -> "FileStore":
        """The part of this store below one name."""

    def full_name(self, name: str) -> str:
        """The name from the top of the whole store, such as sources/ID/texts/KEY."""

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError, as `open` does."""

    def open(self, name: str) -> IO[bytes]: ...

    def write(self, name: str, data: bytes, *, durable: bool = True) -> None:
        """Readers see all of it or none. Unless it is `durable`, a power cut may lose it until `flush`."""

    def flush(self, names: Iterable[str] = ()) -> None:
        """Make these objects, and the names that lead to them, outlast a power cut. Missing ones are passed over."""

    def exists(self, name: str) -> bool:
        """Whether there is an object, a directory or a part of the store by this name."""

    def names(self) -> list[str]:
        """What lies directly in this part of the store, in no order."""

    def delete(self, name: str) -> None:
        """Delete whatever has this name, with all below it."""

    def age(self, name: str) -> timedelta | None:
        """How long ago it was written or touched. None if it is missing."""

    def touch(self, name: str) -> None:
        """Start its age again, if it exists."""

    def local_path(self, name: str) -> Path:
        """Where this machine has the object or directory."""

    def name_at(self, path: Path) -> str:
        """The reverse of `local_path`. Unlike the path, the name is the same on every machine."""

    def temporary(self, name: str) -> AbstractContextManager[Path]:
        """A local path for a file or directory that is deleted afterwards. What a crash leaves is in `names`."""

    def publish(self, name: str, file: Path) -> None:
        """Move a temporary file, which its writer has flushed, into the store for good."""

    def building(self, name: str) -> AbstractContextManager[Path]:
        """A local path at which to make a directory. It is stored on success, and deleted on failure."""
