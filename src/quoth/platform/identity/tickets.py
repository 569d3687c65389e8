"""Secrets that work once: operators' invitations, and WebAuthn challenges."""

from datetime import timedelta
from typing import Literal

from sqlalchemy import delete
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import Ticket

Kind = Literal["invitation", "registration", "sign_in", "step_up"]

INVITATION_LIFETIME = timedelta(minutes=30)
CHALLENGE_LIFETIME = timedelta(minutes=5)


def issue(
    db: Session,
    kind: Kind,
    operator_id: str | None = None,
    *,
    issued_by: str | None = None,
    session_id: str | None = None,
) -> str:
    secret = new_secret()
    db.add(
        Ticket(
            hash=fingerprint(secret),
            kind=kind,
            operator_id=operator_id,
            issued_by=issued_by,
            session_id=session_id,
            expires_at=now() + (INVITATION_LIFETIME if kind == "invitation" else CHALLENGE_LIFETIME),
        )
    )
    return secret


def find(db: Session, kind: Kind, secret: str, session_id: str | None = None) -> Ticket:
    ticket = db.get(Ticket, fingerprint(secret))
    if ticket and (ticket.kind, ticket.session_id) == (kind, session_id) and ticket.expires_at > now():
        return ticket
    if kind == "invitation":
        raise NotFound("This invitation has expired or has been used.", "Ask for a new one.")
    raise NotFound("This passkey check has expired or has been used.", "Start again.", code="challenge_spent")


def take(db: Session, kind: Kind, secret: str, session_id: str | None = None) -> Ticket:
    """Writers take turns, so of several who present one secret, exactly one finds it."""
    db.delete(ticket := find(db, kind, secret, session_id))
    db.flush()
    return ticket


def withdraw_issued(db: Session, operator_id: str) -> None:
    """An invitation is worth no more than its sender's authority today."""
    db.execute(delete(Ticket).filter_by(issued_by=operator_id))
