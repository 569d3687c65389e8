"""Sources whose documents are uploaded. Quoth holds the only copy, so a file is on disk before its row is."""

import hashlib
import os
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import delete as delete_rows
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput
from quoth.base.files import children, delete, flush
from quoth.base.progress import Step
from quoth.knowledge.sources import work
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.screening import is_secret_name
from quoth.knowledge.sources.storage import SourceFiles, Storage
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.sources import Source, Upload

MAX_PATH_CHARACTERS = 500
MAX_FILES = 100_000
# Far longer than any upload that is still arriving goes without a write.
ABANDONED_AFTER_SECONDS = 3600


class Incoming:
    """A file on its way in."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.size = 0
        self.hash = hashlib.sha256()
        self._stream = file.open("xb")

    def write(self, data: bytes) -> None:
        self._stream.write(data)
        self.hash.update(data)
        self.size += len(data)

    def finish(self) -> None:
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self.close()

    def close(self) -> None:
        self._stream.close()


@contextmanager
def receiving(storage: Storage) -> Iterator[Incoming]:
    folder = storage.home / "incoming"
    folder.mkdir(exist_ok=True)
    incoming = Incoming(folder / new_id("upl"))
    try:
        yield incoming
    finally:
        # Closing writes what is buffered, which a full disk refuses.
        with suppress(OSError):
            incoming.close()
        delete(incoming.file)


def sweep_incoming(storage: Storage) -> None:
    """Delete what a killed process was receiving."""
    for file in children(storage.home / "incoming"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                file.unlink()


def check_upload(source: Source, path: str) -> str:
    """The path as it will be stored."""
    if source.kind != "uploads":
        raise Conflict(
            f"{source.name} is synced from elsewhere, so it takes no uploads.", "Upload to another source."
        )
    # macOS sends names decomposed, and the same name must replace the same document.
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    has_control = any(unicodedata.category(character) in ("Cc", "Cs") for character in path)
    if len(path) > MAX_PATH_CHARACTERS or has_control or not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise InvalidInput("That is not a usable file name.", "Give a relative path like reports/q3.pdf.")
    return path


def refuse_secret(path: str) -> None:
    if is_secret_name(path) or ".git" in path.split("/"):
        raise InvalidInput(
            f"{path} is a kind of file that holds credentials, so it is not stored.", "Leave it out."
        )


def store_upload(db: Session, source_files: SourceFiles, path: str, incoming: Incoming) -> Upload:
    """Add a document or replace its version. The same bytes again only have it read, should that have failed."""
    queue.enqueue(db, work.sync(source_files.source_id))
    own = select(Upload).filter_by(source_id=source_files.source_id)
    old = db.scalar(own.filter_by(path=path))
    if old is not None and old.blob == incoming.hash.hexdigest():
        return old
    folders = [path[:end] for end, character in enumerate(path) if character == "/"]
    is_below = func.substr(Upload.path, 1, len(path) + 1) == f"{path}/"
    if db.scalar(own.where(or_(Upload.path.in_(folders), is_below)).limit(1)):
        raise Conflict(f"{path} would be both a file and a folder.", "Choose another name.")
    if (
        old is None
        and (db.scalar(select(func.count()).where(Upload.source_id == source_files.source_id)) or 0)
        >= MAX_FILES
    ):
        raise Conflict(f"A source holds at most {MAX_FILES:,} uploads.", "Start another.", code="source_full")
    db.execute(delete_rows(Upload).filter_by(source_id=source_files.source_id, path=path))
    upload = Upload(id=incoming.file.name, source_id=source_files.source_id, path=path, size=incoming.size)
    upload.blob = incoming.hash.hexdigest()
    db.add(upload)
    # Inside the transaction, so that tidying never sees the file without its row.
    source_files.uploads.mkdir(parents=True, exist_ok=True)
    incoming.file.replace(source_files.uploads / upload.id)
    flush(source_files.uploads, source_files.folder, source_files.folder.parent)
    return upload


def take_uploads(builder: ManifestBuilder, source_files: SourceFiles, uploads: Sequence[Upload]) -> None:
    for done, upload in enumerate(uploads):
        if builder.admits(upload.path) and not builder.reuse(upload.path, upload.blob):
            builder.report(Step("reading_files", "", done, len(uploads)))
            builder.take(upload.path, upload.blob, (source_files.uploads / upload.id).read_bytes())
    builder.finish()
