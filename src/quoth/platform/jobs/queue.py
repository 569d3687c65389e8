"""The queue's transitions. Each runs inside its caller's transaction.

On PostgreSQL, claims and heartbeats run beside the one writer. So whoever decides by a job's row locks it first:
writers wait for the row, while claims and heartbeats pass over it, which rules out a deadlock.
"""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Text, and_, bindparam, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from quoth.base.errors import DiskFull
from quoth.platform.store.database import also_claiming, is_writing
from quoth.platform.store.signals import signal
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase, Workspace

FIRST_BACKOFF = timedelta(seconds=5)
LONGEST_BACKOFF = timedelta(minutes=30)
WORK_TOPIC = "jobs"

_other = aliased(Job)
_LANE_IS_FREE = or_(
    Job.lane.is_(None),
    ~select(_other.id)
    .where(_other.lane == Job.lane, _other.id != Job.id)
    .where(_other.state == "running", _other.due_at > bindparam("now"))
    .exists(),
)
# Queued and ready to start, or running with a lease that its worker let lapse.
_IS_DUE = and_(Job.state != "failed", Job.due_at <= bindparam("now"))
_OF_KINDS = Job.kind.in_(bindparam("kinds", expanding=True))
_BY_KEY = select(Job).where(Job.key == bindparam("key"))
_LOCKED_BY_KEY = _BY_KEY.with_for_update(key_share=True).execution_options(populate_existing=True)
_IS_HELD = select(Job.id).where(
    Job.id == bindparam("id"), Job.token == bindparam("token"), Job.state == "running"
)
_FENCE = _IS_HELD.with_for_update(key_share=True)
_HELD = _FENCE.with_only_columns(Job)
_DUE_KINDS = select(Job.kind).where(_IS_DUE, _LANE_IS_FREE).distinct()
_WAITING = select(Job.organisation_id).where(_OF_KINDS, _IS_DUE).distinct()
_RUNNING = (
    select(Job.organisation_id, func.count())
    .where(_OF_KINDS, Job.state == "running", Job.due_at > bindparam("now"))
    .group_by(Job.organisation_id)
)
_OLDEST = (
    select(Job)
    .where(_OF_KINDS, Job.organisation_id.is_not_distinct_from(bindparam("organisation", type_=Text)))
    .where(_IS_DUE, _LANE_IS_FREE, func.coalesce(Job.lane, "").not_in(bindparam("busy", expanding=True)))
    .order_by(Job.due_at)
    .limit(1)
    .with_for_update(key_share=True, skip_locked=True)
)
_ORGANISATION_OF = (
    select(Workspace.organisation_id).join(KnowledgeBase).join(Source).where(Source.id == bindparam("source"))
)
_LANE_MATES = select(Job.id).where(
    Job.lane == bindparam("lane"), Job.state == "running", Job.id != bindparam("id")
)
_LAPSED_MATES = (
    _LANE_MATES.with_only_columns(Job)
    .where(Job.due_at <= bindparam("now"))
    .with_for_update(key_share=True, skip_locked=True)
)


@dataclass(frozen=True, slots=True)
class Work:
    """What to do. Its kind and subject are its identity: asking twice queues it once."""

    kind: str
    subject: str
    source_id: str | None = None
    lane: str | None = None
    # The job's `organisation_id` and `person_id`, where capacity is shared out by them.
    owner: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"


def find(db: Session, work: Work) -> Job | None:
    return db.scalar(_LOCKED_BY_KEY if is_writing(db) else _BY_KEY, {"key": work.key})


def enqueue(db: Session, work: Work, at: datetime | None = None) -> Job:
    """Queue the work, or bring it forward if it is queued. If it is running, it runs once more afterwards."""
    at = at or now()
    signal(db, WORK_TOPIC)
    job = find(db, work)
    if job is None:
        job = Job(key=work.key, kind=work.kind, source_id=work.source_id, lane=work.lane, **work.owner)
        if work.source_id is not None:
            job.organisation_id = db.scalar(_ORGANISATION_OF, {"source": work.source_id})
        job.subject, job.state, job.due_at = work.subject, "queued", at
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


