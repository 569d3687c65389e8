"""Writing and deleting in the data folder."""

import errno
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write a file so that readers see all of it or none. `durable` also holds that through a power cut."""
    new_folders = list(takewhile(lambda folder: not folder.exists(), path.parents))
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        try:
            Path(draft).replace(path)
        except PermissionError:
            # Windows cannot replace an open file. Most of ours are named by content, so there is no need.
            if not path.is_file() or path.read_bytes() != data:
                raise
    finally:
        Path(draft).unlink(missing_ok=True)
    if durable:
        flush(path.parent, *(folder.parent for folder in new_folders))


def flush(*paths: Path) -> None:
    """Put files on the disk, or the names that folders hold: a new name outlasts a power cut only then."""
    for path in paths:
        # Windows flushes only what is open for writing, and cannot open a folder.
        if os.name == "nt" and path.is_dir():
            continue
        handle = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            # Some network file systems cannot flush a folder, and need not.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(handle)


def read_without_links(path: Path) -> bytes:
    """Read a regular file, refusing any link: on a shared drive, one can take its place after it was listed."""
    flags = sum(getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOFOLLOW_ANY"))
    with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as file:
        # Linux tells what was opened, and macOS has refused any link. Windows can only look again.
        opened = Path(f"/proc/self/fd/{file.fileno()}")
        real = os.path.realpath(opened if opened.exists() else path)
        if real.casefold() != str(path).casefold() or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise PermissionError(path)
        return file.read()


def delete(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # Git's object files are read-only, which on Windows forbids deleting them.
        # Unlike `rglob`, this passes over a folder that someone else deletes meanwhile.
        for folder, folders, names in os.walk(path):
            for name in (*folders, *names):
                with suppress(FileNotFoundError):
                    Path(folder, name).chmod(stat.S_IRWXU)
        with suppress(FileNotFoundError):
            shutil.rmtree(path)


def children(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder)]


def names_in(folder: Path) -> list[str]:
    """What a folder holds. One that is missing, or is being deleted, holds nothing."""
    try:
        return os.listdir(folder)  # noqa: PTH208 (a Path for each of thousands is slow)
    except (FileNotFoundError, NotADirectoryError):
        return []


def leading_folders(path: str, depth: int) -> str:
    """Up to this many of the folders that a source's path starts with, as in "src/app/". At the top, ""."""
    *folders, _ = path.split("/")
    return "/".join([*folders[:depth], ""])


def display_path(raw: bytes) -> str:
    """A path as text, even if it is not UTF-8. Content is found by its blob, never by this name."""
    return raw.decode(errors="backslashreplace")
