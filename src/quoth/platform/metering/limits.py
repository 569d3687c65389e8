"""Which models and embedders may see a knowledge base's text. A source follows the base that owns it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden
from quoth.platform.access.predicate import MAY_ASK, Actor
from quoth.platform.metering.money import Prices
from quoth.platform.store.tables.metering import ModelLimit
from quoth.platform.store.tables.sources import Source

_LIMITS = select(Source.id, ModelLimit.local_only, ModelLimit.allowed).join(
    ModelLimit, ModelLimit.knowledge_base_id == Source.knowledge_base_id
)
_ON_SOURCES = _LIMITS.where(Source.id.in_(bindparam("sources", expanding=True)))
_IN_REACH = _LIMITS.where(MAY_ASK).order_by(Source.id)


@dataclass(frozen=True, slots=True)
class Recipient:
    """A model, an embedder or a reranker: somewhere that text is sent. Its id changes with its server."""

    id: str
    name: str
    kind: str
    local: bool
    prices: Prices | None = None


@dataclass(frozen=True, slots=True)
class RecipientLimit:
    local_only: bool = False
    # Recipients' ids. None allows all, and an empty list none.
    allowed: list[str] | None = None

    def admits(self, recipient: Recipient) -> bool:
        return (recipient.local or not self.local_only) and (
            self.allowed is None or recipient.id in self.allowed
        )


def limits_in_reach(db: Session, actor: Actor) -> dict[str, RecipientLimit]:
    """For each source that the actor may ask about, and that has one."""
    return {
        row.id: RecipientLimit(row.local_only, row.allowed) for row in db.execute(_IN_REACH, actor.binding)
    }


def barred_sources(db: Session, source_ids: Collection[str], recipient: Recipient) -> set[str]:
    rows = db.connection().execute(_ON_SOURCES, {"sources": list(source_ids)}) if source_ids else ()
    return {row.id for row in rows if not RecipientLimit(row.local_only, row.allowed).admits(recipient)}


def require_allowed(db: Session, source_ids: Collection[str], recipient: Recipient) -> None:
    if barred_sources(db, source_ids, recipient):
        raise not_allowed(recipient)


def not_allowed(recipient: Recipient) -> Forbidden:
    return Forbidden(
        f"A knowledge base in this scope does not let {recipient.name} see its text.",
        "Choose another model or other sources, or ask the knowledge base's manager.",
        code="model_not_allowed",
    )
