"""The one access predicate. Every lookup, listing, search and citation filters with these conditions."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Select, Text, and_, bindparam, or_, select
from sqlalchemy.orm import InstrumentedAttribute

from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import (
    GroupMember,
    KnowledgeBase,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)

Role = Literal["none", "viewer", "editor", "manager"]
ROLES: tuple[Role, ...] = ("none", "viewer", "editor", "manager")


@dataclass(frozen=True, slots=True)
class Actor:
    """A person at work in one workspace. It carries no rights: each query looks them up afresh."""

    person_id: str
    workspace_id: str
    organisation_id: str

    @property
    def binding(self) -> dict[str, str]:
        """The parameters that the conditions below take. They are built once, as building is slow."""
        return {"acting_person": self.person_id, "acting_workspace": self.workspace_id}


ACTING_PERSON = bindparam("acting_person", type_=Text)
ACTING_WORKSPACE = bindparam("acting_workspace", type_=Text)

# The actor's role in their workspace; no row for an outsider or a deactivated person.
WORKSPACE_ROLE = (
    select(WorkspaceMember.role)
    .join(Person, Person.id == WorkspaceMember.person_id)
    .join(Workspace, Workspace.id == WorkspaceMember.workspace_id)
    .join(OrganisationMember, OrganisationMember.organisation_id == Workspace.organisation_id)
    .where(Person.id == ACTING_PERSON, Person.active, Workspace.id == ACTING_WORKSPACE)
    .where(OrganisationMember.person_id == ACTING_PERSON)
    .correlate(None)
)


def _held_by_actor(
    person: InstrumentedAttribute[str | None], group: InstrumentedAttribute[str | None]
) -> ColumnElement[bool]:
    groups = select(GroupMember.group_id).where(GroupMember.person_id == ACTING_PERSON).correlate(None)
    return or_(person == ACTING_PERSON, group.in_(groups))


def _granted(*roles: Role) -> Select[str]:
    return (
        select(RoleGrant.knowledge_base_id)
        .where(_held_by_actor(RoleGrant.person_id, RoleGrant.group_id))
        .where(or_(*(RoleGrant.role == role for role in roles)))
        .correlate(None)
    )


def _knowledge_bases(at_least: Role) -> Select[str]:
    # Members view, and workspace admins manage, whatever is not private.
    by_default = (
        WORKSPACE_ROLE.exists() if at_least == "viewer" else WORKSPACE_ROLE.scalar_subquery() == "admin"
    )
    return (
        select(KnowledgeBase.id)
        .where(KnowledgeBase.workspace_id == ACTING_WORKSPACE, WORKSPACE_ROLE.exists())
        .where(KnowledgeBase.id.not_in(_granted("none")))
        .where(
            or_(
                KnowledgeBase.id.in_(_granted(*ROLES[ROLES.index(at_least) :])),
                KnowledgeBase.personal_to == ACTING_PERSON,
                and_(~KnowledgeBase.private, by_default),
            )
        )
        .correlate(None)
    )


# The ids of the knowledge bases in which the actor has at least this role.
KNOWLEDGE_BASES = {role: _knowledge_bases(role) for role in ROLES[1:]}
_VIEWED = KNOWLEDGE_BASES["viewer"]

# An explicit "none" in the owning knowledge base follows its sources wherever they are shared.
IS_DENIED = Source.knowledge_base_id.in_(_granted("none"))
_IN_REACH = and_(
    or_(
        Source.knowledge_base_id.in_(_VIEWED),
        Source.id.in_(
            select(SourceShare.source_id).where(SourceShare.knowledge_base_id.in_(_VIEWED)).correlate(None)
        ),
    ),
    ~IS_DENIED,
)
_HAS_GRANT = Source.id.in_(
    select(SourceGrant.source_id)
    .where(
        or_(
            _held_by_actor(SourceGrant.person_id, SourceGrant.group_id),
            SourceGrant.knowledge_base_id.in_(_VIEWED),
        )
    )
    .correlate(None)
)
_OPEN_TO_QUESTIONS = Source.knowledge_base_id.in_(
    select(KnowledgeBase.id).where(KnowledgeBase.allow_knowledge_qa_without_source_access).correlate(None)
)

# Search, browse and read directly.
MAY_READ = and_(_IN_REACH, _HAS_GRANT)
# Ask about, and see the passages that an answer cites.
MAY_ASK = and_(_IN_REACH, or_(_HAS_GRANT, _OPEN_TO_QUESTIONS))
MAY_MANAGE = Source.knowledge_base_id.in_(KNOWLEDGE_BASES["manager"])
# Sync, reconfigure and delete. An editor needs direct access; a manager could grant it to themselves.
MAY_EDIT = or_(MAY_MANAGE, and_(Source.knowledge_base_id.in_(KNOWLEDGE_BASES["editor"]), _HAS_GRANT))
MAY_SEE = or_(MAY_ASK, MAY_MANAGE)
