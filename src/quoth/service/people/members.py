"""The members of workspaces and organisations, and their roles."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.platform.access.audit import audit_member
from quoth.platform.access.members import (
    MemberRole,
    require_member,
    require_workspace_admin,
    was_removed_from,
)
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, Workspace, WorkspaceMember
from quoth.service.people import leaving
from quoth.service.people.hand_over import HandOver, foresee
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Body, Id, Shape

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
        _changeable_member(db, actor, person_id, request.role).role = request.role
        change = {"workspace": actor.workspace_id, "person": person_id, "role": request.role}
        audit_member(db, actor, "workspace_role", **change)


def foresee_removal(app: App, actor: Actor, person_id: str, heir: Id | None = None) -> HandOver:
    """What removing them from the workspace would hand over, and to whom."""
    with app.database.read() as db:
        require_workspace_admin(db, actor)
        require_member(db, actor.workspace_id, person_id)
        return foresee(db, person_id, [actor.workspace_id], heir, asker_id=actor.person_id)


def remove_member(app: App, actor: Actor, person_id: str, heir: Id | None = None) -> None:
    """Their share links end. What only they manage and others use goes to `heir`, a member's id.

    Without one, it goes to someone who can already read all of it, or else waits for an admin to name a manager.
    """
    with app.database.write() as db:
        _changeable_member(db, actor, person_id, None)
        workspace = db.get_one(Workspace, actor.workspace_id)
        leaving.leave_workspace(db, workspace, person_id, by=actor.person_id, heir_id=heir)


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
    """Deactivating someone ends all their sign-ins, tokens and share links at once.

    It also works for someone who was removed from your organisation, and has joined no other.
    """
    with admin.write(app) as db:
        if not was_removed_from(db, person_id, admin.organisation_id):
            admin.find_member(db, person_id)
        if request.role is not None:
            _refuse_own_demotion(admin.person_id, person_id, request.role)
            _refuse_service_admin(db, person_id, request.role)
            admin.find_member(db, person_id).role = request.role
            admin.audit(db, "organisation_role", person=person_id, role=request.role)
        if request.active is not None:
            _set_active(db, admin, db.get_one(Person, person_id), active=request.active)


def foresee_organisation_removal(
    app: App, admin: OrganisationAdmin, person_id: str, heir: Id | None = None
) -> HandOver:
    """What removing them from the organisation would hand over, and to whom."""
    with app.database.read() as db:
        admin.find_member(db, person_id)
        workspace_ids = leaving.workspaces_of(db, admin.organisation_id)
        return foresee(db, person_id, workspace_ids, heir, asker_id=admin.person_id)


def remove_organisation_member(
    app: App, admin: OrganisationAdmin, person_id: str, heir: Id | None = None
) -> None:
    """Removes them from each of its workspaces too. If it was their last, they cannot sign in until invited again."""
    with admin.write(app) as db:
        admin.find_member(db, person_id)
        _refuse_own_demotion(admin.person_id, person_id, None)
        leaving.leave_organisation(db, admin.organisation_id, person_id, by=admin.person_id, heir_id=heir)


def _changeable_member(db: Session, actor: Actor, person_id: str, role: MemberRole | None) -> WorkspaceMember:
    """Raises unless the actor may give them this role, or with None take them out of the workspace."""
    require_workspace_admin(db, actor)
    member = require_member(db, actor.workspace_id, person_id)
    _refuse_own_demotion(actor.person_id, person_id, role)
    _refuse_service_admin(db, person_id, role)
    return member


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
    leaving.set_active(db, person, active=active, by=admin.person_id)
    admin.audit(db, "person_active", person=person.id, active=active)


def _refuse_service_admin(db: Session, person_id: str, role: MemberRole | None) -> None:
    if role == "admin" and db.get_one(Person, person_id).is_service:
        raise Conflict("A service account cannot be an admin.", "Give it a role in a knowledge base instead.")


def _refuse_own_demotion(admin_id: str, person_id: str, role: MemberRole | None) -> None:
    # This also means that there is always an admin left.
    if admin_id == person_id and role != "admin":
        raise Conflict("You cannot take away your own admin role.", "Ask another admin to.")
