"""The queue of feedback on knowledge."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from quoth.interfaces.api.console.guard import Support
from quoth.interfaces.api.dependencies import Quoth
from quoth.knowledge.unified import review
from quoth.knowledge.unified.references import parse_id
from quoth.platform.access.audit import audit
from quoth.service.shapes import Body

router = APIRouter()


class Conclusion(Body):
    conclusion: Annotated[str, Field(max_length=review.MAX_COMMENT_CHARACTERS)]


@router.get("/review")
def list_review_queue(app: Quoth, _: Support) -> list[review.ReviewItem]:
    """The oldest 100 that nobody has concluded."""
    with app.database.read() as db:
        return [_shown(item) for item in review.pending(db)]


@router.post("/review/{feedback_id}/conclusion")
def resolve_review(me: Support, feedback_id: str, body: Conclusion) -> review.ReviewItem:
    """It changes no content. A second conclusion is a conflict."""
    with me.write() as db:
        audit(db, None, None, "knowledge_reviewed", feedback=feedback_id)
        return _shown(review.resolve(db, feedback_id, me.operator_id, body.conclusion))


def _shown(item: review.ReviewItem) -> review.ReviewItem:
    """A memory is short enough to be guessed from its hash. Its id is its version, as it never changes."""
    if item.kind != "memory":
        return item
    return replace(item, reference=parse_id(item.reference).address.source_id, revision="")
