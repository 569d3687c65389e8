"""People's accounts, and letting someone in where no admin or manager is left to."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field
from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.base.zipping import zipped
from quoth.knowledge.sources import work
from quoth.platform import links
from quoth.platform.access.audit import audit, audit_account
from quoth.platform.access.lookups import managers_of, organisation_of
from quoth.platform.access.members import MemberRole, require_member
from quoth.platform.identity import accounts
from quoth.platform.jobs import kinds
from quoth.platform.store.tables.identity import Removal
from quoth.platform.store.tables.tenancy import (
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
)
from quoth.service.operators.authority import MachineOwner, OperatorActor, requires
from quoth.service.operators.organisations import find_named
from quoth.service.people import deletion, hand_over, leaving, personal_data
from quoth.service.people.hand_over import HandOver
from quoth.service.people.invitations import issue_invitation
from quoth.service.people.workspaces import WorkspaceInfo
from quoth.service.shapes import Body, Link, Offset, PageSize, Shape

_IS_REMOVED = Person.id.in_(select(Removal.person_id)).label("removed")
_ACCOUNTS = select(Person.id, Person.name, Person.email, Person.active, _IS_REMOVED)


class AccountInfo(Shape):
    id: str
    name: str
    email: str | None
    active: bool
    # From their last organisation, so that they cannot sign in until they are invited.
    removed: bool


class AccountChange(Body):
    active: bool


class KnowledgeBaseListing(Shape):
    id: str
    name: str
    workspace_id: str
    personal_to: str | None
    managers: int


@requires("support")
def list_accounts(
    app: App,
    operator: OperatorActor,
    search: Annotated[str, Field(max_length=254)] = "",
    offset: Offset = 0,
    limit: PageSize = 100,
) -> list[AccountInfo]:
    wanted = search.strip().lower()
    matches = [
        func.lower(column).contains(wanted, autoescape=True)
        for column in (Person.id, Person.name, Person.email)
    ]
    query = _ACCOUNTS.where(or_(*matches)).order_by(Person.name, Person.id)
    with app.database.read() as db:
        return [AccountInfo.model_validate(row) for row in db.execute(query.offset(offset).limit(limit))]


def find_account(app: App, owner: MachineOwner, email_or_id: str) -> AccountInfo:
    with app.database.read() as db:
        found = _ACCOUNTS.where(Person.id == _person(db, email_or_id).id)
        return AccountInfo.model_validate(db.execute(found).one())


@requires("admin", fresh_passkey=True)
def update_account(app: App, operator: OperatorActor, person_id: str, request: AccountChange) -> None:
    """Only an operator can undo this deactivation. Reactivating also lets someone who was removed sign in."""
    with operator.write(app) as db:
        person = _person(db, person_id)
        leaving.set_active(db, person, active=request.active)
        if request.active:
            db.execute(delete(Removal).filter_by(person_id=person.id))
        person.deactivated_by_operator = not request.active
        audit_account(db, person.id, "person_active", active=request.active)


def invite_person(app: App, owner: MachineOwner, email: str, workspace: str | None, role: MemberRole) -> Link:
    """The role is for the workspace and its organisation. No workspace means the owner's."""
    with owner.write(app) as db:
        chosen = find_named(db, Workspace, workspace or app.owner.workspace_id)
        invitation = issue_invitation(
            db, app.settings, chosen, email, role, invited_by=None, organisation_role=role
        )
        return Link(url=invitation.url)


def reset_password(app: App, owner: MachineOwner, email_or_id: str) -> Link:
    with owner.write(app) as db:
        person = _person(db, email_or_id)
        if not person.active:
            raise Conflict("That account is deactivated.", "Reactivate it first.")
        audit_account(db, person.id, "password_link")
        secret = accounts.issue_password_link(db, person.id)
        return Link(url=links.link(db, app.settings, links.SET_PASSWORD, secret))


