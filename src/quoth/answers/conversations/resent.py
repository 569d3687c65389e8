"""Chats that a client keeps, and sends whole with each question.

What the client says that Quoth answered is never used. It only names a stored turn, whose own text is.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.conversations import turns
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.threads import IS_CURRENT_ATTEMPT, IS_OWNED, Scope, scope_of
from quoth.base.settings import Settings
from quoth.knowledge.memory.wording import asked_to_remember
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.metering import availability
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt, Conversation, Turn

MAX_CARRIED_TURNS = 20
# Without a key from the client, a retry is known only by its words, and only for this long after the turn ended.
RETRY_WINDOW = timedelta(minutes=1)
KEYED_WINDOW = timedelta(hours=24)

_OWN = select(Conversation, Turn, Attempt).select_from(Conversation).join(Turn)
_OWN = _OWN.join(Attempt, IS_CURRENT_ATTEMPT).where(IS_OWNED)


@dataclass(frozen=True, slots=True)
class Said:
    question: str
    # The turn that the reply to it names.
    turn_id: str | None = None


@dataclass(frozen=True, slots=True)
class ResentChat:
    question: str
    earlier: Sequence[Said]
    scope: Scope | None
    model: str | None
    idempotency_key: str | None
    is_retry: bool


@dataclass(frozen=True, slots=True)
class Claim:
    """One request's hold on a turn. A retry takes it over, in whichever process."""

    turn_id: str
    key: str | None

    def is_lost(self, db: Session) -> bool:
        return db.scalar(select(Turn.request_key).filter_by(id=self.turn_id)) != self.key


def submit(db: Session, actor: Actor, chat: ResentChat, limits: Settings) -> Claim:
    asked = (chat.question, chat.earlier, chat.scope, chat.model, chat.idempotency_key)
    digest = f"chat:{fingerprint(ascii(asked))}:"
    turn = _already_asked(db, actor, chat, digest) or _ask(db, actor, chat, limits)
    turn.request_key = turns.request_key(actor, digest + secrets.token_hex(8))
    return Claim(turn.id, turn.request_key)


def _already_asked(db: Session, actor: Actor, chat: ResentChat, digest: str) -> Turn | None:
    if chat.idempotency_key is None and not chat.is_retry:
        return None
    since = now() - (RETRY_WINDOW if chat.idempotency_key is None else KEYED_WINDOW)
    query = _OWN.where(
        Conversation.updated_at > now() - KEYED_WINDOW,
        Turn.request_key.startswith(turns.request_key(actor, digest), autoescape=True),
        Attempt.status != "canceled",
        Attempt.finished_at.is_(None) | (Attempt.finished_at > since),
    )
    row = db.execute(query.order_by(Turn.created_at.desc()).limit(1), actor.binding).first()
    return row[1] if row else None


def _ask(db: Session, actor: Actor, chat: ResentChat, limits: Settings) -> Turn:
    recent = chat.earlier[-MAX_CARRIED_TURNS:]
    named = _OWN.where(Turn.id.in_([s.turn_id for s in recent if s.turn_id]), Attempt.status.in_(TERMINAL))
    stored = {turn.id: (held, turn, attempt) for held, turn, attempt in db.execute(named, actor.binding)}
    if recent and (last := stored.get(recent[-1].turn_id or "")) and _goes_on(db, actor, chat, *last[:2]):
        # A chat has no button for it, so repeating a question is how to get past its verified answer.
        is_repeated = last[1].question == chat.question.strip()
        return turns.follow_up(
            db, actor, last[0].id, chat.question, limits=limits, asks_anyway=is_repeated
        ).turn
    earlier = [
        turns.Earlier(known[1].question, known[2])
        if (known := stored.get(said.turn_id or ""))
        else turns.Earlier(turns.check_question(said.question))
        for said in recent
    ]
    return turns.start_conversation(
        db,
        actor,
        chat.question,
        scope=chat.scope,
        model=chat.model,
        limits=limits,
        # That memory may have been forgotten since, and if not it is recalled anyway.
        earlier=[said for said in earlier if not asked_to_remember(said.question)],
        notify=False,
    ).turn


def _goes_on(db: Session, actor: Actor, chat: ResentChat, conversation: Conversation, turn: Turn) -> bool:
    """False once the client has regenerated a reply, edited a question or chosen another model."""
    later = select(Turn.id).where(Turn.conversation_id == conversation.id, Turn.position > turn.position)
    chosen = availability.admit(db, actor, chat.model).model
    return (
        scope_of(conversation) == chat.scope
        and conversation.model == (chosen.name if chosen else None)
        and db.scalar(later.limit(1)) is None
    )
