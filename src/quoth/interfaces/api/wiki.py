"""The wiki. A page takes direct access to every source that it rests on."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from quoth.base.zipping import zipped
from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.knowledge.unified.wiki import page_reference
from quoth.knowledge.wiki import editing, reading, searching, writing
from quoth.knowledge.wiki.budget import RunState
from quoth.knowledge.wiki.pages import Author, Kind
from quoth.knowledge.wiki.wikis import Group, State
from quoth.service.shapes import Body, Id, Location, Name, Shape

router = APIRouter(prefix=WORKSPACE, tags=["wiki"])

Version = Annotated[int, Field(ge=1, le=10**9)]
Tokens = Annotated[int, Field(ge=20, le=reading.MAX_TOKENS)]
SourceFilter = Annotated[str | None, Query(max_length=100, description="A source's id.")]


class WikiRun(Shape):
    model: str
    state: RunState
    calls: int
    max_calls: int
    error: str | None


class WikiStatus(Shape):
    source_id: str
    source: str
    state: State
    overview_id: str | None
    coverage_id: str | None
    pages: int
    disputed: int
    may_manage: bool
    run: WikiRun | None


class WikiPageInfo(Shape):
    id: str
    kind: Kind
    title: str
    source_id: str | None
    sources: list[str]
    number: int
    written_by: Author
    is_held: bool
    is_stale: bool
    disagreements: int


class WikiPages(Shape):
    pages: list[WikiPageInfo]
    total: int


class WikiCitation(Shape):
    marker: int
    source_id: str
    source: str
    path: str
    version: str
    start_line: int
    end_line: int
    locator: Location | None
    passage_id: str | None


class WikiPage(Shape):
    id: str
    info: WikiPageInfo
    text: str
    version: str
    citations: list[WikiCitation]
    created_at: datetime | None
    start_line: int
    next_line: int | None
    links: list[WikiPageInfo]
    backlinks: list[WikiPageInfo]
    uses: list[WikiCitation]
    may_edit: bool
    # For feedback on this version. Only a whole, fresh page has one.
    reference: str | None = None


class WikiFollowed(Shape):
    pages: list[WikiPage]
    truncated: bool


class WikiSearch(Body):
    query: Annotated[str, Field(min_length=1, max_length=searching.MAX_QUERY_CHARACTERS)]
    sources: Annotated[list[Id], Field(max_length=1000)] | None = None
    kinds: Annotated[list[Kind], Field(max_length=20)] = []
    limit: Annotated[int, Field(ge=1, le=searching.MAX_HITS)] = searching.HITS
    max_tokens: Tokens = searching.SEARCH_TOKENS


class WikiHit(Shape):
    id: str
    page: WikiPageInfo
    start_line: int
    end_line: int
    text: str


class WikiHits(Shape):
    hits: list[WikiHit]
    truncated: bool
    degraded: list[str]


class WikiRelease(Body):
    expected_version: Version


class WikiEdit(WikiRelease):
    text: Annotated[str, Field(max_length=editing.MAX_PAGE_CHARACTERS)]


class WikiChange(Shape):
    number: int
    written_by: Author
    person: str | None
    created_at: datetime
    is_stale: bool


class WikiDiff(Shape):
    unified: str


class WikiEstimate(Shape):
    model: str
    batches: int
    kept_batches: int
    differences: int
    calls: int
    input_bytes: int
    credits: str | None
    default_calls: int


class WikiRunRequest(Body):
    model: Name | None = None
    max_calls: Annotated[int, Field(ge=1, le=writing.MAX_CALLS)] = writing.DEFAULT_CALLS
    max_credits: Annotated[str, Field(max_length=40)] | None = None
    debate: bool = False


@router.get("/wikis")
def list_wikis(app: Quoth, actor: Member) -> list[WikiStatus]:
    return [WikiStatus.model_validate(info) for info in app.wikis.describe(actor)]


@router.post("/sources/{source_id}/wiki", status_code=204)
def build_wiki(app: Quoth, actor: Member, source_id: str) -> None:
    """Compile it now, without a model."""
    app.wikis.request(actor, source_id)


@router.get("/sources/{source_id}/wiki/estimate")
def estimate_wiki_run(
    app: Quoth,
    actor: Member,
    source_id: str,
    model: Annotated[str | None, Query(max_length=100)] = None,
    debate: bool = False,
) -> WikiEstimate:
    return WikiEstimate.model_validate(app.wikis.writer.estimate(actor, source_id, model, with_debate=debate))


@router.post("/sources/{source_id}/wiki/run", status_code=204)
def start_wiki_run(app: Quoth, actor: Member, source_id: str, body: WikiRunRequest) -> None:
    app.wikis.writer.start(
        actor,
        source_id,
        body.model,
        max_calls=body.max_calls,
        max_credits=body.max_credits,
        with_debate=body.debate,
    )


@router.delete("/sources/{source_id}/wiki/run", status_code=204)
def stop_wiki_run(app: Quoth, actor: Member, source_id: str) -> None:
    app.wikis.writer.stop(actor, source_id)


@router.get("/wiki/pages")
def list_wiki_pages(
    app: Quoth,
    actor: Member,
    source: SourceFilter = None,
    kind: Annotated[list[Kind] | None, Query()] = None,
    group: Group | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=2000)] = 200,
) -> WikiPages:
    pages = app.wikis.pages(actor, None if source is None else [source], kind or (), group)
    return WikiPages.model_validate({"pages": pages[offset : offset + limit], "total": len(pages)})


@router.post("/wiki/search", dependencies=SEARCHES)
def search_wiki(app: Quoth, actor: Member, body: WikiSearch) -> WikiHits:
    limits = body.model_dump(include={"limit", "max_tokens", "kinds"})
    return WikiHits.model_validate(app.wikis.search(actor, body.query, body.sources, **limits))


@router.get(
    "/wiki/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_wiki(app: Quoth, actor: Member, source: SourceFilter = None) -> StreamingResponse:
    pages = app.wikis.export(actor, None if source is None else [source])
    files = ((f"wiki/{path}", [text.encode(errors="replace")]) for path, text in pages)
    headers = {"Content-Disposition": 'attachment; filename="wiki.zip"'}
    return StreamingResponse(zipped(files), media_type="application/zip", headers=headers)


@router.get("/wiki/pages/{page_id}")
def read_wiki_page(
    app: Quoth,
    actor: Member,
    page_id: str,
    version: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    start_line: Annotated[int, Query(ge=1)] = 1,
    max_tokens: Annotated[Tokens, Query()] = reading.READ_TOKENS,
) -> WikiPage:
    page = app.wikis.read(actor, page_id, version, start_line=start_line, max_tokens=max_tokens)
    is_whole = start_line == 1 and page.next_line is None
    is_present = version is None and not page.info.is_stale and page.info.kind != "passage"
    reference = page_reference(page) if is_whole and is_present else None
    return WikiPage.model_validate(page).model_copy(update={"reference": reference})


@router.get("/wiki/pages/{page_id}/links")
def follow_wiki_links(
    app: Quoth,
    actor: Member,
    page_id: str,
    depth: Annotated[int, Query(ge=1, le=3)] = 1,
    max_pages: Annotated[int, Query(ge=1, le=reading.MAX_LINKS)] = 8,
    max_tokens: Annotated[Tokens, Query()] = reading.READ_TOKENS,
) -> WikiFollowed:
    followed = app.wikis.follow(actor, page_id, depth=depth, max_pages=max_pages, max_tokens=max_tokens)
    return WikiFollowed.model_validate(followed)


@router.put("/wiki/pages/{page_id}")
def edit_wiki_page(app: Quoth, actor: Member, page_id: str, body: WikiEdit) -> WikiPageInfo:
    return WikiPageInfo.model_validate(app.wikis.edit(actor, page_id, body.text, body.expected_version))


@router.post("/wiki/pages/{page_id}/release", status_code=204)
def release_wiki_page(app: Quoth, actor: Member, page_id: str, body: WikiRelease) -> None:
    app.wikis.release(actor, page_id, body.expected_version)


@router.get("/wiki/pages/{page_id}/history")
def list_wiki_history(app: Quoth, actor: Member, page_id: str) -> list[WikiChange]:
    return [WikiChange.model_validate(change) for change in app.wikis.history(actor, page_id)]


@router.get("/wiki/pages/{page_id}/diff")
def diff_wiki_page(
    app: Quoth,
    actor: Member,
    page_id: str,
    old: Annotated[Version, Query()],
    new: Annotated[Version, Query()],
) -> WikiDiff:
    return WikiDiff(unified=app.wikis.diff(actor, page_id, old, new))
