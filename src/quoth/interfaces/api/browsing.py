"""Searching, listing and reading sources. All of it needs direct access to the source."""

from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from pydantic import Field

from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.interfaces.api.sources import Globs
from quoth.knowledge.retrieval import finding
from quoth.knowledge.retrieval.browsing import browse, upstream_url
from quoth.knowledge.retrieval.finding import Hits, Mode
from quoth.knowledge.retrieval.tree import Child
from quoth.lib.index.results import NamedBlock
from quoth.platform.access.lookups import sources_named
from quoth.platform.metering.gateway import Caller
from quoth.service.shapes import Body, Id, Location, Shape

router = APIRouter(prefix=WORKSPACE, tags=["browsing"])

MAX_HIT_CHARACTERS = 8000
MAX_PAGE_CHARACTERS = 2_000_000

RevisionId = Annotated[
    str | None, Query(max_length=64, description="A full commit id. Default: the present.")
]
InnerPath = Annotated[str, Query(max_length=4096)]


class SearchRequest(Body):
    query: Annotated[str, Field(min_length=1, max_length=finding.MAX_QUERY_CHARACTERS)]
    mode: Mode = "ranked"
    sources: Annotated[list[Id], Field(max_length=1000)] | None = None
    globs: Globs = []
    ignore_case: bool = False
    limit: Annotated[int, Field(ge=1, le=200)] = 20


class Hit(Shape):
    source: str
    source_id: str
    revision: str
    path: str
    start_line: int
    end_line: int
    text: str
    scope: NamedBlock | None
    locator: Location | None


class SearchResults(Shape):
    hits: list[Hit]
    total: int
    total_is_exact: bool
    truncated: bool
    route: Literal["lexical", "hybrid"]
    degraded: list[str]


class Listing(Shape):
    revision: str
    revision_label: str
    entries: list[Child]
    total: int


class FilePage(Shape):
    revision: str
    revision_label: str
    path: str
    start_line: int
    lines: list[str]
    total_lines: int
    # The text is what a reader made of a document; its original is under /original.
    is_converted: bool
    # Where these lines stand in that original.
    locator: Location | None
    upstream_url: str | None


class Refs(Shape):
    """Commit ids by name."""

    branches: dict[str, str]
    tags: dict[str, str]


@router.post("/search", dependencies=SEARCHES)
def search(app: Quoth, actor: Member, body: SearchRequest) -> SearchResults:
    with app.database.read() as db:
        trees = app.trees.current(db, sources_named(db, actor, "read", body.sources))
    query = finding.Query(body.query, body.mode, body.globs, (), body.ignore_case, body.limit, count_all=True)
    hits = Hits(trees, app.finder.find(trees, query, Caller.waiting(actor)))
    shown = [
        Hit.model_validate(hit).model_copy(update={"text": hit.text[:MAX_HIT_CHARACTERS]}) for hit in hits
    ]
    return SearchResults.model_validate({**vars(hits), "hits": shown})


@router.get("/sources/{source_id}/tree")
def list_folder(
    app: Quoth,
    actor: Member,
    source_id: str,
    path: InnerPath = "",
    revision: RevisionId = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 500,
) -> Listing:
    tree = browse(app.database, app.trees, actor, source_id, revision).tree
    children = tree.list(path)
    entries = children[offset : offset + limit]
    return Listing(
        revision=tree.revision.id, revision_label=str(tree.revision), entries=entries, total=len(children)
    )


@router.get("/sources/{source_id}/file")
def read_file(
    app: Quoth,
    actor: Member,
    source_id: str,
    path: InnerPath,
    revision: RevisionId = None,
    start_line: Annotated[int, Query(ge=1)] = 1,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 5000,
) -> FilePage:
    """A page of lines, which ends early at two million characters."""
    browsed = browse(app.database, app.trees, actor, source_id, revision)
    file, at = browsed.tree.open(path), browsed.tree.revision
    lines: list[str] = []
    room = MAX_PAGE_CHARACTERS
    for line in file.lines[start_line - 1 : start_line - 1 + limit]:
        if lines and len(line) > room:
            break
        lines.append(line[:room])
        room = max(0, room - len(line))
    locator = file.document.locate(start_line, start_line + len(lines) - 1) if lines else None
    return FilePage(
        revision=at.id,
        revision_label=str(at),
        path=path,
        start_line=start_line,
        lines=lines,
        total_lines=len(file.lines),
        is_converted=file.entry.is_converted,
        locator=Location.model_validate(locator) if locator else None,
        upstream_url=upstream_url(browsed.source, at.id, path),
    )


@router.get("/sources/{source_id}/original", response_class=Response)
def download_original(
    app: Quoth, actor: Member, source_id: str, path: InnerPath, revision: RevisionId = None
) -> Response:
    tree = browse(app.database, app.trees, actor, source_id, revision).tree
    return original_response(path, tree.source_files.original(tree.open(path).entry.blob))


@router.get("/sources/{source_id}/refs")
def list_refs(app: Quoth, actor: Member, source_id: str) -> Refs:
    source_files = browse(app.database, app.trees, actor, source_id, None).tree.source_files
    if not source_files.is_git or not source_files.git.exists():
        return Refs(branches={}, tags={})
    return Refs(branches=source_files.git.refs("refs/heads/"), tags=source_files.git.tagged_commits())


def original_response(path: str, data: bytes) -> Response:
    """Only a PDF opens in the browser. Anything else could run as a page of ours, so it is a download."""
    name = PurePosixPath(path).name
    is_pdf = name.lower().endswith(".pdf") and b"%PDF-" in data[:1024]
    headers = {
        "Content-Disposition": f"{'inline' if is_pdf else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
    }
    if is_pdf:
        # The default policy would block the browser's own viewer.
        headers["Content-Security-Policy"] = "frame-ancestors 'self'"
    return Response(
        data, media_type="application/pdf" if is_pdf else "application/octet-stream", headers=headers
    )
