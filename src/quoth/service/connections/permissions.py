"""Whose permissions a connection follows: its host's, or grants made in Quoth. And how people link accounts there."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.knowledge.connections import following
from quoth.knowledge.connections.management import access_connection, record, set_following
from quoth.knowledge.connectors import connected
from quoth.platform import links
from quoth.platform.access.predicate import MAY_MANAGE, Actor
from quoth.platform.store.tables.connections import HIDDEN_PART, Connection
from quoth.platform.store.tables.sources import Source
from quoth.service.connections.requests import Token
from quoth.service.shapes import Body, Problem, Shape


class ConnectionPermissions(Shape):
    host: str
    follows_host: bool
    can_change: bool
    # How long mirrored grants hold after the host last confirmed them.
    lapse_minutes: int
    # When the host was last asked about the repository that has waited longest, and why it last failed.
    checked_at: datetime | None
    error: Problem | None
    # How many repositories the host would not tell the readers of.
    untold: int
    # Of the application through which people link their accounts, and the callback to register with it.
    oauth_client_id: str | None
    oauth_callback: str


class Following(Body):
    follows_host: bool


class OAuthClient(Body):
    client_id: Token
    client_secret: Token = Field(repr=False, description="Stored encrypted, and never shown again.")


def get_connection_permissions(app: App, actor: Actor, connection_id: str) -> ConnectionPermissions:
    with app.database.read() as db:
        connection = access_connection(db, actor, connection_id)
        asked = (
            Source.connection_id == connection.id,
            Source.readers_checked_at.is_not(None),
            Source.leaving_since.is_(None),
        )
        untold = select(func.count(Source.external_id.distinct())).filter_by(readers_expire_at=None)
        return ConnectionPermissions(
            host=connection.account_host,
            follows_host=connection.follows_host,
            can_change=_why_unchangeable(db, actor, connection) is None,
            lapse_minutes=app.settings.host_access_minutes,
            checked_at=db.scalar(select(func.min(Source.readers_checked_at)).where(*asked)),
            error=Problem(**connection.readers_error) if connection.readers_error else None,
            untold=db.scalar(untold.where(*asked)) or 0,
            oauth_client_id=connection.oauth_client_id,
            oauth_callback=links.account_link_callback(db, app.settings, connection.account_host),
        )


def set_connection_permissions(app: App, actor: Actor, connection_id: str, request: Following) -> None:
    """Deletes the grants on its sources. With Quoth's own, each is then granted as a new source would be."""
    with app.database.write() as db:
        connection = access_connection(db, actor, connection_id)
        if refusal := _why_unchangeable(db, actor, connection):
            raise refusal
        set_following(db, connection, actor.person_id, follows_host=request.follows_host)


def set_oauth_app(app: App, actor: Actor, connection_id: str, request: OAuthClient) -> None:
    with app.database.write() as db:
        connection = access_connection(db, actor, connection_id)
        connection.oauth_client_id = request.client_id
        connection.sealed_oauth_secret = app.vault.seal(request.client_secret)
        record(db, connection, actor.person_id, "connection_oauth_app", on=True)


def delete_oauth_app(app: App, actor: Actor, connection_id: str) -> None:
    """Accounts that are linked stay so."""
    with app.database.write() as db:
        connection = access_connection(db, actor, connection_id)
        connection.oauth_client_id = connection.sealed_oauth_secret = None
        record(db, connection, actor.person_id, "connection_oauth_app", on=False)


def _why_unchangeable(db: Session, actor: Actor, connection: Connection) -> Conflict | Forbidden | None:
    """Or any manager could open to themselves what the host keeps from them."""
    if connection.is_declared:
        return Conflict(
            f"{connection.name} is declared in settings.toml.", "Change it there.", code="connection_declared"
        )
    its = (
        select(Source.id)
        .filter_by(connection_id=connection.id)
        .where(Source.part.is_distinct_from(HIDDEN_PART))
    )
    is_unknown = connection.listed_at is None or not db.scalar(its.limit(1))
    if not connected.is_site(connection.kind):
        is_unknown = is_unknown or following.lacks_sources(db, connection)
    if connection.follows_host and (is_unknown or db.scalar(its.where(~MAY_MANAGE).limit(1), actor.binding)):
        return Forbidden(
            "Only a manager whom the host lets read all that it imports may set its permissions aside.",
            "Link such an account, or disconnect, and connect again with a token and Quoth's own grants.",
            code="host_refuses",
        )
    # The repositories to come are opened too, by the rights of the credentials.
    if connection.follows_host and connection.credentials_by not in (None, actor.person_id):
        return Forbidden(
            f"Only whoever gave {connection.name} its credentials may set the host's permissions aside.",
            "Ask them to, or give it credentials of your own first.",
        )
    return None
