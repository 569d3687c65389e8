"""Model ids: `quoth` or `quoth/KNOWLEDGE_BASE`, and after either `@MODEL`."""

from collections import Counter

from sqlalchemy.orm import Session

from quoth.answers.conversations.threads import Scope
from quoth.base.errors import NotFound
from quoth.platform.access.lookups import knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.metering import availability
from quoth.platform.metering.entries import QUOTES
from quoth.platform.store.vault import Vault

EVERYTHING = "quoth"


def listed(db: Session, vault: Vault, actor: Actor) -> list[str]:
    """Not every pairing, which would flood a client's menu."""
    names = [offer.model.name for offer in availability.offers(db, vault, actor) if offer.obstacle is None]
    others = [f"{EVERYTHING}@{name}" for name in (*names, QUOTES)] if names else []
    return [EVERYTHING, *_bases(db, actor), *others]


def resolve(db: Session, vault: Vault, actor: Actor, model_id: str) -> tuple[Scope | None, str | None]:
    bases = _bases(db, actor)
    bases |= {f"{EVERYTHING}/{base_id}": base_id for base_id in bases.values()}
    scopes: dict[str, Scope | None] = {EVERYTHING: None}
    scopes |= {name.casefold(): Scope([], [base_id]) for name, base_id in bases.items()}
    wanted = model_id.strip().casefold()
    if wanted in scopes:
        return scopes[wanted], None
    # Either name may itself hold an @.
    for name in (*(offer.model.name for offer in availability.offers(db, vault, actor)), QUOTES):
        if (scope := wanted.removesuffix(f"@{name.casefold()}")) in scopes:
            return scopes[scope], name
    raise NotFound(f"There is no model {model_id[:100]!r}.", "/v1/models lists them.", code="model_not_found")


def _bases(db: Session, actor: Actor) -> dict[str, str]:
    bases = knowledge_bases_for(db, actor, "viewer")
    counts = Counter(base.name.casefold() for base in bases)
    return {f"{EVERYTHING}/{b.name if counts[b.name.casefold()] == 1 else b.id}": b.id for b in bases}
