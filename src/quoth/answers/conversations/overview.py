"""An organisation's last 30 days, in counts and times. It says nothing of who asked what."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.platform.metering.reports import usage_since
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt

DAYS = 30


@dataclass(frozen=True, slots=True)
class Overview:
    days: int
    # Each attempt counts, so a retry is another request.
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


def overview(db: Session, organisation_id: str) -> Overview:
    since = now() - timedelta(days=DAYS)
    recent = Attempt.organisation_id == organisation_id, Attempt.created_at >= since
    counted = select(Attempt.status, func.count()).where(*recent).group_by(Attempt.status)
    statuses = Counter(dict(db.execute(counted).all()))
    decided = statuses["completed"] + statuses["no_answer"] + statuses["failed"]
    durations = select(_seconds_taken(db)).where(*recent, Attempt.status.in_(TERMINAL))
    seconds = sorted(db.connection().scalars(durations).all())
    failures = select(Attempt.failure).where(*recent, Attempt.failure.is_not(None))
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
        failures=dict(Counter(failure["code"] for failure in db.scalars(failures) if failure)),
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
    )


def _seconds_taken(db: Session) -> ColumnElement[float]:
    if db.get_bind().dialect.name == "sqlite":
        return (func.julianday(Attempt.finished_at) - func.julianday(Attempt.created_at)) * 86400
    return func.date_part("epoch", Attempt.finished_at - Attempt.created_at)


def _quantile(ordered: list[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 3) if ordered else None
