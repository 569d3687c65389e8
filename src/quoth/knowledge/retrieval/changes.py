"""The changes to a Git source's files that may be shown: inside its folder, and neither excluded nor secret."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Literal

from quoth.base.errors import Damaged
from quoth.base.files import display_path
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.manifest import WITHHELD
from quoth.lib.documents import MAX_FILE_BYTES, decode
from quoth.lib.git.log import RawChange, Side
from quoth.lib.git.process import Limit
from quoth.lib.git.store import SUBMODULE_MODE, SYMLINK_MODE
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.renames import pair_up
from quoth.lib.secrets.screening import holds_private_key, is_lfs_pointer, is_secret_name

MAX_COMPARED_BYTES = 2 * 1024 * 1024
# Beyond this much added and removed text, only renames without edits are found.
MAX_PAIRED_BYTES = 32 * 1024 * 1024
SIZED_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    old: Side | None
    new: Side | None
    old_path: str | None = None

    @property
    def status(self) -> Literal["added", "deleted", "renamed", "modified"]:
        if self.old and self.new:
            return "renamed" if self.old_path else "modified"
        return "added" if self.new else "deleted"

    def is_under(self, path: str) -> bool:
        own = filter(None, (self.path, self.old_path))
        return not path or any(f"{each}/".startswith(f"{path}/") for each in own)


class Screen:
    """Keeps hidden files out of history. Everything that history says about files has passed through here."""

    def __init__(self, tree: Tree, limit: Limit) -> None:
        self._source_files = tree.source_files
        self._limit = limit
        self._prefix = f"{tree.subfolder}/" if tree.subfolder else ""
        self._manifest = tree.contents.manifest
        self._entries = self._manifest.entries
        self._encoding = tree.contents.manifest.encoding
        self._allowed = PathFilter(exclude=tree.contents.manifest.excludes)
        self._covers = tree.covers
        self._sizes: dict[str, int] = {}
        self._has_key: dict[str, bool] = {}
        self._decoded = lru_cache(8)(self._decode)
        self._masked = lru_cache(8)(tree.masked)

    def by_name(self, changes: Iterable[RawChange]) -> Iterator[FileChange]:
        """The changes whose paths may be shown. They are not yet safe to show: `by_content` must follow."""
        for change in changes:
            whole = display_path(change.path)
            path = whole.removeprefix(self._prefix)
            entry = self._entries.get(path)
            if (
                whole.startswith(self._prefix)
                and {"", ".", "..", ".git"}.isdisjoint(path.split("/"))
                and self._allowed.matches(path)
                and self._covers(path)
                and not is_secret_name(whole)
                and not all(self._was_excluded(path, side) for side in (change.old, change.new) if side)
                and (entry is None or entry.skipped not in WITHHELD)
            ):
                # A file that took an excluded one's name in the same commit looks newly added.
                old, new = (
                    s if s and not self._was_excluded(path, s) else None for s in (change.old, change.new)
                )
                yield FileChange(path, old, new)

    def by_content(self, changes: Iterable[FileChange]) -> Iterator[FileChange]:
        """The changes, without those that hold a private key, before or after."""
        remaining = iter(changes)
        while batch := list(islice(remaining, SIZED_AT_ONCE)):
            self.measure(batch)
            for change in batch:
                self._limit.check()
                if not any(self._holds_key(change.path, side.oid) for side in _files(change)):
                    yield change

    def measure(self, changes: Iterable[FileChange]) -> None:
        """Learn the sizes of their files. Doing so for many at once saves starting Git for each."""
        blobs = {side.oid for change in changes for side in _files(change) if side.oid not in self._sizes}
        self._sizes |= self._source_files.git.sizes(blobs)

    def texts(self, change: FileChange) -> tuple[str, str] | None:
        """Before and after, for a screened change, with secrets masked. None unless both are text of a size to compare."""
        old, new = (self._text(side) if side else "" for side in (change.old, change.new))
        if old is None or new is None:
            return None
        return self._masked(old, change.old_path or change.path), self._masked(new, change.path)

    def with_renames(self, changes: Sequence[FileChange]) -> list[FileChange]:
        """Screened changes, with each deletion and addition that make a rename joined into one."""
        removed = {change.path: change for change in changes if change.new is None}
        added = {change.path: change for change in changes if change.old is None}
        by_blob = defaultdict(list)
        for path, change in removed.items():
            by_blob[change.old].append(path)
        # Old paths by new path: first of the files that were renamed without an edit.
        renamed_from = {}
        for path, change in added.items():
            if twins := by_blob[change.new]:
                renamed_from[path] = twins.pop()
        renamed_from |= self._edited_renames(
            [removed[path] for paths in by_blob.values() for path in paths],
            [change for path, change in added.items() if path not in renamed_from],
        )
        old_paths = set(renamed_from.values())
        joined = []
        for change in changes:
            if old_path := renamed_from.get(change.path):
                joined.append(replace(change, old=removed[old_path].old, old_path=old_path))
            elif change.path not in old_paths:
                joined.append(change)
        return joined

    def _edited_renames(self, removed: list[FileChange], added: list[FileChange]) -> dict[str, str]:
        """Old paths by new path, for the files whose texts are alike."""
        size = sum(self._sizes.get(side.oid, 0) for change in removed + added for side in _files(change))
        if not removed or not added or size > MAX_PAIRED_BYTES:
            return {}

        def texts(changes: list[FileChange]) -> dict[str, str]:
            # One side of each is empty.
            return {change.path: "".join(self.texts(change) or ()) for change in changes}

        return pair_up(texts(removed), texts(added))

    def _was_excluded(self, path: str, side: Side) -> bool:
        return self._manifest.was_excluded_file(path, side.oid)

    def _text(self, side: Side) -> str | None:
        if side.mode in (SYMLINK_MODE, SUBMODULE_MODE):
            return None
        if side.oid not in self._sizes:
            raise Damaged(self._source_files.git.path)
        if self._sizes[side.oid] > MAX_COMPARED_BYTES:
            return None
        self._limit.check()
        return self._decoded(side.oid)

    def _holds_key(self, path: str, oid: str) -> bool:
        if (entry := self._entries.get(path)) and entry.key == oid:
            return False
        if oid not in self._has_key:
            # As in a sync, a larger file is known by its name and never read.
            is_read = oid in self._sizes and self._sizes[oid] <= MAX_FILE_BYTES
            self._has_key[oid] = is_read and holds_private_key(self._decoded(oid) or "")
        return self._has_key[oid]

    def _decode(self, oid: str) -> str | None:
        data = self._source_files.original(oid)
        return None if is_lfs_pointer(data) else decode(data, self._encoding)


def _files(change: FileChange) -> list[Side]:
    return [s for s in (change.old, change.new) if s and s.mode not in (SYMLINK_MODE, SUBMODULE_MODE)]
