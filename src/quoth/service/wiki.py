"""Building, reading, searching and editing the wiki. A page takes direct access to every source behind it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import InvalidInput, QuothError, Unavailable
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.retrieval.finding import MAX_QUERY_CHARACTERS
from quoth.knowledge.sources import derived, work
from quoth.knowledge.unified.opening import page_reference
from quoth.knowledge.wiki import budget, compiling, editing, reading, searching, status, writing
from quoth.knowledge.wiki.budget import Part
from quoth.knowledge.wiki.editing import WikiChange
from quoth.knowledge.wiki.export import Export
from quoth.knowledge.wiki.foreground import WikiJobs
from quoth.knowledge.wiki.pages import LEXICON, PageHead, PageKind
from quoth.knowledge.wiki.reading import READ_TOKENS, WikiFollowed, WikiPageInfo, WikiPageText
from quoth.knowledge.wiki.searching import WikiHits
from quoth.knowledge.wiki.status import WikiStatus
from quoth.knowledge.wiki.views import View
from quoth.knowledge.wiki.wording import Language
from quoth.knowledge.wiki.writing import WikiEstimate
from quoth.platform.access.lookups import access_source, sources_named
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.sources import Source
from quoth.service.shapes import Body, Ids, Name, Number, Shape

TokenLimit = Annotated[int, Field(ge=20, le=reading.MAX_TOKENS)]
PageGroup = Literal["disputed", "lexicon", "written", "subjects", "edited"]

_IS_IN_GROUP: dict[PageGroup, Callable[[PageHead], bool]] = {
    "disputed": lambda head: head.disagreements > 0,
    "lexicon": lambda head: head.kind in LEXICON,
    "written": lambda head: head.kind in ("topic", "decision", "digest") or head.written_by == "model",
    "subjects": lambda head: head.kind == "subject",
    "edited": lambda head: head.is_held or head.written_by == "person",
}


class WikiRunRequest(Body):
    model: Name | None = None
    max_calls: Annotated[int, Field(ge=1, le=writing.MAX_CALLS)] = writing.DEFAULT_CALLS
    max_credits: Annotated[str, Field(max_length=40)] | None = None
    debate: bool = False
    # Only the tour, or only the topic pages and the labelling of differences.
    only: Part | None = None


class WikiSearch(Body):
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)]
    sources: Ids | None = None
    kinds: Annotated[list[PageKind], Field(max_length=20)] = []
    limit: Annotated[int, Field(ge=1, le=searching.MAX_HITS)] = searching.HITS
    max_tokens: TokenLimit = searching.SEARCH_TOKENS


class WikiRelease(Body):
    expected_version: Number
    # Also delete its edits from the history, for good. Only a manager may.
    forget: bool = False


class WikiEdit(Body):
    expected_version: Number
    text: Annotated[str, Field(max_length=editing.MAX_PAGE_CHARACTERS)]
    # The version that the text began as, when it is saved over a newer one.
    made_from: Number | None = None


class WikiRestore(Body):
    expected_version: Number
    version: Number


class WikiPages(Shape):
    pages: list[WikiPageInfo]
    total: int


class WikiDiff(Shape):
    unified: str


def describe_wikis(app: App, actor: Actor, sources: Sequence[str] | None = None) -> list[WikiStatus]:
    with app.database.read() as db:
        named = sources_named(db, actor, "read", sources)
        listed = named if sources else [each for each in named if connector_for(each.kind).has_wiki]
        return status.describe(db, app.wikis.views.view(db, actor), listed)


def build_wiki(app: App, actor: Actor, source_id: str) -> None:
    """Compile it now, without a model."""
    with app.database.write() as db:
        # It changes no source and costs nothing, so any reader may ask.
        compiling.request(db, access_source(db, actor, "read", source_id))


def estimate_wiki_run(
    app: App,
    actor: Actor,
    source_id: str,
    model: Annotated[str | None, Field(max_length=100)] = None,
    debate: bool = False,
    only: Part | None = None,
) -> WikiEstimate:
    """The most that a run with a model would take. No model is called."""
    return app.wiki_writer.estimate(actor, source_id, model, with_debate=debate, only=only)


def start_wiki_run(app: App, actor: Actor, source_id: str, request: WikiRunRequest) -> None:
    """Have a model write pages. It replaces a run that is under way, and keeps what that has finished."""
    max_cost = None if request.max_credits is None else to_atoms(request.max_credits)
    with app.database.write() as db:
        source, frozen = writing.admit(db, actor, source_id, request.model, request.only)
        if job := queue.find(db, work.write_wiki(source)):
            queue.withdraw(db, job)
            db.flush()
        run = budget.Run(
            id=new_id("run"),
            person_id=actor.person_id,
            workspace_id=actor.workspace_id,
            organisation_id=actor.organisation_id,
            model=frozen.recipient.name,
            debate=request.debate,
            max_calls=request.max_calls,
            max_cost=max_cost,
            only=request.only,
        )
        compiling.request(db, source).run = asdict(run)
        queue.enqueue(db, work.write_wiki(source))


def stop_wiki_run(app: App, actor: Actor, source_id: str) -> None:
    with app.database.write() as db:
        stop_run(db, access_source(db, actor, "manage", source_id))


def stop_run(db: Session, source: Source) -> None:
    if job := queue.find(db, work.write_wiki(source)):
        queue.withdraw(db, job)
        if (run := budget.run_of(db, source.id)) and run.state == "running":
            budget.change_run(db, source.id, state="stopped")
        derived.compile_again(db, source)


def build_wikis_here(
    app: App, actor: Actor, sources: Sequence[str] | None, run: WikiRunRequest | None = None
) -> list[WikiStatus]:
    """With no server: compile these sources' wikis and wait. With `run`, a model first writes pages for each."""
    jobs = WikiJobs(app.database, app.foreground)
    source_ids = [each.source_id for each in describe_wikis(app, actor, sources)]
    for source_id in source_ids:
        build_wiki(app, actor, source_id)
    if run is not None:
        for source_id in source_ids:
            start_wiki_run(app, actor, source_id, run)
            try:
                jobs.finish_run(source_id)
            except BaseException:
                # Or a server would carry on later, and spend what was meant to be stopped.
                with suppress(QuothError):
                    stop_wiki_run(app, actor, source_id)
                raise
    jobs.compile(source_ids)
    return describe_wikis(app, actor, source_ids)


