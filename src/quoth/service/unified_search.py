"""Searching everything at once, and reading, validating, tracing and giving feedback on what was found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from quoth.app import App
from quoth.base.errors import InvalidInput, NotFound
from quoth.knowledge.retrieval import sites
from quoth.knowledge.unified import conclusions, review
from quoth.knowledge.unified.conclusions import ConcludedReview
from quoth.knowledge.unified.opening import Referenced, page_reference
from quoth.knowledge.unified.references import ContentKind, ReferenceId
from quoth.knowledge.unified.search import STRATEGY, Ownership, part_to_search
from quoth.knowledge.wiki import reading
from quoth.lib.llm.sizing import text_size
from quoth.platform.access.lookups import sources_named
from quoth.platform.access.predicate import Actor
from quoth.service.memory import embed_memories_here
from quoth.service.shapes import Body
from quoth.service.trees import around_damage, indexed_trees
from quoth.service.unified_results import (
    MAX_DEPENDENCIES,
    VERSION,
    KnowledgeHit,
    KnowledgeResults,
    KnowledgeText,
    KnowledgeTrace,
    SearchReport,
    Submitted,
    Validation,
    assessment_of,
    hit_of,
    item_of,
)

DEFAULT_HITS, MAX_HITS = 8, 50
DEFAULT_TOKENS, MAX_TOKENS = 5000, 20_000
MAX_QUERY_CHARACTERS = 4000
MAX_DOCUMENTS = 100
PAGE_CHARACTERS = 2400
# For a hit's field names and hashes.
HIT_TOKENS = 120

LongId = Annotated[str, Field(max_length=5000)]


class KnowledgeQuery(Body):
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)]
    scope: Ownership = "all"
    kinds: Annotated[list[ContentKind], Field(max_length=10)] | None = None
    document_ids: Annotated[list[LongId], Field(max_length=MAX_DOCUMENTS)] | None = Field(
        default=None, description="Each a source's id, or that and a path: src_…/docs/plan.pdf."
    )
    limit: Annotated[int, Field(ge=1, le=MAX_HITS)] = DEFAULT_HITS
    max_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] = DEFAULT_TOKENS


class Referred(Body):
    reference: LongId = Field(description="A hit's `reference.id`.")


class ReadRequest(Referred):
    offset: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="Default: where the hit starts."
    )


class ValidateRequest(Referred):
    quotation: Annotated[str, Field(max_length=100_000)] | None = None


class KnowledgeFeedbackRequest(Referred):
    category: review.Category
    comment: Annotated[str, Field(max_length=review.MAX_COMMENT_CHARACTERS)] = ""


def search_knowledge(app: App, actor: Actor, request: KnowledgeQuery) -> KnowledgeResults:
    if not request.query.strip():
        raise InvalidInput("The query is empty.", "Give a few words.")
    part = part_to_search(request.scope, request.kinds, request.document_ids)
    if app.here:
        embed_memories_here(app)
        indexed_trees(app, actor, "read", None, by_meaning=True)
    outcome = around_damage(
        app,
        lambda left_out: app.unified_search.find(actor, request.query, part, request.limit, left_out),
        # Memories, the wiki and the guide remain.
        even_the_last=True,
    )
    hits, tokens = [], 0
    for referenced in outcome.found:
        hit = hit_of(referenced, request.query)
        if tokens + (cost := _tokens_of(hit)) <= request.max_tokens:
            hits.append(hit)
            tokens += cost
    report = SearchReport(
        strategy=STRATEGY,
        index_spec=app.embeddings.digest,
        candidates=outcome.candidates,
        omitted=sum(outcome.candidates.values()) - len(hits) - outcome.stale,
        stale=outcome.stale,
        hit_budget=request.limit,
        token_budget=request.max_tokens,
        tokens=tokens,
        degraded=outcome.degraded,
        left_out=outcome.left_out,
    )
    return KnowledgeResults(VERSION, hits, report)


def identify_documents(app: App, actor: Actor, documents: Sequence[str]) -> list[str]:
    """The ids that a search takes, for documents that a person names as `handbook` or `handbook/leave.pdf`."""
    ids = []
    with app.database.read() as db:
        for name, slash, path in (document.partition("/") for document in documents):
            named = sources_named(db, actor, "read", [name])
            # Of a site's sources, the one that has the page.
            trees = app.trees.current(db, named) if path and len(named) > 1 else []
            ids.append((sites.holding(trees, path).source_id if trees else named[0].id) + slash + path)
    return ids


def read_knowledge(app: App, actor: Actor, request: ReadRequest) -> KnowledgeText:
    """2,400 characters at a time. If the text has changed since it was found, this is a conflict."""
    referenced = _open_unchanged(app, actor, request)
    text = referenced.whole_text
    start = _offset_of_line(text, referenced.id.start_line) if request.offset is None else request.offset
    if start > len(text):
        raise InvalidInput(f"The text has {len(text):,} characters.", "Use an offset within it.")
    end = start + PAGE_CHARACTERS
    return KnowledgeText(
        **vars(item_of(referenced)),
        text=text[start:end],
        offset=start,
        next_offset=end if end < len(text) else None,
        length=len(text),
    )


def validate_knowledge(app: App, actor: Actor, request: ValidateRequest) -> Validation:
    """Checks access, the revision, the hash, and that the quotation stands in the text verbatim."""
    wanted, quotation = ReferenceId.parse(request.reference), request.quotation
    if quotation is not None and not quotation.strip():
        raise InvalidInput("The quotation is empty.", "Leave it out to check only the reference.")
    referenced = app.reference_opener.open(actor, [wanted]).get(wanted)
    if referenced is None:
        return Validation(False, "unavailable", None)
    assessment = assessment_of(referenced)
    if mismatch := referenced.mismatch(wanted):
        return Validation(False, mismatch, assessment)
    if quotation and quotation.replace("\r\n", "\n") not in referenced.whole_text.replace("\r\n", "\n"):
        return Validation(False, "quotation_not_found", assessment)
    return Validation(True, None, assessment)


def trace_knowledge(app: App, actor: Actor, request: Referred) -> KnowledgeTrace:
    """The originals behind it, each checked again. An original leads to itself, and a memory to none."""
    referenced = _open_unchanged(app, actor, request)
    hit = hit_of(referenced)
    if hit.is_original:
        return KnowledgeTrace(hit, [hit], omitted=0)
    originals = app.reference_opener.open_unchanged(actor, referenced.dependencies[:MAX_DEPENDENCIES])
    return KnowledgeTrace(
        hit, [hit_of(each) for each in originals], len(referenced.dependencies) - len(originals)
    )


def give_knowledge_feedback(app: App, actor: Actor, request: KnowledgeFeedbackRequest) -> Submitted:
    """Operators see your id, the reference with its path or title, the category and the comment; never the text.

    A wiki page takes feedback on any version that you can read, also a stale one.
    """
    about = (
        _page_version(app, actor, ReferenceId.parse(request.reference))
        or _open_unchanged(app, actor, request).id
    )
    with app.database.write() as db:
        return Submitted(review.submit(db, actor, about, request.category, request.comment))


def list_review_conclusions(app: App, actor: Actor) -> list[ConcludedReview]:
    """The latest 100 conclusions on your feedback, and on others' about sources that you edit."""
    with app.database.read() as db:
        return conclusions.told_to(db, actor)


def _page_version(app: App, actor: Actor, wanted: ReferenceId) -> ReferenceId | None:
    """The reference with its whole hashes, if it names a version of a wiki page that the actor may read."""
    with app.database.read() as db, suppress(NotFound):
        if wanted.kind == "wiki" and (number := conclusions.version_named(db, wanted)):
            page = reading.read(db, app.wikis.views.view(db, actor), wanted.source_id, number, locate=False)
            return replace(page_reference(page), start_line=wanted.start_line, end_line=wanted.end_line)
    return None


def _open_unchanged(app: App, actor: Actor, request: Referred) -> Referenced:
    [referenced] = app.reference_opener.open_unchanged(actor, [ReferenceId.parse(request.reference)])
    return referenced


def _tokens_of(hit: KnowledgeHit) -> int:
    return HIT_TOKENS + text_size(" ".join((hit.reference.id, hit.preview, *hit.dependencies))).tokens


def _offset_of_line(text: str, line: int) -> int:
    before = text.split("\n", line - 1)[: line - 1]
    return min(len(text), sum(len(each) + 1 for each in before))
