"""Uncommitted changes, written as a commit in Quoth's own store."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

from quoth.lib.git.store import BareStore

_SNAPSHOT_REF = "refs/quoth/snapshot"


@dataclass(frozen=True, slots=True)
class Change:
    """A path's new content; None takes the path out."""

    path: bytes
    content: bytes | None
    mode: str = "100644"


def write_snapshot(store: BareStore, base: str | None, changes: Iterable[Change]) -> str:
    """Commit changes on top of `base`, and return the commit.

    The fixed author and date give the same changes the same id, so an untouched folder costs nothing.
    """
    with tempfile.TemporaryFile(dir=store.path) as stream:
        stream.write(f"reset {_SNAPSHOT_REF}\ncommit {_SNAPSHOT_REF}\n".encode())
        stream.write(b"committer Quoth <> 0 +0000\ndata 20\nUncommitted changes\n")
        if base is not None:
            stream.write(f"from {base}\n".encode())
        for change in changes:
            path = b'"%s"' % b"".join(b"\\%03o" % byte for byte in change.path)
            if change.content is None:
                stream.write(b"D %s\n" % path)
            else:
                stream.write(b"M %s inline %s\n" % (change.mode.encode(), path))
                stream.write(b"data %d\n%s\n" % (len(change.content), change.content))
        stream.write(b"\ndone\n")
        stream.seek(0)
        store.must("fast-import", "--quiet", "--force", "--done", stdin=stream)
    return store.must("rev-parse", "--verify", _SNAPSHOT_REF).text


def same_tree(store: BareStore, first: str, second: str) -> bool:
    return len(set(store.must("rev-parse", f"{first}^{{tree}}", f"{second}^{{tree}}").text.split())) == 1
