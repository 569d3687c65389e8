"""The wiki. A page takes direct access to every source that it rests on."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from quoth.base.zipping import zipped
from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.dependencies import WORKSPACE, Member, ServedApp
from quoth.interfaces.api.routing import Router
from quoth.knowledge.wiki.disagreements import WikiDisagreement
from quoth.knowledge.wiki.pages import PageKind
from quoth.knowledge.wiki.status import WikiStatus
from quoth.service import disagreements, tours, wiki

router = Router(prefix=WORKSPACE, tags=["wiki"])

SourceFilter = Annotated[str | None, Query(max_length=100, description="A source's id.")]


router.serve("POST /sources/{source_id}/wiki", wiki.build_wiki, status_code=204)
router.serve("GET /sources/{source_id}/wiki/estimate", wiki.estimate_wiki_run)
router.serve("POST /sources/{source_id}/wiki/run", wiki.start_wiki_run, status_code=204)
router.serve("DELETE /sources/{source_id}/wiki/run", wiki.stop_wiki_run, status_code=204)
router.serve("GET /sources/{source_id}/wiki/tour", tours.get_tour)
router.serve("PUT /sources/{source_id}/wiki/tour/outline", tours.steer_tour, status_code=204)
router.serve("PUT /sources/{source_id}/wiki/tour/budget", tours.set_standing_budget, status_code=204)
router.serve("DELETE /sources/{source_id}/wiki/tour/budget", tours.end_standing_budget, status_code=204)
router.serve("GET /wiki/pages/{page_id}/contents", tours.get_wiki_contents)
router.serve("POST /wiki/search", wiki.search_wiki, dependencies=SEARCHES)
router.serve("GET /wiki/pages/{page_id}", wiki.read_wiki_page)
router.serve("GET /wiki/pages/{page_id}/links", wiki.follow_wiki_links)
router.serve("PUT /wiki/pages/{page_id}", wiki.edit_wiki_page)
router.serve("POST /wiki/pages/{page_id}/release", wiki.release_wiki_page, status_code=204)
router.serve("POST /wiki/pages/{page_id}/restore", wiki.restore_wiki_page)
router.serve("GET /wiki/pages/{page_id}/history", wiki.list_wiki_history)
router.serve("GET /wiki/pages/{page_id}/diff", wiki.diff_wiki_page)
_DISMISSAL = "/wiki/disagreements/{disagreement_id}/dismissal"
router.serve(f"PUT {_DISMISSAL}", disagreements.dismiss_disagreement, status_code=204)
router.serve(f"DELETE {_DISMISSAL}", disagreements.restore_disagreement, status_code=204)


@router.get("/wikis")
def list_wikis(app: ServedApp, actor: Member) -> list[WikiStatus]:
    return wiki.describe_wikis(app, actor)


@router.get("/wiki/disagreements")
def list_disagreements(
    app: ServedApp, actor: Member, source: SourceFilter = None, dismissed: bool = False
) -> list[WikiDisagreement]:
    return disagreements.find_disagreements(
        app, actor, None if source is None else [source], dismissed=dismissed
    )


@router.get("/wiki/pages")
def list_wiki_pages(
    app: ServedApp,
    actor: Member,
    source: SourceFilter = None,
    kind: Annotated[list[PageKind] | None, Query()] = None,
    group: wiki.PageGroup | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=2000)] = 200,
) -> wiki.WikiPages:
    pages = wiki.find_wiki_pages(app, actor, None if source is None else [source], kind or (), group)
    return wiki.WikiPages(pages=pages[offset : offset + limit], total=len(pages))


@router.get(
    "/wiki/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_wiki(app: ServedApp, actor: Member, source: SourceFilter = None) -> StreamingResponse:
    pages = wiki.export_wiki(app, actor, None if source is None else [source])
    files = ((f"wiki/{path}", [text.encode(errors="replace")]) for path, text in pages)
    headers = {"Content-Disposition": 'attachment; filename="wiki.zip"'}
    return StreamingResponse(zipped(files), media_type="application/zip", headers=headers)
