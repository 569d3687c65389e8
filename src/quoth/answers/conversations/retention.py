"""Deleting many conversations: those that have been kept long enough, or whose owner or workspace goes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import TERMINAL, end_attempt
from quoth.answers.conversations.threads import delete_conversation
from quoth.base.settings import Settings
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt, Conversation, Turn
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.tenancy import Workspace

# Each batch is one transaction, which every other writer waits for.
CONVERSATIONS_AT_ONCE = 25
EXPIRY_BATCHES = 8


def expire_conversations(write: Callable[[], AbstractContextManager[Session]], settings: Settings) -> None:
    """Delete some of the conversations that have been idle for too long. The next call takes more."""
    days = settings.conversation_retention_days
    if days is None:
        return
    is_answering = select(Job.id).where(Job.lane == Conversation.id).exists()
    is_expired = (Conversation.updated_at < now() - timedelta(days=days)) & ~is_answering
    for _ in range(EXPIRY_BATCHES):
        with write() as db:
            if not _delete_batch(db, is_expired):
                return


def delete_in_batches(database: Database, which: ColumnElement[bool]) -> None:
    while True:
        with database.write() as db:
            if not _delete_batch(db, which):
                return


def _delete_batch(db: Session, which: ColumnElement[bool]) -> bool:
    """Delete one batch. False if there was nothing left to delete."""
    ids = db.scalars(select(Conversation.id).where(which).limit(CONVERSATIONS_AT_ONCE)).all()
    delete_conversations(db, Conversation.id.in_(ids))
    return bool(ids)


def delete_conversations(db: Session, which: ColumnElement[bool]) -> None:
    unfinished = (
        select(Attempt.id).join(Turn).join(Conversation).where(which, Attempt.status.not_in(TERMINAL))
    )
    # This closes their calls in the ledger, while it can still be told which those are.
    for attempt_id in db.scalars(unfinished).all():
        end_attempt(db, attempt_id, "canceled")
    found = select(Conversation.id, Conversation.owner_id, Workspace.id, Workspace.organisation_id)
    for conversation_id, *owner in db.execute(found.join(Workspace).where(which)).all():
        delete_conversation(db, Actor(*owner), conversation_id)
