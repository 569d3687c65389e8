"""Questions that their askers have reported as unanswered, and how editors see them: by subject, without names."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.threads import access_turn
from quoth.base.errors import Conflict, NotFound
from quoth.lib.index.words import query_terms
from quoth.platform.access.predicate import Actor
from quoth.platform.access.verified import edited_and_read
from quoth.platform.identity import throttle
from quoth.platform.store.tables.verified import UnansweredReport

MAX_CHARACTERS = 1000
MOST_IN_AN_HOUR = 60
MOST_LISTED = 500
# With the question that a subject was opened by: the built-in embedder's cosine or, without one, the share of words.
LEAST_SIMILARITY, LEAST_SHARE = 0.86, 0.5


@dataclass(frozen=True, slots=True)
class ReportedQuestion:
    id: str
    question: str
    reported_at: datetime


@dataclass(frozen=True, slots=True)
class Subject:
    # How many people have asked.
    askers: int
    # Newest first.
    questions: list[ReportedQuestion]


def report(db: Session, actor: Actor, turn_id: str, question: str, vector: Sequence[float] | None) -> None:
    """In place of an earlier report of the same turn."""
    _, turn, attempt = access_turn(db, actor, turn_id)
    if attempt.status not in ("completed", "no_answer") or not (
        roots := (attempt.snapshot or {}).get("roots")
    ):
        raise Conflict(
            "Only a question that was put to some sources can be reported.", "Wait for it to finish."
        )
    limit = throttle.RateLimit(f"unanswered:{actor.person_id}", MOST_IN_AN_HOUR, timedelta(hours=1))
    throttle.spend(db, "Reports are coming too fast.", limit)
    db.execute(delete(UnansweredReport).filter_by(turn_id=turn.id))
    db.add(
        UnansweredReport(
            workspace_id=actor.workspace_id,
            person_id=actor.person_id,
            turn_id=turn.id,
            question=question,
            source_ids=sorted(roots),
            vector=[round(each, 4) for each in vector] if vector else None,
        )
    )


def take_back(db: Session, actor: Actor, turn_id: str) -> None:
    _, turn, _ = access_turn(db, actor, turn_id)
    db.execute(delete(UnansweredReport).filter_by(turn_id=turn.id))


def subjects(db: Session, actor: Actor) -> list[Subject]:
    """The latest reports about sources that the actor may edit and read. What most people have asked comes first."""
    edited = edited_and_read(db, actor)
    query = select(UnansweredReport.id, UnansweredReport.source_ids).filter_by(
        workspace_id=actor.workspace_id
    )
    newest_first = UnansweredReport.created_at.desc()
    ids = [key for key, asked in db.execute(query.order_by(newest_first)) if not edited.isdisjoint(asked)]
    rows = db.scalars(
        select(UnansweredReport).where(UnansweredReport.id.in_(ids[:MOST_LISTED])).order_by(newest_first)
    )
    found = [
        Subject(
            len({each.person_id for each in group}),
            [ReportedQuestion(each.id, each.question, each.created_at) for each in group],
        )
        for group in _grouped(rows.all())
    ]
    return sorted(found, key=lambda subject: -subject.askers)


def close(db: Session, actor: Actor, report_id: str) -> None:
    """Take a question off every editor's list."""
    row = db.get(UnansweredReport, report_id) if report_id.isprintable() else None
    if row is None or not edited_and_read(db, actor, row.source_ids):
        raise NotFound("There is no such reported question.", "`quoth verified unanswered` lists them.")
    db.delete(row)


def _grouped(reports: Sequence[UnansweredReport]) -> list[list[UnansweredReport]]:
    """Each joins the group whose first question it is most like, if that is like enough."""
    import numpy as np

    vectors = {each.id: np.array(each.vector) for each in reports if each.vector}
    terms = {each.id: set(query_terms(each.question)) for each in reports}

    def margin(one: str, other: str) -> float:
        if one in vectors and other in vectors:
            return float(vectors[one] @ vectors[other]) - LEAST_SIMILARITY
        return len(terms[one] & terms[other]) / max(len(terms[one] | terms[other]), 1) - LEAST_SHARE

    groups: dict[str, list[UnansweredReport]] = {}
    for each in reports:
        best, first = max(((margin(each.id, first), first) for first in groups), default=(-1, ""))
        groups.setdefault(first if best >= 0 else each.id, []).append(each)
    return list(groups.values())
