"""Making, changing, syncing and ending a connection. On a server, each leaves its import to the worker."""

from sqlalchemy.orm import Session

from quoth.app import App
from quoth.knowledge.connections import following, management, removal, rounds
from quoth.knowledge.connections.choice import Choice
from quoth.knowledge.sources import work
from quoth.platform.access.lookups import access_knowledge_base
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.store.tables.connections import Connection
from quoth.service.connections.choosing import new_choice
from quoth.service.connections.listing import ConnectionInfo, describe, get_connection
from quoth.service.connections.previewing import drafted, list_now, sealed
from quoth.service.connections.requests import ConnectionChange, NewConnection


def connect(app: App, actor: Actor, knowledge_base_id: str, request: NewConnection) -> ConnectionInfo:
    """Returns once the host has accepted the credentials; the connection tells how the import goes."""
    with app.database.read() as db:
        access_knowledge_base(db, actor, "manager", knowledge_base_id)
    connection = drafted(app, actor, request)
    list_now(app, actor, connection)
    with app.database.write() as db:
        return store(db, app, actor, knowledge_base_id, connection, request.name)


def store(
    db: Session, app: App, actor: Actor, base_id: str, connection: Connection, name: str | None
) -> ConnectionInfo:
    connection.knowledge_base_id = access_knowledge_base(db, actor, "manager", base_id).id
    management.register(db, actor, connection, name)
    return describe(db, app, actor, connection)


def update_connection(
    app: App, actor: Actor, connection_id: str, request: ConnectionChange
) -> ConnectionInfo:
    """New credentials are kept only if the host accepts them."""
    with app.database.read() as db:
        connection = management.access_connection(db, actor, connection_id)
        management.require_undeclared(connection)
        is_choosing = new_choice(db, app, actor, connection, request) != Choice.of(connection)
    listed = (
        list_now(app, actor, connection, request.credentials) if is_choosing or request.credentials else []
    )
    dropped: list[str] = []
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection_id)
        choice = new_choice(db, app, actor, connection, request)
        if request.name is not None:
            management.rename(db, actor, connection, request.name)
        if request.credentials is not None:
            credentials = sealed(app, connection.kind, request.credentials)
            management.give_credentials(db, connection, credentials, actor.person_id)
            following.note_missing(db, connection, listed)
        if request.embed is not None:
            management.set_embedding(db, connection, embed=request.embed)
        if is_choosing:
            dropped = [source.id for source in management.dropped_by(db, connection, choice, listed)]
            management.choose(db, connection, choice, actor.person_id)
    removal.remove_sources(app.database.write, app.storage, dropped, by=actor.person_id)
    if app.here and dropped:
        app.here.run(work.ERASE)
    return get_connection(app, actor, connection_id)


def sync_connection(app: App, actor: Actor, connection_id: str) -> ConnectionInfo:
    """Lists the host now, and syncs what has changed there."""
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection_id)
        queue.enqueue(db, rounds.round_of(db, connection, thorough=True))
        return describe(db, app, actor, connection)


def disconnect(app: App, actor: Actor, connection_id: str) -> None:
    """Erases its credentials, and its sources with their cited passages. Nothing at the host is touched."""
    with app.database.read() as db:
        management.require_undeclared(management.access_connection(db, actor, connection_id))
    management.disconnect(app.database, app.storage, connection_id, actor.person_id)
    if app.here:
        app.here.run(work.ERASE)
