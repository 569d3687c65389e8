"""Reading one's inbox."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.knowledge.connections.management import connections_for
from quoth.knowledge.connections.rounds import CONNECTION_FAILED
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import events
from quoth.platform.jobs.inbox import key_of
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.notices import InboxEntry

MAX_LISTED = 100


@dataclass(frozen=True, slots=True)
class InboxItem:
    id: str
    # "answer", "outdated", "sync_failed" or "connection_failed".
    kind: str
    title: str
    detail: str | None
    conversation_id: str | None
    source_id: str | None
    unread: bool
    created_at: datetime
    connection_id: str | None = None


def list_inbox(db: Session, actor: Actor) -> list[InboxItem]:
    """Unread first, then newest. An entry about a source or a connection shows only while the person manages it."""
    query = select(InboxEntry, Conversation.title).outerjoin(Conversation)
    query = query.where(
        InboxEntry.person_id == actor.person_id, InboxEntry.workspace_id == actor.workspace_id
    )
    rows = db.execute(
        query.order_by(InboxEntry.unread.desc(), InboxEntry.created_at.desc()).limit(MAX_LISTED)
    ).all()
    named = [entry.source_id for entry, _ in rows if entry.source_id]
    managed = {source.id: source for source in sources_for(db, actor, "manage", named)}
    has_connections = any(entry.kind == CONNECTION_FAILED for entry, _ in rows)
    connections = connections_for(db, actor) if has_connections else []
    failing = {key_of(CONNECTION_FAILED, each.id): each for each in connections}
    items = []
    for entry, title in rows:
        source = managed.get(entry.source_id or "")
        if entry.kind == CONNECTION_FAILED:
            if connection := failing.get(entry.key):
                about = (connection.name, (connection.error or {}).get("message"), None, None)
                items.append(
                    InboxItem(entry.id, entry.kind, *about, entry.unread, entry.created_at, connection.id)
                )
        elif entry.source_id is None or source is not None:
            words = (source.name, source.sync_error) if source else (title, None)
            links = (entry.conversation_id, entry.source_id)
            items.append(InboxItem(entry.id, entry.kind, *words, *links, entry.unread, entry.created_at))
    return items


def mark_read(db: Session, actor: Actor, entry_id: str | None) -> None:
    """None marks everything."""
    own = select(InboxEntry, Conversation).outerjoin(Conversation)
    own = own.where(InboxEntry.person_id == actor.person_id, InboxEntry.workspace_id == actor.workspace_id)
    rows = db.execute(own.where(InboxEntry.unread if entry_id is None else InboxEntry.id == entry_id)).all()
    if entry_id is not None and not rows:
        raise NotFound("There is no such inbox entry.")
    for entry, conversation in rows:
        entry.unread = False
        if conversation is not None:
            conversation.unread = False
            events.publish(
                db,
                actor.person_id,
                actor.workspace_id,
                "conversation.updated",
                conversation_id=conversation.id,
            )
    events.publish(db, actor.person_id, actor.workspace_id, "inbox.updated")
