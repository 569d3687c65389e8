"""Sums over the ledger: for an answer, and by day, model and person."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from datetime import date, datetime
from typing import Any, TypeVar

from sqlalchemy import Row, bindparam, case, func, select
from sqlalchemy.orm import Session

from quoth.base.spreadsheets import as_csv
from quoth.platform.metering.money import to_credits
from quoth.platform.store.days import within_days
from quoth.platform.store.tables.metering import ModelCall
from quoth.platform.store.tables.tenancy import Person

Key = TypeVar("Key", bound=Hashable)

DELETED_ACCOUNTS = "(deleted accounts)"

# Each sum is taken in two halves, so that no provider's wild count can overflow SQLite's.
_HALF = 10**9
# A call under way counts as what it has cost so far, and not as what is held for it.
_COST = func.coalesce(ModelCall.cost_so_far, ModelCall.cost)
_SUMMED: dict[str, Any] = {
    "input_tokens": ModelCall.input_tokens,
    "cached_tokens": ModelCall.cached_tokens,
    "output_tokens": ModelCall.output_tokens,
    "cost": _COST,
    "estimated_cost": case((ModelCall.estimated, _COST)),
}
_MEASURES = (
    func.count().label("calls"),
    func.count(ModelCall.cost).label("priced_calls"),
    func.count(case((ModelCall.state.in_(("reserved", "unknown")), 1))).label("unknown_calls"),
    func.count(case((ModelCall.estimated, 1))).label("estimated_calls"),
    *(func.sum(column // _HALF).label(f"{name}_high") for name, column in _SUMMED.items()),
    *(func.sum(column % _HALF).label(f"{name}_low") for name, column in _SUMMED.items()),
)
_NAMES = [measure.name for measure in _MEASURES]
_BY_ATTEMPT = (
    select(ModelCall.attempt_id, *_MEASURES)
    .where(ModelCall.attempt_id.in_(bindparam("attempts", expanding=True)))
    .group_by(ModelCall.attempt_id)
)


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Calls that may have been charged for, although no whole reply came.
    unknown_calls: int = 0
    # The part of the input that was read from a prompt cache.
    cached_tokens: int = 0
    # In credits. None if no call had a price.
    cost: str | None = None
    # The part of the cost that is an estimate, because the provider's counts never came.
    estimated_cost: str | None = None
    # The calls whose tokens and cost are estimates.
    estimated_calls: int = 0


@dataclass(frozen=True, slots=True)
class PersonUsage:
    # Both are None for work that nobody asked for, such as embedding a source, and for deleted accounts.
    id: str | None
    name: str | None
    usage: Usage
    # This is what all the accounts that have since been deleted used.
    deleted: bool = False


@dataclass(frozen=True, slots=True)
class Report:
    total: Usage
    days: dict[str, Usage]
    models: dict[str, Usage]
    people: list[PersonUsage]
    # One credit is one unit of it.
    currency: str


@dataclass(frozen=True, slots=True)
class Selection:
    """Days are in UTC, and both ends are included."""

    organisation_id: str
    person_id: str | None = None
    since: date | None = None
    until: date | None = None


def usage_of_attempts(db: Session, attempt_ids: Sequence[str]) -> dict[str, Usage]:
    rows = db.execute(_BY_ATTEMPT, {"attempts": list(attempt_ids)})
    return dict.fromkeys(attempt_ids, Usage()) | {row.attempt_id: _total([row]) for row in rows}


def usage_since(db: Session, organisation_id: str, since: datetime) -> Usage:
    recent = ModelCall.organisation_id == organisation_id, ModelCall.created_at >= since
    return _total(db.execute(select(*_MEASURES).where(*recent)).all())


def report(db: Session, selection: Selection, currency: str) -> Report:
    rows = _rows(db, selection)
    people = _totals(rows, lambda row: (row.person_id, row.name, _is_deleted(row)))
    named = (PersonUsage(id, name, used, deleted) for (id, name, deleted), used in people.items())
    return Report(
        _total(rows),
        _totals(rows, lambda row: str(row.day)),
        dict(sorted(_totals(rows, lambda row: str(row.model)).items())),
        sorted(named, key=lambda one: (one.name or "", one.deleted)),
        currency,
    )


def to_csv(db: Session, selection: Selection) -> bytes:
    """A row for each day, model, purpose and person."""
    headings = ["day", "model", "purpose", "person_id", "person", *(field.name for field in fields(Usage))]

    def cells(row: Row[Any]) -> list[Any]:
        person = DELETED_ACCOUNTS if _is_deleted(row) else row.name
        return [row.day, row.model, row.purpose, row.person_id, person, *astuple(_total([row]))]

    return as_csv(headings, map(cells, _rows(db, selection)))


def _is_deleted(row: Row[Any]) -> bool:
    return bool(row.for_person) and row.person_id is None


def _rows(db: Session, selection: Selection) -> Sequence[Row[Any]]:
    conditions = within_days(ModelCall.created_at, selection.since, selection.until)
    conditions.append(ModelCall.organisation_id == selection.organisation_id)
    if selection.person_id:
        conditions.append(ModelCall.person_id == selection.person_id)
    day = func.date(ModelCall.created_at).label("day")
    keys = (day, ModelCall.model, ModelCall.purpose, ModelCall.person_id, Person.name, ModelCall.for_person)
    query = select(*keys, *_MEASURES).outerjoin(Person, Person.id == ModelCall.person_id)
    return db.execute(query.where(*conditions).group_by(*keys).order_by(*keys)).all()


def _totals(rows: Iterable[Row[Any]], key: Callable[[Row[Any]], Key]) -> dict[Key, Usage]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {name: _total(group) for name, group in groups.items()}


def _total(rows: Sequence[Row[Any]]) -> Usage:
    """Add up rows that hold the measures, among any other columns."""
    if not rows:
        return Usage()
    columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
    sums = {name: int(sum(filter(None, columns[name]))) for name in _NAMES}
    whole = {name: sums[f"{name}_high"] * _HALF + sums[f"{name}_low"] for name in _SUMMED}
    return Usage(
        calls=sums["calls"],
        input_tokens=whole["input_tokens"],
        output_tokens=whole["output_tokens"],
        unknown_calls=sums["unknown_calls"],
        cached_tokens=whole["cached_tokens"],
        cost=to_credits(whole["cost"]) if sums["priced_calls"] else None,
        estimated_cost=to_credits(whole["estimated_cost"]) if whole["estimated_cost"] else None,
        estimated_calls=sums["estimated_calls"],
    )
