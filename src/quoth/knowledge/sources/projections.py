"""The index and embed jobs: build a new directory, then publish its name behind the fence."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from quoth.base.cancellation import Canceled
from quoth.base.errors import DiskFull
from quoth.base.progress import Step
from quoth.knowledge.sources import work
from quoth.knowledge.sources.storage import Contents, SourceFiles, Storage, revision_of
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.lib.documents import READER_VERSION
from quoth.lib.index.indexing import INDEX_FORMAT, build_index, files_per_part, index_is_usable
from quoth.platform.access.lookups import organisation_of
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.storage.interface import FileStore
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Projection, Source

# The readers' version counts because a plain file's key names its bytes, not their decoding.
LEXICAL_SPEC = f"{INDEX_FORMAT}/{READER_VERSION}"
# Starts the name of the directory in which an unfinished embedding keeps its work.
CHECKPOINT = "checkpoint-"
# Starts the `manifest` of vectors that cover only some of that manifest's files.
PART = "part of "
# Plain columns, as a question over a thousand sources reads two rows for each.
_PUBLISHED = select(
    Projection.source_id, Projection.kind, Projection.spec, Projection.manifest, Projection.directory
)


class Published(NamedTuple):
    """An index or a set of vectors: the manifest that it was built from, and its directory's name."""

    manifest: str
    directory: str


