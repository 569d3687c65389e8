"""The jobs that belong to a source, and the pins by which jobs keep a revision alive."""

from sqlalchemy.orm import Session

from quoth.jobs.lease import Lease
from quoth.jobs.queue import Work
from quoth.store.tables.sources import Pin


def sync(source_id: str) -> Work:
    return Work("sync", source_id, source_id, lane=source_id)


def refresh(source_id: str) -> Work:
    """A sync on the way to an answer, which leaves slow repairs and rebuilds for later."""
    return Work("refresh", source_id, source_id, lane=source_id)


def tidy(source_id: str) -> Work:
    # In the sync's lane, because what a running sync has written is not yet referenced by anything.
    return Work("tidy", source_id, source_id, lane=source_id)


def index(source_id: str) -> Work:
    return Work("index", source_id, source_id)


def embed(source_id: str) -> Work:
    return Work("embed", source_id, source_id)


ERASE = Work("erase", "deleted")


def pin(db: Session, lease: Lease, source_id: str, revision_id: str) -> None:
    db.merge(Pin(job_id=lease.job_id, source_id=source_id, revision_id=revision_id))
