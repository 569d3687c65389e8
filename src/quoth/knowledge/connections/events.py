"""What a connection's webhook sets going. An event only says what to ask the host again."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.knowledge.connections import readers, rounds
from quoth.knowledge.sources import threads, work
from quoth.lib.hosts.protocol import Event
from quoth.platform.jobs import queue
from quoth.platform.store.tables.connections import ConnectedRepository, Connection
from quoth.platform.store.tables.sources import Source


def act_on(db: Session, connection: Connection, event: Event) -> None:
    if event.about == "readers":
        readers.queue_refresh(db, connection.id, event.repository_id)
        return
    if (
        event.about == "repositories"
        or db.get(ConnectedRepository, (connection.id, event.repository_id)) is None
    ):
        queue.enqueue(db, rounds.round_of(db, connection))
        return
    place = {"connection_id": connection.id, "external_id": event.repository_id, "part": event.part or "code"}
    if (source := db.scalar(select(Source).filter_by(**place))) is None:
        return
    if event.about == "push":
        queue.enqueue(db, work.refresh(source.id))
    else:
        threads.announce(db, source, event.number)
