"""Who belongs to an organisation or a workspace, and who may change that."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, Forbidden, NotFound
from quoth.platform.access.audit import audit
from quoth.platform.access.predicate import WORKSPACE_ROLE, Actor
from quoth.platform.identity import accounts
from quoth.platform.store.tables.identity import Invitation
from quoth.platform.store.tables.sources import Source, SourceGrant
from quoth.platform.store.tables.tenancy import (
    Group,
    GroupMember,
    Installation,
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)

MemberRole = Literal["admin", "member"]

_MEMBERSHIP = WORKSPACE_ROLE.add_columns(Workspace.organisation_id)


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    name: str
    email: str | None
    role: str
    active: bool


def enter_workspace(db: Session, person_id: str, workspace_id: str) -> Actor:
    row = db.connection().execute(_MEMBERSHIP, Actor(person_id, workspace_id, "").binding).first()
    if row is None:
        raise NotFound("There is no such workspace.")
    return Actor(person_id, workspace_id, row.organisation_id)


def require_workspace_admin(db: Session, actor: Actor) -> None:
    if db.scalar(WORKSPACE_ROLE, actor.binding) != "admin":
        raise Forbidden("Only a workspace admin may do this.", "Ask one of them.")


def access_organisation(db: Session, person_id: str, organisation_id: str, role: MemberRole) -> Organisation:
    membership = db.get(OrganisationMember, (organisation_id, person_id))
    if membership is None:
        raise NotFound("There is no such organisation.")
    if role == "admin" and membership.role != "admin":
        raise Forbidden("Only an organisation admin may do this.", "Ask one of them.")
    return db.get_one(Organisation, organisation_id)


def workspace_members(db: Session, workspace_id: str) -> list[Member]:
    query = select(Person, WorkspaceMember.role).join(WorkspaceMember).filter_by(workspace_id=workspace_id)
    return [_member(person, role) for person, role in db.execute(query.order_by(Person.name, Person.id))]


def organisation_members(db: Session, organisation_id: str) -> list[Member]:
    query = (
        select(Person, OrganisationMember.role)
        .join(OrganisationMember)
        .filter_by(organisation_id=organisation_id)
    )
    return [_member(person, role) for person, role in db.execute(query.order_by(Person.name, Person.id))]


def require_member(db: Session, workspace_id: str, person_id: str) -> WorkspaceMember:
    member = db.get(WorkspaceMember, (workspace_id, person_id))
    if member is None:
        raise NotFound("There is no such member.")
    return member


def set_workspace_role(db: Session, actor: Actor, person_id: str, role: MemberRole | None) -> None:
    """None takes the person out of the workspace."""
    require_workspace_admin(db, actor)
    member = require_member(db, actor.workspace_id, person_id)
    _refuse_own_demotion(actor.person_id, person_id, role)
    if role is None:
        _leave_workspace(db, actor.workspace_id, person_id)
    else:
        member.role = role
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "workspace_role",
        workspace=actor.workspace_id,
        person=person_id,
        role=role,
    )


def set_organisation_role(
    db: Session, admin_id: str, organisation_id: str, person_id: str, role: MemberRole | None
) -> None:
    """None takes the person out of the organisation and all its workspaces."""
    member = access_member(db, admin_id, organisation_id, person_id)
    _refuse_own_demotion(admin_id, person_id, role)
    if role is None:
        for workspace_id in db.scalars(select(Workspace.id).filter_by(organisation_id=organisation_id)).all():
            _leave_workspace(db, workspace_id, person_id)
        db.delete(member)
    else:
        member.role = role
    audit(db, organisation_id, admin_id, "organisation_role", person=person_id, role=role)


def set_member_active(
    db: Session, admin_id: str, organisation_id: str, person_id: str, *, active: bool
) -> None:
    access_member(db, admin_id, organisation_id, person_id)
    _refuse_own_demotion(admin_id, person_id, "admin" if active else None)
    elsewhere = select(OrganisationMember).filter_by(person_id=person_id)
    if db.scalar(elsewhere.where(OrganisationMember.organisation_id != organisation_id).limit(1)):
        raise Forbidden(
            "This account is not your organisation's alone.", "Remove the person from it instead."
        )
    person = db.get_one(Person, person_id)
    if active and person.deactivated_by_operator:
        raise Forbidden("An operator deactivated this account.", "Only an operator can reactivate it.")
    accounts.set_active(db, person, active=active)
    audit(db, organisation_id, admin_id, "person_active", person=person_id, active=active)


def access_member(db: Session, admin_id: str, organisation_id: str, person_id: str) -> OrganisationMember:
    access_organisation(db, admin_id, organisation_id, "admin")
    member = db.get(OrganisationMember, (organisation_id, person_id))
    if member is None:
        raise NotFound("There is no such member.")
    return member


def _refuse_own_demotion(admin_id: str, person_id: str, role: MemberRole | None) -> None:
    # This also means that there is always an admin left.
    if admin_id == person_id and role != "admin":
        raise Conflict("You cannot take away your own admin role.", "Ask another admin to.")


def _leave_workspace(db: Session, workspace_id: str, person_id: str) -> None:
    """Their grants go too, so that a later invitation revives nothing. A denial stays."""
    if db.scalar(select(Installation.id).filter_by(owner_id=person_id, workspace_id=workspace_id)):
        raise Conflict(
            "The data folder's owner stays in this workspace, as the command line works in it.",
            "Make them a member instead of an admin.",
        )
    bases = select(KnowledgeBase.id).filter_by(workspace_id=workspace_id)
    sources = select(Source.id).where(Source.knowledge_base_id.in_(bases))
    groups = select(Group.id).filter_by(workspace_id=workspace_id)
    email = select(Person.email).filter_by(id=person_id).scalar_subquery()
    for statement in (
        delete(WorkspaceMember).filter_by(workspace_id=workspace_id, person_id=person_id),
        delete(GroupMember).filter_by(person_id=person_id).where(GroupMember.group_id.in_(groups)),
        delete(RoleGrant)
        .filter_by(person_id=person_id)
        .where(RoleGrant.knowledge_base_id.in_(bases), RoleGrant.role != "none"),
        delete(SourceGrant).filter_by(person_id=person_id).where(SourceGrant.source_id.in_(sources)),
        delete(Invitation).filter_by(workspace_id=workspace_id).where(Invitation.email == email),
    ):
        db.execute(statement)


def _member(person: Person, role: str) -> Member:
    return Member(person.id, person.name, person.email, role, person.active)
