"""What a person can ask with, and which models may see a knowledge base's text."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.answering.roots import nothing_to_ask
from quoth.answers.conversations.threads import access_turn
from quoth.base.errors import QuothError, Unavailable
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.knowledge.sources import work
from quoth.platform.access.lookups import has_source_with_text
from quoth.platform.access.predicate import Actor
from quoth.platform.access.switch import read_switch, require_switch_on
from quoth.platform.jobs import queue
from quoth.platform.metering import availability, catalogue, debug, limits, policies
from quoth.platform.metering.availability import Offer
from quoth.platform.metering.entries import QUOTES
from quoth.platform.metering.limits import RecipientLimit
from quoth.platform.metering.money import optional_credits
from quoth.platform.metering.policies import ModelPolicy
from quoth.platform.store.tables.sources import Source
from quoth.service.shapes import Body, Id, Problem, Shape

router = APIRouter(prefix=WORKSPACE, tags=["models"])


class ModelOption(Shape):
    """Prices are in credits for a million tokens."""

    name: str
    answerer: str
    available: bool
    reason: Problem | None = Field(default=None, description="Why it is not available.")
    reasoning_levels: list[str] = Field(default=[])
    default_reasoning: str | None = None
    capabilities: list[str] = Field(default=[])
    context_window: int | None = None
    local: bool
    input_price: str | None = None
    output_price: str | None = None
    withheld_sources: list[str] = Field(default=[], description="Ids of your sources that it may not see.")


class QaPolicy(Shape):
    status: str = Field(description="`available`, or the code of `reason`.")
    reason: Problem | None = Field(description="Why no question can be asked now.")
    enabled: bool
    version: int = Field(description="Of the organisation's switch.")
    models: list[ModelOption] = Field(description="All of them, with `quotes` last.")
    default_model: str = Field(description="The first that is available.")


class LimitRequest(Body):
    local_only: bool = False
    allowed: Annotated[list[Id], Field(max_length=1000)] | None = Field(
        None, description="Ids or names of models, embedders and rerankers. Null allows all; empty, none."
    )


class DebugOutput(Shape):
    text: str | None


@router.get("/qa-policy")
def get_qa_policy(app: Quoth, actor: Member, request: Request) -> QaPolicy:
    with app.database.read() as db:
        switch = read_switch(db, actor.organisation_id)
        blocker = _blocker(db, actor, has_worker=request.app.state.worker.is_running)
        limited = limits.limits_in_reach(db, actor)
        models = [_option(offer, limited) for offer in availability.offers(db, app.vault, actor)]
    models.append(ModelOption(name=QUOTES, answerer=QUOTES, available=True, local=True))
    return QaPolicy(
        status=blocker.code if blocker else "available",
        reason=Problem.model_validate(blocker) if blocker else None,
        enabled=switch.enabled,
        version=switch.version,
        models=models,
        default_model=next(model.name for model in models if model.available),
    )


@router.get("/knowledge-bases/{knowledge_base_id}/model-limit")
def get_model_limit(app: Quoth, actor: Member, knowledge_base_id: str) -> ModelPolicy:
    with app.database.read() as db:
        return policies.read_policy(db, app.settings, actor, knowledge_base_id)


@router.put("/knowledge-bases/{knowledge_base_id}/model-limit")
def set_model_limit(app: Quoth, actor: Member, knowledge_base_id: str, body: LimitRequest) -> ModelPolicy:
    """For managers. It holds from the next call on, also for running answers and for sources shared elsewhere."""
    with app.database.write() as db:
        policies.set_policy(
            db, app.settings, actor, knowledge_base_id, RecipientLimit(body.local_only, body.allowed)
        )
        # The embedder may just have been let in.
        for source in db.scalars(select(Source).filter_by(knowledge_base_id=knowledge_base_id)).all():
            if app.settings.embedding_url and app.projections.wants_vectors(source):
                queue.enqueue(db, work.embed(source.id))
        return policies.read_policy(db, app.settings, actor, knowledge_base_id)


@router.get("/turns/{turn_id}/debug-output")
def get_debug_output(app: Quoth, actor: Member, turn_id: str) -> DebugOutput:
    """What the model said in a failed turn. Null unless the operator has set QUOTH_DEBUG_MODEL_OUTPUT."""
    with app.database.read() as db:
        _, turn, _ = access_turn(db, actor, turn_id)
        return DebugOutput(text=debug.output_of(db, turn.id) if app.settings.debug_model_output else None)


def _blocker(db: Session, actor: Actor, *, has_worker: bool) -> QuothError | None:
    try:
        require_switch_on(db, actor.organisation_id)
    except QuothError as error:
        return error
    if not has_worker:
        return Unavailable(
            "Quoth is not taking questions just now.", "Try again shortly.", code="runtime_unavailable"
        )
    return None if has_source_with_text(db, actor, None) else nothing_to_ask()


def _option(offer: Offer, limited: dict[str, RecipientLimit]) -> ModelOption:
    model, recipient = offer.model, catalogue.recipient_of(offer.model)
    return ModelOption(
        name=model.name,
        answerer=model.answerer,
        available=offer.obstacle is None,
        reason=Problem.model_validate(offer.obstacle) if offer.obstacle else None,
        reasoning_levels=model.reasoning_levels,
        default_reasoning=model.reasoning,
        capabilities=catalogue.capabilities(model),
        context_window=model.context_window,
        local=model.local,
        input_price=optional_credits(model.input_price),
        output_price=optional_credits(model.output_price),
        withheld_sources=[source_id for source_id, limit in limited.items() if not limit.admits(recipient)],
    )
