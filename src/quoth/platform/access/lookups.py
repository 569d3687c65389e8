"""Fetching and authorising in one step, so that hidden looks the same as missing."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import and_, bindparam, select, tuple_, union
from sqlalchemy.orm import Session, aliased

from quoth.base.errors import Conflict, Forbidden, NotFound
from quoth.platform.access import predicate
from quoth.platform.access.linked_accounts import hosts_to_link
from quoth.platform.access.predicate import Actor, Role
from quoth.platform.store.tables.connections import PAGES_PART
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import (
    GroupMember,
    KnowledgeBase,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)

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
# Built once, because SQLAlchemy walks a new statement's whole tree to find it in its cache.
_AMONG = Source.id.in_(bindparam("ids", expanding=True))
_code = aliased(Source)
_REPOSITORIES = select(_code.connection_id, _code.external_id).where(
    _code.id.in_(bindparam("ids", expanding=True)), _code.part == "code"
)
_SITES = select(_code.connection_id).where(_code.id.in_(bindparam("ids", expanding=True)))
# Naming a repository names its issues and pull requests too, and naming one of a site's sources names them all.
# Each still has readers of its own.
AMONG_WITH_THREADS = (
    _AMONG
    | tuple_(Source.connection_id, Source.external_id).in_(_REPOSITORIES)
    | and_(Source.part == PAGES_PART, Source.connection_id.in_(_SITES))
)
_SOURCES_AMONG = {right: query.where(_AMONG) for right, query in _SOURCES.items()}
_WITH_TEXT = select(Source.id).where(predicate.MAY_ASK, Source.file_count > 0).limit(1)
_WITH_TEXT_AMONG = _WITH_TEXT.where(AMONG_WITH_THREADS)


def sources_for(db: Session, actor: Actor, right: Right, ids: Sequence[str] | None = None) -> list[Source]:
    """The sources on which the actor has this right. `ids` can only narrow; an empty list finds nothing."""
    query = _SOURCES[right] if ids is None else _SOURCES_AMONG[right]
    return list(db.scalars(query, {**actor.binding, "ids": ids}))


def sources_named(db: Session, actor: Actor, right: Right, names: Sequence[str] | None) -> list[Source]:
    """Sources by name or id, all of which must be allowed. None means every allowed one.

    A site's name, or the id of one of its sources, gives all of them that are allowed.
    """
    allowed = sources_for(db, actor, right)
    if names is None:
        return allowed
    wholes: dict[str, list[Source]] = {}
    for source in allowed:
        wholes.setdefault(site_id(source) or source.id, []).append(source)
    known: dict[str, list[list[Source]]] = {}
    for whole in wholes.values():
        known.setdefault(whole[0].name, []).append(whole)
    # Ids come first, so that nobody can block a source by naming another after its id.
    known |= {source.id: [whole] for whole in wholes.values() for source in whole}
    found: dict[str, Source] = {}
    for name in names:
        match known.get(name, []):
            case [whole]:
                found |= {source.id: source for source in whole}
            case []:
                if right != "see" and any(name in (s.id, s.name) for s in sources_for(db, actor, "see")):
                    raise Forbidden(f"You may not {right} the source {name!r}.", "Ask one of its managers.")
                raise NotFound(f"There is no source {name!r}.", _where_to_look(db, actor))
            case several:
                ids = ", ".join(whole[0].id for whole in several)
                raise Conflict(f"Several sources are called {name!r}.", f"Use an id: {ids}.")
    return list(found.values())


def site_id(source: Source) -> str | None:
    """For one of a site's sources, which people see as one: its connection's id."""
    return source.connection_id if source.part == PAGES_PART else None


def _where_to_look(db: Session, actor: Actor) -> str:
    """The same whether the source is hidden or missing."""
    if hosts := hosts_to_link(db, actor):
        return f"If it is at {' or '.join(hosts)}, link your account there, on the web app's Account page."
    return "`quoth sources` lists them."


def with_their_threads(db: Session, actor: Actor, right: Right, sources: list[Source]) -> list[Source]:
    """These sources, and then those that come with them on which the actor has the right."""
    if not any(source.part in ("code", PAGES_PART) for source in sources):
        return sources
    ids = [source.id for source in sources]
    related = db.scalars(_SOURCES[right].where(AMONG_WITH_THREADS), {**actor.binding, "ids": ids})
    return list({source.id: source for source in (*sources, *related)}.values())


def access_source(db: Session, actor: Actor, right: Right, name: str) -> Source:
    by_id = sources_for(db, actor, right, [name]) if name.isprintable() else []
    return (by_id or sources_named(db, actor, right, [name]))[0]


def knowledge_bases_for(db: Session, actor: Actor, role: Role) -> list[KnowledgeBase]:
    query = select(KnowledgeBase).where(KnowledgeBase.id.in_(predicate.KNOWLEDGE_BASES[role]))
    return list(db.scalars(query.order_by(KnowledgeBase.name, KnowledgeBase.id), actor.binding))


def access_knowledge_base(db: Session, actor: Actor, role: Role, base_id: str) -> KnowledgeBase:
    def find(role: Role) -> KnowledgeBase | None:
        allowed = KnowledgeBase.id.in_(predicate.KNOWLEDGE_BASES[role])
        return db.scalar(select(KnowledgeBase).where(KnowledgeBase.id == base_id, allowed), actor.binding)

    if base := find(role):
        return base
    if find("viewer"):
        raise Forbidden(f"This needs the {role} role in the knowledge base.", "Ask one of its managers.")
    raise NotFound("There is no such knowledge base.")


def has_source_with_text(db: Session, actor: Actor, ids: Sequence[str] | None) -> bool:
    query = _WITH_TEXT if ids is None else _WITH_TEXT_AMONG
    return db.connection().scalar(query, {**actor.binding, "ids": ids}) is not None


def is_denied(db: Session, actor: Actor, source_id: str) -> bool:
    return (
        db.scalar(select(Source.id).where(Source.id == source_id, predicate.IS_DENIED), actor.binding)
        is not None
    )


def organisation_of(db: Session, base_id: str) -> str:
    query = select(Workspace.organisation_id).join(KnowledgeBase)
    return db.scalars(query.where(KnowledgeBase.id == base_id)).one()


def managers_of(db: Session, base_id: str) -> list[Actor]:
    return _holders_of(db, base_id, "manager")


def editors_of(db: Session, source: Source) -> list[Actor]:
    """Those who may both edit and read it."""
    allowed = select(Source.id).where(Source.id == source.id, predicate.MAY_EDIT, predicate.MAY_READ)
    holders = _holders_of(db, source.knowledge_base_id, "editor")
    return [actor for actor in holders if db.scalar(allowed, actor.binding)]


def _holders_of(db: Session, base_id: str, at_least: Role) -> list[Actor]:
    """Those who might be are found first, so that the predicate runs once for each and not for every member."""
    base = db.get_one(KnowledgeBase, base_id)
    organisation_id = organisation_of(db, base_id)
    roles = predicate.ROLES[predicate.ROLES.index(at_least) :]
    granted = (
        select(RoleGrant).filter_by(knowledge_base_id=base_id).where(RoleGrant.role.in_(roles)).subquery()
    )
    candidates = union(
        select(WorkspaceMember.person_id).filter_by(workspace_id=base.workspace_id, role="admin"),
        select(granted.c.person_id),
        select(GroupMember.person_id).where(GroupMember.group_id.in_(select(granted.c.group_id))),
    )
    actors = (
        Actor(p, base.workspace_id, organisation_id) for p in {*db.scalars(candidates), base.personal_to} if p
    )
    return [actor for actor in actors if base in knowledge_bases_for(db, actor, at_least)]
