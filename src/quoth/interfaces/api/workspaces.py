"""A workspace's members, invitations and groups."""

from datetime import datetime

from fastapi import APIRouter

from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.interfaces.api.organisations import Naming
from quoth.platform import links
from quoth.platform.access import groups, invitations, members
from quoth.platform.access.groups import GroupInfo
from quoth.platform.access.members import MemberRole, require_workspace_admin
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service.shapes import Body, Link, Secret, Shape

router = APIRouter(prefix=WORKSPACE, tags=["workspaces"])


class RoleChange(Body):
    role: MemberRole


class InvitationRequest(Body):
    email: Secret
    role: MemberRole = "member"


class InvitationInfo(Shape):
    id: str
    email: str
    role: str
    expires_at: datetime


class NewInvitation(InvitationInfo, Link):
    pass


@router.patch("", status_code=204)
def rename_workspace(app: Quoth, actor: Member, body: Naming) -> None:
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        db.get_one(Workspace, actor.workspace_id).name = body.name


@router.get("/members")
def list_members(app: Quoth, actor: Member) -> list[members.Member]:
    with app.database.read() as db:
        return members.workspace_members(db, actor.workspace_id)


@router.patch("/members/{person_id}", status_code=204)
def set_member_role(app: Quoth, actor: Member, person_id: str, body: RoleChange) -> None:
    with app.database.write() as db:
        members.set_workspace_role(db, actor, person_id, body.role)


@router.delete("/members/{person_id}", status_code=204)
def remove_member(app: Quoth, actor: Member, person_id: str) -> None:
    with app.database.write() as db:
        members.set_workspace_role(db, actor, person_id, None)


@router.get("/invitations")
def list_invitations(app: Quoth, actor: Member) -> list[InvitationInfo]:
    with app.database.read() as db:
        return [InvitationInfo.model_validate(row) for row in invitations.open_invitations(db, actor)]


@router.post("/invitations", status_code=201)
def invite(app: Quoth, actor: Member, body: InvitationRequest) -> NewInvitation:
    """Quoth sends no mail: pass the link on yourself."""
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        workspace = db.get_one(Workspace, actor.workspace_id)
        invitation, secret = invitations.invite(
            db, workspace, body.email, body.role, invited_by=actor.person_id
        )
        url = links.link(db, app.settings, links.INVITATION, secret)
        return NewInvitation(**InvitationInfo.model_validate(invitation).model_dump(), url=url)


@router.delete("/invitations/{invitation_id}", status_code=204)
def withdraw_invitation(app: Quoth, actor: Member, invitation_id: str) -> None:
    with app.database.write() as db:
        invitations.withdraw(db, actor, invitation_id)


@router.get("/groups")
def list_groups(app: Quoth, actor: Member) -> list[GroupInfo]:
    with app.database.read() as db:
        return groups.list_groups(db, actor)


@router.post("/groups", status_code=201)
def create_group(app: Quoth, actor: Member, body: Naming) -> GroupInfo:
    with app.database.write() as db:
        return groups.create_group(db, actor, body.name)


@router.patch("/groups/{group_id}", status_code=204)
def rename_group(app: Quoth, actor: Member, group_id: str, body: Naming) -> None:
    with app.database.write() as db:
        groups.rename_group(db, actor, group_id, body.name)


@router.delete("/groups/{group_id}", status_code=204)
def delete_group(app: Quoth, actor: Member, group_id: str) -> None:
    with app.database.write() as db:
        groups.delete_group(db, actor, group_id)


@router.put("/groups/{group_id}/members/{person_id}", status_code=204)
def add_group_member(app: Quoth, actor: Member, group_id: str, person_id: str) -> None:
    with app.database.write() as db:
        groups.set_membership(db, actor, group_id, person_id, member=True)


@router.delete("/groups/{group_id}/members/{person_id}", status_code=204)
def remove_group_member(app: Quoth, actor: Member, group_id: str, person_id: str) -> None:
    with app.database.write() as db:
        groups.set_membership(db, actor, group_id, person_id, member=False)
