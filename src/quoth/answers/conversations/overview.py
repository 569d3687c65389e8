"""An organisation's last 30 days, in counts and times. It says nothing of who asked what."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.platform.metering.reports import usage_since
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt, Turn
from quoth.platform.store.tables.metering import DeletedAttempt

DAYS = 30


@dataclass(frozen=True, slots=True)
class Overview:
    days: int
    # Each attempt counts, so a retry is another request. So do those of deleted conversations.
    requests: int
    by_status: dict[str, int]
    # Of those that ended and were not stopped, the share that did not fail.
    success_rate: float | None
    median_seconds: float | None
    p95_seconds: float | None
    queued: int
    running: int
    failures: dict[str, int]
    input_tokens: int
    output_tokens: int
    # The calls whose tokens are estimates.
    estimated_calls: int


def overview(db: Session, organisation_id: str) -> Overview:
    since = now() - timedelta(days=DAYS)
    recent = Attempt.organisation_id == organisation_id, Attempt.created_at >= since
    counted = select(Attempt.status, func.count()).where(*recent).group_by(Attempt.status)
    statuses = Counter(dict(db.execute(counted).all()))
    durations = select(_seconds_taken(db)).where(*recent, Attempt.status.in_(TERMINAL))
    seconds = list(db.connection().scalars(durations))
    failed = select(Attempt.failure).where(*recent, Attempt.failure.is_not(None))
    failures = Counter(failure["code"] for failure in db.scalars(failed) if failure)
    deleted = select(DeletedAttempt.__table__).filter_by(organisation_id=organisation_id)
    for gone in db.execute(deleted.where(DeletedAttempt.created_at >= since)):
        statuses[gone.status] += 1
        seconds.append((gone.finished_at - gone.created_at).total_seconds())
        if gone.failure_code:
            failures[gone.failure_code] += 1
    seconds.sort()
    decided = statuses["completed"] + statuses["no_answer"] + statuses["failed"]
    used = usage_since(db, organisation_id, since)
    return Overview(
        days=DAYS,
        requests=statuses.total(),
        by_status=dict(statuses),
        success_rate=1 - statuses["failed"] / decided if decided else None,
        median_seconds=_quantile(seconds, 0.5),
        p95_seconds=_quantile(seconds, 0.95),
        queued=statuses["queued"],
        running=statuses["preparing"] + statuses["generating"],
        failures=dict(failures),
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        estimated_calls=used.estimated_calls,
    )


def keep_counting(db: Session, organisation_id: str, conversation_id: str) -> None:
    """Before a conversation is deleted: keep how its recent attempts ended, and drop what is too old to show."""
    since = now() - timedelta(days=DAYS)
    ours = DeletedAttempt.organisation_id == organisation_id
    db.execute(delete(DeletedAttempt).where(ours, DeletedAttempt.created_at < since))
    endings = select(Attempt.status, Attempt.failure, Attempt.created_at, Attempt.finished_at).join(Turn)
    recent = endings.where(Turn.conversation_id == conversation_id, Attempt.created_at >= since)
    db.add_all(
        DeletedAttempt(
            organisation_id=organisation_id,
            status=status if status in TERMINAL else "canceled",
            failure_code=failure["code"] if failure else None,
            created_at=created_at,
            finished_at=finished_at or now(),
        )
        for status, failure, created_at, finished_at in db.execute(recent).all()
    )


def _seconds_taken(db: Session) -> ColumnElement[float]:
    if db.get_bind().dialect.name == "sqlite":
        return (func.julianday(Attempt.finished_at) - func.julianday(Attempt.created_at)) * 86400
    return func.date_part("epoch", Attempt.finished_at - Attempt.created_at)


def _quantile(ordered: list[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 3) if ordered else None