def due_kinds(db: Session) -> set[str]:
    return set(db.connection().scalars(_DUE_KINDS, {"now": now()}))


def fair_order(
    db: Session,
    kinds: Collection[str],
    last_served: dict[str | None, float],
    per_organisation: int | None = None,
    in_all: int | None = None,
) -> Iterator[Job]:
    """Due jobs, for the caller to claim one by one.

    Each goes to the organisation with the fewest running, and among those to the one served longest ago,
    so a long queue of one organisation delays another's job by at most one free slot.
    """
    values = {"kinds": list(kinds), "now": now()}
    waiting = set(db.scalars(_WAITING, values))
    running = Counter(dict(db.execute(_RUNNING, values).all()))
    busy_lanes: list[str | None] = []
    while waiting and (in_all is None or running.total() < in_all):
        organisation = min(waiting, key=lambda each: (running[each], last_served.get(each, -math.inf)))
        is_full = per_organisation is not None and running[organisation] >= per_organisation
        job = (
            None
            if is_full
            else db.scalar(_OLDEST, {**values, "organisation": organisation, "busy": busy_lanes})
        )
        if job is None:
            waiting.remove(organisation)
            continue
        if not _clear_lane(db, job):
            busy_lanes.append(job.lane)
            continue
        running[organisation] += 1
        last_served[organisation] = time.monotonic()
        yield job


def can_start(db: Session, job: Job) -> bool:
    """Whether a writer may claim this job itself. If so, it must claim it in the same transaction."""
    also_claiming(db)
    return not is_leased(job) and _clear_lane(db, job)


def _clear_lane(db: Session, job: Job) -> bool:
    """Whether the job's lane is free. A holder whose lease lapsed is fenced off, as it may only be paused."""
    values = {"lane": job.lane, "id": job.id, "now": now()}
    mates = db.scalars(_LANE_MATES, values).all() if job.lane is not None else []
    if not mates:
        return True
    lapsed = db.scalars(_LAPSED_MATES, values).all()
    if len(lapsed) < len(mates):
        return False
    for mate in lapsed:
        mate.token += 1
    return True


def revoke_lapsed(db: Session) -> datetime:
    """Fence off every lease that has ended by the time returned.

    For deleting what only running jobs need: a paused holder could otherwise renew, and publish without it.
    """
    moment = now()
    db.execute(update(Job).where(Job.state == "running", Job.due_at <= moment).values(token=Job.token + 1))
    return moment


def claim(job: Job, lease: timedelta) -> None:
    job.state, job.due_at, job.again_at = "running", now() + lease, None
    job.token += 1
    job.tries += 1
    job.progress = None


def held(db: Session, job_id: str, token: int) -> Job | None:
    """The fence: the job, if nobody has claimed, withdrawn or deleted it since this token was issued."""
    return db.scalar(_HELD, {"id": job_id, "token": token})


def is_held(db: Session, job_id: str, token: int) -> bool:
    return (
        db.connection()
        .execute(_FENCE if is_writing(db) else _IS_HELD, {"id": job_id, "token": token})
        .first()
        is not None
    )


def finish(db: Session, job: Job) -> None:
    if job.again_at is None:
        db.delete(job)
    else:
        job.state, job.due_at, job.again_at = "queued", job.again_at, None
        job.tries, job.error_code = 0, None


def release(db: Session, job: Job) -> None:
    """Hand back a job that was interrupted through no fault of its own."""
    signal(db, WORK_TOPIC)
    job.state, job.due_at = "queued", now()
    job.tries -= 1


def fail(job: Job, code: str, max_tries: int) -> None:
    job.error_code = code
    # A disk may stay full for days, and nothing else would ask for the work again.
    gives_up = job.tries >= max_tries and job.again_at is None and code != DiskFull.code
    job.state = "failed" if gives_up else "queued"
    job.due_at = now() + min(FIRST_BACKOFF * 2 ** min(job.tries - 1, 16), LONGEST_BACKOFF)


def withdraw(db: Session, job: Job) -> None:
    """Delete a job. Whoever runs it is told to stop, and can no longer pass the fence."""
    db.delete(job)
    signal(db, topic_of(job.id))


def topic_of(job_id: str) -> str:
    return f"withdrawn:{job_id}"
