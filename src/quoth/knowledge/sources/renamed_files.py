"""Carrying people's edits of a file's or a folder's wiki page over to its new name."""

from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.index.renames import pair_up
from quoth.platform.store.tables.wiki import WikiDependency, WikiPage, WikiVersion

# A file that was changed as well as renamed is looked for in this much new text, as other writers wait meanwhile.
COMPARED_BYTES = 8 << 20


def follow(db: Session, source_files: SourceFiles, before: Manifest | None, after: Manifest) -> None:
    """Put the new paths of renamed files into the edits that rest on them. The next compile moves the pages."""
    if before is None:
        return
    of_edits = select(WikiDependency).join(WikiVersion).join(WikiPage)
    of_edits = of_edits.where(
        WikiPage.source_id == source_files.source_id, WikiVersion.written_by == "person"
    )
    used = db.scalars(of_edits.where(WikiPage.kind.in_(("file", "folder")))).all()
    if gone := {each.path for each in used if each.path in before.keys and each.path not in after.entries}:
        new_paths = _new_paths(source_files, gone, before, after)
        for each in used:
            each.path = new_paths.get(each.path, each.path)


def _new_paths(
    source_files: SourceFiles, gone: set[str], before: Manifest, after: Manifest
) -> dict[str, str]:
    added = {path: after.entries[path] for path in sorted(after.keys.keys() - before.entries.keys())}
    by_blob: dict[str, list[str]] = {}
    for path, entry in added.items():
        by_blob.setdefault(entry.blob, []).append(path)
    found = {}
    for old in sorted(gone):
        if copies := by_blob.get(before.entries[old].blob):
            # Files with the same bytes, such as empty ones, are told apart by how their paths end.
            found[old] = max(copies, key=lambda new: _shared_ending(old, new))
            copies.remove(found[old])
            del added[found[old]]
    left = gone - found.keys()
    # A damaged copy must not stand in the way of the sync that mends it.
    with suppress(Unavailable):
        texts, room = {}, COMPARED_BYTES
        for path in (
            sorted(added, key=lambda new: -max(_shared_ending(old, new) for old in left)) if left else ()
        ):
            if added[path].size <= room:
                texts[path], room = source_files.text(added[path]), room - added[path].size
        old_texts = {path: source_files.text(before.entries[path]) for path in left}
        found |= {old: new for new, old in pair_up(old_texts, texts).items()}
    return found


def _shared_ending(one: str, other: str) -> int:
    """How many parts, from the file's name up, two paths have in common."""
    pairs = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((count for count, (first, second) in enumerate(pairs) if first != second), len(pairs))
