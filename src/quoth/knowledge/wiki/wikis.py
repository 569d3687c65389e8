"""The wiki's one entry point: its jobs, and what a person may do with it. Each call checks access afresh."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.settings import Settings
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import Projections
from quoth.knowledge.sources.storage import Storage
from quoth.knowledge.wiki import budget, compiling, editing, reading
from quoth.knowledge.wiki.budget import RunState
from quoth.knowledge.wiki.compiling import Compiler
from quoth.knowledge.wiki.export import Export
from quoth.knowledge.wiki.indexing import Indexes
from quoth.knowledge.wiki.pages import LEXICON, Head, Kind, page_id
from quoth.knowledge.wiki.reading import READ_TOKENS, Followed, Page, PageInfo
from quoth.knowledge.wiki.searching import PageHits, Searching
from quoth.knowledge.wiki.trees import WikiProvider
from quoth.knowledge.wiki.views import View, Views
from quoth.knowledge.wiki.writing import Writer
from quoth.lib.index.searcher import Searcher
from quoth.platform.access.lookups import access_source, sources_for, sources_named
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Caller, Gateway
from quoth.platform.metering.ledger import Payer
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.wiki import WikiSource

SEARCH_SECONDS = 30

State = Literal["none", "building", "ready", "failed"]
Group = Literal["disputed", "lexicon", "written", "subjects", "edited"]

_GROUPS: dict[Group | None, Callable[[Head], object]] = {
    None: lambda head: True,
    "disputed": lambda head: head.disagreements,
    "lexicon": lambda head: head.kind in LEXICON,
    "written": lambda head: head.kind in ("topic", "decision", "digest") or head.written_by == "model",
    "subjects": lambda head: head.kind == "subject",
    "edited": lambda head: head.is_held,
}


@dataclass(frozen=True, slots=True)
class RunInfo:
    model: str
    state: RunState
    calls: int
    max_calls: int
    error: str | None


@dataclass(frozen=True, slots=True)
class WikiInfo:
    """One source's wiki. Its counts take in the cross-source pages that the person may see."""

    source_id: str
    source: str
    state: State
    overview_id: str | None
    coverage_id: str | None
    pages: int
    disputed: int
    may_manage: bool
    # The last run with a model, for a manager.
    run: RunInfo | None


