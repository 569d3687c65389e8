"""The renames in a repository's history. They name hidden files too, so they serve only to hide more."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from quoth.lib.git import log
from quoth.lib.git.process import Limit
from quoth.lib.git.store import BareStore, lines_file

# In a commit that adds and removes more files, Git finds only the renames without edits.
MOST_FILES_PAIRED = 5000


class Rename(NamedTuple):
    commit: str
    old: str
    new: str


def tips(store: BareStore) -> list[str]:
    return sorted(set(store.refs("refs/").values()))


def between(
    store: BareStore, limit: Limit, seen: Collection[str], wanted: Collection[str], folder: str
) -> Iterator[tuple[str, bytes, bytes]]:
    """The commit, old path and new path of each rename in `folder` that `seen` does not lead to, the newest first."""
    if not wanted:
        return
    # With -B, a file that was moved and left a stub behind counts too. Git reports that as a copy.
    options = ("-B", "-M", f"-l{MOST_FILES_PAIRED}", "--diff-filter=RC", "--diff-merges=first-parent")
    arguments = ("log", "--stdin", "--topo-order", "--full-history", "--format=%H", "--name-status", "-z")
    with lines_file([*wanted, *(f"^{oid}" for oid in store.sizes(seen))]) as request:
        fields = log.records(
            store, (*arguments, *options, "--", *filter(None, [folder])), limit, stdin=request
        )
        commit = ""
        for field in fields:
            if field.strip().startswith((b"R", b"C")):
                yield commit, next(fields), next(fields)
            else:
                commit = field.decode().strip()


def versions_before(store: BareStore, limit: Limit, rename: Rename) -> set[str]:
    """The blobs that the file had under its old name."""
    commits = log.walk(store, limit, f"{rename.commit}^", path=rename.old)
    return {change.new.oid for commit in commits for change in commit.changes if change.new}
