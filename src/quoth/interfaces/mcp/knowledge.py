"""The tools with which an agent uses unified search, checks quotations, and reads the wiki and memory."""

from typing import Annotated

from pydantic import Field

from quoth.answers.context.snapshot import AgentRole, guide_line, memory_line
from quoth.answers.context.summary import as_line
from quoth.base.errors import InvalidInput
from quoth.base.evidence import encoding_warning
from quoth.interfaces.mcp.agent import AgentContext, Name, inner_path
from quoth.knowledge.retrieval.tools.results import Json, Room, describe_lines, describe_page, shortened
from quoth.knowledge.retrieval.tools.tool import FILE, LINES, PAGE, SITE_PAGE, Line, Offer, Offset, Text, Tool
from quoth.knowledge.unified.references import ContentKind, ReferenceId
from quoth.knowledge.wiki.reading import WikiPageText
from quoth.service import agents, memory, unified_search, wiki
from quoth.service.shapes import checked
from quoth.service.unified_results import KnowledgeItem
from quoth.service.unified_search import KnowledgeQuery, ReadRequest, ValidateRequest

WIKI_TOKENS = 4000
MAX_BACKLINKS = 10
MAX_RECALLED = 100
# So that any one message fits in a result.
MESSAGE_CHARACTERS = 12_000
# For the citations of all the pages in one result.
CITATIONS_ROOM = Room(characters=6000)

Words = Annotated[str, Field(min_length=1, max_length=unified_search.MAX_QUERY_CHARACTERS)]
Reference = Annotated[str, Field(max_length=5000)]
PageName = Annotated[Name, Field(description="Its id, or a source's name for its overview")]

_STANDING = {"original": bool, "disputed": bool}
_ITEM = {"kind": str, "page": str, "reference": str, "warning": str} | FILE | LINES | SITE_PAGE | _STANDING
_MORE = {"total_at_least": int, "truncated": bool, "next_offset": int}
_WIKI_PAGE = _STANDING | {
    "page": str,
    "title": str,
    "written_by": str,
    "stale": bool,
    "text": str,
    "next_line": int,
    "citations": [{"marker": int} | FILE | LINES],
}


class SearchKnowledge(Tool[AgentContext]):
    """Search code, documents, wiki, memories and Quoth's guide at once. `disputed`: sources disagree on it."""

    offers = {"agent": Offer("search_knowledge")}
    returns = {"hits": [_ITEM | {"preview": str}], "degraded": [str], "left_out": [str]} | _MORE

    query: Words
    kinds: list[ContentKind] | None = Field(None, max_length=10)
    limit: Annotated[int, Field(ge=1, le=20)] = unified_search.DEFAULT_HITS
    offset: Offset = 0

    def run(self, context: AgentContext) -> Json:
        if self.kinds and "wiki" in self.kinds:
            context.agent.catching_up.with_wikis()
        # The order depends on how many are asked for, so every page is cut from the longest list.
        query = checked(
            KnowledgeQuery,
            query=self.query,
            kinds=self.kinds,
            limit=unified_search.MAX_HITS,
            max_tokens=unified_search.MAX_TOKENS,
        )
        found = unified_search.search_knowledge(context.app, context.actor, query)
        report, end = found.manifest, self.offset + self.limit
        head = {
            "total_at_least": len(found.hits) + report.omitted,
            "degraded": report.degraded or None,
            "left_out": report.left_out or None,
        }
        hits = [_item(hit) | {"preview": hit.preview} for hit in found.hits[self.offset : end]]
        return context.room.page(head, "hits", hits, self.offset, has_more=end < len(found.hits))


class ReadReference(Tool[AgentContext]):
    """Read on from a hit of search_knowledge. Fails if the text has changed."""

    offers = {"agent": Offer("read_reference")}
    returns = _ITEM | {"offset": int, "next_offset": int, "total": int, "originals": [str], "text": str}

    reference: Reference
    offset: int | None = Field(None, ge=0, description="In characters")

    def run(self, context: AgentContext) -> Json:
        request = checked(ReadRequest, reference=self.reference, offset=self.offset)
        part = unified_search.read_knowledge(context.app, context.actor, request)
        return _item(part) | {
            "offset": part.offset,
            "next_offset": part.next_offset,
            "total": part.length,
            "originals": part.dependencies or None,
            "text": part.text,
        }


class ValidateQuotation(Tool[AgentContext]):
    """Check that a quotation, without line numbers, stands verbatim in a file (source and path) or in a hit of
    search_knowledge (reference)."""

    offers = {"agent": Offer("validate_quotation")}
    returns = {"valid": bool, "fault": str, "revision": str} | FILE | LINES | _STANDING

    quotation: Annotated[str, Field(min_length=1, max_length=100_000)]
    source: Name | None = None
    path: Text | None = None
    reference: Reference | None = None

    def run(self, context: AgentContext) -> Json:
        if self.reference and not (self.source or self.path):
            return self._in_hit(context, self.reference)
        if self.source and self.path and self.quotation.strip() and not self.reference:
            return self._in_file(context, self.source, inner_path(self.path))
        raise InvalidInput("Give a quotation with either a reference, or a source and a path.")

    def _in_hit(self, context: AgentContext, reference: str) -> Json:
        request = checked(
            ValidateRequest, reference=reference, quotation=self.quotation.replace("\r\n", "\n")
        )
        verdict = unified_search.validate_knowledge(context.app, context.actor, request)
        is_original = ReferenceId.parse(reference).is_original
        standing = _standing(is_original=is_original, is_disputed=verdict.assessment == "disputed")
        return {"valid": verdict.valid, "fault": verdict.fault, **standing}

    def _in_file(self, context: AgentContext, source: str, path: str) -> Json:
        quoted = agents.find_quotation(context.app, context.actor, source, path, self.quotation)
        if quoted is None:
            return {"valid": False, "fault": "quotation_not_found"}
        file, first, last = quoted.file, quoted.start_line, quoted.end_line
        return {
            "valid": True,
            **context.name_file(file.tree, file.path),
            **describe_lines(first, last, file.document.locate(first, last)),
            "revision": str(file.tree.revision),
        }


