"""Uploading and deleting documents."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.knowledge.sources import management, quota, uploads
from quoth.lib.documents import MAX_FILE_BYTES
from quoth.platform.access.lookups import access_source
from quoth.service.shapes import Shape

router = APIRouter(prefix=WORKSPACE, tags=["sources"])

FilePath = Annotated[str, Query(min_length=1, max_length=1000)]

_RAW_BODY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


class Uploaded(Shape):
    path: str
    size: int
    sha256: str


@router.put(
    "/sources/{source_id}/files", status_code=202, max_body_size=MAX_FILE_BYTES, openapi_extra=_RAW_BODY
)
async def upload_file(
    app: Quoth, actor: Member, source_id: str, path: FilePath, request: Request
) -> Uploaded:
    """The body is the file. It is on disk when this returns, and is read and indexed afterwards."""

    def check() -> str:
        with app.database.read() as db:
            stored_path = uploads.check_upload(access_source(db, actor, "edit", source_id), path)
        uploads.refuse_secret(stored_path)
        return stored_path

    def store(stored_path: str, incoming: uploads.Incoming) -> Uploaded:
        incoming.finish()
        with app.database.write() as db:
            source = access_source(db, actor, "edit", source_id)
            limit = app.settings.upload_gigabytes_per_organisation
            quota.require_room(db, actor.organisation_id, limit, source.id, stored_path, incoming.size)
            upload = uploads.store_upload(
                db, app.storage.files_of(source.id, source.kind), stored_path, incoming
            )
            return Uploaded(path=upload.path, size=upload.size, sha256=upload.blob)

    stored_path = await run_in_threadpool(check)
    with uploads.receiving(app.storage) as incoming:
        async for chunk in request.stream():
            await run_in_threadpool(incoming.write, chunk)
        return await run_in_threadpool(store, stored_path, incoming)


@router.delete("/sources/{source_id}/files", status_code=204)
def delete_file(app: Quoth, actor: Member, source_id: str, path: FilePath) -> None:
    """Erases the document with its cited passages. A server folder's file is only left out from now on."""
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        management.delete_document(
            db, app.storage, source, uploads.check_upload(source, path) if source.kind == "uploads" else path
        )
