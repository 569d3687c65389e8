"""A plain folder, or one file that was asked about and is in no other source."""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from quoth.base.errors import Unavailable
from quoth.base.files import display_path, read_without_links
from quoth.base.progress import Step
from quoth.knowledge.connectors import allowances
from quoth.knowledge.connectors.protocol import Collector, Connector, PublicKind, Sieve, Sync
from quoth.lib.documents import decode

_VERSION_CONTROL = frozenset({".git", ".hg", ".svn"})
_STAMPS_FILE = "stamps.json"
# A file written this recently could change again within one tick of a coarse file-system clock.
SETTLED_NANOSECONDS = 2 * 10**9
REPORT_EVERY = 100

# A file's modification time, change time, size and blob. While the first three stay, it is not read again.
Stamp = list[Any]
# The rules of each .gitignore above a folder, with the path that they apply below.
Ignores = tuple[tuple[str, GitIgnoreSpec], ...]


class FolderConnector(Connector):
    kind = "folder"
    public_kind: PublicKind = "folder"
    is_local = True

    def read(self, sync: Sync) -> None:
        folder, files = _folder_of(sync), sync.files
        known_device, known_stamps = _load_stamps(sync)
        try:
            device = folder.stat().st_dev
            if folder.is_file():
                found = [(folder.name, folder)] if files.admits(folder.name) else []
            else:
                found = list(walk(folder, sync.home, files, files.had_files_in))
        except OSError:
            raise _unreadable(folder) from None
        if not found and files.had_files_in("") and known_device not in (None, device):
            # The empty mount point of a drive that is not connected.
            raise _unreadable(folder)

        stamps = {}
        for done, (path, file) in enumerate(found):
            if done % REPORT_EVERY == 0:
                files.report(Step("reading_files", "", done, len(found)))
            if stamp := _collect(files, path, file, known_stamps.get(path)):
                stamps[path] = stamp
        if not folder.exists():
            raise _unreadable(folder)
        if (device, stamps) != (known_device, known_stamps):
            sync.stored.store.write(_STAMPS_FILE, json.dumps([device, stamps]).encode(), durable=False)


FOLDER = FolderConnector()


def _folder_of(sync: Sync) -> Path:
    source = sync.source
    if source.is_hosted:
        listed = allowances.allowed_for(sync.database, "folder", source)
        return allowances.check_folder(source.location, listed, sync.home)
    return Path(os.path.realpath(source.location))


def _load_stamps(sync: Sync) -> tuple[int | None, dict[str, Stamp]]:
    """The device that the folder was on at the last sync, and its files' stamps. Losing them only costs time."""
    try:
        device, stamps = json.loads(sync.stored.store.read(_STAMPS_FILE))
    except (OSError, ValueError):
        return None, {}
    return device, stamps


def _collect(files: Collector, path: str, file: Path, known: Stamp | None) -> Stamp | None:
    """Give one file to the collector. Returns its stamp, if that can be trusted next time."""
    try:
        status = file.stat()
        if not files.fits(path, status.st_size):
            return None
        times_and_size = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
        if known and known[:-1] == times_and_size and files.reuse(path, known[-1]):
            return known
        data = read_without_links(file)
    except FileNotFoundError:
        return None
    except OSError:
        # Perhaps only locked by the program that has it open.
        if not files.keep_as_before(path):
            files.skip(path, "unreadable")
        return None
    blob = files.add(path, data)
    has_settled = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > SETTLED_NANOSECONDS
    return [*times_and_size, blob] if has_settled else None


def walk(
    root: Path, home: Path, sieve: Sieve, was_read_before: Callable[[str], bool] = lambda folder: False
) -> Iterator[tuple[str, Path]]:
    """The admitted files that no .gitignore names. It follows no link, and never enters the data folder."""
    pending: list[tuple[Path, str, Ignores]] = [(root, "", ())]
    while pending:
        folder, prefix, ignores = pending.pop()
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
            ignores += _ignore_rules(folder, prefix)
        except OSError:
            # Going on without a folder that we have read before would look as if it had been deleted.
            if not prefix or was_read_before(prefix[:-1]):
                raise _unreadable(folder) from None
            sieve.skip(prefix[:-1], "unreadable")
            continue
        for child in children:
            path = prefix + display_path(os.fsencode(child.name))
            is_folder = child.is_dir(follow_symlinks=False)
            if child.name in _VERSION_CONTROL or _is_ignored(path + "/" * is_folder, ignores):
                continue
            if child.is_symlink() or (is_folder and os.path.realpath(child.path) != child.path):
                sieve.skip(path, "symlink")
            elif is_folder and sieve.is_excluded(path):
                sieve.skip(path, "excluded")
            elif is_folder:
                if Path(child.path) != home:
                    pending.append((Path(child.path), f"{path}/", ignores))
            elif not child.is_file():
                sieve.skip(path, "special")
            elif sieve.admits(path):
                yield path, Path(child.path)


def _ignore_rules(folder: Path, prefix: str) -> Ignores:
    file = folder / ".gitignore"
    if file.is_symlink() or not file.is_file():
        return ()
    lines = (decode(file.read_bytes()) or "").splitlines()
    return ((prefix, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec refuses the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for prefix, rules in reversed(ignores):
        if (ignored := rules.check_file(path.removeprefix(prefix)).include) is not None:
            return ignored
    return False


def _unreadable(folder: Path) -> Unavailable:
    return Unavailable(
        f"The folder {folder} is missing or cannot be read, so nothing was changed.",
        "Check that it is there and connected, and its permissions.",
        code="folder_missing",
    )