def export_person(app: App, owner: MachineOwner, email_or_id: str) -> Iterator[bytes]:
    """A zip file of all that is kept about them."""
    with owner.write(app) as db:
        person = _person(db, email_or_id)
        audit_account(db, person.id, "person_exported")
    return zipped(personal_data.files_of(app.database, app.storage, person.id))


def foresee_leaving(
    app: App, owner: MachineOwner, person_id: str, organisation_id: str | None, heir_id: str | None
) -> HandOver:
    """What removing them from an organisation would hand over, or with None deleting them."""
    with app.database.read() as db:
        workspace_ids = leaving.workspaces_of(db, organisation_id) if organisation_id else None
        return hand_over.foresee(db, person_id, workspace_ids, heir_id, asker_id=None)


def remove_person(
    app: App, owner: MachineOwner, person_id: str, organisation_id: str, heir_id: str | None
) -> None:
    with owner.write(app) as db:
        if db.get(OrganisationMember, (organisation_id, person_id)) is None:
            name = db.get_one(Organisation, organisation_id).name
            raise NotFound(f"They are not in {name}.", "Name theirs with --organisation.")
        leaving.leave_organisation(db, organisation_id, person_id, by=None, heir_id=heir_id)


def delete_person(app: App, owner: MachineOwner, person_id: str, heir_id: str | None = None) -> None:
    """What was theirs has left the disk when this returns."""
    deletion.delete_person(app.database, person_id, heir_id=heir_id)
    app.runner.run_due([kinds.TIDY])
    app.runner.run_now(work.ERASE, app.progress)


def make_admin(app: App, owner: MachineOwner, email_or_id: str, workspace: str | None) -> WorkspaceInfo:
    """Of a workspace and its organisation, such as one whose admins have all gone."""
    with owner.write(app) as db:
        chosen = find_named(db, Workspace, workspace or app.owner.workspace_id)
        person = _person(db, email_or_id)
        require_member(db, chosen.id, person.id).role = "admin"
        db.get_one(OrganisationMember, (chosen.organisation_id, person.id)).role = "admin"
        change = {"person": person.id, "role": "admin"}
        audit(db, chosen.organisation_id, None, "workspace_role", workspace=chosen.id, **change)
        audit(db, chosen.organisation_id, None, "organisation_role", **change)
        return WorkspaceInfo.model_validate(chosen)


def list_all_knowledge_bases(app: App, owner: MachineOwner) -> list[KnowledgeBaseListing]:
    query = select(
        KnowledgeBase.id, KnowledgeBase.name, KnowledgeBase.workspace_id, KnowledgeBase.personal_to
    )
    with app.database.read() as db:
        rows = db.execute(query.order_by(KnowledgeBase.workspace_id, KnowledgeBase.name)).all()
        return [KnowledgeBaseListing(**row._asdict(), managers=len(managers_of(db, row.id))) for row in rows]


def make_manager(app: App, owner: MachineOwner, email_or_id: str, knowledge_base_id: str) -> None:
    """For a private knowledge base whose managers have all gone, which not even an admin can see."""
    with owner.write(app) as db:
        person = _person(db, email_or_id)
        base = db.get(KnowledgeBase, knowledge_base_id)
        if base is None:
            raise NotFound(
                f"There is no knowledge base {knowledge_base_id!r}.",
                "`quoth admin knowledge-bases` lists them.",
            )
        require_member(db, base.workspace_id, person.id)
        db.execute(delete(RoleGrant).filter_by(knowledge_base_id=base.id, person_id=person.id))
        db.add(RoleGrant(knowledge_base_id=base.id, person_id=person.id, role="manager"))
        organisation_id = organisation_of(db, base.id)
        audit(db, organisation_id, None, "role", knowledge_base=base.id, holder=person.id, role="manager")


def _person(db: Session, email_or_id: str) -> Person:
    person = accounts.find_person(db, email_or_id) or db.get(Person, email_or_id)
    if person is None:
        raise NotFound(f"There is no account {email_or_id!r}.", "`quoth admin people` lists them.")
    return person
