"""Knowledge bases, and the roles that people and groups have in them."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict
from quoth.platform.access import tenancy
from quoth.platform.access.audit import audit_member
from quoth.platform.access.grants import Holder, pass_over_if_named, require_holder
from quoth.platform.access.lookups import access_knowledge_base, knowledge_bases_for
from quoth.platform.access.predicate import ROLES, Actor, Role
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase, RoleGrant
from quoth.service.shapes import Body, Name, Shape

RoleHolderKind = Literal["person", "group"]


@dataclass(frozen=True, slots=True)
class KnowledgeBaseInfo:
    id: str
    name: str
    private: bool
    # The one that each member has to themselves.
    personal: bool
    allow_knowledge_qa_without_source_access: bool
    closed_to_mcp: bool
    role: Role


class NewKnowledgeBase(Body):
    name: Name
    private: bool = False


class KnowledgeBaseChange(Body):
    name: Name | None = None
    private: bool | None = None
    allow_knowledge_qa_without_source_access: bool | None = None
    closed_to_mcp: bool | None = None


class RoleAssignment(Body):
    role: Role


class RoleEntry(Shape):
    holder: Holder
    role: str


def list_knowledge_bases(app: App, actor: Actor) -> list[KnowledgeBaseInfo]:
    with app.database.read() as db:
        # Roles come in rising order, so the highest that is held stays.
        roles = {base: role for role in ROLES[1:] for base in knowledge_bases_for(db, actor, role)}
        return [_described(base, role) for base, role in roles.items()]


def create_knowledge_base(app: App, actor: Actor, request: NewKnowledgeBase) -> KnowledgeBaseInfo:
    with app.database.write() as db:
        _require_free_name(db, actor, request.name)
        base = tenancy.create_knowledge_base(db, actor, request.name, private=request.private)
        return _described(base, "manager")


def update_knowledge_base(
    app: App, actor: Actor, knowledge_base_id: str, request: KnowledgeBaseChange
) -> KnowledgeBaseInfo:
    private, open_to_questions = request.private, request.allow_knowledge_qa_without_source_access
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        if private is False or open_to_questions:
            _refuse_personal(base)
        if request.name is not None and request.name != base.name:
            _require_free_name(db, actor, request.name)
            base.name = request.name
        if private is not None:
            base.private = private
        if open_to_questions and not base.allow_knowledge_qa_without_source_access:
            for source in db.scalars(select(Source).filter_by(knowledge_base_id=base.id)).all():
                pass_over_if_named(db, source)
        if request.closed_to_mcp is not None:
            base.closed_to_mcp = request.closed_to_mcp
            audit_member(db, actor, "knowledge_base_mcp", knowledge_base=base.id, closed=base.closed_to_mcp)
        if open_to_questions is not None:
            base.allow_knowledge_qa_without_source_access = open_to_questions
        _require_still_manager(db, actor, base)
        if private is not None or open_to_questions is not None:
            policy = {
                "private": base.private,
                "open_to_questions": base.allow_knowledge_qa_without_source_access,
            }
            audit_member(db, actor, "knowledge_base_policy", knowledge_base=base.id, **policy)
        return _described(base, "manager")


def delete_knowledge_base(app: App, actor: Actor, knowledge_base_id: str) -> None:
    """Only an empty one, so that one request can never erase a team's uploads."""
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        if base.personal_to is not None:
            raise Conflict("Your private knowledge base cannot be deleted.", "Remove its sources instead.")
        if db.scalar(select(Source.id).filter_by(knowledge_base_id=base.id).limit(1)):
            raise Conflict(f"{base.name} still holds sources.", "Remove them first.")
        if db.scalar(select(Connection.id).filter_by(knowledge_base_id=base.id).limit(1)):
            raise Conflict(f"{base.name} still has a connection.", "Disconnect it first.")
        db.delete(base)
        audit_member(db, actor, "knowledge_base_deleted", knowledge_base=knowledge_base_id)


def list_roles(app: App, actor: Actor, knowledge_base_id: str) -> list[RoleEntry]:
    with app.database.read() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        grants = db.scalars(select(RoleGrant).filter_by(knowledge_base_id=base.id).order_by(RoleGrant.id))
        return [RoleEntry(holder=Holder.of(grant), role=grant.role) for grant in grants]


def set_role(
    app: App,
    actor: Actor,
    knowledge_base_id: str,
    kind: RoleHolderKind,
    holder_id: str,
    request: RoleAssignment,
) -> None:
    """The role `none` denies, whatever else the holder has."""
    _replace_role(app, actor, knowledge_base_id, Holder(kind, holder_id), request.role)


def clear_role(app: App, actor: Actor, knowledge_base_id: str, kind: RoleHolderKind, holder_id: str) -> None:
    """Leaves the holder whatever they have by default."""
    _replace_role(app, actor, knowledge_base_id, Holder(kind, holder_id), None)


def _replace_role(app: App, actor: Actor, base_id: str, holder: Holder, role: Role | None) -> None:
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "manager", base_id)
        _refuse_personal(base)
        held = select(RoleGrant.id).filter_by(knowledge_base_id=base_id, **holder.column)
        # A denial outlasts its holder's membership, and can still be cleared.
        if role is not None or db.scalar(held) is None:
            require_holder(db, actor, holder)
        db.execute(delete(RoleGrant).where(RoleGrant.id.in_(held)))
        if role is not None:
            db.add(RoleGrant(knowledge_base_id=base_id, role=role, **holder.column))
        _require_still_manager(db, actor, base)
        audit_member(db, actor, "role", knowledge_base=base_id, holder=holder.id, role=role)


def _described(base: KnowledgeBase, role: Role) -> KnowledgeBaseInfo:
    is_personal, is_open = base.personal_to is not None, base.allow_knowledge_qa_without_source_access
    return KnowledgeBaseInfo(base.id, base.name, base.private, is_personal, is_open, base.closed_to_mcp, role)


def _refuse_personal(base: KnowledgeBase) -> None:
    if base.personal_to is not None:
        raise Conflict(
            "Nobody else can have a role in your own knowledge base.", "Share its sources one by one."
        )


def _require_free_name(db: Session, actor: Actor, name: str) -> None:
    """Among those that the actor can see: a hidden one's name must not show by being taken."""
    if any(base.name == name for base in knowledge_bases_for(db, actor, "viewer")):
        raise Conflict(f"There is already a knowledge base called {name!r}.", "Choose another name.")


def _require_still_manager(db: Session, actor: Actor, base: KnowledgeBase) -> None:
    """So that a knowledge base is never left without a manager by one's own slip."""
    if base not in knowledge_bases_for(db, actor, "manager"):
        raise Conflict("That would take away your own manager role.", "Ask another manager to do it.")
