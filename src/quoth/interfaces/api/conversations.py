"""Asking, following up, stopping and retrying; and one's own conversations."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from quoth.answers.context.snapshot import ContextReport
from quoth.answers.conversations import feedback, threads, turns
from quoth.answers.conversations.activity import Activity
from quoth.answers.conversations.answers import Answer, Failure, Proposal, load_answer, load_answers
from quoth.answers.conversations.feedback import OwnFeedback, Rating, Reason
from quoth.answers.conversations.lifecycle import Status
from quoth.answers.conversations.proposals import confirm_proposal
from quoth.answers.conversations.remembering import MemoryNote, settle_proposal
from quoth.answers.conversations.threads import ConversationInfo, Scope
from quoth.base.evidence import EvidenceKind
from quoth.interfaces.api.admission import require_worker
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.platform.metering.reports import Usage
from quoth.service.shapes import Body, Id, Location, Name, PageSize, Shape

router = APIRouter(prefix=WORKSPACE, tags=["conversations"])

Ids = Annotated[list[Id], Field(max_length=1000)]


class ScopeRequest(Body):
    sources: Ids = []
    knowledge_bases: Ids = []


class FollowUp(Body):
    question: Annotated[str, Field(min_length=1, max_length=turns.MAX_QUESTION_CHARACTERS)]
    request_id: Annotated[str, Field(min_length=1, max_length=100)] | None = Field(
        None, description="Yours to choose. Sending the same one again returns the same turn."
    )


class NewConversation(FollowUp):
    model: Id | None = Field(
        None, description="A model's name, or `quotes`. Default: the first that your organisation is offered."
    )
    reasoning: Id | None = None
    scope: ScopeRequest | None = Field(
        None, description="Narrows what you may ask about. Default: all of it."
    )


class ConversationChange(Body):
    title: Name | None = None
    subscribed: bool | None = None
    unread: bool | None = None


class Agreement(Body):
    save: bool


class FeedbackRequest(Body):
    rating: Rating
    reasons: Annotated[list[Reason], Field(max_length=10)] = []
    comment: Annotated[str, Field(max_length=feedback.MAX_COMMENT_CHARACTERS)] = ""


class CitationSummary(Shape):
    id: str
    marker: int
    kind: EvidenceKind
    source: str
    revision: str
    revision_kind: str
    path: str
    start_line: int
    end_line: int
    locator: Location | None


class Turn(Shape):
    """`text` is Markdown, in which a verified citation is a link to quoth-citation://ID."""

    id: str
    conversation_id: str
    position: int
    question: str
    status: Status
    text: str
    citations: list[CitationSummary]
    outdated: list[str] = Field(description="The ids of citations whose lines have changed or are gone.")
    warnings: list[str]
    degraded: list[str]
    answerer: str | None
    model: str | None
    usage: Usage
    activity: Activity
    error: Failure | None
    proposal: Proposal | None
    memory: MemoryNote | None
    context: ContextReport | None
    feedback: OwnFeedback | None
    can_retry: bool
    created_at: datetime
    finished_at: datetime | None


@router.post("/conversations", status_code=201, response_model=Turn)
def start_conversation(app: Quoth, actor: Member, body: NewConversation, request: Request) -> Answer:
    """Returns the first turn, queued. The event stream tells when it changes."""
    require_worker(request)
    with app.database.write() as db:
        asked = turns.start_conversation(
            db,
            actor,
            body.question,
            scope=Scope(body.scope.sources, body.scope.knowledge_bases) if body.scope else None,
            model=body.model,
            reasoning=body.reasoning,
            request_id=body.request_id,
            limits=app.settings,
        )
        return load_answer(db, actor, asked.turn.id)


@router.get("/conversations")
def list_conversations(
    app: Quoth,
    actor: Member,
    q: Annotated[str, Query(max_length=200)] = "",
    after: str | None = None,
    limit: PageSize = 50,
) -> list[ConversationInfo]:
    """Most recently active first. `q` looks in titles, questions and answers; `after` is an id from the page before."""
    with app.database.read() as db:
        return threads.list_conversations(db, actor, matching=q, after=after, limit=limit)