def catch_up_wikis_here(app: App, actor: Actor) -> None:
    """With no server: compile again the wikis whose sources have changed."""
    behind = [each.source_id for each in describe_wikis(app, actor) if each.state in ("building", "failed")]
    if behind:
        build_wikis_here(app, actor, behind)
    renew_wiki_indexes_here(app)


def renew_wiki_indexes_here(app: App) -> None:
    """With no server: rebuild the indexes and vectors that an earlier release or embedder left."""
    with app.database.read() as db:
        jobs = app.wikis.indexes.outdated(db)
    for job in jobs:
        # Without vectors, search is by words.
        with suppress(Unavailable):
            app.foreground.run(job, wait=False)


def find_wiki_pages(
    app: App,
    actor: Actor,
    sources: Sequence[str] | None = None,
    kinds: Collection[PageKind] = (),
    group: PageGroup | None = None,
) -> list[WikiPageInfo]:
    """By title. With `sources`, the pages that rest on any of them."""
    if group is not None and group not in _IS_IN_GROUP:
        raise InvalidInput(f"There is no group {group!r}.", f"Choose {', '.join(_IS_IN_GROUP)}.")
    with app.database.read() as db:
        view = app.wikis.views.view(db, actor)
        wanted = {source.id for source in sources_named(db, actor, "read", sources)}
    heads = [
        head
        for head in view.listed()
        if (not kinds or head.kind in kinds)
        and (group is None or _IS_IN_GROUP[group](head))
        and any(lines.source_id in wanted for lines in head.dependencies)
    ]
    heads.sort(key=lambda head: (head.title.casefold(), head.id))
    return [reading.info_of(view, head) for head in heads]


