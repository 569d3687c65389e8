"""Choosing which of a folder's files go to a server. What a local source would leave out never leaves the machine."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from quoth.base.files import display_path, read_without_links
from quoth.knowledge.connectors.folder import walk
from quoth.knowledge.sources.manifest import Entry
from quoth.knowledge.sources.status import FileNote
from quoth.lib import documents
from quoth.lib.git import process
from quoth.lib.git.checkout import find_checkout
from quoth.lib.index.filters import PathFilter
from quoth.lib.secrets import screening


class FolderUpload:
    def __init__(self, folder: Path, home: Path, excludes: Sequence[str]) -> None:
        self.skipped: list[FileNote] = []
        self._filter = PathFilter(exclude=excludes) if excludes else None
        self._not_ignored = _not_ignored_by_git(folder)
        self.files = sorted(walk(folder, home, self))

    def exclude(self, globs: Sequence[str]) -> None:
        """Also leave out what the source excluded before."""
        allowed = PathFilter(exclude=globs)
        for path, _ in self.files:
            if not allowed.matches(path):
                self.skip(path, "excluded")
        self.files = [(path, file) for path, file in self.files if allowed.matches(path)]

    def contents(self) -> Iterator[tuple[str, bytes]]:
        for path, file in self.files:
            try:
                if (size := file.stat().st_size) > documents.MAX_FILE_BYTES:
                    refusal = documents.oversized(size)
                    self.skip(path, refusal.code, refusal.reason)
                    continue
                data = read_without_links(file)
            except OSError:
                self.skip(path, "unreadable")
                continue
            if screening.holds_private_key(documents.decode(data) or ""):
                self.skip(path, "private_key")
            else:
                yield path, data

    def is_excluded(self, path: str) -> bool:
        return self._filter is not None and not self._filter.matches(path)

    def skip(self, path: str, code: str, note: str | None = None) -> None:
        self.skipped.append(FileNote(path, code, Entry(skipped=code, note=note).reason or code))

    def admits(self, path: str) -> bool:
        if self._not_ignored is not None and path not in self._not_ignored:
            return False
        if self.is_excluded(path):
            self.skip(path, "excluded")
        elif screening.is_secret_name(path):
            self.skip(path, "secret")
        elif refusal := documents.refusal_by_name(path, in_repository=False):
            self.skip(path, refusal.code, refusal.reason)
        else:
            return True
        return False


def _not_ignored_by_git(folder: Path) -> set[str] | None:
    """Git also has rules outside the folder: further up, in .git, and in the person's settings."""
    if (found := find_checkout(folder)) is None:
        return None
    command = ["-C", os.fspath(folder), "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = process.run(command, process.owner_environment(None))
    if listed.status != 0:
        raise found[0].remote.explain(listed.complaint)
    return {display_path(path) for path in listed.output.split(b"\0")}
