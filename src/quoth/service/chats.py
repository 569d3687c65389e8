"""Chats that a client keeps. Its model ids are `quoth` or `quoth/KNOWLEDGE_BASE`, and after either `@MODEL`."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy.orm import Session

from quoth.answers.conversations import resent
from quoth.answers.conversations.resent import Claim, Said
from quoth.answers.conversations.threads import Scope
from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.lookups import knowledge_bases_for
from quoth.platform.access.predicate import Actor
from quoth.platform.metering import availability
from quoth.platform.metering.entries import QUOTES
from quoth.platform.store.vault import Vault

EVERYTHING = "quoth"


def list_model_ids(app: App, actor: Actor) -> list[str]:
    """Not every pairing, which would flood a client's menu."""
    with app.database.read() as db:
        offers, bases = availability.offers(db, app.vault, actor), _bases(db, actor)
    names = [offer.model.name for offer in offers if offer.obstacle is None]
    others = [f"{EVERYTHING}@{name}" for name in (*names, QUOTES)] if names else []
    return [EVERYTHING, *bases, *others]


def check_model_id(app: App, actor: Actor, model_id: str) -> None:
    with app.database.read() as db:
        _resolve(db, app.vault, actor, model_id)


def submit(
    app: App,
    actor: Actor,
    model_id: str,
    earlier: Sequence[Said],
    question: str,
    *,
    idempotency_key: str | None,
    is_retry: bool,
) -> Claim:
    """Queue the chat's last question, or take over the turn that an earlier try of this request queued."""
    with app.database.write() as db:
        scope, model = _resolve(db, app.vault, actor, model_id)
        chat = resent.ResentChat(question, earlier, scope, model, idempotency_key, is_retry)
        return resent.submit(db, actor, chat, app.settings)


def _resolve(db: Session, vault: Vault, actor: Actor, model_id: str) -> tuple[Scope | None, str | None]:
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
