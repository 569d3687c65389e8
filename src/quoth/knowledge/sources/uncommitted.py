"""What a person sees in their checkout, as a snapshot on top of its commit."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from quoth.base.files import display_path
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.screening import holds_private_key
from quoth.lib.documents import decode, needs_reader
from quoth.lib.git.checkout import Checkout
from quoth.lib.git.snapshot import Change, same_tree, write_snapshot
from quoth.lib.git.store import SYMLINK_MODE, BareStore


def snapshot_changes(
    checkout: Checkout, store: BareStore, base: str | None, subfolder: str, builder: ManifestBuilder
) -> str | None:
    """The snapshot's commit, or None if nothing differs. What is skipped is never copied."""
    changed = checkout.changed_paths(subfolder)
    if not changed:
        return None
    if not store.exists():
        store.create(checkout.object_format())
    prefix = len(os.fsencode(subfolder)) + 1 if subfolder else 0

    def changes() -> Iterator[Change]:
        for raw, counted in sorted(changed.items()):
            path = display_path(raw[prefix:].rstrip(b"/"))
            file = checkout.root / os.fsdecode(raw)
            if not counted or not _stands_in_place(file):
                yield Change(raw, None)
            elif raw.endswith(b"/"):
                builder.skip(path, "submodule")
            elif change := _read(file, raw, path, builder):
                yield change

    snapshot = write_snapshot(store, base, changes())
    return None if base is not None and same_tree(store, base, snapshot) else snapshot


def _stands_in_place(file: Path) -> bool:
    # A tracked folder that became a link must not lead us to the files behind it.
    return os.path.lexists(file) and Path(os.path.realpath(file.parent)) == file.parent


def _read(file: Path, raw: bytes, path: str, builder: ManifestBuilder) -> Change | None:
    """A skipped file changes nothing in the snapshot; its manifest entry hides the committed one."""
    try:
        status = file.lstat()
        if stat.S_ISDIR(status.st_mode):
            return Change(raw, None)
        if stat.S_ISLNK(status.st_mode):
            return Change(raw, os.fsencode(file.readlink()), SYMLINK_MODE)
        if not stat.S_ISREG(status.st_mode):
            builder.skip(path, "special")
            return None
        if not builder.admits(path) or not builder.fits(path, status.st_size):
            return None
        data = file.read_bytes()
    except OSError:
        builder.skip(path, "unreadable")
        return None
    text = decode(data)
    if text is None and not needs_reader(path):
        builder.skip(path, "binary")
        return None
    if text is not None and holds_private_key(text):
        builder.skip(path, "private_key")
        return None
    return Change(raw, data, "100755" if status.st_mode & stat.S_IXUSR else "100644")
