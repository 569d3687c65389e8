"""Putting things in people's inboxes. An entry only points: its words are looked up, with access, on reading."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.platform.jobs import events
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.notices import InboxEntry


def notify(
    db: Session,
    person_id: str,
    workspace_id: str,
    kind: str,
    *,
    conversation_id: str | None = None,
    source_id: str | None = None,
    subject_id: str | None = None,
) -> None:
    """`subject_id` names what the entry is about, if that is neither a conversation nor a source."""
    key = key_of(kind, conversation_id or source_id or subject_id)
    entry = db.scalar(select(InboxEntry).filter_by(person_id=person_id, key=key))
    if entry is None:
        entry = InboxEntry(person_id=person_id, workspace_id=workspace_id, key=key, kind=kind)
        entry.conversation_id, entry.source_id = conversation_id, source_id
        db.add(entry)
    entry.unread, entry.created_at = True, now()
    events.publish(db, person_id, workspace_id, "inbox.updated")


def key_of(kind: str, subject_id: str | None) -> str:
    return f"{kind}:{subject_id}"


def subject_of(entry: InboxEntry) -> str:
    return entry.key.partition(":")[2]


def withdraw(db: Session, kind: str, subject_id: str) -> None:
    for entry in db.scalars(select(InboxEntry).filter_by(key=key_of(kind, subject_id))).all():
        db.delete(entry)
        events.publish(db, entry.person_id, entry.workspace_id, "inbox.updated")
