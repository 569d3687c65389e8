"""Organisations, workspaces and people's accounts."""

from typing import TypeVar

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, NotFound
from quoth.base.settings import Settings
from quoth.knowledge.sources.origins import check_name
from quoth.platform import links
from quoth.platform.access import invitations, tenancy
from quoth.platform.access.audit import audit
from quoth.platform.access.members import require_member
from quoth.platform.identity import accounts
from quoth.platform.store.tables.tenancy import (
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
)

Named = TypeVar("Named", Organisation, Workspace)


def find_named(db: Session, table: type[Named], name: str) -> Named:
    what = table.__name__.lower()
    match db.scalars(select(table).where(or_(table.id == name, table.name == name))).all():
        case [found]:
            return found
        case []:
            raise NotFound(f"There is no {what} {name!r}.", "`quoth admin organisations` lists them.")
    raise Conflict(f"Several are called {name!r}.", f"Give the {what}'s id.")


def find_account(db: Session, email_or_id: str) -> Person:
    person = accounts.find_person(db, email_or_id) or db.get(Person, email_or_id)
    if person is None:
        raise NotFound(f"There is no account {email_or_id!r}.", "`quoth admin people` lists them.")
    return person


def create_organisation(db: Session, settings: Settings, name: str, admin_email: str) -> str:
    """Returns its first admin's invitation."""
    name = check_name(name, "organisation")
    workspace = tenancy.create_organisation(db, name, name)
    _, secret = invitations.invite(
        db, workspace, admin_email, "admin", invited_by=None, organisation_role="admin"
    )
    return links.link(db, settings, links.INVITATION, secret)


def set_active(db: Session, person: Person, *, active: bool) -> None:
    accounts.set_active(db, person, active=active)
    person.deactivated_by_operator = not active
    audit_everywhere(db, person, "person_active", active=active)


def reset_password(db: Session, person: Person) -> str:
    if not person.active:
        raise Conflict("That account is deactivated.", "Reactivate it first.")
    audit_everywhere(db, person, "password_link")
    return accounts.issue_password_link(db, person.id)


def make_admin(db: Session, person: Person, workspace: Workspace) -> None:
    """For a workspace or an organisation whose admins have all gone."""
    require_member(db, workspace.id, person.id).role = "admin"
    db.get_one(OrganisationMember, (workspace.organisation_id, person.id)).role = "admin"
    change = {"person": person.id, "role": "admin"}
    audit(db, workspace.organisation_id, None, "workspace_role", workspace=workspace.id, **change)
    audit(db, workspace.organisation_id, None, "organisation_role", **change)


def make_manager(db: Session, person: Person, base_id: str) -> None:
    """For a private knowledge base whose managers have all gone, which not even an admin can see."""
    base = db.get(KnowledgeBase, base_id)
    if base is None:
        raise NotFound(
            f"There is no knowledge base {base_id!r}.", "`quoth admin knowledge-bases` lists them."
        )
    require_member(db, base.workspace_id, person.id)
    db.execute(delete(RoleGrant).filter_by(knowledge_base_id=base.id, person_id=person.id))
    db.add(RoleGrant(knowledge_base_id=base.id, person_id=person.id, role="manager"))
    organisation_id = db.get_one(Workspace, base.workspace_id).organisation_id
    audit(db, organisation_id, None, "role", knowledge_base=base.id, holder=person.id, role="manager")


def audit_everywhere(db: Session, person: Person, action: str, **detail: object) -> None:
    theirs = db.scalars(select(OrganisationMember.organisation_id).filter_by(person_id=person.id))
    organisation_ids: list[str | None] = [*theirs]
    for organisation_id in organisation_ids or [None]:
        audit(db, organisation_id, None, action, person=person.id, **detail)
