"""A Git repository on this machine. Its owner's uncommitted changes become a snapshot on top of its commit."""

import os
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from quoth.base.errors import Unavailable
from quoth.base.evidence import Revision
from quoth.base.files import display_path
from quoth.knowledge.connectors.protocol import Collector, Connector, PublicKind, Sync
from quoth.knowledge.connectors.repositories import fetch_head, prepare_store, revision_at
from quoth.lib.git.checkout import Checkout, find_checkout
from quoth.lib.git.snapshot import Change, same_tree, write_snapshot
from quoth.lib.git.store import SYMLINK_MODE, BareStore
from quoth.platform.store.tables.sources import Source


class CheckoutConnector(Connector):
    kind = "checkout"
    public_kind: PublicKind = "git"
    has_history = True
    is_local = True

    def read(self, sync: Sync) -> Revision:
        source = sync.source
        prepare_store(sync)
        checkout = _open_checkout(source)
        if checkout.has_commits() or checkout.is_bare():
            head = fetch_head(sync, checkout.remote, head_only=checkout.is_partial())
        else:
            # A checkout on a branch without commits shows nothing of its other branches.
            head = replace(fetch_head(sync, None), branch=checkout.branch())
        committed = revision_at(head)
        if not source.reads_uncommitted:
            return committed
        snapshot = _snapshot_changes(checkout, sync.stored.git, head.commit, source.subfolder, sync.files)
        if snapshot is None:
            return committed
        return Revision(snapshot, "snapshot", committed.ref_name, committed.ref_kind, head.commit)


CHECKOUT = CheckoutConnector()


def _open_checkout(source: Source) -> Checkout:
    root = Path(os.path.realpath(source.location))
    found = find_checkout(root) if (root / source.subfolder).is_dir() else None
    if found is None or found[0].root != root:
        raise Unavailable(
            f"{root / source.subfolder} is missing or is no longer a Git repository, so nothing was changed.",
            f"Put it back, or run `quoth remove {source.name}`.",
            code="folder_missing",
        )
    return found[0]


def _snapshot_changes(
    checkout: Checkout, store: BareStore, base: str | None, subfolder: str, files: Collector
) -> str | None:
    """Commit the uncommitted changes in Quoth's own store. None if nothing differs; what is skipped is never copied."""
    changed = checkout.changed_paths(subfolder)
    if not changed:
        return None
    if not store.exists():
        store.create(checkout.object_format())
    prefix = len(os.fsencode(subfolder)) + 1 if subfolder else 0

    def changes() -> Iterator[Change]:
        for raw, is_in_git in sorted(changed.items()):
            path = display_path(raw[prefix:].rstrip(b"/"))
            file = checkout.root / os.fsdecode(raw)
            if not is_in_git or not _stands_in_place(file):
                yield Change(raw, None)
            elif raw.endswith(b"/"):
                files.skip(path, "submodule")
            elif change := _change_of(file, raw, path, files):
                yield change

    snapshot = write_snapshot(store, base, changes())
    return None if base is not None and same_tree(store, base, snapshot) else snapshot


def _stands_in_place(file: Path) -> bool:
    # A tracked folder that became a link must not lead us to the files behind it.
    return os.path.lexists(file) and Path(os.path.realpath(file.parent)) == file.parent


def _change_of(file: Path, raw: bytes, path: str, files: Collector) -> Change | None:
    """The file as it is now, or None if it is skipped: its manifest entry then hides the committed version."""
    try:
        status = file.lstat()
        if stat.S_ISDIR(status.st_mode):
            return Change(raw, None)
        if stat.S_ISLNK(status.st_mode):
            return Change(raw, os.fsencode(file.readlink()), SYMLINK_MODE)
        if not stat.S_ISREG(status.st_mode):
            files.skip(path, "special")
            return None
        if not files.admits(path) or not files.fits(path, status.st_size):
            return None
        data = file.read_bytes()
    except OSError:
        files.skip(path, "unreadable")
        return None
    if not files.admits_content(path, data):
        return None
    return Change(raw, data, "100755" if status.st_mode & stat.S_IXUSR else "100644")
