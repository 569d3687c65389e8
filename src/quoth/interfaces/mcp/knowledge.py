"""Tools for unified search, checking quotations, the wiki and memory."""

from typing import Annotated

from pydantic import Field

from quoth.base.errors import InvalidInput, NotFound
from quoth.interfaces.mcp.files import inner_path
from quoth.interfaces.mcp.tool import InnerPath, Line, Name, Result, Tool, fitting, place
from quoth.interfaces.mcp.visit import Visit
from quoth.knowledge.retrieval.browsing import browse
from quoth.knowledge.unified.references import ContentKind
from quoth.knowledge.unified.references import ReferenceId as ParsedId
from quoth.knowledge.wiki.reading import WikiPageText
from quoth.service import memory as memories_service
from quoth.service import unified_search as service
from quoth.service import wiki as wiki_service
from quoth.service.shapes import checked as request_of
from quoth.service.unified_results import KnowledgeItem

WIKI_TOKENS = 4000
# For the citations of all the pages in one result.
CITATION_CHARACTERS = 6000

Words = Annotated[str, Field(min_length=1, max_length=service.MAX_QUERY_CHARACTERS)]
ReferenceId = Annotated[str, Field(max_length=5000, description="A `reference` from search_knowledge.")]
PageName = Annotated[Name, Field(description="A page's id, or a source's name for its overview.")]


class SearchKnowledge(Tool):
    """Search everything at once: code, documents, the wiki, the person's memories and Quoth's own guide. Each
    hit has a reference for read_reference and validate_quotation, and a wiki hit has a page for
    read_wiki_page. Wiki pages and memories have `original: false`, and are no evidence. `disputed` means that
    sources disagree on something in it."""

    name = "search_knowledge"
    query: Words
    kinds: list[ContentKind] | None = Field(None, max_length=10, description="Default: all.")
    limit: Annotated[int, Field(ge=1, le=20)] = service.DEFAULT_HITS

    def run(self, visit: Visit) -> Result:
        visit.catch_up(wiki="wiki" in (self.kinds or ()))
        found = service.search_knowledge(
            visit.app,
            visit.actor,
            request_of(service.KnowledgeQuery, query=self.query, kinds=self.kinds, limit=self.limit),
        )
        hits = fitting(_item(hit) | {"preview": hit.preview} for hit in found.hits)
        return {"hits": hits, "degraded": found.manifest.degraded or None}


class ReadReference(Tool):
    """Read on from a hit of search_knowledge, 2,400 characters at a time. For generated text, `originals` are
    the references that it was made from. It fails if the text has changed since it was found."""

    name = "read_reference"
    reference: ReferenceId
    offset: int | None = Field(None, ge=0, description="In characters. Default: where the hit starts.")

    def run(self, visit: Visit) -> Result:
        visit.catch_up()
        page = service.read_knowledge(
            visit.app,
            visit.actor,
            request_of(service.ReadRequest, reference=self.reference, offset=self.offset),
        )
        more = {
            "offset": page.offset,
            "next_offset": page.next_offset,
            "originals": page.dependencies or None,
        }
        return _item(page) | more | {"text": page.text}


class ValidateQuotation(Tool):
    """Check that a quotation stands, character for character, in a file as it is now (give source and path)
    or in a hit of search_knowledge (give reference). Leave out the line numbers that read_file adds. It does
    not check that a claim follows from the quotation. With `original: false`, the words stand only in a wiki page
    or a memory, and may be in no source."""

    name = "validate_quotation"
    quotation: Annotated[str, Field(min_length=1, max_length=100_000)]
    source: Name | None = None
    path: InnerPath | None = None
    reference: ReferenceId | None = None

    def run(self, visit: Visit) -> Result:
        app, quotation = visit.app, self.quotation.replace("\r\n", "\n")
        visit.catch_up()
        if self.reference and not (self.source or self.path):
            checked = service.validate_knowledge(
                app,
                visit.actor,
                request_of(service.ValidateRequest, reference=self.reference, quotation=quotation),
            )
            is_original = ParsedId.parse(self.reference).is_original
            return {
                "valid": checked.valid,
                "fault": checked.fault,
                **_standing(is_original=is_original, is_disputed=checked.assessment == "disputed"),
            }
        if self.reference or not (self.source and self.path and quotation.strip()):
            raise InvalidInput("Give a quotation with either a reference, or a source and a path.")
        tree = browse(app.database, app.trees, visit.actor, self.source, None).tree
        file = tree.open(inner_path(self.path))
        text = file.document.text.replace("\r\n", "\n")
        if (start := text.find(quotation)) < 0:
            return {"valid": False, "fault": "quotation_not_found"}
        first = text.count("\n", 0, start) + 1
        last = first + quotation.rstrip("\n").count("\n")
        found = place(tree.name, file.path, first, last, file.document.locate(first, last))
        return {"valid": True, **found, "revision": str(tree.revision)}


