"""Push webhooks, as GitHub and GitLab send them."""

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from quoth.base.errors import NotFound
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.knowledge.sources import triggers, work
from quoth.platform import links
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import access_source
from quoth.platform.jobs import queue
from quoth.platform.store.tables.sources import Source
from quoth.service.shapes import Shape

router = APIRouter(tags=["sources"])


class Webhook(Shape):
    url: str
    secret: str


class Receipt(Shape):
    sync_queued: bool


@router.post(WORKSPACE + "/sources/{source_id}/webhook", status_code=201)
def create_webhook(app: Quoth, actor: Member, source_id: str) -> Webhook:
    """The secret is shown once, and replaces any earlier one."""
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        audit(db, actor.organisation_id, actor.person_id, "webhook_created", source=source.id)
        url = f"{links.base_url(db, app.settings)}/api/v1/webhooks/{source.id}"
        return Webhook(url=url, secret=triggers.new_webhook_secret(app.vault, source))


@router.delete(WORKSPACE + "/sources/{source_id}/webhook", status_code=204)
def delete_webhook(app: Quoth, actor: Member, source_id: str) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        source.sealed_webhook_secret = None
        audit(db, actor.organisation_id, actor.person_id, "webhook_removed", source=source.id)


@router.post("/webhooks/{source_id}", status_code=202, max_body_size=triggers.MAX_WEBHOOK_BYTES)
async def receive_webhook(app: Quoth, source_id: str, request: Request) -> Receipt:
    def find_secret() -> str:
        with app.database.read() as db:
            source = db.get(Source, source_id)
        sealed = source.sealed_webhook_secret if source else None
        # A secret that nobody has, so that a missing source takes the same path as a wrong signature.
        return app.vault.unseal(sealed) if sealed else triggers.random_webhook_secret()

    def queue_sync() -> None:
        with app.database.write() as db:
            if db.get(Source, source_id):
                queue.enqueue(db, work.refresh(source_id))

    delivery = triggers.Delivery(await run_in_threadpool(find_secret), request.headers)
    async for chunk in request.stream():
        delivery.update(chunk)
    if not delivery.is_authentic:
        raise NotFound("There is no such webhook, or its secret is wrong.", "Create it again in Quoth.")
    if delivery.is_push:
        await run_in_threadpool(queue_sync)
    return Receipt(sync_queued=delivery.is_push)
