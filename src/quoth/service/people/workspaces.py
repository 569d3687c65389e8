"""An organisation's workspaces."""

from sqlalchemy import delete, select

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.platform.access import tenancy
from quoth.platform.access.members import require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import Installation, KnowledgeBase, Workspace
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Naming, Shape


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


def delete_workspace(app: App, admin: OrganisationAdmin, workspace_id: str) -> None:
    """Only one that holds no sources and no conversations, since you may be unable to see what it holds."""
    with admin.write(app) as db:
        siblings = db.scalars(select(Workspace.id).filter_by(organisation_id=admin.organisation_id)).all()
        if workspace_id not in siblings:
            raise NotFound("There is no such workspace.")
        if db.scalar(select(Installation.id).filter_by(workspace_id=workspace_id)):
            raise Conflict("The command line works in this workspace, so it stays.", "Rename it instead.")
        if len(siblings) == 1:
            raise Conflict("An organisation needs one workspace.", "Create another first.")
        sources = select(Source.id).join(KnowledgeBase).filter_by(workspace_id=workspace_id)
        conversations = select(Conversation.id).filter_by(workspace_id=workspace_id)
        if db.scalar(select(sources.exists() | conversations.exists())):
            raise Conflict(
                "This workspace still holds sources or conversations, perhaps private ones.",
                "Have its members remove them first.",
            )
        db.execute(delete(Workspace).filter_by(id=workspace_id))
        admin.audit(db, "workspace_deleted", workspace=workspace_id)
