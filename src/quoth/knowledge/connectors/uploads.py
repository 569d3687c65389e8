"""Documents that people upload. `sources/uploads.py` receives them."""

from sqlalchemy import select

from quoth.base.progress import Step
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.platform.store.tables.sources import Upload


class UploadsConnector(Connector):
    kind = "uploads"
    public_kind: PublicKind = "uploads"
    takes_uploads = True

    def read(self, sync: Sync) -> None:
        with sync.database.read() as db:
            uploads = db.scalars(select(Upload).filter_by(source_id=sync.source.id)).all()
        files = sync.files
        for done, upload in enumerate(uploads):
            if files.admits(upload.path) and not files.reuse(upload.path, upload.blob):
                files.report(Step("reading_files", "", done, len(uploads)))
                files.take(upload.path, upload.blob, sync.stored.uploads.read(upload.id))


UPLOADS = UploadsConnector()
