"""Connections to Git hosts, with their webhooks."""

from tempfile import SpooledTemporaryFile

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from quoth.interfaces.api.dependencies import WORKSPACE, ServedApp
from quoth.interfaces.api.routing import Router
from quoth.interfaces.api.sources import KNOWLEDGE_BASE
from quoth.lib.git.deliveries import MAX_WEBHOOK_BYTES
from quoth.service.connections import connecting, listing, previewing, webhooks
from quoth.service.shapes import Receipt

router = Router(tags=["connections"])

CONNECTION = WORKSPACE + "/connections/{connection_id}"
# Anyone can send a delivery, so more than this of one that is not yet checked waits on disk.
IN_MEMORY_BYTES = 256 * 1024

router.serve(f"GET {WORKSPACE}/connections", listing.list_connections)
router.serve(f"POST {WORKSPACE}/connection-previews", previewing.preview_connection)
router.serve(f"POST {KNOWLEDGE_BASE}/connections", connecting.connect, status_code=201)
router.serve(f"GET {CONNECTION}", listing.get_connection)
router.serve(f"POST {CONNECTION}/preview", previewing.preview_connection_change)
router.serve(f"PATCH {CONNECTION}", connecting.update_connection)
router.serve(f"POST {CONNECTION}/sync", connecting.sync_connection, status_code=202)
router.serve(f"DELETE {CONNECTION}", connecting.disconnect, status_code=204)
router.serve(f"POST {CONNECTION}/webhook", webhooks.create_connection_webhook, status_code=201)
router.serve(f"DELETE {CONNECTION}/webhook", webhooks.delete_connection_webhook, status_code=204)


@router.post("/webhooks/connections/{connection_id}", status_code=202, max_body_size=MAX_WEBHOOK_BYTES)
async def receive_connection_webhook(app: ServedApp, connection_id: str, request: Request) -> Receipt:
    delivery = await run_in_threadpool(webhooks.begin_delivery, app, connection_id, request.headers)
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
        async for chunk in request.stream():
            delivery.update(chunk)
            await run_in_threadpool(body.write, chunk)
        body.seek(0)
        return await run_in_threadpool(
            webhooks.accept_delivery, app, connection_id, delivery, request.headers, body
        )
