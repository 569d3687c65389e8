"""Fetching and authorising in one step, so that hidden looks the same as missing."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.access import predicate
from quoth.access.predicate import Actor, Role
from quoth.errors import Conflict, Forbidden, NotFound
from quoth.store.tables.sources import Source
from quoth.store.tables.tenancy import KnowledgeBase

Right = Literal["see", "ask", "read", "edit", "manage"]

_SOURCES = {
    right: select(Source).where(condition).order_by(Source.name, Source.id)
    for right, condition in {
        "see": predicate.MAY_SEE,
        "ask": predicate.MAY_ASK,
        "read": predicate.MAY_READ,
        "edit": predicate.MAY_EDIT,
        "manage": predicate.MAY_MANAGE,
    }.items()
}


def sources_for(db: Session, actor: Actor, right: Right, ids: Sequence[str] | None = None) -> list[Source]:
    """The sources on which the actor has this right. `ids` can only narrow; an empty list finds nothing."""
    query = _SOURCES[right] if ids is None else _SOURCES[right].where(Source.id.in_(ids))
    return list(db.scalars(query, actor.binding))


def sources_named(db: Session, actor: Actor, right: Right, names: Sequence[str] | None) -> list[Source]:
    """Sources by name or id, all of which must be allowed. None means every allowed one."""
    allowed = sources_for(db, actor, right)
    if names is None:
        return allowed
    known: dict[str, list[Source]] = {}
    for source in allowed:
        known.setdefault(source.id, []).append(source)
        known.setdefault(source.name, []).append(source)
    found = {}
    for name in names:
        match known.get(name, []):
            case [source]:
                found[source.id] = source
            case []:
                if right != "see" and any(name in (s.id, s.name) for s in sources_for(db, actor, "see")):
                    raise Forbidden(f"You may not {right} the source {name!r}.", "Ask one of its managers.")
                raise NotFound(f"There is no source {name!r}.", "`quoth sources` lists them.")
            case several:
                ids = ", ".join(source.id for source in several)
                raise Conflict(f"Several sources are called {name!r}.", f"Use an id: {ids}.")
    return list(found.values())


def access_source(db: Session, actor: Actor, right: Right, name: str) -> Source:
    return sources_named(db, actor, right, [name])[0]


def knowledge_bases_for(db: Session, actor: Actor, role: Role) -> list[KnowledgeBase]:
    query = select(KnowledgeBase).where(KnowledgeBase.id.in_(predicate.KNOWLEDGE_BASES[role]))
    return list(db.scalars(query.order_by(KnowledgeBase.name, KnowledgeBase.id), actor.binding))
