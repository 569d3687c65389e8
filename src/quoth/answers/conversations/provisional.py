"""What an attempt keeps only while it runs: its `live` column, and the citations of the claims shown so far.

Those are ordinary citations, so they open and are erased as any other. They last only if the answer is published.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, Table, delete, null, or_, select
from sqlalchemy.orm import Session

from quoth.platform.store.tables.conversations import Attempt, Citation
from quoth.platform.store.tables.sources import Passage
from quoth.platform.store.tables.wiki import WikiDependency

_RUNNING = select(Attempt.id).where(Attempt.live.is_not(None))
_CITED = select(Citation.passage_id).where(Citation.attempt_id.in_(_RUNNING))
_IS_PROVISIONAL: dict[str, ColumnElement[bool]] = {
    Citation.__tablename__: Citation.attempt_id.in_(_RUNNING),
    Passage.__tablename__: or_(Passage.id.in_(_CITED), Passage.parent_id.in_(_CITED)),
    WikiDependency.__tablename__: WikiDependency.passage_id.in_(_CITED),
}


def drop_citations(db: Session, attempt_id: str) -> None:
    cited = select(Citation.passage_id).filter_by(attempt_id=attempt_id)
    db.execute(delete(Passage).where(Passage.id.in_(cited)))
    db.execute(delete(Citation).filter_by(attempt_id=attempt_id))


def lasting_rows(table: Table) -> Select[*tuple[Any, ...]]:
    """Any table as a backup holds it."""
    if table.name == Attempt.__tablename__:
        return select(*(null().label("live") if each.name == "live" else each for each in table.columns))
    if (is_provisional := _IS_PROVISIONAL.get(table.name)) is not None:
        # A comparison with NULL is not false either.
        return select(table).where(is_provisional.is_not(True))
    return select(table)
