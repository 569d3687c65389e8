"""Memories that come from a conversation: asked for outright, or proposed and then agreed to."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import announce, end_attempt
from quoth.answers.conversations.threads import access_turn
from quoth.answers.conversations.transcripts import discard_summary
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.memory.facts import MAX_CHARACTERS
from quoth.knowledge.memory.recall import Memories
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Attempt, Conversation, Turn

ANSWERER = "memory"


@dataclass(frozen=True, slots=True)
class MemoryNote:
    """A memory that an answer proposes, with the person's words, or that it saved, with its id."""

    state: Literal["proposed", "saved"]
    text: str | None = None
    id: str | None = None
    has_conflicts: bool = False


def remember(
    db: Session, memories: Memories, actor: Actor, conversation: Conversation, attempt: Attempt, text: str
) -> None:
    """Save what the person asked to have remembered, and end the attempt with a reply that says so."""
    enter_workspace(db, actor.person_id, actor.workspace_id)
    _save(db, memories, actor, attempt, text, "conversation", conversation.id)
    attempt.text, attempt.snapshot = "Saved to your memory.", {"answerer": ANSWERER}
    end_attempt(db, attempt.id, "completed")


def proposal(text: str | None, question: str) -> dict[str, Any] | None:
    """A note that proposes this memory, if it is in the person's own words: no model or source can plant one."""
    words = " ".join((text or "").split())
    if not 3 < len(words) <= MAX_CHARACTERS or words not in " ".join(question.split()):
        return None
    return {"state": "proposed", "text": words}


def saved_earlier(db: Session, attempt: Attempt) -> dict[str, Any] | None:
    """The memory that an earlier try at this turn saved. A retry keeps it, so forgetting it withholds the question."""
    if attempt.number == 1:
        return None
    notes = db.scalars(select(Attempt.memory).filter_by(turn_id=attempt.turn_id))
    return next((note for note in notes if note and note["state"] == "saved"), None)


def settle_proposal(db: Session, memories: Memories, actor: Actor, turn_id: str, *, agrees: bool) -> Turn:
    """Save the memory that this turn's answer proposes, or drop the proposal."""
    conversation, turn, attempt = access_turn(db, actor, turn_id)
    if attempt.memory is None:
        raise NotFound("This answer proposes nothing to remember.")
    if attempt.memory["state"] != "proposed":
        raise Conflict("This has been saved already.", "To take it back, forget the memory.")
    if agrees:
        _save(db, memories, actor, attempt, attempt.memory["text"], "proposal", conversation.id)
        # Later answers and the summary may hold these words, without knowing that they can now be forgotten.
        later = select(Attempt).join_from(Attempt, Turn).where(Turn.conversation_id == conversation.id)
        for other in db.scalars(later.where(Turn.position > turn.position)):
            other.remembered = sorted({*(other.remembered or ()), attempt.memory["id"]})
        discard_summary(db, conversation.id)
    else:
        attempt.memory = None
    announce(db, conversation, attempt)
    return turn


def _save(
    db: Session,
    memories: Memories,
    actor: Actor,
    attempt: Attempt,
    text: str,
    origin: Literal["conversation", "proposal"],
    conversation_id: str,
) -> None:
    fact = memories.add(db, actor, text, origin=origin, conversation_id=conversation_id)
    attempt.memory = {"state": "saved", "id": fact.id, "has_conflicts": bool(fact.conflicts)}
