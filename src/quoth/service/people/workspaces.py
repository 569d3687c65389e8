"""An organisation's workspaces."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.conversations.retention import delete_in_batches
from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.platform.access import tenancy
from quoth.platform.access.members import require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.people.workspace_deletion import (
    WorkspaceContents,
    contents_of,
    erase_workspace,
    require_deletable,
)
from quoth.service.shapes import Name, Naming, Shape


class WorkspaceInfo(Shape):
    id: str
    name: str


def list_workspaces(app: App, admin: OrganisationAdmin) -> list[WorkspaceInfo]:
    query = select(Workspace).filter_by(organisation_id=admin.organisation_id).order_by(Workspace.name)
    with app.database.read() as db:
        return [WorkspaceInfo.model_validate(row) for row in db.scalars(query)]


def create_workspace(app: App, admin: OrganisationAdmin, request: Naming) -> WorkspaceInfo:
    """Its creator is its first admin."""
    with admin.write(app) as db:
        workspace = tenancy.create_workspace(db, admin.organisation_id, request.name)
        tenancy.join_workspace(db, admin.person_id, workspace, "admin")
        admin.audit(db, "workspace_created", workspace=workspace.id)
        return WorkspaceInfo.model_validate(workspace)


def rename_workspace(app: App, actor: Actor, request: Naming) -> None:
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        db.get_one(Workspace, actor.workspace_id).name = request.name


def get_workspace_contents(app: App, admin: OrganisationAdmin, workspace_id: str) -> WorkspaceContents:
    """What deleting it would erase."""
    with app.database.read() as db:
        return contents_of(db, _deletable(app, db, admin, workspace_id))


def delete_workspace(
    app: App, admin: OrganisationAdmin, workspace_id: str, confirm: Name | None = None
) -> None:
    """Erases all that it holds, private or not. If that is any source or conversation, `confirm` must be its name.

    Its members stay in the organisation, and their usage stays in its totals.
    """

    def check(db: Session) -> None:
        contents = contents_of(db, _deletable(app, db, admin, workspace_id))
        if (contents.sources or contents.conversations) and confirm != contents.name:
            raise Conflict(
                "This workspace holds sources or conversations, perhaps private ones.",
                "To erase them with it, confirm with its exact name.",
            )

    with app.database.read() as db:
        check(db)
    if confirm is not None:
        delete_in_batches(app.database, Conversation.workspace_id == workspace_id)
    with admin.write(app) as db:
        check(db)
        erase_workspace(db, workspace_id)
        admin.audit(db, "workspace_deleted", workspace=workspace_id)


def _deletable(app: App, db: Session, admin: OrganisationAdmin, workspace_id: str) -> Workspace:
    workspace = db.scalar(select(Workspace).filter_by(id=workspace_id, organisation_id=admin.organisation_id))
    if workspace is None:
        raise NotFound("There is no such workspace.")
    require_deletable(db, app.settings, workspace)
    return workspace
