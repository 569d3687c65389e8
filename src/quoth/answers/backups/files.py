"""A backup's file, which appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from quoth.base.errors import InvalidInput, Unavailable
from quoth.base.files import flush

DRAFT_SUFFIX = ".partial"


def check_folder(folder: Path, home: Path) -> None:
    """Raise unless backups may be kept here. A missing folder is not made: it may be a disk that is not mounted."""
    if folder.resolve().is_relative_to(home):
        raise InvalidInput("A backup cannot be kept inside the data folder.", "Name a place elsewhere.")
    if not folder.is_dir():
        raise InvalidInput(f"There is no folder {folder}.", "Create it, or name a place elsewhere.")


class Draft:
    """A file that only its owner can read, and that has no lasting name until it is published."""

    def __init__(self, output: IO[bytes], path: Path) -> None:
        self.output = output
        self._path = path

    def publish(self, file: Path) -> None:
        self.output.flush()
        os.fsync(self.output.fileno())
        self.output.close()
        self._path.replace(file)
        # A drop folder may be written to, and not opened.
        with suppress(PermissionError):
            flush(file.parent)


@contextmanager
def drafting(file: Path) -> Iterator[Draft]:
    """A draft beside this file, which is deleted unless it is published."""
    try:
        handle, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.", suffix=DRAFT_SUFFIX)
        try:
            with os.fdopen(handle, "wb") as output:
                yield Draft(output, Path(name))
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Unavailable(
            f"No backup was written to {file}: {error.strerror or error}.",
            "Check free space and permissions, there and in the data folder.",
            code="backup_not_written",
        ) from error
