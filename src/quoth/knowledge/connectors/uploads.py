"""Documents that people upload. `sources/uploads.py` receives them."""

import hashlib
from contextlib import suppress

from sqlalchemy import func, select

from quoth.base.progress import Step
from quoth.base.sequences import in_groups
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.platform.storage.layout import SourceLayout
from quoth.platform.store.tables.sources import Upload


class UploadsConnector(Connector):
    kind = "uploads"
    public_kind: PublicKind = "uploads"
    takes_uploads = True

    def read(self, sync: Sync) -> None:
        own = select(Upload.path, Upload.blob).filter_by(source_id=sync.source.id)
        # As one string, which is quicker than a row for each. No path holds a line break.
        listing = own.with_only_columns(func.aggregate_strings(Upload.path + "\n" + Upload.blob, "\n"))
        with sync.database.read() as db:
            lines = text.split("\n") if (text := db.scalar(listing)) else []
            blobs = dict(zip(lines[::2], lines[1::2], strict=True))
            unread = [
                row
                for paths in in_groups(sync.files.reuse_all(blobs))
                for row in db.execute(own.add_columns(Upload.id).where(Upload.path.in_(paths)))
            ]
        for done, (path, blob, upload_id) in enumerate(unread):
            sync.files.report(Step("reading_files", "", done, len(unread)))
            if (data := _stored_bytes(sync.stored, upload_id, blob)) is None:
                sync.files.skip(path, "lost")
            else:
                sync.files.take(path, blob, data)


def _stored_bytes(stored: SourceLayout, upload_id: str, blob: str) -> bytes | None:
    """An upload's bytes, from whichever of its two copies is whole."""
    for store, name in ((stored.uploads, upload_id), (stored.originals, blob)):
        with suppress(FileNotFoundError):
            if hashlib.sha256(data := store.read(name)).hexdigest() == blob:
                return data
    return None


UPLOADS = UploadsConnector()
