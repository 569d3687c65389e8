"""Making, changing, syncing and ending a connection. On a server, each leaves its import to the worker."""

from sqlalchemy.orm import Session

from quoth.app import App
from quoth.knowledge.connections import following, management, removal, rounds
from quoth.knowledge.connections.choice import Choice, SiteChoice
from quoth.knowledge.connections.named_readers import readers_named, set_readers
from quoth.knowledge.connectors import connected
from quoth.knowledge.sources import work
from quoth.platform.access.lookups import access_knowledge_base
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.store.tables.connections import Connection
from quoth.service.connections import places
from quoth.service.connections.choosing import new_choice
from quoth.service.connections.credentials import sealed
from quoth.service.connections.listing import ConnectionInfo, describe, get_connection
from quoth.service.connections.previewing import drafted, list_now, require_fitting
from quoth.service.connections.requests import AnyNewConnection, ConnectionChange, NewSiteConnection


def connect(app: App, actor: Actor, knowledge_base_id: str, request: AnyNewConnection) -> ConnectionInfo:
    """Returns once the host has accepted the credentials; the connection tells how the import goes."""
    with app.database.read() as db:
        access_knowledge_base(db, actor, "manager", knowledge_base_id)
    connection = proven(app, actor, request)
    with app.database.write() as db:
        return store(db, app, actor, knowledge_base_id, connection, request)


def proven(app: App, actor: Actor, request: AnyNewConnection) -> Connection:
    """A connection that is not stored yet, and whose credentials have just been accepted."""
    if isinstance(request, NewSiteConnection):
        return places.proven_site(app, actor, request)[0]
    connection = drafted(app, actor, request)
    list_now(app, actor, connection)
    return connection


def store(
    db: Session, app: App, actor: Actor, base_id: str, connection: Connection, request: AnyNewConnection
) -> ConnectionInfo:
    connection.knowledge_base_id = access_knowledge_base(db, actor, "manager", base_id).id
    management.register(db, actor, connection, request.name)
    if isinstance(request, NewSiteConnection) and not connection.follows_host:
        set_readers(db, actor, connection, readers_named(db, actor, request.readers), request.everyone)
    return describe(db, app, actor, connection)


def update_connection(
    app: App, actor: Actor, connection_id: str, request: ConnectionChange
) -> ConnectionInfo:
    """New credentials are kept only if the host accepts them."""
    with app.database.read() as db:
        connection = management.access_connection(db, actor, connection_id)
    management.require_undeclared(connection)
    require_fitting(connection, request)
    if connected.is_site(connection.kind):
        _update_site(app, actor, connection, request)
    else:
        _update_host(app, actor, connection, request)
    return get_connection(app, actor, connection_id)


def _update_host(app: App, actor: Actor, connection: Connection, request: ConnectionChange) -> None:
    with app.database.read() as db:
        is_choosing = new_choice(db, app, actor, connection, request) != Choice.of(connection)
    listed = (
        list_now(app, actor, connection, request.credentials) if is_choosing or request.credentials else []
    )
    dropped: list[str] = []
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection.id)
        choice = new_choice(db, app, actor, connection, request)
        _change_settings(db, app, actor, connection, request)
        if request.credentials is not None:
            following.note_missing(db, connection, listed)
        if is_choosing:
            dropped = [source.id for source in management.dropped_by(db, connection, choice, listed)]
            management.choose(db, connection, choice, actor.person_id)
    removal.remove_sources(app.database.write, app.storage, dropped, by=actor.person_id)
    if app.here and dropped:
        app.here.run(work.ERASE)


def _update_site(app: App, actor: Actor, connection: Connection, request: ConnectionChange) -> None:
    """Its next complete listing erases what a new choice leaves out."""
    choice = None
    if request.places is not None or request.credentials is not None:
        places.require_may_choose(app, actor, connection, request)
        found = places.places_now(app, actor, connection, request.credentials)
        if request.places is None:
            places.require_shown(connection, found)
        else:
            choice = SiteChoice.among(found, request.places)
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection.id)
        if choice is not None and set(choice.ids) != set(SiteChoice.of(connection).ids):
            # Again, as someone else may have given it credentials meanwhile.
            places.require_may_choose(app, actor, connection, request)
            management.choose(db, connection, choice, actor.person_id)
        _change_settings(db, app, actor, connection, request)
        if request.readers is not None or request.everyone is not None:
            places.require_own_grants(connection)
            named = None if request.readers is None else readers_named(db, actor, request.readers)
            set_readers(db, actor, connection, named, request.everyone)


def _change_settings(
    db: Session, app: App, actor: Actor, connection: Connection, request: ConnectionChange
) -> None:
    if request.name is not None:
        management.rename(db, actor, connection, request.name)
    if request.credentials is not None:
        credentials = sealed(app, connection.kind, request.credentials)
        management.give_credentials(db, connection, credentials, actor.person_id)
    if request.embed is not None:
        management.set_embedding(db, connection, embed=request.embed)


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
