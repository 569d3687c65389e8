"""Background work. Only ids leave here, as a job's key can be content."""

from datetime import datetime

from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.platform.access.audit import audit
from quoth.platform.jobs import queue
from quoth.platform.store.tables.jobs import Job
from quoth.service.operators.authority import OperatorActor, requires
from quoth.service.shapes import Offset, PageSize, Shape


class JobInfo(Shape):
    id: str
    kind: str
    source_id: str | None
    organisation_id: str | None
    state: str
    tries: int
    error_code: str | None
    due_at: datetime


@requires("viewer")
def list_jobs(app: App, operator: OperatorActor, offset: Offset = 0, limit: PageSize = 100) -> list[JobInfo]:
    """Those in trouble first. A finished job is not listed."""
    query = select(Job).order_by(Job.state != "failed", Job.error_code.is_(None), Job.due_at, Job.id)
    with app.database.read() as db:
        return [JobInfo.model_validate(job) for job in db.scalars(query.offset(offset).limit(limit))]


@requires("support", fresh_passkey=True)
def retry_job(app: App, operator: OperatorActor, job_id: str) -> None:
    with operator.write(app) as db:
        job = db.get(Job, job_id)
        if job is None:
            raise NotFound("There is no such job.", "It may have finished.")
        if job.error_code is None or queue.is_leased(job):
            raise Conflict("That job is running, or has not failed.", "Wait for it.")
        queue.enqueue(db, queue.Work(job.kind, job.subject))
        audit(db, job.organisation_id, None, "job_retried", job=job.id, kind=job.kind)
