"""What a connection would import, before anything is stored."""

from collections import Counter
from collections.abc import Sequence

from quoth.app import App
from quoth.base.errors import InvalidInput
from quoth.knowledge.connections import management
from quoth.knowledge.connections.choice import Choice, LeftOut, short_name
from quoth.knowledge.connectors import connected
from quoth.lib.hosts.addresses import host_url, organisation_name
from quoth.lib.hosts.protocol import Repository
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.connections import Connection
from quoth.service.connections.choosing import holds_credentials, new_choice, repositories_seen
from quoth.service.connections.credentials import sealed, while_someone_waits
from quoth.service.connections.places import SitePreview, preview_site, preview_site_change
from quoth.service.connections.requests import (
    AnyNewConnection,
    ConnectionChange,
    HostCredentials,
    NewConnection,
    NewSiteConnection,
)
from quoth.service.shapes import Shape


class FoundRepository(Shape):
    name: str
    size_bytes: int | None
    left_out: LeftOut | None


class ImportPreview(Shape):
    found: int
    chosen: int
    # As the host counts them, for the chosen ones. None if it does not say.
    size_bytes: int | None
    open_threads: int | None
    left_out: dict[LeftOut, int]
    # Sources of an existing connection that would be erased.
    sources_removed: int
    # With someone else's credentials, a server names and counts only those that the person can see already.
    repositories: list[FoundRepository]


Preview = ImportPreview | SitePreview


def preview_connection(app: App, actor: Actor, request: AnyNewConnection) -> Preview:
    """Asks the host or site, and stores nothing."""
    if isinstance(request, NewSiteConnection):
        return preview_site(app, actor, request)
    connection = drafted(app, actor, request)
    return _preview(connection, Choice.of(connection), list_now(app, actor, connection))


def preview_connection_change(
    app: App, actor: Actor, connection_id: str, request: ConnectionChange
) -> Preview:
    """Asks the host or site, and changes nothing."""
    with app.database.read() as db:
        connection = management.access_connection(db, actor, connection_id)
    require_fitting(connection, request)
    if connected.is_site(connection.kind):
        return preview_site_change(app, actor, connection, request)
    with app.database.read() as db:
        choice = new_choice(db, app, actor, connection, request)
    listed = list_now(app, actor, connection, request.credentials)
    with app.database.read() as db:
        removed = len(management.dropped_by(db, connection, choice, listed))
        if request.credentials is None and not holds_credentials(app, actor, connection):
            seen = repositories_seen(db, actor, connection)
            listed = [each for each in listed if each.id in seen]
    return _preview(connection, choice, listed, removed)


def require_fitting(connection: Connection, request: ConnectionChange) -> None:
    if not connected.is_site(connection.kind):
        if (request.places, request.readers, request.everyone) != (None, None, None):
            raise InvalidInput(f"{connection.name} is a Git host's, and takes no places or readers.")
    elif request.choice is not None:
        raise InvalidInput(f"{connection.name} has no repositories to choose.", "Give `places`.")


def drafted(app: App, actor: Actor, request: NewConnection) -> Connection:
    """A connection that is not stored, and has no knowledge base or name yet."""
    return Connection(
        kind=request.kind,
        url=host_url(request.kind, request.url),
        organisation=organisation_name(request.kind, request.organisation),
        choice=request.choice.model_dump(),
        embed=request.embed,
        follows_host=request.permissions == "host",
        is_hosted=app.here is None,
        sealed_credentials=sealed(app, request.kind, request.credentials),
        credentials_by=actor.person_id,
    )


def list_now(
    app: App, actor: Actor, connection: Connection, credentials: HostCredentials | None = None
) -> list[Repository]:
    """The organisation's repositories, which also proves the credentials: these, or else the connection's."""
    if credentials is not None:
        # The connection is in no transaction, so this is not stored.
        connection.sealed_credentials = sealed(app, connection.kind, credentials)
    with connected.host_of(
        app.database, app.vault, app.settings, connection, while_someone_waits(app), actor.organisation_id
    ) as host:
        return host.repositories()


def _preview(
    connection: Connection, choice: Choice, listed: Sequence[Repository], removed: int = 0
) -> ImportPreview:
    reasons = {each.id: choice.why_left_out(each, connection.organisation) for each in listed}
    chosen = [each for each in listed if reasons[each.id] is None]
    return ImportPreview(
        found=len(listed),
        chosen=len(chosen),
        size_bytes=_total([each.size_bytes for each in chosen]),
        open_threads=_total([each.open_threads for each in chosen]) if choice.discussions else None,
        left_out=Counter(reason for reason in reasons.values() if reason),
        sources_removed=removed,
        repositories=[
            FoundRepository(
                name=short_name(each, connection.organisation),
                size_bytes=each.size_bytes,
                left_out=reasons[each.id],
            )
            for each in sorted(listed, key=lambda each: each.full_name.casefold())
        ],
    )


def _total(values: Sequence[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
