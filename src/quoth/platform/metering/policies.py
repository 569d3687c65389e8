"""A knowledge base's model limit as its people see and set it."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, NotFound
from quoth.base.settings import Settings
from quoth.platform.access.lookups import access_knowledge_base, knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.metering import limits
from quoth.platform.metering.limits import RecipientLimit
from quoth.platform.metering.recipients import all_recipients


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


def base_named(db: Session, actor: Actor, name: str) -> str:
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


def read_policy(db: Session, settings: Settings, actor: Actor, knowledge_base_id: str) -> ModelPolicy:
    limit = limits.limit_of(db, access_knowledge_base(db, actor, "viewer", knowledge_base_id).id)
    known = [
        RecipientInfo(r.id, r.name, r.kind, r.local, limit.admits(r)) for r in all_recipients(db, settings)
    ]
    # An id whose model has gone admits nothing, and could not be saved again.
    allowed = None if limit.allowed is None else [each.id for each in known if each.id in limit.allowed]
    return ModelPolicy(limit.local_only, allowed, known)


def set_policy(
    db: Session, settings: Settings, actor: Actor, knowledge_base_id: str, limit: RecipientLimit
) -> None:
    base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
    limits.set_limit(db, actor, base.id, limit, all_recipients(db, settings))