class Wikis:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        storage: Storage,
        searcher: Searcher,
        gateway: Gateway,
        embeddings: Embeddings,
        projections: Projections,
        trees: Trees,
    ) -> None:
        self.database = database
        self.views = Views(database, storage)
        self.indexes = Indexes(database, storage, self.views, searcher, embeddings)
        self.provider = WikiProvider(self.views, self.indexes, trees)
        self.searching = Searching(database, settings, self.indexes, searcher, embeddings, projections)
        self.compiler = Compiler(database, storage)
        self.writer = Writer(database, self.compiler, gateway)

    def request(self, actor: Actor, name: str) -> Source:
        """Queue the compile without a model. It changes no source and costs nothing, so any reader may ask."""
        with self.database.write() as db:
            source = access_source(db, actor, "read", name)
            compiling.request(db, source)
            return source

    def describe(self, actor: Actor, names: Sequence[str] | None = None) -> list[WikiInfo]:
        with self.database.read() as db:
            view = self.views.view(db, actor)
            managed = {source.id for source in sources_for(db, actor, "manage")}
            pages, disputed = Counter[str](), Counter[str]()
            for head in view.listed():
                for source_id in {lines.source_id for lines in head.dependencies}:
                    pages[source_id] += 1
                    disputed[source_id] += head.disagreements > 0

            def readable(source: Source, kind: Kind) -> str | None:
                return head.id if (head := view.readable(page_id(source.id, kind, ""))) else None

            return [
                WikiInfo(
                    source_id=source.id,
                    source=source.name,
                    state=_state(db, source),
                    overview_id=readable(source, "overview"),
                    coverage_id=readable(source, "coverage"),
                    pages=pages[source.id],
                    disputed=disputed[source.id],
                    may_manage=source.id in managed,
                    run=_run(db, source) if source.id in managed else None,
                )
                for source in sources_named(db, actor, "read", names)
            ]

    def pages(
        self,
        actor: Actor,
        names: Sequence[str] | None = None,
        kinds: Collection[Kind] = (),
        only: Group | None = None,
    ) -> list[PageInfo]:
        """By title. With `names`, the pages that rest on any of those sources."""
        with self.database.read() as db:
            view = self.views.view(db, actor)
            wanted = {source.id for source in sources_named(db, actor, "read", names)}
        heads = [
            head
            for head in view.listed()
            if (not kinds or head.kind in kinds)
            and _GROUPS[only](head)
            and any(lines.source_id in wanted for lines in head.dependencies)
        ]
        return [
            reading.info_of(view, head) for head in sorted(heads, key=lambda h: (h.title.casefold(), h.id))
        ]

    def read(
        self,
        actor: Actor,
        page: str,
        number: int | None = None,
        *,
        start_line: int = 1,
        max_tokens: int = READ_TOKENS,
    ) -> Page:
        with self.database.read() as db:
            view = self.views.view(db, actor)
            found = reading.limited(reading.read(db, view, page, number), start_line, max_tokens)
            head = view.head(page)
            found = replace(found, may_edit=head is not None and editing.may_edit(db, view, head))
        uses = self.searching.uses(view, head) if head and head.kind in LEXICON and number is None else []
        return replace(found, backlinks=reading.backlinks(view, page), uses=uses)

    def follow(
        self, actor: Actor, page: str, *, depth: int = 1, max_pages: int = 8, max_tokens: int = READ_TOKENS
    ) -> Followed:
        with self.database.read() as db:
            return reading.follow(db, self.views.view(db, actor), page, depth, max_pages, max_tokens)

    def search(self, actor: Actor, query: str, names: Sequence[str] | None = None, **limits: Any) -> PageHits:
        """With `names`, the pages that rest on no other source."""
        cancellation = Cancellation()
        cancellation.limit_to(SEARCH_SECONDS)
        caller = Caller(Payer(actor.organisation_id, actor.person_id), cancellation)
        return self.searching.search(self._narrowed(actor, names), query, caller, **limits)

    def edit(self, actor: Actor, page: str, text: str, expected: int) -> PageInfo:
        with self.database.write() as db:
            number = editing.edit(db, self.views.view(db, actor), page, text, expected)
        return self.read(actor, page, number).info

    def release(self, actor: Actor, page: str, expected: int) -> None:
        with self.database.write() as db:
            editing.release(db, self.views.view(db, actor), page, expected)

    def history(self, actor: Actor, page: str) -> list[editing.Change]:
        with self.database.read() as db:
            return editing.history(db, self.views.view(db, actor), page)

    def diff(self, actor: Actor, page: str, old: int, new: int) -> str:
        with self.database.read() as db:
            return editing.diff(db, self.views.view(db, actor), page, old, new)

    def export(self, actor: Actor, names: Sequence[str] | None = None) -> Iterator[tuple[str, str]]:
        """Paths with their texts. With `names`, of the pages that rest on no other source."""
        return Export(self.database, self._narrowed(actor, names), self.searching.uses).files()

    def _narrowed(self, actor: Actor, names: Sequence[str] | None) -> View:
        with self.database.read() as db:
            ids = None if names is None else [source.id for source in sources_named(db, actor, "read", names)]
            return self.views.view(db, actor, "read", ids)


def _state(db: Session, source: Source) -> State:
    if source.manifest is None or (wanted := db.get(WikiSource, source.id)) is None:
        return "none"
    if wanted.compiled == compiling.stamp(source):
        return "ready"
    job = queue.find(db, work.compile_wiki(source.knowledge_base_id))
    return "failed" if job and job.state == "failed" else "building"


def _run(db: Session, source: Source) -> RunInfo | None:
    if (run := budget.run_of(db, source.id)) is None:
        return None
    job = queue.find(db, work.write_wiki(source))
    if run.state == "running" and job and job.state == "failed":
        run = replace(run, state="failed", error=f"It gave up after {job.tries} tries ({job.error_code}).")
    return RunInfo(run.model, run.state, run.calls, run.max_calls, run.error)
