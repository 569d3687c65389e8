"""The remask job: mask a source's secrets again from Quoth's own copy, after an upgrade or a manager's decision."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound, Unavailable
from quoth.base.progress import Step
from quoth.knowledge.sources import derived, work
from quoth.knowledge.sources.former_names import erase_former_names, with_former_names
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.storage import SourceFiles, Storage
from quoth.knowledge.sources.stored_secrets import StoredSecrets
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import HIDDEN_PART, PAGES_PART
from quoth.platform.store.tables.secrets import ReleasedSecret, UnmaskedSource
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.wiki import WikiSource

REPORT_EVERY = 200


def released_in(db: Session, source_id: str) -> list[str]:
    return sorted(db.scalars(select(ReleasedSecret.fingerprint).filter_by(source_id=source_id)))


def unmasked_sources(db: Session) -> list[str]:
    return list(db.scalars(select(UnmaskedSource.source_id)))


def release(db: Session, storage: Storage, source: Source, fingerprint: str) -> None:
    entries = (
        storage.files_of(source.id, source.kind).manifest(source.manifest).entries if source.manifest else {}
    )
    if not any(each.fingerprint == fingerprint for entry in entries.values() for each in entry.findings):
        raise NotFound(f"No file of {source.name} holds this value now.", "List its secrets again.")
    db.merge(ReleasedSecret(source_id=source.id, fingerprint=fingerprint))
    queue.enqueue(db, work.remask(source.id))


def mask_again(db: Session, source: Source, fingerprint: str) -> None:
    db.execute(delete(ReleasedSecret).filter_by(source_id=source.id, fingerprint=fingerprint))
    db.merge(UnmaskedSource(source_id=source.id))
    # This stops running turns and syncs, which may have read the value.
    source.withdrawal_version += 1
    source.remasked_version = source.withdrawal_version
    queue.enqueue(db, work.remask(source.id))
    queue.enqueue(db, work.sync(source.id))
    if source.part == PAGES_PART:
        # Citations of its pages may be waiting there.
        hidden = select(Source).filter_by(connection_id=source.connection_id, part=HIDDEN_PART)
        mask_arrivals(db, db.scalars(hidden).one())


def mask_arrivals(db: Session, source: Source) -> None:
    """For a site's source that has taken over citations: a value that was released elsewhere is not so for its readers."""
    others = select(Source.id).filter_by(connection_id=source.connection_id).where(Source.id != source.id)
    shown = select(ReleasedSecret.source_id).union(select(UnmaskedSource.source_id))
    if db.scalar(others.where(Source.id.in_(shown)).limit(1)):
        db.merge(UnmaskedSource(source_id=source.id))
        queue.enqueue(db, work.remask(source.id))


@dataclass(frozen=True)
class Remasking:
    database: Database
    storage: Storage

    def run(self, lease: Lease) -> None:
        # An exclude or another decision may overtake it.
        while not self._try(lease):
            lease.cancellation.check()

    def _try(self, lease: Lease) -> bool:
        with lease.fenced() as db:
            source = db.get_one(Source, lease.subject)
            released, was_readable = released_in(db, source.id), db.get(UnmaskedSource, source.id) is not None
        source_files = self.storage.files_of(source.id, source.kind)
        old = None
        with suppress(Unavailable):
            old = source_files.manifest(source.manifest) if source.manifest else None
        encoding = old.encoding if old else source.encoding
        builder = ManifestBuilder(
            source_files, source.excludes, None, lease.report, released=released, encoding=encoding
        )
        # With no manifest nothing can be read, but what was cited is still stored.
        new = builder.documents_manifest()
        if old is not None:
            new = replace(old, entries=old.entries | _remasked(builder, old, source_files), released=released)
            with suppress(Unavailable):
                new = with_former_names(new, source_files, source.subfolder, lease.cancellation)
        if was_readable:
            StoredSecrets(self.database, source_files, new, builder.secrets).mask(lease)
        name = source_files.save_manifest(new) if old else None
        with lease.fenced() as db:
            current = db.get_one(Source, source.id)
            if (current.manifest, released_in(db, source.id)) != (source.manifest, released):
                return False
            db.execute(delete(UnmaskedSource).filter_by(source_id=source.id))
            if old is not None and name != source.manifest:
                current.manifest, current.file_count = name, len(new.keys)
                erase_former_names(db, self.storage, current, old, new)
                _follow(db, current, old, new, was_readable=was_readable)
            if was_readable:
                # The database's log still holds what was overwritten.
                queue.enqueue(db, work.ERASE)
        return True


def _remasked(builder: ManifestBuilder, old: Manifest, source_files: SourceFiles) -> dict[str, Entry]:
    """New entries for the files that were never masked, or that hold a value which was decided on since."""
    due = [(path, entry) for path, entry in old.entries.items() if entry.key and builder.outdates(old, entry)]
    for done, (path, entry) in enumerate(due):
        if done % REPORT_EVERY == 0:
            builder.report(Step("reading_files", "", done, len(due)))
        try:
            if entry.is_converted and not old.masks(entry):
                builder.take_converted(path, entry, source_files.document(path, entry))
            else:
                builder.take(path, entry.blob, source_files.original(entry.blob))
        except Unavailable:
            builder.skip(path, "unreadable")
    builder.finish()
    return builder.entries


def _follow(db: Session, source: Source, old: Manifest, new: Manifest, *, was_readable: bool) -> None:
    """Have all that is derived from the source brought up to date."""
    if was_readable and old.keys != new.keys:
        work.schedule_erasure(db, source, now())
    if db.get(WikiSource, source.id):
        derived.compile_again(db, source)
    queue.enqueue(db, work.index(source.id))
    queue.enqueue(db, work.tidy(source.id))
