"""One's inbox."""

from quoth.answers.conversations import inbox
from quoth.answers.conversations.inbox import InboxItem
from quoth.app import App
from quoth.platform.access.predicate import Actor


def list_inbox(app: App, actor: Actor) -> list[InboxItem]:
    with app.database.read() as db:
        return inbox.list_inbox(db, actor)


def mark_inbox_read(app: App, actor: Actor) -> None:
    with app.database.write() as db:
        inbox.mark_read(db, actor, None)


def mark_entry_read(app: App, actor: Actor, entry_id: str) -> None:
    with app.database.write() as db:
        inbox.mark_read(db, actor, entry_id)