class ReadWikiPage(Tool[AgentContext]):
    """Read a wiki page. Start a new source with its overview. (wiki:ID) links a page, and (cite:N) one of
    `citations`."""

    offers = {"agent": Offer("read_wiki_page")}
    returns = _WIKI_PAGE | {"linked_from": [{"page": str, "title": str}]}

    page: PageName
    start_line: Line = 1

    def run(self, context: AgentContext) -> Json:
        page_id = _page_id(context, self.page)
        page = wiki.read_wiki_page(
            context.app, context.actor, page_id, start_line=self.start_line, max_tokens=WIKI_TOKENS
        )
        backlinks = [{"page": other.id, "title": other.title} for other in page.backlinks[:MAX_BACKLINKS]]
        return _page(page, CITATIONS_ROOM) | {"linked_from": backlinks or None}


class FollowWikiLinks(Tool[AgentContext]):
    """Read the beginnings of the pages that a wiki page links to, nearest first."""

    offers = {"agent": Offer("follow_wiki_links")}
    returns = {"pages": [_WIKI_PAGE], "more": bool}

    page: PageName
    depth: Annotated[int, Field(ge=1, le=3)] = 1
    max_pages: Annotated[int, Field(ge=1, le=20)] = 8

    def run(self, context: AgentContext) -> Json:
        page_id = _page_id(context, self.page)
        followed = wiki.follow_wiki_links(
            context.app, context.actor, page_id, self.depth, self.max_pages, WIKI_TOKENS
        )
        pages = [_page(page, CITATIONS_ROOM.scaled(1 / len(followed.pages))) for page in followed.pages]
        return {"pages": pages, "more": followed.truncated or None}


class RecallMemory(Tool[AgentContext]):
    """What the person asked Quoth to remember on a subject, and their preferences. Not evidence."""

    offers = {"agent": Offer("recall_memory")}
    returns = {
        "memories": [{"id": str, "text": str, "since": str, "until": str, "conflicts_with": [str]}],
        "degraded": [str],
    } | _MORE

    query: Words
    limit: Annotated[int, Field(ge=1, le=20)] = 8
    offset: Offset = 0

    def run(self, context: AgentContext) -> Json:
        recalled = memory.recall_memories(context.app, context.actor, self.query, MAX_RECALLED)
        found, end = len(recalled.memories), self.offset + self.limit
        memories = [
            {
                "id": fact.id,
                "text": fact.text,
                "since": fact.valid_from.date().isoformat(),
                "until": fact.valid_until.isoformat() if fact.valid_until else None,
                "conflicts_with": fact.conflicts_with or None,
            }
            for fact in recalled.memories[self.offset : end]
        ]
        head = {"total_at_least": found, "degraded": recalled.degraded or None}
        return context.room.page(head, "memories", memories, self.offset, has_more=end < found)


class GetContext(Tool[AgentContext]):
    """The earlier turns, summary and memories that go with a question, within a role's budget. Not evidence."""

    offers = {"agent": Offer("get_context")}
    returns = PAGE | {"version": str, "context": [{"kind": str, "text": str}], "degraded": [str]}

    question: Words
    conversation_id: Name | None = None
    role: AgentRole = "responder"
    offset: Offset = 0

    def run(self, context: AgentContext) -> Json:
        request = checked(memory.ContextRequest, **self.model_dump(exclude={"offset"}))
        snapshot = memory.build_context(context.app, context.actor, request)
        head: Json = {"version": snapshot.version, "degraded": snapshot.manifest.degraded or None}
        parts = [
            *(("summary", as_line(fact)) for fact in snapshot.summary.facts),
            *(("memory", memory_line(each)) for each in snapshot.memories),
            *(("guide", guide_line(section)) for section in snapshot.knowledge),
            *((message.role, message.text) for message in snapshot.history),
        ]
        items = [{"kind": kind, "text": shortened(text, MESSAGE_CHARACTERS)} for kind, text in parts]
        return context.room.page(head, "context", items[self.offset :], self.offset, has_more=False)


def _item(item: KnowledgeItem) -> Json:
    reference = item.reference
    place: Json = {"title": item.title, "page": reference.source_id if reference.kind == "wiki" else None}
    if reference.kind in ("code", "document"):
        lines = describe_lines(item.start_line, item.end_line, reference.locator)
        place = {
            "source": item.source,
            "path": item.path,
            **lines,
            **describe_page(reference.locator),
            "warning": encoding_warning(item.path, item.guessed_encoding),
        }
    standing = _standing(is_original=item.is_original, is_disputed=item.assessment == "disputed")
    return {"kind": reference.kind, **place, **standing, "reference": reference.id}


def _standing(*, is_original: bool, is_disputed: bool) -> Json:
    """Only what an agent must beware of is said."""
    return {"original": None if is_original else False, "disputed": is_disputed or None}


def _page_id(context: AgentContext, name: str) -> str:
    context.agent.catching_up.with_wikis()
    return agents.identify_wiki_page(context.app, context.actor, name)


def _page(page: WikiPageText, citations_room: Room) -> Json:
    citations = citations_room.first(
        {"marker": cited.marker, "source": cited.source, "path": cited.path or None}
        | describe_lines(cited.start_line, cited.end_line, cited.locator)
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
        "citations": citations or None,
    }
