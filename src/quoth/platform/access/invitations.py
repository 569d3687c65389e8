"""Invitations: the way to an account, or into a workspace, without single sign-on."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, NotFound, Unauthenticated
from quoth.platform.access.audit import audit
from quoth.platform.access.members import MemberRole, require_workspace_admin
from quoth.platform.access.predicate import WORKSPACE_ROLE, Actor
from quoth.platform.access.tenancy import join_workspace
from quoth.platform.identity import accounts, passwords
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Invitation
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, Workspace, WorkspaceMember

LIFETIME = timedelta(days=7)


def invite(
    db: Session,
    workspace: Workspace,
    email: str,
    role: MemberRole,
    *,
    invited_by: str | None,
    organisation_role: MemberRole = "member",
) -> tuple[Invitation, str]:
    """The invitation and its link's secret. An earlier one to the same address stops working."""
    email, secret = accounts.check_email(email), new_secret()
    person = accounts.find_person(db, email)
    if person is not None and db.get(WorkspaceMember, (workspace.id, person.id)) is not None:
        raise Conflict(f"{email} is already a member.", "Change their role instead.")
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
    return invitation, secret


def open_invitations(db: Session, actor: Actor) -> list[Invitation]:
    require_workspace_admin(db, actor)
    query = select(Invitation).filter_by(workspace_id=actor.workspace_id).where(Invitation.expires_at > now())
    return list(db.scalars(query.order_by(Invitation.email)))


def withdraw(db: Session, actor: Actor, invitation_id: str) -> None:
    require_workspace_admin(db, actor)
    invitation = db.scalar(select(Invitation).filter_by(id=invitation_id, workspace_id=actor.workspace_id))
    if invitation is None:
        raise NotFound("There is no such invitation.")
    db.delete(invitation)


def find_invitation(db: Session, secret: str) -> Invitation:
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


def accept(
    database: Database, secret: str, signed_in: str | None, name: str | None, password: str | None
) -> str | None:
    """Join the workspace. A new account gets a cookie, whose secret is returned."""
    with database.read() as db:
        is_new = accounts.find_person(db, find_invitation(db, secret).email) is None
    if is_new and not name:
        raise InvalidInput("A new account needs a name and a password.", "Give both.")
    password_hash = passwords.hash_password(password or "") if is_new else None
    with database.write() as db:
        invitation = find_invitation(db, secret)
        person = accounts.find_person(db, invitation.email)
        if person is None:
            db.add(person := Person(name=name, email=invitation.email, password_hash=password_hash))
            db.flush()
        elif person.id != signed_in:
            # The link alone must never open an existing account: whoever sent it has it too.
            raise Unauthenticated(
                f"{invitation.email} already has an account.", "Sign in with it, then open the link again."
            )
        workspace = db.get_one(Workspace, invitation.workspace_id)
        join_workspace(db, person.id, workspace, invitation.role)
        if invitation.organisation_role == "admin":
            db.get_one(OrganisationMember, (workspace.organisation_id, person.id)).role = "admin"
        audit(
            db,
            workspace.organisation_id,
            person.id,
            "joined",
            invitation=invitation.id,
            workspace=workspace.id,
        )
        db.delete(invitation)
        return accounts.start_session(db, person.id) if is_new else None
