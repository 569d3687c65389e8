"""The review queue: feedback bound to one version of a piece of knowledge. Reviewing changes no content."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, NotFound
from quoth.knowledge.unified import conclusions
from quoth.knowledge.unified.references import ReferenceId
from quoth.knowledge.unified.search import STRATEGY
from quoth.platform.access.predicate import Actor
from quoth.platform.identity import throttle
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.memory import Memory
from quoth.platform.store.tables.review import KnowledgeFeedback
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.wiki import WikiPage

Category = Literal["helpful", "incorrect", "outdated", "missing", "unsupported", "wrong_visibility"]
MAX_COMMENT_CHARACTERS = 2000
MOST_IN_AN_HOUR = 120


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """What was submitted, and nothing of the text that it is about."""

    id: str
    person_id: str
    organisation_id: str
    kind: str
    reference: str
    revision: str
    strategy: str
    category: str
    comment: str
    created_at: datetime
    reviewer: str | None
    conclusion: str | None
    reviewed_at: datetime | None
    # A file's path, or a page's title. Empty for a memory, and for a version of a page that is gone.
    title: str

    @classmethod
    def of(cls, db: Session, row: KnowledgeFeedback) -> "ReviewItem":
        stored = {name: getattr(row, name) for name in cls.__slots__ if name != "title"}
        return cls(**stored, title=conclusions.about(db, row).title)


def submit(db: Session, actor: Actor, about: ReferenceId, category: Category, comment: str) -> str:
    """Queue feedback on what the actor has just opened, in place of their unreviewed one. Returns its id."""
    limit = throttle.RateLimit(f"feedback:{actor.person_id}", MOST_IN_AN_HOUR, timedelta(hours=1))
    throttle.spend(db, "Feedback is coming too fast.", limit)
    same = {"person_id": actor.person_id, "reference": str(about)}
    db.execute(delete(KnowledgeFeedback).filter_by(**same, reviewed_at=None))
    row = KnowledgeFeedback(
        **same,
        organisation_id=actor.organisation_id,
        source_id=db.scalar(select(Source.id).filter_by(id=about.source_id))
        or db.scalar(select(WikiPage.source_id).filter_by(id=about.source_id)),
        memory_id=db.scalar(select(Memory.id).filter_by(id=about.source_id)),
        kind=about.kind,
        revision=about.revision,
        strategy=STRATEGY,
        category=category,
        comment=comment.strip(),
    )
    db.add(row)
    db.flush()
    return row.id


def pending(db: Session, limit: int = 100) -> list[ReviewItem]:
    query = select(KnowledgeFeedback).filter_by(reviewed_at=None).order_by(KnowledgeFeedback.created_at)
    return [ReviewItem.of(db, row) for row in db.scalars(query.limit(limit)).all()]


def concluded(db: Session, limit: int = 100) -> list[ReviewItem]:
    query = select(KnowledgeFeedback).where(KnowledgeFeedback.reviewed_at.is_not(None))
    latest = query.order_by(KnowledgeFeedback.reviewed_at.desc()).limit(limit)
    return [ReviewItem.of(db, row) for row in db.scalars(latest).all()]


def resolve(db: Session, feedback_id: str, reviewer: str | None, conclusion: str) -> ReviewItem:
    row = db.get(KnowledgeFeedback, feedback_id) if feedback_id.isprintable() else None
    if row is None:
        raise NotFound("There is no such feedback.")
    if row.reviewed_at is not None:
        raise Conflict("This feedback has been reviewed already.", "Reload the queue.")
    if not conclusion.strip():
        raise InvalidInput("The conclusion is empty.", "Say what was found or done.")
    row.reviewer, row.conclusion, row.reviewed_at = reviewer, conclusion.strip(), now()
    conclusions.tell(db, row)
    return ReviewItem.of(db, row)
