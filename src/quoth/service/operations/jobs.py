"""Background work and indexes. Only ids leave here, as a job's key or a source's name can be content."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import Projections
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import organisation_of
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source


def list_jobs(db: Session, offset: int = 0, limit: int | None = None) -> list[dict[str, object]]:
    """Those in trouble first."""
    owners = Job.source_id, Job.organisation_id
    query = select(Job.id, Job.kind, *owners, Job.state, Job.tries, Job.error_code, Job.due_at)
    query = query.order_by(Job.state != "failed", Job.error_code.is_(None), Job.due_at, Job.id)
    return [row._asdict() for row in db.execute(query.offset(offset).limit(limit))]


def retry(db: Session, job_id: str) -> None:
    job = db.get(Job, job_id)
    if job is None:
        raise NotFound("There is no such job.", "It may have finished.")
    if job.error_code is None or queue.is_leased(job):
        raise Conflict("That job is running, or has not failed.", "Wait for it.")
    queue.enqueue(db, queue.Work(job.kind, job.subject))
    audit(db, job.organisation_id, None, "job_retried", job=job.id, kind=job.kind)


def rebuild(db: Session, projections: Projections, source_id: str, *, vectors: bool) -> None:
    """The old index serves until the new one is published. Vectors are dropped at once."""
    source = db.get(Source, source_id)
    if source is None:
        raise NotFound("There is no such source.")
    if source.manifest is None:
        raise Conflict("That source has not been synced, so there is nothing to index.", "Retry its sync.")
    if vectors:
        # One that is running would publish the old vectors again.
        if embedding := queue.find(db, work.embed(source.id)):
            queue.withdraw(db, embedding)
        if published := projections.published(db, [source.id]).get((source.id, "vectors")):
            db.delete(published)
    source.fresh_index_due = now()
    queue.enqueue(db, work.index(source.id))
    organisation_id = organisation_of(db, source.knowledge_base_id)
    audit(db, organisation_id, None, "index_rebuilt", source=source.id, vectors=vectors)
