"""The jobs that belong to a source, and the pins by which jobs keep a revision alive."""

from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from quoth.platform.jobs import kinds, queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.queue import Work
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Pin, Projection, Source


def sync(source_id: str) -> Work:
    return Work(kinds.SYNC, source_id, source_id, lane=source_id, fetches=True)


def refresh(source_id: str) -> Work:
    """A sync on the way to an answer, which leaves slow repairs and rebuilds for later."""
    return Work(kinds.REFRESH, source_id, source_id, lane=source_id, fetches=True)


def remask(source_id: str) -> Work:
    return Work(kinds.REMASK, source_id, source_id, lane=source_id)


def tidy(source_id: str) -> Work:
    # In the sync's lane, because what a running sync has written is not yet referenced by anything.
    return Work(kinds.TIDY, source_id, source_id, lane=source_id)


def tidy_builds(source_id: str) -> Work:
    """Tidying that leaves the source's files alone, and so costs the same however many there are."""
    return Work(kinds.TIDY, f"{source_id}/builds", source_id, lane=source_id)


def tidy_after_build(db: Session, source_id: str) -> None:
    """A tidying that still waits may have been kept from the files by this very build's pin."""
    whole = tidy(source_id)
    queue.enqueue(db, whole if queue.find(db, whole) else tidy_builds(source_id))


def index(source_id: str) -> Work:
    return Work(kinds.INDEX, source_id, source_id)


def embed(source_id: str) -> Work:
    return Work(kinds.EMBED, source_id, source_id)


def _of_wiki(kind: str, subject: str, base_id: str, source_id: str | None = None) -> Work:
    # One lane, so that no cross-source page is published by a compile that saw only half of the change.
    return Work(kind, subject, source_id, lane=f"wiki:{base_id}")


def compile_wiki(base_id: str) -> Work:
    return _of_wiki(kinds.COMPILE_WIKI, base_id, base_id)


def write_wiki(source: Source) -> Work:
    """The job that writes the part of a source's wiki that takes a model."""
    return _of_wiki(kinds.WRITE_WIKI, source.id, source.knowledge_base_id, source.id)


def index_wiki(base_id: str) -> Work:
    return Work(kinds.INDEX_WIKI, base_id)


# A backup shares it, so that a source that is deleted meanwhile keeps its files until they are copied.
_ERASURE_LANE = "erasure"
ERASE = Work(kinds.ERASE, "deleted", lane=_ERASURE_LANE)
# An erasure that also compacts a large database. All of a day's erasures share one.
COMPACT = Work(kinds.ERASE, "strays", lane=_ERASURE_LANE)


def backup(run_id: str) -> Work:
    return Work(kinds.BACKUP, run_id, lane=_ERASURE_LANE)


SCHEDULED_BACKUP = Work(kinds.SCHEDULED_BACKUP, "installation", lane=_ERASURE_LANE)


def is_backing_up(db: Session) -> bool:
    backups = select(Job).where(Job.kind.in_((kinds.BACKUP, kinds.SCHEDULED_BACKUP)))
    return any(map(queue.is_leased, db.scalars(backups)))


def erase_soon(db: Session) -> None:
    """Queue an erasure within the hour. Frequent deletions share one."""
    queue.enqueue(db, ERASE, now() + timedelta(hours=1))


def erase_again(source_id: str) -> Work:
    """A second erasure, of what a job wrote between its source's deletion and its own end."""
    return Work(kinds.ERASE, source_id, lane=_ERASURE_LANE)


def schedule_erasure(db: Session, source: Source, index_due: datetime) -> None:
    """Have a source's index cleared by `index_due`, and its vectors expire: both hold text that has gone."""
    source.fresh_index_due = min(source.fresh_index_due or index_due, index_due)
    vectors = update(Projection).filter_by(source_id=source.id, kind="vectors", unreferenced_since=None)
    db.execute(vectors.values(unreferenced_since=now()))


def pin(db: Session, lease: Lease, source_id: str, revision_id: str) -> None:
    """Keep a revision's files from being tidied away while this job runs."""
    db.merge(Pin(job_id=lease.job_id, source_id=source_id, revision_id=revision_id))