@router.get("/conversations/{conversation_id}")
def get_conversation(app: Quoth, actor: Member, conversation_id: str) -> ConversationInfo:
    with app.database.read() as db:
        return ConversationInfo.of(threads.access_conversation(db, actor, conversation_id))


@router.patch("/conversations/{conversation_id}")
def update_conversation(
    app: Quoth, actor: Member, conversation_id: str, body: ConversationChange
) -> ConversationInfo:
    with app.database.write() as db:
        return threads.update_conversation(db, actor, conversation_id, **body.model_dump())


@router.delete("/conversations/{conversation_id}", status_code=204)
def delete_conversation(app: Quoth, actor: Member, conversation_id: str) -> None:
    with app.database.write() as db:
        threads.delete_conversation(db, actor, conversation_id)


@router.get("/conversations/{conversation_id}/turns", response_model=list[Turn])
def list_turns(
    app: Quoth,
    actor: Member,
    conversation_id: str,
    before: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    limit: PageSize = 50,
) -> list[Answer]:
    """The latest turns, oldest first. `before` is a position."""
    with app.database.read() as db:
        return load_answers(db, actor, conversation_id, before=before, limit=limit)


@router.post("/conversations/{conversation_id}/turns", status_code=201, response_model=Turn)
def follow_up(app: Quoth, actor: Member, conversation_id: str, body: FollowUp, request: Request) -> Answer:
    require_worker(request)
    with app.database.write() as db:
        asked = turns.follow_up(
            db, actor, conversation_id, body.question, request_id=body.request_id, limits=app.settings
        )
        return load_answer(db, actor, asked.turn.id)


@router.get("/turns/{turn_id}", response_model=Turn)
def get_turn(app: Quoth, actor: Member, turn_id: str) -> Answer:
    with app.database.read() as db:
        return load_answer(db, actor, turn_id)


@router.post("/turns/{turn_id}/stop", response_model=Turn)
def stop_turn(app: Quoth, actor: Member, turn_id: str) -> Answer:
    with app.database.write() as db:
        return load_answer(db, actor, turns.stop(db, actor, turn_id).id)


@router.post("/turns/{turn_id}/retry", response_model=Turn)
def retry_turn(app: Quoth, actor: Member, turn_id: str, request: Request) -> Answer:
    require_worker(request)
    with app.database.write() as db:
        return load_answer(db, actor, turns.retry(db, actor, turn_id, limits=app.settings).turn.id)


@router.post("/turns/{turn_id}/proposal/confirm", response_model=Turn)
def confirm_source_change(app: Quoth, actor: Member, turn_id: str) -> Answer:
    with app.database.write() as db:
        return load_answer(db, actor, confirm_proposal(db, actor, turn_id).id)


@router.post("/turns/{turn_id}/memory", response_model=Turn)
def settle_proposed_memory(app: Quoth, actor: Member, turn_id: str, body: Agreement) -> Answer:
    """Save what the answer proposed to remember, or dismiss it."""
    with app.database.write() as db:
        return load_answer(db, actor, settle_proposal(db, app.memories, actor, turn_id, agrees=body.save).id)


@router.put("/turns/{turn_id}/feedback")
def give_feedback(app: Quoth, actor: Member, turn_id: str, body: FeedbackRequest) -> OwnFeedback:
    """A problem shows operators the question, the answer, its activity, where it cites, and its model."""
    with app.database.write() as db:
        return feedback.give_feedback(db, actor, turn_id, body.rating, body.reasons, body.comment)


@router.delete("/turns/{turn_id}/feedback", status_code=204)
def withdraw_feedback(app: Quoth, actor: Member, turn_id: str) -> None:
    with app.database.write() as db:
        feedback.withdraw_feedback(db, actor, turn_id)
