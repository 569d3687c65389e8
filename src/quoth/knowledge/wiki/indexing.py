"""A wiki's lexical index and vectors: one of each for a knowledge base, built by the search library."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.progress import Step
from quoth.knowledge.sources import work
from quoth.knowledge.sources.derived import COMPILED_WITHIN, MANY_DOCUMENTS
from quoth.knowledge.sources.storage import Storage
from quoth.knowledge.sources.tidying import delete_everywhere
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.knowledge.wiki.pages import IN_PART
from quoth.knowledge.wiki.remains import Remains
from quoth.knowledge.wiki.views import PageCorpus, Views
from quoth.lib.index.corpus import Target
from quoth.lib.index.indexing import INDEX_FORMAT, build_index, files_per_part, index_is_usable, open_index
from quoth.lib.index.searcher import Searcher
from quoth.lib.index.storage import Unusable
from quoth.platform.access.lookups import organisation_of
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.queue import Work
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.wiki import Wiki, WikiIndex, WikiPage, WikiVersion


@dataclass(frozen=True, slots=True)
class _Build:
    lease: Lease
    base_id: str
    corpus: PageCorpus | Remains
    kind: str
    spec: str


class Indexes:
    def __init__(
        self, database: Database, storage: Storage, views: Views, searcher: Searcher, embeddings: Embeddings
    ) -> None:
        self._database = database
        self._store = storage.wikis
        self._views = views
        self._searcher = searcher
        self._embeddings = embeddings
        self._vector_index = VectorIndex(database, storage.store)

    def targets(self, db: Session, corpora: Sequence[tuple[str, PageCorpus]]) -> list[Target]:
        """For any pages of each knowledge base. The search library hides the rest, even from its counts."""
        rows = select(WikiIndex).where(WikiIndex.knowledge_base_id.in_({base_id for base_id, _ in corpora}))
        found = {
            (row.knowledge_base_id, row.kind): self._store.local_path(row.directory)
            for row in (db.scalars(rows) if corpora else ())
            if self._is_of_this_spec(row)
        }
        return [
            Target(corpus, found.get((base, "lexical")), found.get((base, "vectors")))
            for base, corpus in corpora
        ]

    def outdated(self, db: Session) -> list[Work]:
        """The jobs that replace what an upgrade or a change of embedder has made useless."""
        rows = db.scalars(select(WikiIndex))
        wanted = (row for row in rows if row.kind == "lexical" or self._embeddings.digest)
        bases = {row.knowledge_base_id for row in wanted if not self._is_of_this_spec(row)}
        return [work.index_wiki(base_id) for base_id in sorted(bases)]

    def run(self, lease: Lease) -> None:
        base_id = lease.subject
        with self._database.read() as db:
            if db.get(Wiki, base_id) is None:
                return
            corpus = self._views.whole(db, base_id)
            embeddable = self._views.whole(db, base_id, embeddable=True)
            index, vectors = (self._published(db, base_id, kind) for kind in ("lexical", "vectors"))

        is_current = index and index.identity == corpus.identity and not index.holds_erased_text
        if not (index and is_current and index_is_usable(self._store.local_path(index.directory))):
            self._index(lease, base_id, corpus, index)
        if self._embeddings.digest and embeddable.files:
            self._embeddings.install_if_reachable(lease.report)
        if self._embeddings.digest and embeddable.files and self._embeddings.is_ready():
            self._embed(lease, base_id, embeddable, vectors)
            with self._database.read() as db:
                vectors = self._published(db, base_id, "vectors")
            if vectors is not None:
                self._vector_index.load(
                    lease, base_id, self._embeddings.spec, self._store.local_path(vectors.directory)
                )
        self._delete_unused()

    def erase(self, lease: Lease) -> None:
        """Drop what holds erased text. What the other pages have is copied first, so none is paid for twice."""
        self._views.forget()
        with self._database.read() as db:
            for_erasure = db.scalars(select(WikiIndex).filter_by(holds_erased_text=True)).all()
        for row in for_erasure:
            base_id, kept = row.knowledge_base_id, 0
            if self._is_of_this_spec(row):
                with suppress(Unusable, Unavailable):
                    remains = self._remains_of(row)
                    (self._index if row.kind == "lexical" else self._embed)(lease, base_id, remains, row)
                    kept = len(remains.files)
            with lease.fenced() as db:
                present = db.get(WikiIndex, (base_id, row.kind))
                if present and present.holds_erased_text:
                    db.delete(present)
                    kept = 0
                # That job loads every page, so a large wiki's erasures share one.
                due = now() + COMPILED_WITHIN if kept >= MANY_DOCUMENTS else None
                queue.enqueue(db, work.index_wiki(base_id), due)
        self._delete_unused()

    def _index(self, lease: Lease, base_id: str, corpus: PageCorpus | Remains, old: WikiIndex | None) -> None:
        def report(done: int, total: int) -> None:
            lease.report(Step("indexing", "the wiki", done, total))

        def build(directory: Path) -> None:
            base = self._store.local_path(old.directory) if old else None
            # Always erasing: a page that an earlier build only hid may be erased at any time.
            build_index(
                corpus, directory, base=base, progress=report, part_files=files_per_part(corpus), erasing=True
            )

        self._publish(_Build(lease, base_id, corpus, "lexical", INDEX_FORMAT), build)

    def _remains_of(self, row: WikiIndex) -> Remains:
        from quoth.lib.index.vectors import open_vectors

        directory = self._store.local_path(row.directory)
        if row.kind == "lexical":
            _, segments = open_index(directory)
            indexed = [page for each in segments for page in zip(each.paths, each.keys, strict=True)]
        else:
            _, shards = open_vectors(directory)
            indexed = [(path, key) for shard in shards for path, key, _, _ in shard.files]
        with self._database.read() as db:
            return Remains(db, row.knowledge_base_id, indexed)

    def _embed(self, lease: Lease, base_id: str, corpus: PageCorpus | Remains, old: WikiIndex | None) -> None:
        from quoth.lib.index.vectors import build_vectors, vectors_are_usable

        base = self._store.local_path(old.directory) if old else None
        is_current = old and old.identity == corpus.identity and not old.holds_erased_text
        if is_current and base and vectors_are_usable(base, self._embeddings.spec):
            return
        with self._database.read() as db:
            payer = Payer(organisation_of(db, base_id))
        caller = Caller(payer, lease.cancellation, guard=lease.check).carrying(corpus.source_ids)
        embedder = self._embeddings.embedder(caller)

        def report(done: int, total: int) -> None:
            lease.report(Step("embedding", "the wiki", done, total))

        def build(directory: Path) -> None:
            with self._store.temporary(f"{lease.name}.checkpoint") as checkpoint:
                build_vectors(
                    corpus,
                    directory,
                    embedder,
                    base=base,
                    checkpoint=checkpoint,
                    progress=report,
                    part_files=files_per_part(corpus),
                )

        self._publish(_Build(lease, base_id, corpus, "vectors", embedder.spec.digest), build)

    def _publish(self, build: _Build, write: Callable[[Path], None]) -> None:
        name = f"{build.lease.name}.{build.base_id}.{build.kind}"
        try:
            with self._store.building(name) as directory:
                write(directory)
            with build.lease.fenced() as db:
                # Pages that went meanwhile may have been erased, or their whole knowledge base.
                if db.get(Wiki, build.base_id) is not None:
                    of_base = WikiPage.knowledge_base_id == build.base_id
                    texts = select(func.aggregate_strings(WikiVersion.version, " ")).join(WikiPage)
                    present = set((db.scalar(texts.where(of_base)) or "").split())
                    keys = build.corpus.files.values()
                    is_clean = present.issuperset(key.partition(IN_PART)[0] for key in keys)
                    row = WikiIndex(knowledge_base_id=build.base_id, kind=build.kind, spec=build.spec)
                    row.identity, row.directory = build.corpus.identity, name
                    row.holds_erased_text = not is_clean
                    db.merge(row)
                    if build.kind == "vectors":
                        self._vector_index.adopt(db, build.base_id, build.spec, directory)
                    if not is_clean:
                        queue.enqueue(db, work.ERASE)
        except BaseException as error:
            self._store.delete(name)
            if isinstance(error, Exception):
                with self._database.read() as db:
                    build.lease.check(db)
            raise

    def _published(self, db: Session, base_id: str, kind: str) -> WikiIndex | None:
        row = db.get(WikiIndex, (base_id, kind))
        return row if row and self._is_of_this_spec(row) else None

    def _is_of_this_spec(self, row: WikiIndex) -> bool:
        return row.spec == (INDEX_FORMAT if row.kind == "lexical" else self._embeddings.digest)

    def _delete_unused(self) -> None:
        # Listed before the references are read: whatever appears later is left for the next time.
        if not (found := self._store.names()):
            return
        with self._database.write() as db:
            published = set(db.scalars(select(WikiIndex.directory)))
            moment = queue.revoke_lapsed(db)
            running = select(Job.id, Job.token).where(Job.state == "running", Job.due_at > moment)
            builders = {f"{job_id}-{token}" for job_id, token in db.execute(running)}
        for name in found:
            if name not in published and name.partition(".")[0] not in builders:
                delete_everywhere(self._database, self._searcher, self._store, name)
        self._vector_index.prune()
