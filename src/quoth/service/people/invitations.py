"""Invitations: the way to an account, or into a workspace, without single sign-on."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, InvalidInput, NotFound, Unauthenticated
from quoth.base.settings import Settings
from quoth.platform import links
from quoth.platform.access.audit import audit, audit_member
from quoth.platform.access.members import MemberRole, require_workspace_admin, was_removed_from
from quoth.platform.access.predicate import WORKSPACE_ROLE, Actor
from quoth.platform.access.tenancy import join_workspace
from quoth.platform.identity import accounts, passwords
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Invitation
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, Workspace, WorkspaceMember
from quoth.service.shapes import Body, Link, LinkToken, Name, Secret, Shape

LIFETIME = timedelta(days=7)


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


class InvitationDetails(Shape):
    email: str
    workspace_id: str
    workspace: str
    has_account: bool


class Acceptance(LinkToken):
    # Only for someone who has no account yet. Anyone else signs in first.
    name: Name | None = None
    password: Secret | None = None


def invite(app: App, actor: Actor, request: InvitationRequest) -> NewInvitation:
    """Quoth sends no mail: pass the link on yourself."""
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        workspace = db.get_one(Workspace, actor.workspace_id)
        return issue_invitation(
            db, app.settings, workspace, request.email, request.role, invited_by=actor.person_id
        )


def list_invitations(app: App, actor: Actor) -> list[InvitationInfo]:
    query = select(Invitation).filter_by(workspace_id=actor.workspace_id).where(Invitation.expires_at > now())
    with app.database.read() as db:
        require_workspace_admin(db, actor)
        return [InvitationInfo.model_validate(row) for row in db.scalars(query.order_by(Invitation.email))]


def withdraw_invitation(app: App, actor: Actor, invitation_id: str) -> None:
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        invitation = db.scalar(
            select(Invitation).filter_by(id=invitation_id, workspace_id=actor.workspace_id)
        )
        if invitation is None:
            raise NotFound("There is no such invitation.")
        db.delete(invitation)


def inspect_invitation(app: App, request: LinkToken) -> InvitationDetails:
    with app.database.read() as db:
        invitation = _find_invitation(db, request.token)
        return InvitationDetails(
            email=invitation.email,
            workspace_id=invitation.workspace_id,
            workspace=db.get_one(Workspace, invitation.workspace_id).name,
            has_account=accounts.find_person(db, invitation.email) is not None,
        )


def accept_invitation(app: App, me: Authenticated | None, request: Acceptance) -> str | None:
    """Join the workspace. A new account gets a cookie, whose secret is returned."""
    with app.database.read() as db:
        is_new = accounts.find_person(db, _find_invitation(db, request.token).email) is None
    if is_new and not request.name:
        raise InvalidInput("A new account needs a name and a password.", "Give both.")
    password_hash = passwords.hash_password(request.password or "") if is_new else None
    with app.database.write() as db:
        invitation = _find_invitation(db, request.token)
        person = accounts.find_person(db, invitation.email)
        if person is None:
            db.add(person := Person(name=request.name, email=invitation.email, password_hash=password_hash))
            db.flush()
        elif me is None or me.person_id != person.id:
            # The link alone must never open an existing account: whoever sent it has it too.
            raise Unauthenticated(
                f"{invitation.email} already has an account.", "Sign in with it, then open the link again."
            )
        workspace = db.get_one(Workspace, invitation.workspace_id)
        actor = join_workspace(db, person.id, workspace, invitation.role)
        if invitation.organisation_role == "admin":
            db.get_one(OrganisationMember, (workspace.organisation_id, person.id)).role = "admin"
        audit_member(db, actor, "joined", invitation=invitation.id, workspace=workspace.id)
        db.delete(invitation)
        return accounts.start_session(db, person.id) if is_new else None


def issue_invitation(
    db: Session,
    settings: Settings,
    workspace: Workspace,
    email: str,
    role: MemberRole,
    *,
    invited_by: str | None,
    organisation_role: MemberRole = "member",
) -> NewInvitation:
    """For a caller who may invite. An earlier invitation to the same address stops working."""
    email, secret = accounts.check_email(email), new_secret()
    person = accounts.find_person(db, email)
    if person is not None and db.get(WorkspaceMember, (workspace.id, person.id)) is not None:
        raise Conflict(f"{email} is already a member.", "Change their role instead.")
    if person is not None and was_removed_from(db, person.id, workspace.organisation_id):
        _welcome_back(db, person, workspace.organisation_id, invited_by)
    db.execute(delete(Invitation).filter_by(workspace_id=workspace.id, email=email))
    invitation = Invitation(
        hash=fingerprint(secret),
        workspace_id=workspace.id,
        invited_by=invited_by,
        email=email,
        role=role,
        organisation_role=organisation_role,
        expires_at=now() + LIFETIME,
    )
    db.add(invitation)
    db.flush()
    audit(
        db,
        workspace.organisation_id,
        invited_by,
        "invited",
        invitation=invitation.id,
        workspace=workspace.id,
        role=role,
    )
    url = links.link(db, settings, links.INVITATION, secret)
    return NewInvitation(**InvitationInfo.model_validate(invitation).model_dump(), url=url)


def _welcome_back(db: Session, person: Person, organisation_id: str, invited_by: str | None) -> None:
    """Undo the organisation's own deactivation, as no page lists someone who was removed."""
    if not person.active and not person.deactivated_by_operator:
        person.active = True
        audit(db, organisation_id, invited_by, "person_active", person=person.id, active=True)


def _find_invitation(db: Session, secret: str) -> Invitation:
    invitation = db.scalar(
        select(Invitation).filter_by(hash=fingerprint(secret)).where(Invitation.expires_at > now())
    )
    # An invitation is worth no more than its sender's authority today.
    if invitation is not None and invitation.invited_by is not None:
        sender = Actor(invitation.invited_by, invitation.workspace_id, "")
        invitation = invitation if db.scalar(WORKSPACE_ROLE, sender.binding) == "admin" else None
    if invitation is None:
        raise NotFound("This invitation has expired or has been used.", "Ask for a new one.")
    return invitation
