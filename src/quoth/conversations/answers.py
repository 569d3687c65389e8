"""Answers and citations as people are given them."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.access.lookups import sources_for
from quoth.access.predicate import Actor
from quoth.errors import NotFound
from quoth.evidence import Evidence
from quoth.knowledge.passages import State, evidence_of, open_passage
from quoth.knowledge.trees import Trees
from quoth.locator import Locator
from quoth.metering.ledger import Usage, usage_of_attempt
from quoth.store.database import Database
from quoth.store.tables import conversations as tables
from quoth.store.tables.sources import Passage


@dataclass(frozen=True)
class Citation:
    id: str
    marker: int
    source: str
    revision: str
    revision_kind: str
    revision_label: str
    path: str
    start_line: int
    end_line: int
    text: str
    locator: Locator | None
    table_header: str | None


@dataclass(frozen=True)
class OpenedCitation(Citation):
    # Whether the cited lines read differently now, or are gone. Lines that only moved have not changed.
    changed: bool
    state: State
    current_path: str | None
    current_start_line: int | None
    mode: Literal["source", "evidence"]


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str
    remedy: str


@dataclass(frozen=True, slots=True)
class Proposal:
    """A change of a source's branch that the person asked for. Nothing happens until they confirm it."""

    source_id: str
    current: str | None
    target: str


@dataclass(frozen=True, slots=True)
class Answer:
    # The turn's id, which is also the diagnostic id of a failure.
    id: str
    conversation_id: str
    question: str
    status: str
    text: str
    citations: list[Citation]
    warnings: list[str]
    degraded: list[str]
    answerer: str | None
    model: str | None
    usage: Usage
    error: Failure | None
    proposal: Proposal | None


def load_answer(db: Session, actor: Actor, attempt_id: str) -> Answer:
    attempt = db.get_one(tables.Attempt, attempt_id)
    turn = db.get_one(tables.Turn, attempt.turn_id)
    query = select(tables.Citation, Passage).join(Passage).where(tables.Citation.attempt_id == attempt_id)
    rows = db.execute(query.order_by(tables.Citation.marker)).all()
    names = {s.id: s.name for s in sources_for(db, actor, "ask", [passage.source_id for _, passage in rows])}
    return Answer(
        id=turn.id,
        conversation_id=turn.conversation_id,
        question=turn.question,
        status=attempt.status,
        text=attempt.text,
        citations=[
            Citation(**_fields(citation, evidence_of(passage, names[passage.source_id])))
            for citation, passage in rows
            if passage.source_id in names
        ],
        warnings=attempt.warnings,
        degraded=attempt.degraded,
        answerer=attempt.snapshot["answerer"] if attempt.snapshot else None,
        model=db.get_one(tables.Conversation, turn.conversation_id).model,
        usage=usage_of_attempt(db, attempt_id),
        error=Failure(**attempt.failure) if attempt.failure else None,
        proposal=Proposal(**attempt.proposal) if attempt.proposal else None,
    )


def find_citation(db: Session, actor: Actor, citation_id: str) -> tables.Citation:
    """Only the conversation's owner finds it, and only on a turn's current attempt."""
    query = (
        select(tables.Citation)
        .join(tables.Attempt)
        .join(tables.Turn)
        .join(tables.Conversation)
        .where(tables.Citation.id == citation_id, tables.Attempt.number == tables.Turn.current_attempt)
        .where(
            tables.Conversation.owner_id == actor.person_id,
            tables.Conversation.workspace_id == actor.workspace_id,
        )
    )
    citation = db.scalar(query) if citation_id.isprintable() else None
    if citation is None:
        raise NotFound(
            f"There is no citation {citation_id!r}.", "Use the id printed under an answer, like cit_…."
        )
    return citation


def open_citation(
    database: Database, trees: Trees, actor: Actor, citation: tables.Citation
) -> OpenedCitation:
    opened = open_passage(database, trees, actor, citation.passage_id)
    return OpenedCitation(
        **_fields(citation, opened.evidence),
        changed=opened.freshness.state in ("changed", "gone"),
        state=opened.freshness.state,
        current_path=opened.freshness.path,
        current_start_line=opened.freshness.start_line,
        mode=opened.mode,
    )


def _fields(citation: tables.Citation, evidence: Evidence) -> dict[str, Any]:
    same = ("source", "path", "start_line", "end_line", "text", "locator", "table_header")
    return {
        "id": citation.id,
        "marker": citation.marker,
        "revision": evidence.revision.id,
        "revision_kind": evidence.revision.kind,
        "revision_label": str(evidence.revision),
        **{name: getattr(evidence, name) for name in same},
    }
