"""Which documents changed after each earlier revision, so that a link to one outlives changes to the others."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from quoth.base.evidence import version_of
from quoth.knowledge.sources.manifest import Manifest
from quoth.platform.store.tables.sources import EarlierRevision


def record(db: Session, source_id: str, before: Manifest | None, after: Manifest) -> None:
    """Note that a source went from one revision of documents to the next."""
    if before is None:
        # With the earlier manifest lost, anything may have changed.
        db.execute(delete(EarlierRevision).filter_by(source_id=source_id))
        return
    last = db.scalar(select(func.max(EarlierRevision.number)).filter_by(source_id=source_id)) or 0
    written = after.differing_from(before).items()
    changed = " ".join(_mark(path) for path, entry in written if before.keys.get(path) != entry.key)
    db.add(
        EarlierRevision(source_id=source_id, number=last + 1, revision_id=before.revision.id, changed=changed)
    )


def is_unchanged_since(db: Session, source_id: str, revision_id: str, path: str | None) -> bool:
    """Whether the source had this revision, and the document at `path`, if any, has not been written since."""
    own = select(func.max(EarlierRevision.number)).filter_by(source_id=source_id)
    then = db.scalar(own.filter_by(revision_id=revision_id))
    if then is None or path is None:
        return then is not None
    later = own.where(EarlierRevision.number >= then, EarlierRevision.changed.contains(_mark(path)))
    return db.scalar(later) is None


def _mark(path: str) -> str:
    """A hash, so that a deleted document leaves no name here."""
    return version_of(path)[:10]
