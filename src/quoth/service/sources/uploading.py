"""Taking in an uploaded document: check its path, receive its bytes, and store it."""

from contextlib import AbstractContextManager
from typing import Annotated

from pydantic import Field

from quoth.app import App
from quoth.knowledge.sources import quota, uploads
from quoth.knowledge.sources.uploads import Incoming
from quoth.platform.access.lookups import access_source
from quoth.platform.access.predicate import Actor
from quoth.service.shapes import Shape

FilePath = Annotated[str, Field(min_length=1, max_length=1000)]


class Uploaded(Shape):
    path: str
    size: int
    sha256: str


def check_path(app: App, actor: Actor, source_id: str, path: str) -> str:
    """The path as it will be stored. Whatever can be refused before the first byte arrives is refused here."""
    with app.database.read() as db:
        stored_path = uploads.check_upload(access_source(db, actor, "edit", source_id), path)
    uploads.refuse_secret(stored_path)
    return stored_path


def receiving(app: App) -> AbstractContextManager[Incoming]:
    """Somewhere to write the bytes. They are deleted at the end, unless `store` has taken them."""
    return uploads.receiving(app.storage)


def store(app: App, actor: Actor, source_id: str, stored_path: str, incoming: Incoming) -> Uploaded:
    incoming.finish()
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        limit = app.settings.upload_gigabytes_per_organisation
        quota.require_room(db, actor.organisation_id, limit, source.id, stored_path, incoming.size)
        upload = uploads.store_upload(db, app.storage.files_of(source.id, source.kind), stored_path, incoming)
        return Uploaded(path=upload.path, size=upload.size, sha256=upload.blob)
