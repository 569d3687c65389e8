"""Linking one's account at a connected host, by signing in there.

`attempt` is a secret that only the browser that began it holds. The state and the PKCE verifier derive from it, from
the sign-in and from the connection, so a reply counts for no other browser, person or host.
"""

import hmac
from collections import defaultdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, cast, get_args
from urllib.parse import urlsplit

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden, NotFound
from quoth.knowledge.connectors import connected
from quoth.lib.hosts.protocol import HostKind
from quoth.lib.sites.protocol import SiteKind
from quoth.platform import links
from quoth.platform.access import linked_accounts
from quoth.platform.access.predicate import Actor
from quoth.platform.identity import throttle
from quoth.platform.identity.secrets import derived
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.identity import LinkedAccount
from quoth.platform.store.tables.tenancy import KnowledgeBase, Workspace, WorkspaceMember
from quoth.service.people.sign_on import ProviderReply
from quoth.service.shapes import Body, Link, Secret, Shape

if TYPE_CHECKING:
    from quoth.lib.hosts.linking import OAuthApp

# By one person, in five minutes. Each holds a thread while the host answers.
MOST_REPLIES = 10


class HostAccount(Shape):
    host: str
    # Your workspaces whose sources follow it.
    workspace_ids: list[str]
    way: Literal["oauth", "sign_on"] | None = Field(
        description="How to link. None until a manager sets that up."
    )
    # Both None while you have no account linked there. Single sign-on tells no login.
    linked_at: datetime | None
    login: str | None


class Linking(Body):
    host: Secret


class HostReply(ProviderReply):
    host_name: Secret = Field(description="The last part of the address that the host sent the browser to.")


class Linked(Shape):
    host: str
    login: str


def list_host_accounts(app: App, me: Authenticated) -> list[HostAccount]:
    """The hosts at which you have linked an account, or need one."""
    with app.database.read() as db:
        linked = {
            each.host: each for each in db.scalars(select(LinkedAccount).filter_by(person_id=me.person_id))
        }
        at_host = defaultdict(list)
        for connection in _connections(db, me):
            at_host[connection.account_host].append(connection)
        return [
            HostAccount(
                host=host,
                workspace_ids=sorted(
                    {db.get_one(KnowledgeBase, each.knowledge_base_id).workspace_id for each in at_host[host]}
                ),
                way=_way(app, at_host[host]),
                linked_at=linked[host].created_at if host in linked else None,
                login=linked[host].login if host in linked else None,
            )
            for host in sorted({*at_host, *linked})
        ]


def start_linking(app: App, me: Authenticated, request: Linking, attempt: str) -> Link:
    with app.database.read() as db:
        me.require_browser(db, "link an account")
        at_host = [each for each in _connections(db, me) if each.account_host == request.host.rstrip("/")]
        if not at_host:
            raise NotFound("No source that you can reach follows that host.")
        if (connection := _linking_through(at_host).get(at_host[0].account_host)) is None:
            raise Conflict(
                "Linking is not set up for that host.",
                "A manager can add an OAuth application to the connection.",
                code="linking_not_set_up",
            )
        return Link(url=_oauth_app(db, app, connection).sign_in_url(*_secrets(attempt, me, connection)))


def finish_linking(app: App, me: Authenticated, request: HostReply, attempt: str | None) -> Linked:
    with app.database.write() as db:
        me.require_browser(db, "link an account")
        connection = _begun_with(db, me, request, attempt)
        limit = throttle.RateLimit(f"linking:{me.person_id}", MOST_REPLIES, timedelta(minutes=5))
        throttle.spend(db, "You have tried to link too often.", limit)
        oauth_app = _oauth_app(db, app, connection)
    _, verifier = _secrets(str(attempt), me, connection)
    account = oauth_app.account(
        request.code, verifier, connected.rules_for(app.database, app.settings, connection)
    )
    with app.database.write() as db:
        # A password reset may have ended the sign-in while the host was being asked.
        me.require_browser(db, "link an account")
        linked_accounts.link(db, me.person_id, connection.account_host, account.id, account.login)
    return Linked(host=connection.account_host, login=account.login)


def unlink_account(app: App, me: Authenticated, host: str) -> None:
    """What the host let that account read closes to you at once. Signing on with the host links it again."""
    with app.database.write() as db:
        if not (host.isprintable() and linked_accounts.unlink(db, me.person_id, host.rstrip("/"))):
            raise NotFound("You have no account linked at that host.")


def _connections(db: Session, me: Authenticated) -> list[Connection]:
    joined = select(Workspace).join(WorkspaceMember).where(WorkspaceMember.person_id == me.person_id)
    actors = [Actor(me.person_id, each.id, each.organisation_id) for each in db.scalars(joined).all()]
    found = [each for actor in actors for each in linked_accounts.connections_needing_link(db, actor)]
    # The oldest first, so that a newer one's broken application cannot stop people from linking.
    return sorted(found, key=lambda connection: connection.created_at)


def _linking_through(connections: list[Connection]) -> dict[str, Connection]:
    """By host, the first that has an application. Any member can add a later one, so no reply counts for that."""
    return {each.account_host: each for each in reversed(connections) if each.oauth_client_id}


def _way(app: App, connections: list[Connection]) -> Literal["oauth", "sign_on"] | None:
    if any(each.oauth_client_id for each in connections):
        return "oauth"
    issuer = (app.settings.oidc_issuer or "").partition("/.well-known/")[0].rstrip("/")
    signs_on = any(
        each.account_host == issuer and each.kind in linked_accounts.KINDS_WITH_SIGN_ON
        for each in connections
    )
    return "sign_on" if signs_on else None


def _begun_with(db: Session, me: Authenticated, reply: HostReply, attempt: str | None) -> Connection:
    for connection in _linking_through(_connections(db, me)).values():
        if attempt and urlsplit(connection.account_host).netloc == reply.host_name:
            state, _ = _secrets(attempt, me, connection)
            if hmac.compare_digest(reply.state.encode(), state.encode()):
                return connection
    raise Forbidden(
        "This linking was not started in this browser, or took too long.",
        "Start again.",
        code="linking_expired",
    )


def _secrets(attempt: str, me: Authenticated, connection: Connection) -> tuple[str, str]:
    """The state, and the PKCE verifier."""
    bound_to = f"{me.token_id} {connection.id}"
    return derived(attempt, f"state {bound_to}"), derived(attempt, f"verifier {bound_to}")


def _oauth_app(db: Session, app: App, connection: Connection) -> "OAuthApp":
    from quoth.lib.hosts.linking import OAuthApp, host_sign_in
    from quoth.lib.sites.opening import site_sign_in

    secret = app.vault.unseal(connection.sealed_oauth_secret) if connection.sealed_oauth_secret else ""
    callback = links.account_link_callback(db, app.settings, connection.account_host)
    if connection.kind in get_args(HostKind):
        sign_in = host_sign_in(cast(HostKind, connection.kind), connection.account_host)
    else:
        sign_in = site_sign_in(cast(SiteKind, connection.kind), connection.account_host)
    return OAuthApp(sign_in, str(connection.oauth_client_id), secret, callback)