class Projections:
    def __init__(self, database: Database, storage: Storage, embeddings: Embeddings) -> None:
        self._database = database
        self._storage = storage
        self._embeddings = embeddings
        self.vector_index = VectorIndex(database, storage.store)

    def published(self, db: Session, source_ids: Sequence[str]) -> dict[tuple[str, str], Published]:
        """Projections that this release and these settings can use, by source id and kind."""
        return self._usable(db, _PUBLISHED.where(Projection.source_id.in_(source_ids)))

    def _usable(self, db: Session, query: Select[*tuple[Any, ...]]) -> dict[tuple[str, str], Published]:
        specs = {"lexical": LEXICAL_SPEC, "vectors": self._embeddings.digest}
        return {
            (source_id, kind): Published(manifest, directory)
            for source_id, kind, spec, manifest, directory in db.execute(query)
            if spec == specs[kind]
        }

    def wants_vectors(self, source: Source) -> bool:
        return source.embed and self._embeddings.digest is not None

    def queue_outdated(self, db: Session) -> None:
        """Queue what an upgrade or a change of embedder has left without an index or without vectors."""
        sources = db.scalars(select(Source).where(Source.manifest.is_not(None))).all()
        published = self._usable(db, _PUBLISHED)
        for source in sources:
            if (source.id, "lexical") not in published:
                queue.enqueue(db, work.index(source.id))
            elif self.wants_vectors(source) and (source.id, "vectors") not in published:
                queue.enqueue(db, work.embed(source.id))

    def discard(self, directories: Sequence[Path]) -> set[str]:
        """Withdraw damaged directories and queue their rebuilding. Returns the ids of their sources."""
        if not directories:
            return set()
        names = [directory.name for directory in directories]
        with self._database.write() as db:
            for row in db.scalars(select(Projection).where(Projection.directory.in_(names))).all():
                db.delete(row)
                queue.enqueue(db, (work.index if row.kind == "lexical" else work.embed)(row.source_id))
        return {self._storage.source_holding(directory) for directory in directories}

    def discard_stale_vectors(self, source_id: str) -> None:
        """Withdraw the vectors of every earlier revision, under any spec, since they may be of erased text."""
        with self._database.write() as db:
            current = select(Source.manifest).filter_by(id=source_id).scalar_subquery()
            stale = delete(Projection).filter_by(source_id=source_id, kind="vectors")
            db.execute(stale.where(Projection.manifest != current))

    def index_from_nothing(self, db: Session, source_id: str) -> None:
        """Queue a build that takes nothing from the published index, which serves meanwhile."""
        # One that is running would publish what it copied.
        if running := queue.find(db, work.index(source_id)):
            queue.withdraw(db, running)
            db.flush()
        db.execute(update(Projection).filter_by(source_id=source_id, kind="lexical").values(manifest=""))
        queue.enqueue(db, work.index(source_id))

    def index(self, lease: Lease) -> None:
        source, contents, current = self._begin(lease, "lexical")
        if contents is None:
            return
        erasing = source.fresh_index_due is not None and source.fresh_index_due <= now()
        if erasing:
            _delete_journals(contents.source_files.projections)
        # A build reuses what it can of the published index, unless that is damaged or is to be built from nothing.
        base = contents.source_files.projection(current.directory) if current and current.manifest else None
        is_outdated = current is None or current.manifest != contents.identity
        if base is None or erasing or is_outdated or not index_is_usable(base):
            progress = _reporter(lease, "indexing", source.name)
            self._build(
                lease,
                contents,
                Projection(kind="lexical", spec=LEXICAL_SPEC),
                lambda directory: build_index(
                    contents,
                    directory,
                    base=base,
                    progress=progress,
                    part_files=_part_files(contents),
                    erasing=erasing,
                ),
            )
        with lease.fenced() as db:
            source = db.get_one(Source, source.id)
            # Only a run that began once the erasure was due has deleted the journals too.
            if erasing and source.manifest == contents.identity:
                source.fresh_index_due = None
            if source.fresh_index_due is not None:
                queue.enqueue(db, work.index(source.id), source.fresh_index_due)
            if self.wants_vectors(source):
                queue.enqueue(db, work.embed(source.id))

    def embed(self, lease: Lease) -> None:
        from quoth.lib.index.vectors import build_vectors

        source, contents, current = self._begin(lease, "vectors")
        if contents is None or not self.wants_vectors(source):
            return
        base = contents.source_files.projection(current.directory) if current else None
        if current and base and current.manifest == source.manifest and self._are_usable(base):
            # The model itself may have been cleared from the cache since.
            self._embeddings.install(lease.report)
            self.vector_index.load(lease, source.id, self._embeddings.spec, base)
            return
        with self._database.read() as db:
            organisation_id = organisation_of(db, source.knowledge_base_id)
        self._embeddings.install(lease.report)
        caller = Caller(Payer(organisation_id), lease.cancellation).carrying([source.id])
        embedder = self._embeddings.embedder(caller)
        checkpoint_name = f"{CHECKPOINT}{embedder.spec.digest}"
        checkpoint = contents.source_files.projection(checkpoint_name)
        progress = _reporter(lease, "embedding", source.name)
        row = Projection(kind="vectors", spec=embedder.spec.digest)
        hurried = math.isfinite(lease.cancellation.seconds_left)

        def build(directory: Path) -> None:
            if not build_vectors(
                contents,
                directory,
                embedder,
                base=base,
                checkpoint=checkpoint,
                progress=progress,
                hurried=hurried,
                part_files=_part_files(contents),
            ):
                row.manifest = PART + row.manifest

        self._build(lease, contents, row, build)
        if row.manifest != contents.identity:
            # Its time has run out, so this raises, which hands the job back for the next command.
            lease.cancellation.check()
        contents.source_files.projections.delete(checkpoint_name)
        self.vector_index.load(lease, source.id, embedder.spec, contents.source_files.projection(lease.name))

    def _are_usable(self, vectors: Path) -> bool:
        from quoth.lib.index.vectors import vectors_are_usable

        return vectors_are_usable(vectors, self._embeddings.spec)

    def _begin(self, lease: Lease, kind: str) -> tuple[Source, Contents | None, Published | None]:
        """Pin the source's present revision. Returns its contents, and what is published of this kind."""
        with lease.fenced() as db:
            source = db.get_one(Source, lease.subject)
            if source.manifest is None:
                return source, None, None
            work.pin(db, lease, source.id, revision_of(source.manifest))
            current = self.published(db, [source.id]).get((source.id, kind))
        return source, Contents(self._storage.files_of(source.id, source.kind), source.manifest), current

    def _build(
        self, lease: Lease, contents: Contents, row: Projection, build: Callable[[Path], None]
    ) -> None:
        source_files = contents.source_files
        row.source_id, row.manifest, row.directory = source_files.source_id, contents.identity, lease.name
        try:
            with source_files.projections.building(lease.name) as directory:
                build(directory)
        except Exception:
            # An erasure withdraws the job and then deletes its files, so that may be the true cause.
            with self._database.read() as db:
                lease.check(db)
            raise
        try:
            self._publish(lease, source_files, row)
        except (Canceled, DiskFull):
            # It may have taken the very room that the database needs.
            source_files.projections.delete(lease.name)
            raise

    def _publish(self, lease: Lease, source_files: SourceFiles, row: Projection) -> None:
        with lease.fenced() as db:
            same = select(Projection).filter_by(source_id=row.source_id, kind=row.kind)
            for old in db.scalars(same).all():
                if old.spec == row.spec or row.kind == "lexical":
                    db.execute(delete(Projection).filter_by(directory=old.directory))
                    # Running turns may still search it; tidying counts its grace from this time.
                    source_files.projections.touch(old.directory)
            source = db.get_one(Source, row.source_id)
            is_behind = source.manifest != row.manifest.removeprefix(PART)
            if row.kind == "vectors" and not source_files.is_git and is_behind:
                # A sync overtook this build, and may have dropped some of its text.
                row.unreferenced_since = now()
            db.add(row)
            if row.kind == "vectors":
                self.vector_index.adopt(db, row.source_id, row.spec, source_files.projection(row.directory))
            work.tidy_after_build(db, row.source_id)


def _part_files(contents: Contents) -> int:
    """A repository's files are not erased one by one, so its parts are as large as they can be."""
    return sys.maxsize if contents.source_files.is_git else files_per_part(contents)


def _delete_journals(projections: FileStore) -> None:
    """An unfinished embedding's journal may hold vectors of text that is being erased."""
    for checkpoint in [
        projections.within(name) for name in projections.names() if name.startswith(CHECKPOINT)
    ]:
        for journal in checkpoint.names():
            # On Windows one that is open stays, until its own job ends and deletes it.
            with suppress(PermissionError):
                checkpoint.delete(journal)


def _reporter(lease: Lease, stage: str, subject: str) -> Callable[[int, int], None]:
    return lambda done, total: lease.report(Step(stage, subject, done, total))
