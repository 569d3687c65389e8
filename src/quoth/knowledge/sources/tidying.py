"""The tidy and erase jobs: delete from disk whatever nothing refers to any more."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import filterfalse

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.knowledge.sources import pending_erasures, work
from quoth.knowledge.sources.projections import CHECKPOINT
from quoth.knowledge.sources.storage import SourceFiles, Storage, revision_of
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.lib.git.soundness import collect_garbage
from quoth.lib.index.searcher import Searcher
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.storage.interface import FileStore
from quoth.platform.store.database import Database
from quoth.platform.store.signals import signal
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import ConnectedPage
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Passage, Pin, Projection, Source, Upload

UNREFERENCED_FOR = timedelta(hours=24)
# Longer than a turn may run.
SUPERSEDED_GRACE = timedelta(minutes=30)
COMPACTED_WITHIN = timedelta(hours=24)
TRY_AGAIN_AFTER = timedelta(minutes=1)
DELETED_TOPIC = "deleted"


def delete_everywhere(database: Database, searcher: Searcher, store: FileStore, name: str) -> None:
    """Delete a directory that holds indexes, and have every process close what it has open in there.

    On NFS the others' open files make this fail, and so the job is tried again.
    """
    searcher.forget(store.local_path(name))
    try:
        store.delete(name)
    finally:
        if not database.is_sqlite:
            with database.write_unqueued() as db:
                signal(db, DELETED_TOPIC)


@dataclass(frozen=True, slots=True)
class _InUse:
    """What the database says is needed of one source."""

    # The published manifest's name, if there is one.
    manifests: set[str]
    directories: set[str]
    cited_revisions: set[str]
    cited_blobs: set[str]
    pinned_revisions: set[str]
    # A directory that is being built is named after its job.
    running_job_ids: set[str]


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
        self._vector_index = VectorIndex(database, storage.store)
        database.signals.always(DELETED_TOPIC, searcher.forget_deleted)
        database.signals.always(DELETED_TOPIC, storage.forget_deleted)

    def tidy(self, lease: Lease) -> None:
        """Delete those of one source's files, directories and commits that nothing uses."""
        with self._database.read() as db:
            source = db.get(Source, lease.subject.partition("/")[0])
        if source is None:
            return
        try:
            self._tidy(lease, source)
        except (OSError, Unavailable):
            # Deleting the source withdraws this job and then erases its folder, so that may be the true cause.
            with self._database.read() as db:
                lease.check(db)
            raise

    def _tidy(self, lease: Lease, source: Source) -> None:
        source_files = self._storage.files_of(source.id, source.kind)
        # Listed before the references are read: whatever appears later is left for the next time.
        directories = source_files.projections.names()
        is_whole = lease.subject == source.id
        parts = (*source_files.primary_parts, source_files.scratch) if is_whole else ()
        objects = {part: part.names() for part in parts}
        with lease.fenced() as db:
            if work.is_backing_up(db):
                queue.enqueue(db, work.tidy(source.id), now() + TRY_AGAIN_AFTER)
                return
            in_use = self._in_use(db, lease, db.get_one(Source, source.id))
            if in_use.pinned_revisions:
                keeps_files = (
                    is_whole and _pinned(objects[source_files.manifests], in_use) != in_use.manifests
                )
                again = work.tidy if keeps_files else work.tidy_builds
                queue.enqueue(db, again(source.id), now() + TRY_AGAIN_AFTER)
        self._delete_directories(source_files.projections, directories, in_use)
        if is_whole:
            _delete_objects(source_files, objects, in_use, self._waiting_files(source))
        # A turn may pin a branch at any moment, so while any is running, no commit is let go.
        if source_files.is_git and source_files.git.exists() and not in_use.pinned_revisions:
            source_files.git.keep_only(in_use.cited_revisions | set(map(revision_of, in_use.manifests)))
            collect_garbage(source_files.git)

    def erase(self, lease: Lease) -> None:
        """Finish deleting sources and documents, whose rows are already gone."""
        stored = self._storage.sources.names()
        with self._database.read() as db:
            living = set(db.scalars(select(Source.id)))
        for source_id in stored:
            if source_id not in living:
                self._storage.forget(source_id)
                delete_everywhere(self._database, self._searcher, self._storage.sources, source_id)
        self._erase_wikis(lease)
        self._vector_index.prune()
        pending_erasures.finish(lease)
        if self._database.is_large and lease.subject != work.COMPACT.subject:
            with lease.fenced() as db:
                queue.enqueue(db, work.COMPACT, now() + COMPACTED_WITHIN)
            self._database.scrub()
        else:
            self._database.compact()

    def _in_use(self, db: Session, lease: Lease, source: Source) -> _InUse:
        moment = queue.revoke_lapsed(db)
        running = select(Job.id).where(Job.state == "running", Job.due_at > moment, Job.id != lease.job_id)
        pins = select(Pin.revision_id).where(Pin.source_id == source.id, Pin.job_id.in_(running))
        cited = db.execute(
            select(Passage.revision_id, Passage.blob).filter_by(source_id=source.id).distinct()
        ).all()
        return _InUse(
            manifests={source.manifest} if source.manifest else set(),
            cited_revisions={revision_id for revision_id, _ in cited},
            cited_blobs={blob for _, blob in cited},
            pinned_revisions=set(db.scalars(pins)),
            running_job_ids=set(db.scalars(running.where(Job.source_id == source.id))),
            directories=self._live_directories(db, source),
        )

    def _waiting_files(self, source: Source) -> list[str]:
        """Its uploads, and the fetched pages that no sync has published yet.

        Read after a write transaction, which has waited for any whose file was there before its row.
        """
        # As one string, which is several times quicker than a row for each.
        query = select(func.aggregate_strings(Upload.id, " ")).filter_by(source_id=source.id)
        pages = select(func.aggregate_strings(ConnectedPage.blob, " ")).filter_by(source_id=source.id)
        pages = pages.where(ConnectedPage.published_change != ConnectedPage.change)
        with self._database.read() as db:
            return [name for each in (query, pages) for name in (db.scalar(each) or "").split()]

    def _delete_directories(self, projections: FileStore, found: list[str], in_use: _InUse) -> None:
        for name in found:
            if name in in_use.directories or name.partition("-")[0] in in_use.running_job_ids:
                continue
            age = projections.age(name)
            may_still_be_searched = in_use.pinned_revisions and age is not None and age < SUPERSEDED_GRACE
            if not may_still_be_searched:
                delete_everywhere(self._database, self._searcher, projections, name)
        self._vector_index.prune()

    def _live_directories(self, db: Session, source: Source) -> set[str]:
        """The published directories, after withdrawing vectors that have been out of use for a day."""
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
                queue.enqueue(db, work.tidy_builds(source.id), row.unreferenced_since + UNREFERENCED_FOR)
            else:
                row.unreferenced_since = None
            names.add(row.directory)
        return names


def _pinned(manifests: list[str], in_use: _InUse) -> set[str] | None:
    """Those of pinned revisions. None if such a revision is still being read, so that its needs are not known yet."""
    pinned = {name for name in manifests if revision_of(name) in in_use.pinned_revisions}
    return None if in_use.pinned_revisions - set(map(revision_of, pinned)) else pinned


def _delete_objects(
    source_files: SourceFiles, found: dict[FileStore, list[str]], in_use: _InUse, waiting: list[str]
) -> None:
    if (pinned := _pinned(found[source_files.manifests], in_use)) is None:
        return
    manifests = pinned | in_use.manifests
    needed = _listed_in(source_files, manifests)
    needed.update(manifests, waiting, in_use.cited_blobs)
    for part, names in found.items():
        for name in filterfalse(needed.__contains__, names):
            part.delete(name)


def _listed_in(source_files: SourceFiles, manifests: set[str]) -> set[str]:
    """The names of the originals and texts that these manifests need."""
    needed: set[str] = set()
    for name in manifests:
        try:
            manifest = source_files.manifest(name)
        except Unavailable:
            continue
        needed.update(
            manifest.keys.values(), [entry.blob for entry in manifest.entries.values() if entry.key]
        )
    return needed
