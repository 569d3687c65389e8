"""Submitting a question, and ending its attempt."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from quoth.access.predicate import Actor
from quoth.access.switch import require_switch_on
from quoth.errors import InvalidInput, QuothError
from quoth.jobs import queue
from quoth.jobs.queue import Work
from quoth.metering import ledger
from quoth.store.tables.base import now
from quoth.store.tables.conversations import Attempt, Conversation, Turn
from quoth.store.tables.jobs import Job
from quoth.store.tables.metering import Model

MAX_QUESTION_CHARACTERS = 100_000
TITLE_CHARACTERS = 80
TERMINAL = ("completed", "no_answer", "failed", "canceled")


def check_question(question: str) -> str:
    question = question.replace("\0", "").encode(errors="replace").decode().strip()
    if not question:
        raise InvalidInput("The question is empty.", "Give it in quotes, or pipe it in.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise InvalidInput(
            f"The question is over {MAX_QUESTION_CHARACTERS:,} characters.", "Keep the part that matters."
        )
    return question


def attempt_work(attempt_id: str) -> Work:
    return Work("turn", attempt_id)


def start_conversation(
    db: Session, actor: Actor, question: str, scope: Sequence[str] | None, model: Model | None
) -> Job:
    """Store the question, and queue the first attempt at it. `scope` holds source ids."""
    question = check_question(question)
    require_switch_on(db, actor.organisation_id)
    conversation = Conversation(
        workspace_id=actor.workspace_id,
        owner_id=actor.person_id,
        title=" ".join(question.split())[:TITLE_CHARACTERS],
        model=model and model.name,
        reasoning=model and model.reasoning,
        scope=None if scope is None else {"sources": list(scope)},
    )
    db.add(conversation)
    db.flush()
    db.add(turn := Turn(conversation_id=conversation.id, position=1, question=question))
    db.flush()
    db.add(attempt := Attempt(turn_id=turn.id, number=1, status="queued"))
    db.flush()
    return queue.enqueue(db, attempt_work(attempt.id))


def end_attempt(db: Session, attempt_id: str, status: str, error: QuothError | None = None) -> None:
    """The first ending stands. Its job goes with it, so whoever still runs it can publish nothing."""
    attempt = db.get(Attempt, attempt_id)
    if attempt is not None and attempt.status not in TERMINAL:
        attempt.status, attempt.finished_at = status, now()
        attempt.failure = _failure(error) if error else None
        ledger.close_abandoned(db, attempt_id)
    if job := queue.find(db, attempt_work(attempt_id)):
        db.delete(job)


def _failure(error: QuothError) -> dict[str, Any]:
    return {"code": error.code, "message": error.message, "remedy": error.remedy}
