"""Who may see a verified answer and who may keep it, in terms of the access predicate."""

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import Session

from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import (
    ACTING_PERSON,
    ACTING_WORKSPACE,
    MAY_ASK,
    MAY_EDIT,
    MAY_READ,
    Actor,
)
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.verified import VerifiedAnswer, VerifiedSource


def _lacks(right: ColumnElement[bool]) -> ColumnElement[bool]:
    allowed = select(Source.id).where(right).correlate(None)
    return and_(VerifiedSource.source_id.is_not(None), VerifiedSource.source_id.not_in(allowed))


def _has_source(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return VerifiedAnswer.id.in_(select(VerifiedSource.answer_id).where(condition).correlate(None))


# Nobody can be asked about a deleted source, so such an answer is its keeper's alone.
HAS_LOST_SOURCE = _has_source(VerifiedSource.source_id.is_(None))
MAY_SEE_ANSWER = and_(
    VerifiedAnswer.workspace_id == ACTING_WORKSPACE,
    ~_has_source(or_(_lacks(MAY_ASK), and_(VerifiedSource.with_history, _lacks(MAY_READ)))),
    or_(~HAS_LOST_SOURCE, VerifiedAnswer.keeper_id == ACTING_PERSON),
)
# Correct, confirm and withdraw it.
MAY_KEEP_ANSWER = and_(
    MAY_SEE_ANSWER, ~_has_source(and_(VerifiedSource.is_cited, _lacks(and_(MAY_EDIT, MAY_READ))))
)


def kept_among(db: Session, actor: Actor, answer_ids: list[str]) -> list[VerifiedAnswer]:
    """Those of these verified answers that the actor may keep."""
    query = select(VerifiedAnswer).where(VerifiedAnswer.id.in_(answer_ids), MAY_KEEP_ANSWER)
    return list(db.scalars(query, actor.binding))


def edited_and_read(db: Session, actor: Actor, source_ids: list[str] | None = None) -> set[str]:
    """The ids of those of these sources, or of all, that the actor may both edit and read."""
    edited = [source.id for source in sources_for(db, actor, "edit", source_ids)]
    return {source.id for source in sources_for(db, actor, "read", edited)}
