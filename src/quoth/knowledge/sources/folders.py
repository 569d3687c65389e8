"""Reading a plain folder."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from pathspec import GitIgnoreSpec

from quoth.base.errors import Unavailable
from quoth.base.evidence import Revision
from quoth.base.files import display_path, read_without_links, write_atomically
from quoth.base.progress import Step
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.storage import SourceFiles, content_hash
from quoth.lib.documents import decode

_VERSION_CONTROL = frozenset({".git", ".hg", ".svn"})
# A file written this recently could change again within one tick of a coarse file-system clock.
SETTLED_NANOSECONDS = 2 * 10**9
REPORT_EVERY = 100

Ignores = tuple[tuple[str, GitIgnoreSpec], ...]


class Sieve(Protocol):
    """Chooses among a folder's files, and hears of those that are passed over."""

    def admits(self, path: str) -> bool: ...
    def is_excluded(self, path: str) -> bool: ...
    def skip(self, path: str, code: str) -> None: ...


def take_folder(
    builder: ManifestBuilder, source_files: SourceFiles, folder: Path, home: Path, previous: Manifest | None
) -> Revision:
    stamps_file = source_files.folder / "stamps.json"
    try:
        known_device, known = json.loads(stamps_file.read_bytes())
    except (OSError, ValueError):
        known_device, known = None, {}
    held = previous.entries if previous else {}
    try:
        device = folder.stat().st_dev
        files = list(walk(folder, home, builder, previous))
    except OSError:
        raise _unreadable(folder) from None
    if not files and held and known_device not in (None, device):
        # The empty mount point of a drive that is not connected.
        raise _unreadable(folder)

    stamps = {}
    for done, (path, file) in enumerate(files):
        if done % REPORT_EVERY == 0:
            builder.report(Step("reading_files", "", done, len(files)))
        try:
            status = file.stat()
            if not builder.fits(path, status.st_size):
                continue
            stamp = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
            *known_stamp, blob = known.get(path, [""])
            data = None if stamp == known_stamp and builder.reuse(path, blob) else read_without_links(file)
        except FileNotFoundError:
            continue
        except OSError:
            # Perhaps only locked by the program that has it open: keep the version that we have.
            if not (path in held and held[path].blob and builder.reuse(path, held[path].blob)):
                builder.skip(path, "unreadable")
            continue
        if data is not None and not builder.reuse(path, blob := content_hash(data)):
            builder.take(path, blob, data)
        if time.time_ns() - max(stamp[:2]) > SETTLED_NANOSECONDS:
            stamps[path] = [*stamp, blob]
    if not folder.is_dir():
        raise _unreadable(folder)
    builder.finish()
    if (device, stamps) != (known_device, known):
        write_atomically(stamps_file, json.dumps([device, stamps]).encode(), durable=False)
    return builder.documents_revision()


def walk(
    root: Path, home: Path, sieve: Sieve, previous: Manifest | None = None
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
            if not prefix or (previous and prefix[:-1] in previous.directories):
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
