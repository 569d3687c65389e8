"""The queue's transitions. Each runs inside its caller's write transaction."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import Session, aliased

from quoth.store.tables.base import now
from quoth.store.tables.jobs import Job

FIRST_BACKOFF = timedelta(seconds=5)
LONGEST_BACKOFF = timedelta(minutes=30)


@dataclass(frozen=True, slots=True)
class Work:
    """What to do. Its kind and subject are its identity: asking twice queues it once."""

    kind: str
    subject: str
    source_id: str | None = None
    lane: str | None = None
    payload: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"


def find(db: Session, work: Work) -> Job | None:
    return db.scalar(select(Job).where(Job.key == work.key))


def enqueue(db: Session, work: Work, at: datetime | None = None) -> Job:
    at = at or now()
    job = find(db, work)
    if job is None:
        job = Job(key=work.key, kind=work.kind, source_id=work.source_id, lane=work.lane)
        job.payload, job.state, job.due_at = {"subject": work.subject, **work.payload}, "queued", at
        db.add(job)
        db.flush()
    elif is_leased(job):
        job.again_at = min(job.again_at or at, at)
    else:
        job.due_at = min(job.due_at, at) if job.state == "queued" else at
        job.state, job.tries = "queued", 0
        job.token += 1
    return job


def is_leased(job: Job) -> bool:
    return job.state == "running" and job.due_at > now()


def due_job(db: Session, kinds: Collection[str]) -> Job | None:
    """The longest-waiting job that may start, which includes one whose worker let its lease lapse."""
    query = select(Job).where(
        Job.kind.in_(kinds), Job.state != "failed", Job.due_at <= now(), _lane_is_free()
    )
    return db.scalar(query.order_by(Job.due_at).limit(1))


def can_start(db: Session, job: Job) -> bool:
    return (
        not is_leased(job) and db.scalar(select(Job.id).where(Job.id == job.id, _lane_is_free())) is not None
    )


def claim(db: Session, job: Job, lease: timedelta) -> None:
    if job.lane is not None:
        # A lane-mate whose lease lapsed may only be paused: it must not publish beside this job.
        for lapsed in db.scalars(select(Job).filter_by(lane=job.lane, state="running")):
            lapsed.token += 1
    job.state, job.due_at, job.again_at = "running", now() + lease, None
    job.token += 1
    job.tries += 1


def held(db: Session, job_id: str, token: int) -> Job | None:
    """The fence: the job, if nobody has claimed, withdrawn or deleted it since this token was issued."""
    return db.scalar(select(Job).filter_by(id=job_id, token=token, state="running"))


def finish(db: Session, job: Job) -> None:
    if job.again_at is None:
        db.delete(job)
    else:
        job.state, job.due_at, job.again_at = "queued", job.again_at, None
        job.tries, job.error_code = 0, None


def release(job: Job) -> None:
    """Hand back a job that was interrupted through no fault of its own."""
    job.state, job.due_at = "queued", now()
    job.tries -= 1


def fail(job: Job, code: str, max_tries: int) -> None:
    job.error_code = code
    job.state = "failed" if job.tries >= max_tries and job.again_at is None else "queued"
    job.due_at = now() + min(FIRST_BACKOFF * 2 ** min(job.tries - 1, 16), LONGEST_BACKOFF)


def _lane_is_free() -> ColumnElement[bool]:
    other = aliased(Job)
    busy = and_(other.lane == Job.lane, other.id != Job.id, other.state == "running", other.due_at > now())
    return or_(Job.lane.is_(None), ~select(other.id).where(busy).exists())