class ReadWikiPage(Tool):
    """Read a wiki page, which is made from the sources and is no evidence itself. A source's overview is the best
    start in a source that is new to you. In the text, (wiki:ID) links to another page, and (cite:N) to one of
    `citations`, the original lines, which read_file opens."""

    name = "read_wiki_page"
    page: PageName
    start_line: Line = 1

    def run(self, visit: Visit) -> Result:
        page_id = _page_id(visit, self.page)
        page = wiki_service.read_wiki_page(
            visit.app, visit.actor, page_id, start_line=self.start_line, max_tokens=WIKI_TOKENS
        )
        backlinks = [{"page": other.id, "title": other.title} for other in page.backlinks[:10]]
        return _page(page, CITATION_CHARACTERS) | {"linked_from": backlinks or None}


class FollowWikiLinks(Tool):
    """Read the beginnings of the pages that a wiki page links to, nearest first, in one call. read_wiki_page
    gives the rest of one, and of its citations."""

    name = "follow_wiki_links"
    page: PageName
    depth: Annotated[int, Field(ge=1, le=3)] = 1
    max_pages: Annotated[int, Field(ge=1, le=20)] = 8

    def run(self, visit: Visit) -> Result:
        followed = wiki_service.follow_wiki_links(
            visit.app,
            visit.actor,
            _page_id(visit, self.page),
            depth=self.depth,
            max_pages=self.max_pages,
            max_tokens=WIKI_TOKENS,
        )
        pages = [_page(page, CITATION_CHARACTERS // len(followed.pages)) for page in followed.pages]
        return {"pages": pages, "more": followed.truncated or None}


class RecallMemory(Tool):
    """Recall what the person has asked Quoth to remember about a subject, with their standing preferences.
    These are their own words, not evidence."""

    name = "recall_memory"
    query: Words
    limit: Annotated[int, Field(ge=1, le=20)] = 8

    def run(self, visit: Visit) -> Result:
        recalled = memories_service.recall_memories(visit.app, visit.actor, self.query, self.limit)
        memories = (
            {
                "id": memory.id,
                "text": memory.text,
                "since": memory.valid_from.date().isoformat(),
                "until": memory.valid_until.date().isoformat() if memory.valid_until else None,
                "conflicts_with": memory.conflicts_with or None,
            }
            for memory in recalled.memories
        )
        return {"memories": fitting(memories), "degraded": recalled.degraded or None}


def _item(item: KnowledgeItem) -> Result:
    reference = item.reference
    at: Result = {"title": item.title, "page": reference.source_id if reference.kind == "wiki" else None}
    if reference.kind in ("code", "document"):
        at = place(item.source, item.path, item.start_line, item.end_line, reference.locator)
    return {
        "kind": reference.kind,
        **at,
        **_standing(is_original=item.is_original, is_disputed=item.assessment == "disputed"),
        "reference": reference.id,
    }


def _standing(*, is_original: bool, is_disputed: bool) -> Result:
    return {"original": None if is_original else False, "disputed": is_disputed or None}


def _page_id(visit: Visit, name: str) -> str:
    visit.catch_up(wiki=True)
    try:
        [wiki] = wiki_service.describe_wikis(visit.app, visit.actor, [name])
    except NotFound:
        return name
    if wiki.overview_id is None:
        raise NotFound(f"The wiki of {wiki.source} has not been built.", "Use search and read_file instead.")
    return wiki.overview_id


def _page(page: WikiPageText, room: int) -> Result:
    citations = (
        {"marker": cited.marker}
        | place(cited.source, cited.path, cited.start_line, cited.end_line, cited.locator)
        for cited in page.citations
        if f"(cite:{cited.marker})" in page.text
    )
    return {
        "page": page.id,
        "title": page.info.title,
        "written_by": page.info.written_by,
        **_standing(is_original=False, is_disputed=bool(page.info.disagreements)),
        "stale": page.info.is_stale or None,
        "text": page.text,
        "next_line": page.next_line,
        "citations": fitting(citations, room) or None,
    }


TOOLS: tuple[type[Tool], ...] = (
    *(SearchKnowledge, ReadReference, ValidateQuotation),
    *(ReadWikiPage, FollowWikiLinks, RecallMemory),
)
