"""Push webhooks: setting one up, and taking its deliveries."""

from collections.abc import Mapping

from quoth.app import App
from quoth.base.errors import NotFound
from quoth.knowledge.sources import triggers, work
from quoth.lib.git.deliveries import Delivery, random_secret
from quoth.platform import links
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import access_source
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.store.tables.sources import Source
from quoth.service.shapes import Receipt, Webhook


def create_webhook(app: App, actor: Actor, source_id: str) -> Webhook:
    """The secret is shown once, and replaces any earlier one."""
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        audit(db, actor.organisation_id, actor.person_id, "webhook_created", source=source.id)
        url = f"{links.base_url(db, app.settings)}/api/v1/webhooks/{source.id}"
        return Webhook(url=url, secret=triggers.new_webhook_secret(app.vault, source))


def delete_webhook(app: App, actor: Actor, source_id: str) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        source.sealed_webhook_secret = None
        audit(db, actor.organisation_id, actor.person_id, "webhook_removed", source=source.id)


def begin_delivery(app: App, source_id: str, headers: Mapping[str, str]) -> Delivery:
    """Feed it the request's body, and then pass it to `accept_delivery`."""
    with app.database.read() as db:
        source = db.get(Source, source_id)
    sealed = source.sealed_webhook_secret if source else None
    # A secret that nobody has, so that a missing source takes the same path as a wrong signature.
    return Delivery(app.vault.unseal(sealed) if sealed else random_secret(), headers)


def accept_delivery(app: App, source_id: str, delivery: Delivery) -> Receipt:
    if not delivery.is_authentic:
        raise NotFound("There is no such webhook, or its secret is wrong.", "Create it again in Quoth.")
    if delivery.is_push:
        with app.database.write() as db:
            if db.get(Source, source_id):
                queue.enqueue(db, work.refresh(source_id))
    return Receipt(sync_queued=delivery.is_push)
