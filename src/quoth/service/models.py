"""What a person can ask with, and which models may see a knowledge base's text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.answers.answering.roots import nothing_to_ask
from quoth.answers.conversations.threads import access_turn
from quoth.app import App
from quoth.base.errors import Conflict, InvalidInput, NotFound, QuothError, Unavailable
from quoth.knowledge.sources import work
from quoth.platform.access.audit import audit_member
from quoth.platform.access.linked_accounts import why_hosts_show_nothing
from quoth.platform.access.lookups import access_knowledge_base, has_source_with_text, knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.access.switch import read_switch, require_switch_on
from quoth.platform.jobs import queue
from quoth.platform.metering import availability, catalogue, debug, limits
from quoth.platform.metering.availability import Offer
from quoth.platform.metering.entries import QUOTES
from quoth.platform.metering.limits import Recipient, RecipientLimit
from quoth.platform.metering.money import optional_credits
from quoth.platform.metering.recipients import all_recipients
from quoth.platform.store.tables.metering import ModelLimit
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase
from quoth.service.shapes import Body, Id, Problem, Shape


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
    credits_left: str | None = Field(default=None, description="Set when you have few for this model.")
    credits_needed: str | None = Field(default=None, description="Its least, when you have fewer.")
    withheld_sources: list[str] = Field(default=[], description="Ids of your sources that it may not see.")


class QaPolicy(Shape):
    status: str = Field(description="`available`, or the code of `reason`.")
    reason: Problem | None = Field(description="Why no question can be asked now.")
    enabled: bool
    version: int = Field(description="Of the organisation's switch.")
    models: list[ModelOption] = Field(description="All of them, with `quotes` last.")
    default_model: str = Field(description="The first that is available.")
    currency: str = Field(description="One credit is one unit of it.")


class LimitRequest(Body):
    local_only: bool = False
    allowed: Annotated[list[Id], Field(max_length=1000)] | None = Field(
        None, description="Ids or names of models, embedders and rerankers. Null allows all; empty, none."
    )


@dataclass(frozen=True, slots=True)
class RecipientInfo:
    id: str
    name: str
    # "model", "embedder" or "reranker".
    kind: str
    local: bool
    admitted: bool


@dataclass(frozen=True, slots=True)
class ModelPolicy:
    local_only: bool
    allowed: list[str] | None
    recipients: list[RecipientInfo]
    # Their models are their own, so the limit cannot bind them.
    closed_to_mcp: bool


class DebugOutput(Shape):
    text: str | None


def get_qa_policy(app: App, actor: Actor, has_worker: bool) -> QaPolicy:
    with app.database.read() as db:
        switch = read_switch(db, actor.organisation_id)
        blocker = _why_no_questions(db, actor, has_worker=has_worker)
        limited = limits.limits_in_reach(db, actor)
        models = [_describe_offer(offer, limited) for offer in availability.offers(db, app.vault, actor)]
    models.append(ModelOption(name=QUOTES, answerer=QUOTES, available=True, local=True))
    return QaPolicy(
        status=blocker.code if blocker else "available",
        reason=Problem.model_validate(blocker) if blocker else None,
        enabled=switch.enabled,
        version=switch.version,
        models=models,
        default_model=next(model.name for model in models if model.available),
        currency=app.settings.currency,
    )


def get_debug_output(app: App, actor: Actor, turn_id: str) -> DebugOutput:
    """What the model said in a failed turn. Null unless the operator has set QUOTH_DEBUG_MODEL_OUTPUT."""
    with app.database.read() as db:
        _, turn, _ = access_turn(db, actor, turn_id)
        return DebugOutput(text=debug.output_of(db, turn.id) if app.settings.debug_model_output else None)


def find_knowledge_base(app: App, actor: Actor, name: str) -> str:
    """The id of the knowledge base that has this name, in any letter case, or this id."""
    with app.database.read() as db:
        bases = knowledge_bases_for(db, actor, "viewer")
    match [base.id for base in bases if name.casefold() in (base.id, base.name.casefold())]:
        case [only]:
            return only
        case []:
            names = ", ".join(base.name for base in bases)
            raise NotFound(f"There is no knowledge base {name!r}.", f"There are: {names}.")
        case several:
            raise Conflict(
                f"Several knowledge bases are called {name!r}.", f"Use an id: {', '.join(several)}."
            )


def get_model_limit(app: App, actor: Actor, knowledge_base_id: str) -> ModelPolicy:
    with app.database.read() as db:
        base = access_knowledge_base(db, actor, "viewer", knowledge_base_id)
        row = db.get(ModelLimit, base.id)
        limit = RecipientLimit(row.local_only, row.allowed) if row else RecipientLimit()
        return _describe_limit(base, limit, all_recipients(db, app.settings))


def set_model_limit(app: App, actor: Actor, knowledge_base_id: str, request: LimitRequest) -> ModelPolicy:
    """For managers. It holds from the next call on, also for running answers and for sources shared elsewhere."""
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        known = all_recipients(db, app.settings)
        allowed = (
            None if request.allowed is None else sorted({_id_of(name, known) for name in request.allowed})
        )
        limit = RecipientLimit(request.local_only, allowed)
        db.execute(delete(ModelLimit).filter_by(knowledge_base_id=base.id))
        if limit != RecipientLimit():
            db.add(ModelLimit(knowledge_base_id=base.id, **asdict(limit)))
        audit_member(db, actor, "model_limit", knowledge_base=base.id, **asdict(limit))
        # The embedder may just have been let in.
        for source in db.scalars(select(Source).filter_by(knowledge_base_id=base.id)).all():
            if app.settings.embedding_url and app.projections.wants_vectors(source):
                with queue.in_background(db):
                    queue.enqueue(db, work.embed(source.id))
        return _describe_limit(base, limit, known)


def _describe_limit(base: KnowledgeBase, limit: RecipientLimit, known: Sequence[Recipient]) -> ModelPolicy:
    recipients = [
        RecipientInfo(each.id, each.name, each.kind, each.local, limit.admits(each)) for each in known
    ]
    # An id whose model has gone admits nothing, and could not be saved again.
    allowed = None if limit.allowed is None else [each.id for each in known if each.id in limit.allowed]
    return ModelPolicy(limit.local_only, allowed, recipients, base.closed_to_mcp)


def _id_of(name: str, known: Sequence[Recipient]) -> str:
    match [recipient.id for recipient in known if name in (recipient.id, recipient.name)]:
        case [only]:
            return only
        case []:
            names = ", ".join(recipient.name for recipient in known) or "none"
            raise InvalidInput(f"There is no model or embedder {name[:100]!r}.", f"There are: {names}.")
        case several:
            raise InvalidInput(f"Several are called {name!r}.", f"Use an id: {', '.join(several)}.")


def _why_no_questions(db: Session, actor: Actor, *, has_worker: bool) -> QuothError | None:
    try:
        require_switch_on(db, actor.organisation_id)
    except QuothError as error:
        return error
    if not has_worker:
        return Unavailable(
            "Quoth is not taking questions just now.", "Try again shortly.", code="runtime_unavailable"
        )
    if has_source_with_text(db, actor, None):
        return None
    return why_hosts_show_nothing(db, actor) or nothing_to_ask()


def _describe_offer(offer: Offer, limited: dict[str, RecipientLimit]) -> ModelOption:
    model, recipient = offer.model, catalogue.recipient_of(offer.model)
    prices = recipient.prices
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
        input_price=optional_credits(prices.input if prices else None),
        output_price=optional_credits(prices.output if prices else None),
        credits_left=optional_credits(offer.little_left),
        credits_needed=optional_credits(offer.needed),
        withheld_sources=[source_id for source_id, limit in limited.items() if not limit.admits(recipient)],
    )
