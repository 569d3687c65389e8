"""Listing and configuring knowledge bases."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict
from quoth.platform.access.audit import audit
from quoth.platform.access.grants import require_still_manager
from quoth.platform.access.lookups import access_knowledge_base, knowledge_bases_for
from quoth.platform.access.predicate import ROLES, Actor, Role
from quoth.platform.store.tables.sources import Source


@dataclass(frozen=True, slots=True)
class KnowledgeBaseInfo:
    id: str
    name: str
    private: bool
    # The one that each member has to themselves.
    personal: bool
    allow_knowledge_qa_without_source_access: bool
    role: Role


def list_knowledge_bases(db: Session, actor: Actor) -> list[KnowledgeBaseInfo]:
    roles = {base: role for role in ROLES[1:] for base in knowledge_bases_for(db, actor, role)}
    return [
        KnowledgeBaseInfo(
            base.id,
            base.name,
            base.private,
            base.personal_to is not None,
            base.allow_knowledge_qa_without_source_access,
            role,
        )
        for base, role in roles.items()
    ]


def require_free_name(db: Session, actor: Actor, name: str) -> None:
    """Among those that the actor can see: a hidden one's name must not show by being taken."""
    if any(base.name == name for base in knowledge_bases_for(db, actor, "viewer")):
        raise Conflict(f"There is already a knowledge base called {name!r}.", "Choose another name.")


def configure(
    db: Session,
    actor: Actor,
    base_id: str,
    *,
    name: str | None,
    private: bool | None,
    open_to_questions: bool | None,
) -> None:
    base = access_knowledge_base(db, actor, "manager", base_id)
    if base.personal_to is not None and (private is False or open_to_questions):
        raise Conflict("Your private knowledge base is yours alone.", "Share its sources into another one.")
    if name is not None and name != base.name:
        require_free_name(db, actor, name)
        base.name = name
    if private is not None:
        base.private = private
    if open_to_questions is not None:
        base.allow_knowledge_qa_without_source_access = open_to_questions
    require_still_manager(db, actor, base)
    if (private, open_to_questions) != (None, None):
        policy = {"private": base.private, "open_to_questions": base.allow_knowledge_qa_without_source_access}
        audit(
            db,
            actor.organisation_id,
            actor.person_id,
            "knowledge_base_policy",
            knowledge_base=base.id,
            **policy,
        )


def delete_knowledge_base(db: Session, actor: Actor, base_id: str) -> None:
    """Only an empty one, so that one request can never erase a team's uploads."""
    base = access_knowledge_base(db, actor, "manager", base_id)
    if base.personal_to is not None:
        raise Conflict("Your private knowledge base cannot be deleted.", "Remove its sources instead.")
    if db.scalar(select(Source.id).filter_by(knowledge_base_id=base.id).limit(1)):
        raise Conflict(f"{base.name} still holds sources.", "Remove them first.")
    db.delete(base)
    audit(db, actor.organisation_id, actor.person_id, "knowledge_base_deleted", knowledge_base=base_id)
