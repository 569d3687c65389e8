"""Quoth's own bare copy of one repository."""

import os
import re
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from quoth.base.errors import Damaged, DiskFull
from quoth.base.evidence import RefKind
from quoth.base.files import delete
from quoth.lib.git import process

SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NAMESPACES = {"branch": "refs/heads/", "tag": "refs/tags/"}
_KEEP = "refs/keep/"
# Turns keep commits too, outside the lane, and two may keep the same one at once.
KEEP_WAIT_SECONDS = 5


class TreeItem(NamedTuple):
    path: bytes
    mode: str
    oid: str


class BareStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return os.path.isfile(self.path / "HEAD")  # noqa: PTH113 (a Path raises if a folder may not be entered)

    def create(self, object_format: str = "sha1") -> None:
        # Under another name first, because a killed `git init` leaves a HEAD without a repository.
        draft = BareStore(self.path.with_suffix(".draft"))
        delete(draft.path)
        delete(self.path)
        draft.path.mkdir(parents=True)
        draft.must("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        draft.path.rename(self.path)

    def resolve(self, kind: RefKind, name: str) -> str | None:
        """The commit of exactly this branch or tag. Revision expressions never resolve."""
        if not name.isprintable():
            return None
        shown = self.run("show-ref", "--verify", "--hash", _NAMESPACES[kind] + name)
        if "bad ref" in shown.complaint:
            # It exists, but what it names cannot be read.
            raise Damaged(self.path)
        return self.commit(shown.text) if shown.status == 0 else None

    def commit(self, oid: str) -> str | None:
        """The commit that this object id names or peels to, if the store has it."""
        if not _OBJECT_ID.fullmatch(oid):
            return None
        peeled = self.run("rev-parse", "--verify", "--quiet", f"{oid}^{{commit}}")
        return peeled.text if peeled.status == 0 else None

    def precedes(self, commit: str, later: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, later).status == 0

    def refs(self, namespace: str, target: str = "%(objectname)") -> dict[str, str]:
        listing = self.must("for-each-ref", f"--format={target} %(refname)", namespace).text
        pairs = (line.split(" ", 1) for line in listing.split("\n") if line)
        return {name.removeprefix(namespace): oid for oid, name in pairs}

    def tagged_commits(self) -> dict[str, str]:
        """Each tag with what it points at, through its annotation if it has one."""
        peeled = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
        return self.refs("refs/tags/", peeled)

    def items(self, commit: str, subfolder: str) -> Iterator[TreeItem] | None:
        """Everything below a folder, with paths relative to it; None if the commit has no such folder."""
        tree = f"{commit}:{subfolder}"
        if subfolder and self.run("cat-file", "-t", tree).text != "tree":
            # This fails if the folder only seems missing, because a tree cannot be read.
            self.must("ls-tree", "-r", "-d", commit)
            return None
        records = self.must("ls-tree", "-r", "-z", tree).output.split(b"\0")[:-1]
        return (_tree_item(record) for record in records)

    def blob_at(self, commit: str, name: str) -> str | None:
        """The id of the regular file of this name at a commit's top."""
        records = self.must("ls-tree", "-z", commit, "--", name).output.split(b"\0")[:-1]
        return next((item.oid for item in map(_tree_item, records) if item.mode.startswith("100")), None)

    def sizes(self, oids: Collection[str]) -> dict[str, int]:
        if not oids:
            return {}
        with lines_file(oids) as request:
            listing = self.must("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=request).text
        pairs = (line.split(" ") for line in listing.split("\n"))
        return {oid: int(size) for oid, size in pairs if size.isdigit()}

    def keep(self, commit: str) -> None:
        """Make a commit survive force-pushes and garbage collection."""
        self.must(
            "-c", f"core.filesRefLockTimeout={KEEP_WAIT_SECONDS * 1000}", "update-ref", _KEEP + commit, commit
        )

    def keep_only(self, commits: Collection[str]) -> None:
        kept = self.refs(_KEEP).keys()
        changes = [f"delete {_KEEP}{commit}" for commit in kept - set(commits)]
        changes += [f"update {_KEEP}{c} {c}" for c in set(commits) - kept if self.commit(c)]
        self._update_refs(changes)

    def drop_branches_and_tags(self) -> None:
        self._update_refs(
            [f"delete {space}{name}" for space in _NAMESPACES.values() for name in self.refs(space)]
        )

    def _update_refs(self, changes: list[str]) -> None:
        if changes:
            with lines_file(changes) as request:
                self.must("update-ref", "--stdin", stdin=request)

    def clear_locks(self) -> None:
        """Remove what a killed git left. Only for the holder of the source's lane."""
        for lock in (*self.path.glob("*.lock"), *(self.path / "refs").rglob("*.lock")):
            with suppress(FileNotFoundError):
                if lock.parent != self.path / _KEEP or time.time() - lock.stat().st_mtime > KEEP_WAIT_SECONDS:
                    lock.unlink()

    def run(self, *arguments: str, stdin: IO[bytes] | None = None) -> process.Outcome:
        return process.run(
            [f"--git-dir={self.path}", *arguments], process.isolated_environment(), stdin=stdin
        )

    def must(self, *arguments: str, stdin: IO[bytes] | None = None) -> process.Outcome:
        outcome = self.run(*arguments, stdin=stdin)
        if outcome.status != 0:
            raise DiskFull() if "No space left" in outcome.complaint else Damaged(self.path)
        return outcome


def object_format_of(oid: str) -> str:
    return "sha256" if len(oid) == 64 else "sha1"


def _tree_item(record: bytes) -> TreeItem:
    header, _, path = record.partition(b"\t")
    mode, _, oid = header.decode().split(" ")
    return TreeItem(path, mode, oid)


def lines_file(lines: Iterable[str]) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    file.write("".join(f"{line}\n" for line in lines).encode())
    file.seek(0)
    return file
