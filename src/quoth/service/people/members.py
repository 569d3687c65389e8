"""The members of workspaces and organisations, and their roles."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.platform.access.audit import audit_member
from quoth.platform.access.members import MemberRole, require_member, require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.identity import accounts
from quoth.platform.store.tables.identity import Invitation
from quoth.platform.store.tables.sources import Source, SourceGrant
from quoth.platform.store.tables.tenancy import (
    Group,
    GroupMember,
    Installation,
    KnowledgeBase,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Body, Shape

_PEOPLE = select(Person.id, Person.name, Person.email, Person.active).order_by(Person.name, Person.id)


class Member(Shape):
    id: str
    name: str
    email: str | None
    role: str
    active: bool


class RoleChange(Body):
    role: MemberRole


class MemberChange(Body):
    role: MemberRole | None = None
    active: bool | None = None


def list_members(app: App, actor: Actor) -> list[Member]:
    query = _PEOPLE.add_columns(WorkspaceMember.role).join(WorkspaceMember)
    with app.database.read() as db:
        return [
            Member.model_validate(row) for row in db.execute(query.filter_by(workspace_id=actor.workspace_id))
        ]


def set_member_role(app: App, actor: Actor, person_id: str, request: RoleChange) -> None:
    with app.database.write() as db:
        _set_workspace_role(db, actor, person_id, request.role)


def remove_member(app: App, actor: Actor, person_id: str) -> None:
    with app.database.write() as db:
        _set_workspace_role(db, actor, person_id, None)


def list_organisation_members(app: App, admin: OrganisationAdmin) -> list[Member]:
    query = _PEOPLE.add_columns(OrganisationMember.role).join(OrganisationMember)
    with app.database.read() as db:
        return [
            Member.model_validate(row)
            for row in db.execute(query.filter_by(organisation_id=admin.organisation_id))
        ]


def update_organisation_member(
    app: App, admin: OrganisationAdmin, person_id: str, request: MemberChange
) -> None:
    """Deactivating someone ends all their sign-ins and tokens at once."""
    with admin.write(app) as db:
        member = admin.find_member(db, person_id)
        if request.role is not None:
            _refuse_own_demotion(admin.person_id, person_id, request.role)
            member.role = request.role
            admin.audit(db, "organisation_role", person=person_id, role=request.role)
        if request.active is not None:
            _set_active(db, admin, db.get_one(Person, person_id), active=request.active)


def remove_organisation_member(app: App, admin: OrganisationAdmin, person_id: str) -> None:
    """Takes them out of all its workspaces too."""
    with admin.write(app) as db:
        member = admin.find_member(db, person_id)
        _refuse_own_demotion(admin.person_id, person_id, None)
        for workspace_id in db.scalars(
            select(Workspace.id).filter_by(organisation_id=admin.organisation_id)
        ).all():
            _leave_workspace(db, workspace_id, person_id)
        db.delete(member)
        admin.audit(db, "organisation_role", person=person_id, role=None)


def _set_workspace_role(db: Session, actor: Actor, person_id: str, role: MemberRole | None) -> None:
    """None takes the person out of the workspace."""
    require_workspace_admin(db, actor)
    member = require_member(db, actor.workspace_id, person_id)
    _refuse_own_demotion(actor.person_id, person_id, role)
    if role is None:
        _leave_workspace(db, actor.workspace_id, person_id)
    else:
        member.role = role
    audit_member(db, actor, "workspace_role", workspace=actor.workspace_id, person=person_id, role=role)


def _set_active(db: Session, admin: OrganisationAdmin, person: Person, *, active: bool) -> None:
    if not active:
        _refuse_own_demotion(admin.person_id, person.id, None)
    memberships = select(OrganisationMember).filter_by(person_id=person.id)
    if db.scalar(memberships.where(OrganisationMember.organisation_id != admin.organisation_id).limit(1)):
        raise Forbidden(
            "This account is not your organisation's alone.", "Remove the person from it instead."
        )
    if active and person.deactivated_by_operator:
        raise Forbidden("An operator deactivated this account.", "Only an operator can reactivate it.")
    accounts.set_active(db, person, active=active)
    admin.audit(db, "person_active", person=person.id, active=active)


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
