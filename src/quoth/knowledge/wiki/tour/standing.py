"""A standing budget: a manager's leave for a model to rewrite a tour's outdated sections after each sync."""

from dataclasses import asdict, dataclass, replace

from sqlalchemy.orm import Session

from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.wiki import WikiSource


@dataclass(frozen=True, slots=True)
class Standing:
    # The manager who set it. The calls are theirs, and stop when they lose the source.
    person_id: str
    workspace_id: str
    organisation_id: str
    model: str
    # For a calendar month, in UTC. Costs are in atoms, counted as a run counts them.
    max_calls: int
    max_cost: int | None
    month: str = ""
    calls: int = 0
    cost: int = 0


def standing_of(db: Session, source_id: str) -> Standing | None:
    """With what has been spent this month."""
    wanted = db.get(WikiSource, source_id)
    if wanted is None or not wanted.standing_budget:
        return None
    standing, month = Standing(**wanted.standing_budget), f"{now():%Y-%m}"
    return standing if standing.month == month else replace(standing, month=month, calls=0, cost=0)


def set_standing(db: Session, source_id: str, standing: Standing | None) -> None:
    """A changed budget keeps what the month has spent."""
    if standing and (earlier := standing_of(db, source_id)):
        standing = replace(standing, month=earlier.month, calls=earlier.calls, cost=earlier.cost)
    db.get_one(WikiSource, source_id).standing_budget = asdict(standing) if standing else None


def spend(db: Session, source_id: str, cost: int) -> None:
    if standing := standing_of(db, source_id):
        spent = replace(standing, calls=standing.calls + 1, cost=standing.cost + cost)
        db.get_one(WikiSource, source_id).standing_budget = asdict(spent)
