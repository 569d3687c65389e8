"""A connection's one webhook, for its whole organisation: setting it up, and taking its deliveries."""

from collections.abc import Mapping
from typing import IO, cast

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.connections import events, management
from quoth.knowledge.connectors import connected
from quoth.lib.git.deliveries import Delivery, random_secret
from quoth.lib.hosts.events import events_of
from quoth.lib.hosts.protocol import HostKind
from quoth.platform import links
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import Connection
from quoth.service.shapes import Receipt, Webhook


def create_connection_webhook(app: App, actor: Actor, connection_id: str) -> Webhook:
    """The secret is shown once, and replaces any earlier one."""
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection_id)
        if connected.is_site(connection.kind):
            raise Conflict(f"{connection.name} takes no webhook.", "Quoth asks the site for changes.")
        secret = random_secret()
        connection.sealed_webhook_secret, connection.delivered_at = app.vault.seal(secret), None
        management.record(db, connection, actor.person_id, "connection_webhook", on=True)
        url = f"{links.base_url(db, app.settings)}/api/v1/webhooks/connections/{connection.id}"
        return Webhook(url=url, secret=secret)


def delete_connection_webhook(app: App, actor: Actor, connection_id: str) -> None:
    with app.database.write() as db:
        connection = management.access_connection(db, actor, connection_id)
        connection.sealed_webhook_secret = connection.delivered_at = None
        management.record(db, connection, actor.person_id, "connection_webhook", on=False)


def begin_delivery(app: App, connection_id: str, headers: Mapping[str, str]) -> Delivery:
    """Feed it the request's body, and then pass it to `accept_delivery`."""
    with app.database.read() as db:
        connection = db.get(Connection, connection_id)
    sealed = connection.sealed_webhook_secret if connection else None
    # A secret that nobody has, so that a missing connection takes the same path as a wrong signature.
    return Delivery(app.vault.unseal(sealed) if sealed else random_secret(), headers)


def accept_delivery(
    app: App, connection_id: str, delivery: Delivery, headers: Mapping[str, str], body: IO[bytes]
) -> Receipt:
    """The body is read into memory, and parsed, only if its signature is right."""
    with app.database.read() as db:
        connection = db.get(Connection, connection_id)
    if connection is None or not delivery.is_authentic:
        raise NotFound("There is no such webhook, or its secret is wrong.", "Create it again in Quoth.")
    announced = events_of(cast(HostKind, connection.kind), headers, body.read())
    with app.database.write() as db:
        if connection := db.get(Connection, connection_id):
            connection.delivered_at = now()
            for event in announced:
                events.act_on(db, connection, event)
    return Receipt(sync_queued=bool(announced))
