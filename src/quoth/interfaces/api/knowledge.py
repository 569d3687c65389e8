"""Unified search, with reading, validating, tracing and feedback; and the product guide."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth, SignedIn
from quoth.knowledge.guide.pages import Page, shipped_guide
from quoth.knowledge.unified import review, service
from quoth.knowledge.unified.references import Assessment, Kind, Ownership
from quoth.knowledge.unified.service import SearchReport, Validation
from quoth.service.shapes import Body, Location, Shape

router = APIRouter(tags=["knowledge"])

LongId = Annotated[str, Field(max_length=5000)]


class KnowledgeQuery(Body):
    query: Annotated[str, Field(min_length=1, max_length=service.MAX_QUERY_CHARACTERS)]
    scope: Ownership = "all"
    kinds: Annotated[list[Kind], Field(max_length=10)] | None = None
    document_ids: Annotated[list[LongId], Field(max_length=service.MAX_DOCUMENTS)] | None = Field(
        None, description="Each a source's id, or that and a path: src_…/docs/plan.pdf."
    )
    limit: Annotated[int, Field(ge=1, le=service.MAX_HITS)] = service.DEFAULT_HITS
    max_tokens: Annotated[int, Field(ge=1, le=service.MAX_TOKENS)] = service.DEFAULT_TOKENS


class Referred(Body):
    reference: LongId = Field(description="A hit's `reference.id`.")


class ReadRequest(Referred):
    offset: Annotated[int, Field(ge=0)] | None = Field(None, description="Default: where the hit starts.")


class ValidateRequest(Referred):
    quotation: Annotated[str, Field(max_length=100_000)] | None = None


class KnowledgeFeedbackRequest(Referred):
    category: review.Category
    comment: Annotated[str, Field(max_length=review.MAX_COMMENT_CHARACTERS)] = ""


class Reference(Shape):
    id: str
    kind: Kind
    source_id: str
    source_revision: str
    fragment_id: str
    content_hash: str
    locator: Location | None


class _Item(Shape):
    reference: Reference
    document_id: str | None
    title: str
    source: str
    path: str
    start_line: int
    end_line: int
    assessment: Assessment
    is_original: bool
    dependencies: list[str]
    total_dependencies: int


class KnowledgeHit(_Item):
    preview: str


class Reading(_Item):
    text: str
    offset: int
    next_offset: int | None
    length: int


class KnowledgeResults(Shape):
    version: str
    hits: list[KnowledgeHit]
    manifest: SearchReport


class Trace(Shape):
    item: KnowledgeHit
    originals: list[KnowledgeHit]
    omitted: int


class Submitted(Shape):
    id: str


class Guide(Shape):
    edition: str
    pages: list[Page]


@router.post(WORKSPACE + "/knowledge/search", response_model=KnowledgeResults, dependencies=SEARCHES)
def search_knowledge(app: Quoth, actor: Member, body: KnowledgeQuery) -> service.KnowledgeResults:
    return app.knowledge.search(actor, **body.model_dump())


@router.post(WORKSPACE + "/knowledge/read", response_model=Reading)
def read_knowledge(app: Quoth, actor: Member, body: ReadRequest) -> service.Reading:
    """2,400 characters at a time. If the text has changed since it was found, this is a conflict."""
    return app.knowledge.read(actor, body.reference, body.offset)


@router.post(WORKSPACE + "/knowledge/validate")
def validate_knowledge(app: Quoth, actor: Member, body: ValidateRequest) -> Validation:
    """Checks access, the revision, the hash, and that the quotation stands in the text verbatim."""
    return app.knowledge.validate(actor, body.reference, body.quotation)


@router.post(WORKSPACE + "/knowledge/trace", response_model=Trace)
def trace_knowledge(app: Quoth, actor: Member, body: Referred) -> service.Trace:
    return app.knowledge.trace(actor, body.reference)


@router.post(WORKSPACE + "/knowledge/feedback", status_code=201, response_model=Submitted)
def give_knowledge_feedback(app: Quoth, actor: Member, body: KnowledgeFeedbackRequest) -> review.ReviewItem:
    """Operators see your id, the reference with its path, the category and the comment; never the text."""
    about = app.knowledge.current(actor, body.reference)
    with app.database.write() as db:
        return review.submit(db, actor, about, body.category, body.comment)


@router.get("/guide")
def get_guide(_: SignedIn) -> Guide:
    return Guide(edition=shipped_guide().edition, pages=list(shipped_guide().pages.values()))
