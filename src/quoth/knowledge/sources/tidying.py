"""The tidy and erase jobs: delete from disk whatever nothing refers to any more."""

import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.files import children, delete
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import CHECKPOINT
from quoth.knowledge.sources.storage import SourceFiles, Storage, revision_of
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.lib.index.searcher import Searcher
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.store.database import Database
from quoth.platform.store.signals import signal
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Passage, Pin, Projection, Source, Upload

UNREFERENCED_FOR = timedelta(hours=24)
# Longer than a turn may run.
SUPERSEDED_GRACE = timedelta(minutes=30)
TRY_AGAIN_AFTER = timedelta(minutes=1)
DELETED_TOPIC = "deleted"


def delete_everywhere(database: Database, directory: Path) -> None:
    """Delete a directory, and have other processes close what they hold of it.

    On NFS their open files make this fail, and so the job is tried again.
    """
    try:
        delete(directory)
    finally:
        if not database.is_sqlite:
            with database.write_unqueued() as db:
                signal(db, DELETED_TOPIC)


class Tidying:
    def __init__(
        self,
        database: Database,
        storage: Storage,
        searcher: Searcher,
        embeddings: Embeddings,
        erase_wikis: Callable[[Lease], None],
    ) -> None:
        self._database = database
        self._storage = storage
        self._searcher = searcher
        self._embeddings = embeddings
        self._erase_wikis = erase_wikis
        self._vector_index = VectorIndex(database, storage.home)
        database.signals.always(DELETED_TOPIC, searcher.forget_deleted)
        database.signals.always(DELETED_TOPIC, storage.forget_deleted)

    def tidy(self, lease: Lease) -> None:
        with self._database.read() as db:
            source = db.get(Source, lease.subject)
        if source is None:
            return
        source_files = self._storage.files_of(source.id, source.kind)
        # Listed before the references are read: whatever appears later is left for the next time.
        folders = (
            source_files.projections,
            source_files.manifests,
            source_files.texts,
            source_files.originals,
            source_files.uploads,
            source_files.scratch,
        )
        found = {folder: children(folder) for folder in folders}
        with lease.fenced() as db:
            source = db.get_one(Source, source.id)
            if work.is_backing_up(db):
                queue.enqueue(db, work.tidy(source.id), now() + TRY_AGAIN_AFTER)
                return
            moment = queue.revoke_lapsed(db)
            running = select(Job.id).where(
                Job.state == "running", Job.due_at > moment, Job.id != lease.job_id
            )
            pins = select(Pin.revision_id).where(Pin.source_id == source.id, Pin.job_id.in_(running))
            pinned = set(db.scalars(pins))
            builders = set(db.scalars(running.where(Job.source_id == source.id)))
            uploads = set(db.scalars(select(Upload.id).filter_by(source_id=source.id)))
            cited = db.execute(
                select(Passage.revision_id, Passage.blob).filter_by(source_id=source.id).distinct()
            ).all()
            directories = self._live_directories(db, source)
            if pinned:
                queue.enqueue(db, work.tidy(source.id), now() + TRY_AGAIN_AFTER)

        for directory in found[source_files.projections]:
            in_grace = pinned and directory.exists() and _age(directory.stat().st_mtime) < SUPERSEDED_GRACE
            if not (
                directory.name in directories or directory.name.partition("-")[0] in builders or in_grace
            ):
                self._searcher.forget(directory)
                delete_everywhere(self._database, directory)
        self._vector_index.prune()

        names = {file.name for file in found[source_files.manifests] if revision_of(file.name) in pinned}
        # A pinned revision without a manifest is still being read, and what it needs is not known yet.
        if pinned <= set(map(revision_of, names)):
            names |= {source.manifest} if source.manifest else set()
            needed = names | uploads | _contents(source_files, names) | {blob for _, blob in cited}
            for folder in folders[1:]:
                for file in found[folder]:
                    if file.name not in needed:
                        delete(file)
        if source_files.is_git and source_files.git.exists():
            current = {revision_of(source.manifest)} if source.manifest else set()
            # A turn may pin a branch at any moment, so with turns about, nothing is let go.
            if not pinned:
                source_files.git.keep_only(current | {revision for revision, _ in cited})
                source_files.git.collect_garbage()

    def erase(self, lease: Lease) -> None:
        """Finish deleting sources and documents, whose rows are already gone."""
        folders = children(self._storage.root)
        with self._database.read() as db:
            living = set(db.scalars(select(Source.id)))
        for folder in folders:
            if folder.name not in living:
                self._searcher.forget(folder)
                self._storage.forget(folder.name)
                delete_everywhere(self._database, folder)
        self._erase_wikis(lease)
        self._vector_index.prune()
        self._database.scrub()

    def _live_directories(self, db: Session, source: Source) -> set[str]:
        spec = self._embeddings.digest if source.embed else None
        names = {f"{CHECKPOINT}{spec}"}

        def holds_deleted_text(row: Projection) -> bool:
            return row.unreferenced_since is not None and row.manifest != source.manifest

        for row in db.scalars(select(Projection).filter_by(source_id=source.id)).all():
            if row.kind == "vectors" and (row.spec != spec or holds_deleted_text(row)):
                row.unreferenced_since = row.unreferenced_since or now()
                if row.unreferenced_since + UNREFERENCED_FOR <= now():
                    db.delete(row)
                    continue
                queue.enqueue(db, work.tidy(source.id), row.unreferenced_since + UNREFERENCED_FOR)
            else:
                row.unreferenced_since = None
            names.add(row.directory)
        return names


def _contents(source_files: SourceFiles, manifests: set[str]) -> set[str]:
    needed: set[str] = set()
    for name in manifests:
        try:
            entries = source_files.manifest(name).entries.values()
        except Unavailable:
            continue
        needed.update(part for entry in entries if entry.key for part in (entry.key, entry.blob))
    return needed


def _age(timestamp: float) -> timedelta:
    return timedelta(seconds=time.time() - timestamp)
