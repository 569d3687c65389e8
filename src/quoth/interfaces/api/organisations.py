"""What an organisation's admins manage."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from sqlalchemy import select

from quoth.answers.conversations.overview import Overview, overview
from quoth.interfaces.api.dependencies import Quoth, SignedIn
from quoth.platform.access import members, tenancy
from quoth.platform.access.audit import audit
from quoth.platform.access.members import Member, MemberRole, access_organisation
from quoth.platform.access.switch import Switch, read_switch, set_switch
from quoth.platform.store.tables.tenancy import AuditEvent, Workspace
from quoth.service.operations import deletion
from quoth.service.shapes import Body, Name, Offset, PageSize, Shape

ORGANISATION = "/organisations/{organisation_id}"

router = APIRouter(prefix=ORGANISATION, tags=["organisations"])


def _admin(organisation_id: str, app: Quoth, me: SignedIn) -> str:
    with app.database.read() as db:
        access_organisation(db, me.person_id, organisation_id, "admin")
    return me.person_id


# The id of the person, who is an admin of the organisation in the path.
Admin = Annotated[str, Depends(_admin)]


class Naming(Body):
    name: Name


class SwitchChange(Body):
    enabled: bool


class MemberChange(Body):
    role: MemberRole | None = None
    active: bool | None = None


class WorkspaceInfo(Shape):
    id: str
    name: str


class AuditEntry(Shape):
    id: str
    actor_id: str | None
    operator_id: str | None
    action: str
    detail: dict[str, Any]
    created_at: datetime


@router.patch("", status_code=204)
def rename_organisation(app: Quoth, admin: Admin, organisation_id: str, body: Naming) -> None:
    with app.database.write() as db:
        access_organisation(db, admin, organisation_id, "admin").name = body.name


@router.get("/qa-switch")
def get_qa_switch(app: Quoth, _: Admin, organisation_id: str) -> Switch:
    with app.database.read() as db:
        return read_switch(db, organisation_id)


@router.put("/qa-switch")
def set_qa_switch(app: Quoth, admin: Admin, organisation_id: str, body: SwitchChange) -> Switch:
    """Off stops new questions and retries. Conversations stay readable."""
    with app.database.write() as db:
        return set_switch(db, organisation_id, admin, enabled=body.enabled)


@router.get("/overview")
def get_overview(app: Quoth, _: Admin, organisation_id: str) -> Overview:
    with app.database.read() as db:
        return overview(db, organisation_id)


@router.get("/workspaces")
def list_workspaces(app: Quoth, _: Admin, organisation_id: str) -> list[WorkspaceInfo]:
    with app.database.read() as db:
        rows = db.scalars(
            select(Workspace).filter_by(organisation_id=organisation_id).order_by(Workspace.name)
        )
        return [WorkspaceInfo.model_validate(row) for row in rows]


@router.post("/workspaces", status_code=201)
def create_workspace(app: Quoth, admin: Admin, organisation_id: str, body: Naming) -> WorkspaceInfo:
    """Its creator is its first admin."""
    with app.database.write() as db:
        workspace = tenancy.create_workspace(db, organisation_id, body.name)
        tenancy.join_workspace(db, admin, workspace, "admin")
        audit(db, organisation_id, admin, "workspace_created", workspace=workspace.id)
        return WorkspaceInfo.model_validate(workspace)


@router.delete("/workspaces/{workspace_id}", status_code=204)
def delete_workspace(app: Quoth, admin: Admin, organisation_id: str, workspace_id: str) -> None:
    """Only one that holds no sources and no conversations."""
    with app.database.write() as db:
        deletion.delete_workspace(db, admin, organisation_id, workspace_id)


@router.get("/members")
def list_organisation_members(app: Quoth, _: Admin, organisation_id: str) -> list[Member]:
    with app.database.read() as db:
        return members.organisation_members(db, organisation_id)


@router.patch("/members/{person_id}", status_code=204)
def update_organisation_member(
    app: Quoth, admin: Admin, organisation_id: str, person_id: str, body: MemberChange
) -> None:
    """Deactivating someone ends all their sign-ins and tokens at once."""
    with app.database.write() as db:
        members.access_member(db, admin, organisation_id, person_id)
        if body.role is not None:
            members.set_organisation_role(db, admin, organisation_id, person_id, body.role)
        if body.active is not None:
            members.set_member_active(db, admin, organisation_id, person_id, active=body.active)


@router.delete("/members/{person_id}", status_code=204)
def remove_organisation_member(app: Quoth, admin: Admin, organisation_id: str, person_id: str) -> None:
    with app.database.write() as db:
        members.set_organisation_role(db, admin, organisation_id, person_id, None)


@router.get("/audit")
def list_audit_events(
    app: Quoth,
    _: Admin,
    organisation_id: str,
    offset: Offset = 0,
    limit: PageSize = 100,
) -> list[AuditEntry]:
    """Newest first."""
    with app.database.read() as db:
        query = (
            select(AuditEvent)
            .filter_by(organisation_id=organisation_id)
            .order_by(AuditEvent.created_at.desc(), AuditEvent.id)
        )
        return [AuditEntry.model_validate(row) for row in db.scalars(query.offset(offset).limit(limit))]
