"""Rate limits over a sliding window."""

import math
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from quoth.base.errors import LimitExceeded
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import RateMark

_FULL_UNTIL = (
    select(RateMark.expires_at)
    .where(RateMark.key == bindparam("key"), RateMark.expires_at > bindparam("now"))
    .order_by(RateMark.expires_at.desc())
    .offset(bindparam("allowed"))
    .limit(1)
)


class RateLimited(LimitExceeded):
    code = "rate_limited"

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message, f"Try again in {seconds} seconds.")
        self.retry_after = seconds


@dataclass(frozen=True, slots=True)
class RateLimit:
    key: str
    most: int
    window: timedelta


def spend(db: Session, message: str, *limits: RateLimit) -> None:
    """Count one use against each limit, or against none if any is used up."""
    moment = now()
    for limit in limits:
        if until := db.connection().scalar(
            _FULL_UNTIL, {"key": limit.key, "now": moment, "allowed": limit.most - 1}
        ):
            raise RateLimited(message, math.ceil((until - moment).total_seconds()))
    db.connection().execute(
        insert(RateMark), [{"key": x.key, "expires_at": moment + x.window} for x in limits]
    )


def refund(db: Session, *limits: RateLimit) -> None:
    for limit in limits:
        latest = select(RateMark.id).filter_by(key=limit.key).order_by(RateMark.id.desc()).limit(1)
        db.execute(delete(RateMark).where(RateMark.id == latest.scalar_subquery()))
