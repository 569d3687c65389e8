"""The job that compares a source's cited passages with it. `conversations` runs it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.platform.jobs import kinds, queue
from quoth.platform.jobs.queue import Work
from quoth.platform.store.tables.sources import Passage


def recheck(source_id: str) -> Work:
    # In the sync's lane, so that nothing replaces or tidies away the revision that it reads.
    return Work(kinds.RECHECK, source_id, source_id, lane=source_id)


def queue_recheck(db: Session, source_id: str) -> None:
    if db.scalar(select(Passage.id).filter_by(source_id=source_id).limit(1)):
        queue.enqueue(db, recheck(source_id))
