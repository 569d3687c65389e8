"""The installation's organisations and workspaces."""

from typing import TypeVar

from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.retention import delete_in_batches
from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.base.names import check_name
from quoth.knowledge.sources import work
from quoth.platform.access import tenancy
from quoth.platform.access.audit import audit
from quoth.platform.access.switch import read_switch
from quoth.platform.metering.credits import Credits, credits_of
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.tenancy import (
    Installation,
    Organisation,
    OrganisationMember,
    Workspace,
)
from quoth.service.operators.authority import MachineOwner, OperatorActor, requires
from quoth.service.people.invitations import issue_invitation
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.people.workspace_deletion import (
    WorkspaceContents,
    contents_of,
    erase_workspace,
    require_deletable,
)
from quoth.service.shapes import Body, Link, Name, Secret, Shape

Named = TypeVar("Named", Organisation, Workspace)


class Tenant(Shape):
    id: str
    name: str
    members: int
    questions_enabled: bool
    credits: Credits | None


class NewTenant(Body):
    name: Name
    admin_email: Secret


class OrganisationInfo(Shape):
    id: str
    name: str


class WorkspaceListing(Shape):
    organisation_id: str
    organisation: str
    id: str
    name: str


@requires("viewer")
def list_tenants(app: App, operator: OperatorActor) -> list[Tenant]:
    members = select(func.count()).where(OrganisationMember.organisation_id == Organisation.id)
    query = select(Organisation, members.scalar_subquery()).order_by(Organisation.name, Organisation.id)
    with app.database.read() as db:
        return [
            Tenant(
                id=each.id,
                name=each.name,
                members=count,
                questions_enabled=read_switch(db, each.id).enabled,
                credits=credits_of(db, each.id),
            )
            for each, count in db.execute(query).all()
        ]


def list_all_workspaces(app: App, owner: MachineOwner) -> list[WorkspaceListing]:
    query = select(
        Workspace.organisation_id, Organisation.name.label("organisation"), Workspace.id, Workspace.name
    )
    with app.database.read() as db:
        rows = db.execute(query.join(Organisation).order_by(Organisation.name, Workspace.name))
        return [WorkspaceListing.model_validate(row) for row in rows]


def find_organisation(app: App, owner: MachineOwner, name_or_id: str | None) -> OrganisationInfo:
    """None is the owner's own."""
    wanted = app.owner.organisation_id if name_or_id is None else name_or_id
    with app.database.read() as db:
        return OrganisationInfo.model_validate(find_named(db, Organisation, wanted))


def read_as_admin(app: App, owner: MachineOwner, name_or_id: str | None) -> OrganisationAdmin:
    """An actor with which the owner sees what any organisation's admins see, such as its usage."""
    return OrganisationAdmin(app.owner.person_id, find_organisation(app, owner, name_or_id).id)


@requires("admin", fresh_passkey=True)
def create_tenant(app: App, operator: OperatorActor, request: NewTenant) -> Link:
    """Returns its first admin's invitation."""
    name = check_name(request.name, "organisation")
    with operator.write(app) as db:
        workspace = tenancy.create_organisation(db, name, name)
        invitation = issue_invitation(
            db,
            app.settings,
            workspace,
            request.admin_email,
            "admin",
            invited_by=None,
            organisation_role="admin",
        )
        return Link(url=invitation.url)


def delete_organisation(app: App, owner: MachineOwner, organisation_id: str) -> None:
    """With all that it holds, its ledger and its audit log. People keep their accounts and memories."""
    workspaces = select(Workspace.id).filter_by(organisation_id=organisation_id)
    with app.database.read() as db:
        if db.scalar(select(Installation.id).where(Installation.workspace_id.in_(workspaces))):
            raise Conflict("The command line works in this organisation, so it stays.")
    delete_in_batches(app.database, Conversation.workspace_id.in_(workspaces))
    with owner.write(app) as db:
        for workspace_id in db.scalars(workspaces).all():
            erase_workspace(db, workspace_id)
        db.execute(delete(Organisation).filter_by(id=organisation_id))
        audit(db, None, None, "organisation_deleted", organisation=organisation_id)
    app.runner.run_now(work.ERASE, app.progress)


def find_deletable_workspace(app: App, owner: MachineOwner, name_or_id: str) -> WorkspaceContents:
    with app.database.read() as db:
        workspace = find_named(db, Workspace, name_or_id)
        require_deletable(db, app.settings, workspace)
        return contents_of(db, workspace)


def delete_workspace(app: App, owner: MachineOwner, workspace_id: str) -> None:
    """Its sources have left the disk when this returns."""
    find_deletable_workspace(app, owner, workspace_id)
    delete_in_batches(app.database, Conversation.workspace_id == workspace_id)
    with owner.write(app) as db:
        workspace = find_named(db, Workspace, workspace_id)
        require_deletable(db, app.settings, workspace)
        audit(db, workspace.organisation_id, None, "workspace_deleted", workspace=workspace.id)
        erase_workspace(db, workspace.id)
    app.runner.run_now(work.ERASE, app.progress)


def find_named(db: Session, table: type[Named], name: str) -> Named:
    what = table.__name__.lower()
    match db.scalars(select(table).where(or_(table.id == name, table.name == name))).all():
        case [found]:
            return found
        case []:
            raise NotFound(f"There is no {what} {name!r}.", "`quoth admin organisations` lists them.")
    raise Conflict(f"Several are called {name!r}.", f"Give the {what}'s id.")