def search_wiki(app: App, actor: Actor, request: WikiSearch) -> WikiHits:
    """The best passage of each of the best pages. With `sources`, of those that rest on no other."""
    with app.database.read() as db:
        view = _view_within(app, db, actor, request.sources)
        trees = app.wikis.provider.trees_of(db, view)
    found = searching.best_pages(
        app.finder, trees, request.query, Caller.waiting(actor), request.limit, request.kinds
    )
    return searching.hits_within(view, found, request.max_tokens)


def read_wiki_page(
    app: App,
    actor: Actor,
    page_id: str,
    version: Number | None = None,
    start_line: Annotated[int, Field(ge=1)] = 1,
    max_tokens: TokenLimit = READ_TOKENS,
    language: Language = "en",
) -> WikiPageText:
    with app.database.read() as db:
        view = app.wikis.views.view(db, actor)
        whole = reading.read(db, view, page_id, version)
        # A passage has none, as it is made on request.
        head = view.head(page_id)
        may_edit = head is not None and editing.may_edit(db, view, head)
        may_manage = head is not None and may_edit and editing.may_manage(db, view, head)
    page = reading.limited(reading.translated(whole, language), start_line, max_tokens)
    page = replace(page, may_edit=may_edit, may_manage=may_manage, backlinks=reading.backlinks(view, page_id))
    if head is None:
        return page
    uses = app.wikis.uses.of(view, head) if version is None else []
    return replace(page, uses=uses, reference=str(page_reference(whole)))


def follow_wiki_links(
    app: App,
    actor: Actor,
    page_id: str,
    depth: Annotated[int, Field(ge=1, le=3)] = 1,
    max_pages: Annotated[int, Field(ge=1, le=reading.MAX_LINKS)] = 8,
    max_tokens: TokenLimit = READ_TOKENS,
) -> WikiFollowed:
    with app.database.read() as db:
        return reading.follow(db, app.wikis.views.view(db, actor), page_id, depth, max_pages, max_tokens)


def edit_wiki_page(app: App, actor: Actor, page_id: str, request: WikiEdit) -> WikiPageInfo:
    with app.database.write() as db:
        view = app.wikis.views.view(db, actor)
        editing.edit(db, view, page_id, request.text, request.expected_version, request.made_from)
    return describe_wiki_page(app, actor, page_id)


def restore_wiki_page(app: App, actor: Actor, page_id: str, request: WikiRestore) -> WikiPageInfo:
    """Save an earlier version as the newest. The history keeps all that came between."""
    with app.database.write() as db:
        view = app.wikis.views.view(db, actor)
        editing.restore(db, view, page_id, request.version, request.expected_version)
    return describe_wiki_page(app, actor, page_id)


def describe_wiki_page(app: App, actor: Actor, page_id: str) -> WikiPageInfo:
    with app.database.read() as db:
        view = app.wikis.views.view(db, actor)
    if (head := view.head(page_id)) is None:
        raise reading.no_such_page()
    return reading.info_of(view, head)


def release_wiki_page(app: App, actor: Actor, page_id: str, request: WikiRelease) -> None:
    with app.database.write() as db:
        view = app.wikis.views.view(db, actor)
        editing.release(db, view, page_id, request.expected_version, forget=request.forget)
    if request.forget and app.here:
        app.here.run(work.ERASE)


def list_wiki_history(app: App, actor: Actor, page_id: str) -> list[WikiChange]:
    with app.database.read() as db:
        return editing.history(db, app.wikis.views.view(db, actor), page_id)


def diff_wiki_page(app: App, actor: Actor, page_id: str, old: Number, new: Number) -> WikiDiff:
    with app.database.read() as db:
        return WikiDiff(unified=editing.diff(db, app.wikis.views.view(db, actor), page_id, old, new))


def export_wiki(app: App, actor: Actor, sources: Sequence[str] | None = None) -> Iterator[tuple[str, str]]:
    """Each file's path with its text. With `sources`, of the pages that rest on no other."""
    with app.database.read() as db:
        view = _view_within(app, db, actor, sources)
    return Export(app.database, view, app.wikis.uses).files()


def _view_within(app: App, db: Session, actor: Actor, sources: Sequence[str] | None) -> View:
    return app.wikis.views.view_of(db, actor, sources_named(db, actor, "read", sources))
