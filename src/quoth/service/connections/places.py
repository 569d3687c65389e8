"""What there is to choose at a site, and what a request chooses of it. Nothing is stored here."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import cast

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden, InvalidInput
from quoth.knowledge.connections import management
from quoth.knowledge.connections.choice import SiteChoice
from quoth.knowledge.connections.named_readers import readers_named
from quoth.knowledge.connectors import connected
from quoth.lib.sites.names import SITE_NAMES
from quoth.lib.sites.protocol import Place, SiteKind
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.connections import Connection
from quoth.service.connections.choosing import HIDDEN, holds_credentials
from quoth.service.connections.credentials import sealed, while_someone_waits
from quoth.service.connections.requests import ConnectionChange, HostCredentials, NewSiteConnection
from quoth.service.shapes import Shape


class FoundPlace(Shape):
    """A space, page, database, folder, drive or site, with all that is below it."""

    id: str
    title: str
    kind: str
    key: str | None
    web_url: str
    page_count: int | None
    is_chosen: bool


class SitePreview(Shape):
    # The address as it would be stored.
    url: str
    # What it is called, or would be.
    name: str
    places: list[FoundPlace]
    # Whether the site's own permissions would say who reads each page.
    follows_host: bool
    # The titles of what an existing connection has chosen and would lose. Their pages would be erased.
    dropped: list[str]


def preview_site(app: App, actor: Actor, request: NewSiteConnection) -> SitePreview:
    connection, found = proven_site(app, actor, request)
    return _preview(connection, found, SiteChoice.of(connection), [])


def preview_site_change(
    app: App, actor: Actor, connection: Connection, request: ConnectionChange
) -> SitePreview:
    require_may_choose(app, actor, connection, request)
    found = places_now(app, actor, connection, request.credentials)
    present = SiteChoice.of(connection)
    if request.places is None:
        return _preview(connection, found, present, [])
    choice = SiteChoice.among(found, request.places)
    titles = {each.id: each.title for each in found}
    lost = [place_id for place_id in present.ids or titles if choice.ids and place_id not in choice.ids]
    # Whoever brings other credentials learns no title that those do not show.
    dropped = [titles.get(place_id, HIDDEN) for place_id in lost]
    return _preview(connection, found, choice, dropped)


def proven_site(app: App, actor: Actor, request: NewSiteConnection) -> tuple[Connection, list[Place]]:
    """A connection that is not stored, and what its site has just shown to its credentials."""
    # Imported here, as an HTTP client would slow the start of every command.
    from quoth.lib.sites.opening import site_url

    name = SITE_NAMES[request.kind]
    tells_readers = request.kind in connected.TELLS_READERS
    if request.permissions == "host" and not tells_readers:
        raise InvalidInput(f"{name} does not tell who may read its pages.", "Name the readers instead.")
    connection = Connection(
        kind=request.kind,
        url=site_url(request.kind, request.url),
        organisation="",
        embed=request.embed,
        follows_host=tells_readers and request.permissions != "quoth",
        is_hosted=app.here is None,
    )
    if request.credentials is not None:
        connection.sealed_credentials = sealed(app, request.kind, request.credentials)
    elif request.kind != "website":
        raise InvalidInput(f"{name} needs a token.", "Name its variable with --token-env.")
    connection.credentials_by = actor.person_id
    if request.readers or request.everyone:
        require_own_grants(connection)
    with app.database.read() as db:
        readers_named(db, actor, request.readers)
        connection.name = request.name or management.usual_name(db, actor, connection)
    found = places_now(app, actor, connection)
    connection.choice = asdict(SiteChoice.among(found, request.places))
    return connection, found


def places_now(
    app: App, actor: Actor, connection: Connection, credentials: HostCredentials | None = None
) -> list[Place]:
    """This also proves the credentials: these, or else the connection's."""
    if credentials is not None:
        # The connection is in no transaction, so this is not stored.
        connection.sealed_credentials = sealed(app, connection.kind, credentials)
    with connected.site_of(
        app.database, app.vault, app.settings, connection, while_someone_waits(app), actor.organisation_id
    ) as site:
        return site.places()


def require_may_choose(app: App, actor: Actor, connection: Connection, request: ConnectionChange) -> None:
    """What there is to choose is seen, and then imported, by the rights of the credentials."""
    has_none = connection.kind == "website" and connection.sealed_credentials is None
    if not (request.credentials or has_none or holds_credentials(app, actor, connection)):
        raise Forbidden(
            f"Only whoever gave {connection.name} its credentials may see and change its choice.",
            "Ask them to, or give it credentials of your own first.",
        )


def require_shown(connection: Connection, found: Sequence[Place]) -> None:
    """For new credentials: with less than is chosen, they would only start its pages leaving."""
    if lacking := set(SiteChoice.of(connection).ids) - {each.id for each in found}:
        raise Conflict(
            f"These credentials do not show {len(lacking):,} of the places that {connection.name} imports.",
            "Give them access at the site, or choose again with them.",
        )


def require_own_grants(connection: Connection) -> None:
    if connection.follows_host:
        raise InvalidInput(
            f"{SITE_NAMES[cast(SiteKind, connection.kind)]} says who reads each page, so no readers are named.",
            "To name them all the same, connect it with --permissions quoth.",
        )


def _preview(
    connection: Connection, found: Sequence[Place], choice: SiteChoice, dropped: list[str]
) -> SitePreview:
    told = ("id", "title", "kind", "key", "web_url", "page_count")
    places = [
        FoundPlace(
            **{name: getattr(each, name) for name in told}, is_chosen=not choice.ids or each.id in choice.ids
        )
        for each in sorted(found, key=lambda each: each.title.casefold())
    ]
    return SitePreview(
        url=connection.url,
        name=connection.name,
        places=places,
        follows_host=connection.follows_host,
        dropped=dropped,
    )
