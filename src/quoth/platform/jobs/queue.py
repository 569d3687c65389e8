"""The queue's transitions. Each runs inside its caller's transaction.

On PostgreSQL, claims and heartbeats run beside the one writer. So whoever decides by a job's row locks it first:
writers wait for the row, while claims and heartbeats pass over it, which rules out a deadlock.
"""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Text, and_, bindparam, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from quoth.base.errors import DiskFull
from quoth.lib.git.addresses import server_of
from quoth.platform.jobs import back_off
from quoth.platform.store.database import also_claiming, is_writing
from quoth.platform.store.signals import signal
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase, Workspace

FIRST_BACKOFF = timedelta(seconds=5)
LONGEST_BACKOFF = timedelta(minutes=30)
WORK_TOPIC = "jobs"
_BACKGROUND = "background"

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
_IS_READY = and_(_IS_DUE, _LANE_IS_FREE, ~back_off.IS_PAUSED)
_IS_REMOTE = Job.host.is_not(None)
_IS_WANTED = and_(
    Job.kind.in_(bindparam("kinds", expanding=True)),
    Job.is_background.in_(bindparam("background", expanding=True)),
    _IS_REMOTE.in_(bindparam("remote", expanding=True)),
)
_BY_KEY = select(Job).where(Job.key == bindparam("key"))
_LOCKED_BY_KEY = _BY_KEY.with_for_update(key_share=True).execution_options(populate_existing=True)
_IS_HELD = select(Job.id).where(
    Job.id == bindparam("id"), Job.token == bindparam("token"), Job.state == "running"
)
_FENCE = _IS_HELD.with_for_update(key_share=True)
_HELD = _FENCE.with_only_columns(Job)
_READY = select(Job.kind, Job.is_background, _IS_REMOTE).where(_IS_READY).distinct()
_WAITING = select(Job.organisation_id).where(_IS_WANTED, _IS_DUE).distinct()
_RUNNING = (
    select(Job.organisation_id, Job.host, func.count())
    .where(_IS_WANTED, Job.state == "running", Job.due_at > bindparam("now"))
    .group_by(Job.organisation_id, Job.host)
)
_OLDEST = (
    select(Job)
    .where(_IS_WANTED, Job.organisation_id.is_not_distinct_from(bindparam("organisation", type_=Text)))
    .where(_IS_READY, func.coalesce(Job.lane, "").not_in(bindparam("busy", expanding=True)))
    .where(func.coalesce(Job.host, "").not_in(bindparam("full_hosts", expanding=True)))
    .order_by(Job.due_at)
    .limit(1)
    .with_for_update(key_share=True, skip_locked=True)
)
_ABOUT_SOURCE = (
    select(Workspace.organisation_id, Source.location)
    .select_from(Workspace)
    .join(KnowledgeBase)
    .join(Source)
    .where(Source.id == bindparam("source"))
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
    # It talks to the host in its source's location, if there is one, and so shares that host's bound and back-off.
    fetches: bool = False

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"


@dataclass(frozen=True, slots=True)
class Share:
    """Which jobs of its kinds a pool takes, and how many of those all processes together may be running."""

    # None takes both.
    background: bool | None = None
    remote: bool | None = None
    in_all: int | None = None
    per_organisation: int | None = None
    # Of one organisation. A host that has stopped answering gets one at a time. So does every host once half of
    # the organisation's share is taken, or a few that hang would fill it.
    per_host: int | None = None

    def admits(self, is_background: bool, is_remote: bool) -> bool:
        return self.background in (None, is_background) and self.remote in (None, is_remote)


EVERYTHING = Share()


@contextmanager
def in_background(db: Session, is_background: bool = True) -> Iterator[None]:
    """Mark what is queued meanwhile as scheduled or bulk work. So is whatever those jobs queue in turn."""
    before, db.info[_BACKGROUND] = db.info.get(_BACKGROUND, False), is_background
    try:
        yield
    finally:
        db.info[_BACKGROUND] = before


def find(db: Session, work: Work) -> Job | None:
    return db.scalar(_LOCKED_BY_KEY if is_writing(db) else _BY_KEY, {"key": work.key})


def enqueue(db: Session, work: Work, at: datetime | None = None) -> Job:
    """Queue the work, or bring it forward if it is queued. If it is running, it runs once more afterwards."""
    at = at or now()
    signal(db, WORK_TOPIC)
    job = find(db, work)
    # A job that a person is waiting for stays theirs.
    is_awaited = job is not None and not job.is_background and _is_under_way(job)
    organisation_id, location = None, ""
    if work.source_id is not None and (job is None or work.fetches):
        organisation_id, location = db.execute(_ABOUT_SOURCE, {"source": work.source_id}).first() or (
            None,
            "",
        )
    if job is None:
        job = Job(key=work.key, kind=work.kind, source_id=work.source_id, lane=work.lane, **work.owner)
        job.organisation_id = organisation_id or job.organisation_id
        job.subject, job.state, job.due_at = work.subject, "queued", at
        db.add(job)
    elif is_leased(job):
        job.again_at = min(job.again_at or at, at)
    else:
        job.due_at = min(job.due_at, at) if job.state == "queued" else at
        job.state, job.tries = "queued", 0
        job.token += 1
    job.is_background = db.info.get(_BACKGROUND, False) and not is_awaited
    if work.fetches:
        job.host = server_of(location)
    db.flush()
    return job


def _is_under_way(job: Job) -> bool:
    return job.state == "running" or (job.state == "queued" and job.due_at <= now())


def is_leased(job: Job) -> bool:
    return job.state == "running" and job.due_at > now()


def ready(db: Session) -> list[tuple[str, bool, bool]]:
    """The sorts of job that could start now: each one's kind, and whether it is in the background, and remote."""
    rows = db.execute(_READY, {"now": now()})
    return [(kind, is_background, is_remote) for kind, is_background, is_remote in rows]


def fair_order(
    db: Session, kinds: Collection[str], share: Share, last_served: dict[str | None, float]
) -> Iterator[Job]:
    """Due jobs, for the caller to claim one by one.

    Each goes to the organisation with the fewest running, and among those to the one served longest ago,
    so a long queue of one organisation delays another's job by at most one free slot.
    """
    values = {
        "kinds": list(kinds),
        "background": [False, True] if share.background is None else [share.background],
        "remote": [False, True] if share.remote is None else [share.remote],
        "now": now(),
    }
    waiting = set(db.scalars(_WAITING, values))
    running: Counter[str | None] = Counter()
    on_host: Counter[tuple[str | None, str | None]] = Counter()
    for owner, host, count in db.execute(_RUNNING, values):
        running[owner] += count
        on_host[owner, host] += count
    troubled = back_off.troubled_hosts(db) if share.per_host else set()
    busy_lanes: list[str | None] = []
    while waiting and running.total() < (share.in_all or math.inf):
        organisation = min(waiting, key=lambda each: (running[each], last_served.get(each, -math.inf)))
        is_crowded = 2 * running[organisation] >= (share.per_organisation or math.inf)
        per_host = (1 if is_crowded else share.per_host) if share.per_host else math.inf
        full_hosts = [
            host
            for (owner, host), count in on_host.items()
            if owner == organisation and host is not None
            if (owner, host) in troubled or count >= per_host
        ]
        wanted = {**values, "organisation": organisation, "busy": busy_lanes, "full_hosts": full_hosts}
        is_full = running[organisation] >= (share.per_organisation or math.inf)
        job = None if is_full else db.scalar(_OLDEST, wanted)
        if job is None:
            waiting.remove(organisation)
            continue
        if not _clear_lane(db, job):
            busy_lanes.append(job.lane)
            continue
        running[organisation] += 1
        on_host[organisation, job.host] += 1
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
    back_off.note_outcome(db, job, None)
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


def fail(db: Session, job: Job, code: str, max_tries: int, until: datetime | None = None) -> None:
    """`until` is when the job's host has said that it will answer again."""
    back_off.note_outcome(db, job, code, until)
    job.error_code = code
    if until is not None and job.host is not None:
        # Waiting is no failure. The host's pause holds the job back.
        job.state, job.tries, job.due_at = "queued", 0, now() + FIRST_BACKOFF
        return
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
