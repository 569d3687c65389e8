"""The compile job: bring a knowledge base's pages up to date, with no model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from quoth.base.cancellation import DeadlineExceeded
from quoth.base.errors import Conflict, InvalidInput, Unavailable
from quoth.base.progress import Step
from quoth.base.sequences import in_groups
from quoth.knowledge.connectors.site import SITE
from quoth.knowledge.connectors.threads import THREADS
from quoth.knowledge.sources import work
from quoth.knowledge.sources.derived import compare_in, cut_edits
from quoth.knowledge.sources.manifest import WITHHELD
from quoth.knowledge.sources.storage import Contents, Storage
from quoth.knowledge.wiki import differences, notes, semantic
from quoth.knowledge.wiki.edited import follow_renames
from quoth.knowledge.wiki.facts import COMPILER_VERSION, Facts, facts_of
from quoth.knowledge.wiki.gathering import Gathering, Judging
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.notes import Note
from quoth.knowledge.wiki.outlines import Outlines
from quoth.knowledge.wiki.pages import PageDraft, digest, file_name
from quoth.knowledge.wiki.publishing import PAGES_AT_ONCE, publish
from quoth.knowledge.wiki.tour import drafting, following
from quoth.lib.index.indexing import map_batches
from quoth.platform.jobs import queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source, SourceShare
from quoth.platform.store.tables.wiki import Wiki, WikiSource

DEADLINE_SECONDS = 8 * 60
SOURCE_CHANGED = "wiki_source_changed"

_WITH_WIKIS = select(Source, WikiSource).join(WikiSource).where(Source.manifest.is_not(None))


def stamp(source: Source) -> str:
    return digest(COMPILER_VERSION, source.manifest, source.name)


def request(db: Session, source: Source) -> WikiSource:
    """Give a source a wiki if it has none, and queue the compile."""
    if source.kind == THREADS.kind:
        raise InvalidInput(
            "Issues and pull requests have no wiki: they hold opinions, and what was once so.",
            "Name the repository.",
        )
    if source.kind == SITE.kind:
        raise InvalidInput(
            "A connected site has no wiki: each of its pages can have other readers.",
            "Search or browse its pages.",
        )
    if db.get(Wiki, source.knowledge_base_id) is None:
        db.add(Wiki(knowledge_base_id=source.knowledge_base_id))
    if (wanted := db.get(WikiSource, source.id)) is None:
        db.add(wanted := WikiSource(source_id=source.id, compiled=""))
    queue.enqueue(db, work.compile_wiki(source.knowledge_base_id))
    return wanted


def queue_outdated(db: Session) -> None:
    """On a server every source of files has a wiki. This finds new and renamed ones, and those of an earlier release."""
    rows = (
        select(Source, WikiSource)
        .outerjoin(WikiSource)
        .where(Source.file_count > 0, Source.kind.not_in((THREADS.kind, SITE.kind)))
    )
    for source, wanted in db.execute(rows).all():
        # A job that has given up is not started again until its sources change or someone asks.
        if wanted is None or (
            wanted.compiled != stamp(source)
            and not queue.find(db, work.compile_wiki(source.knowledge_base_id))
        ):
            request(db, source)


@contextmanager
def checked(lease: Lease, materials: Sequence[Material]) -> Iterator[Session]:
    """A fenced transaction in which these sources are still as they were read."""
    lease.cancellation.check()
    with lease.fenced() as db:
        require_unchanged(db, materials)
        yield db


def require_unchanged(db: Session, materials: Sequence[Material]) -> None:
    read = {material.source_id: material.contents.identity for material in materials}
    if dict(db.execute(select(Source.id, Source.manifest).where(Source.id.in_(read))).all()) != read:
        raise Conflict(
            "A source changed while its wiki was compiled.", "Build it again.", code=SOURCE_CHANGED
        )


@contextmanager
def within_deadline(lease: Lease) -> Iterator[None]:
    """Running out of time counts as a failed try. What was done by then is kept for the next."""
    lease.cancellation.limit_to(DEADLINE_SECONDS)
    try:
        yield
    except DeadlineExceeded:
        raise Unavailable(
            "The wiki was not finished in the time allowed.",
            "Build it again, which carries on from here.",
            code="wiki_deadline",
        ) from None


class Compiler:
    def __init__(self, database: Database, storage: Storage, embeddings: Embeddings) -> None:
        self._database = database
        self._embeddings = embeddings
        self._storage = storage

    def run(self, lease: Lease) -> None:
        with within_deadline(lease):
            self.compile(lease, lease.subject)

    def compile(self, lease: Lease, base_id: str) -> None:
        with self._database.read() as db:
            of_base = _WITH_WIKIS.where(Source.knowledge_base_id == base_id)
            rows = db.execute(of_base.order_by(Source.name, Source.id)).all()
            verdict_notes = notes.load(db, "verdict", [source.id for source, _ in rows])
            dismissed = differences.dismissed_in(db, [source.id for source, _ in rows])
        outdated = [(source, wanted) for source, wanted in rows if wanted.compiled != stamp(source)]
        needed = rows if len(rows) > 1 else outdated
        materials = {source.id: self.material(lease, source) for source, _ in needed}
        files = {source_id: material.contents.files for source_id, material in materials.items()}
        verdicts = {n.id: (n.data, n.lines) for n in verdict_notes.values() if n.is_current(files)}
        if self._embeddings.digest and any(
            f.statements for m in materials.values() for f in m.facts.values()
        ):
            self._embeddings.install_if_reachable(lease.report)
        judging = Judging(self._embeddings.local_encoders, verdicts, dismissed)

        batches = {s.id: self.batches(lease, materials[s.id]) for s, wanted in needed if wanted.run}

        for source, wanted in outdated:
            lease.report(Step("compiling", source.name))
            material = materials[source.id]
            self._free_hidden_edits(lease, source, material)
            with checked(lease, [material]) as db:
                follow_renames(db, source.id, material.contents.files)
            drafts = chain(
                Outlines(material).drafts(),
                Gathering(source.id, [material], judging).drafts(),
                self._by_a_model(lease, source, material, batches[source.id]) if wanted.run else (),
            )
            publish(self._database, partial(checked, lease, [material]), base_id, source.id, drafts)

        together = list(materials.values())
        spanning: Iterable[PageDraft] = ()
        if len(rows) > 1:
            written = [(materials[source_id], own) for source_id, own in batches.items() if own]
            spanning = chain(
                Gathering(base_id, together, judging).drafts(), semantic.spanning_drafts(base_id, written)
            )
        publish(self._database, partial(checked, lease, together), base_id, None, spanning)
        self._compare_shared(lease, base_id, materials, judging)
        with checked(lease, together) as db:
            shares = select(SourceShare.knowledge_base_id).where(
                SourceShare.source_id.in_([s.id for s, _ in outdated])
            )
            compare_in(db, db.scalars(shares).all())
            for source, wanted in outdated:
                differences.forget_outdated(db, source.id, materials[source.id].contents.files)
                # Unless it was outdated again meanwhile, as by the release of a page.
                same = update(WikiSource).filter_by(source_id=source.id, compiled=wanted.compiled)
                db.execute(same.values(compiled=stamp(source)))
            notes.discard(db, verdict_notes.keys() - verdicts.keys() if materials else ())
            queue.enqueue(db, work.index_wiki(base_id))

    def _compare_shared(
        self, lease: Lease, base_id: str, read: dict[str, Material], judging: Judging
    ) -> None:
        """Find disagreements with the sources that are shared into a knowledge base.

        They get no page: a wiki holds only its own sources' text, whose policies and erasures it follows.
        """
        with self._database.read() as db:
            shared = db.scalars(
                select(Source).join(SourceShare).where(SourceShare.knowledge_base_id == base_id)
            ).all()
            own = db.scalars(select(Source).filter_by(knowledge_base_id=base_id)).all() if shared else []
            # One whose own compile is still to come asks for this one again.
            materials = [m for s in (*own, *shared) if (m := read.get(s.id) or self.kept_material(db, s))]
        groups = {source.id: source.knowledge_base_id for source in (*own, *shared)}
        if found := list(Gathering(base_id, materials, judging).between_groups(groups)):
            with checked(lease, materials) as db:
                differences.record(db, None, found)

    def _free_hidden_edits(self, lease: Lease, source: Source, material: Material) -> None:
        """A file that now holds a secret hides every page on it, and nobody could read or release an edit of one."""
        entries = material.contents.manifest.entries
        if withheld := {path for path, entry in entries.items() if entry.skipped in WITHHELD}:
            with checked(lease, [material]) as db:
                cut_edits(db, self._storage, source, lambda file: file.path in withheld)

    def _by_a_model(
        self, lease: Lease, source: Source, material: Material, batches: Sequence[Note]
    ) -> Iterator[PageDraft]:
        tour = following.follow(self._database, partial(checked, lease, [material]), source, material)
        yield from drafting.drafts(material, tour)
        yield from semantic.drafts(material, batches, drafting.coverage(tour))

    def batches(self, lease: Lease, material: Material) -> list[Note]:
        """The model's results that still hold. The others are deleted."""
        with self._database.read() as db:
            stored = notes.load(db, "batch", [material.source_id])
        kept = []
        for batch in stored.values():
            if (moved := semantic.carried_over(material, batch)) != batch:
                with checked(lease, [material]) as db:
                    notes.discard(db, [batch.id])
                    if moved:
                        notes.save(db, "batch", material.source_id, [moved])
            kept += [moved] if moved else []
        return kept

    def kept_material(self, db: Session, source: Source) -> Material | None:
        """None unless the source's wiki is up to date."""
        wanted = db.get(WikiSource, source.id)
        return self._kept(db, source)[0] if wanted and wanted.compiled == stamp(source) else None

    def material(self, lease: Lease, source: Source) -> Material:
        """With the facts of every file. Only those that changed are read."""
        with self._database.read() as db:
            material, unused = self._kept(db, source)
        for outdated in in_groups(unused):
            with checked(lease, [material]) as db:
                notes.discard(db, outdated)
        unread = [path for path in material.paths if path not in material.facts]
        with closing(map_batches(facts_of, material.contents, unread)) as batches:
            for batch in batches:
                material.facts |= {path: Facts.from_json(data) for path, data in batch}
                made = [Note(_facts_id(material, path), data, [material.lines(path)]) for path, data in batch]
                for start in range(0, len(made), 2 * PAGES_AT_ONCE):
                    with checked(lease, [material]) as db:
                        notes.save(db, "facts", source.id, made[start : start + 2 * PAGES_AT_ONCE])
                lease.report(Step("compiling", source.name, len(material.facts), len(material.paths)))
        return material

    def _kept(self, db: Session, source: Source) -> tuple[Material, list[str]]:
        """With the facts that are stored, and the ids of those that no file needs."""
        contents = Contents(self._storage.files_of(source.id, source.kind), str(source.manifest))
        material = Material(source.id, source.name, contents)
        stored = notes.load(db, "facts", [source.id])
        for path in material.paths if stored else ():
            if note := stored.pop(_facts_id(material, path), None):
                material.facts[path] = Facts.from_json(note.data)
        return material, list(stored)


def facts_id(file: str) -> str:
    return f"wnt_{digest(COMPILER_VERSION, file)}"


def _facts_id(material: Material, path: str) -> str:
    return facts_id(file_name(material.source_id, path, material.contents.files[path]))
