"""Following issues and pull requests: what a webhook sets going, and erasing what was deleted at the host."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.evidence import version_of
from quoth.base.lines import split_lines
from quoth.base.sequences import in_groups
from quoth.knowledge.connectors.threads import cursor_of
from quoth.knowledge.sources import management, past_answers, work
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.documents.threads import ThreadDocument, comment_id
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Passage, Source

# Beyond this many, one complete listing is cheaper than asking for each.
MAX_ANNOUNCED = 500


def announce(db: Session, source: Source, number: int | None) -> None:
    """Have one thread read again, or all. A listing of changes would not show that something was deleted."""
    cursor = cursor_of(db, source.id)
    if number is None or len(cursor.announced) >= MAX_ANNOUNCED:
        queue.enqueue(db, work.sync(source.id))
        return
    cursor.announced = [*cursor.announced, number]
    queue.enqueue(db, work.refresh(source.id))


def with_deletions(source_files: SourceFiles, before: Manifest | None, after: Manifest) -> set[str]:
    """The paths of the threads that are gone, or have lost a comment. With no earlier manifest, any may have."""

    def lost_a_comment(path: str, earlier: Manifest) -> bool:
        with suppress(Unavailable):
            old, new = (_document(source_files, each, path).comment_ids for each in (earlier, after))
            return not old <= new
        return True

    if before is None:
        return set(after.keys)
    changed = (path for path, key in before.keys.items() if after.keys.get(path) != key)
    return {path for path in changed if path not in after.keys or lost_a_comment(path, before)}


def erase_deleted(
    db: Session, source: Source, source_files: SourceFiles, manifest: Manifest, paths: Collection[str]
) -> None:
    """Erase every earlier version of these threads, as that of a deleted document is.

    A citation would keep the whole version that it was read in. So one whose lines are still there moves to the
    present version, and the others are erased with their quotations.
    """
    cited = db.execute(select(Passage.id, Passage.path).filter_by(source_id=source.id)).all()
    affected = [row.id for row in cited if row.path in paths or (row.path and row.path not in manifest.keys)]
    erased = [
        passage.id
        for ids in in_groups(affected)
        for passage in db.scalars(select(Passage).where(Passage.id.in_(ids))).all()
        if not (passage.path in manifest.keys and _moved(passage, source_files, manifest))
    ]
    past_answers.erase_passages(db, source, erased, lambda path: path in paths)
    source.withdrawal_version += 1
    work.schedule_erasure(db, source, now())
    management.release_old_revisions(db, source.id)
    queue.enqueue(db, work.ERASE)


def _moved(passage: Passage, source_files: SourceFiles, manifest: Manifest) -> bool:
    """Point a passage at the same lines of the same comment in the present version, if they are there."""
    document = _document(source_files, manifest, passage.path)
    lines, cited = split_lines(document.text), passage.text.split("\n")
    comment = comment_id((passage.locator or {}).get("url", ""))
    for start in (
        n for n, line in enumerate(lines) if line == cited[0] and lines[n : n + len(cited)] == cited
    ):
        locator = document.locate(start + 1, start + len(cited))
        if locator and comment_id(locator.url or "") == comment:
            passage.start_line, passage.end_line = start + 1, start + len(cited)
            passage.revision_id, passage.revision = manifest.revision.id, asdict(manifest.revision)
            passage.blob = passage.compared_with = manifest.entries[passage.path].blob
            passage.version, passage.state = version_of(document.text), "same"
            return True
    return False


def _document(source_files: SourceFiles, manifest: Manifest, path: str) -> ThreadDocument:
    return ThreadDocument(source_files.text(manifest.entries[path]))
