"""Choosing rows by the days that they fall on."""

from datetime import UTC, date, datetime, time

from sqlalchemy import ColumnElement
from sqlalchemy.orm import InstrumentedAttribute

from quoth.base.errors import InvalidInput


def within_days(
    moment: InstrumentedAttribute[datetime], since: date | None, until: date | None
) -> list[ColumnElement[bool]]:
    """The conditions for a period of days in UTC, both included. Either end may be open."""
    if since and until and since > until:
        raise InvalidInput("The period ends before it starts.", "Swap the two dates.")
    conditions = []
    if since:
        conditions.append(moment >= datetime.combine(since, time.min, UTC))
    if until:
        conditions.append(moment <= datetime.combine(until, time.max, UTC))
    return conditions
