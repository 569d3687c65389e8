"""Operators' roles and sign-ins. Each sign-in is checked against the database on every use."""

from datetime import timedelta
from typing import Literal, get_args

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, Unauthenticated
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import Operator, OperatorSession, Ticket

# Each may do all that those before it may.
OperatorRole = Literal["viewer", "support", "admin"]

SESSION_LIFETIME = timedelta(hours=8)
IDLE_LIMIT = timedelta(minutes=30)
FRESH_FOR = timedelta(minutes=5)


def start_session(db: Session, operator_id: str) -> str:
    """For someone whose passkey has just been checked. Returns the cookie's secret."""
    secret, moment = new_secret(), now()
    db.add(
        OperatorSession(
            hash=fingerprint(secret),
            operator_id=operator_id,
            seen_at=moment,
            verified_at=moment,
            expires_at=moment + SESSION_LIFETIME,
        )
    )
    return secret


def authorise(db: Session, secret: str, role: OperatorRole, *, fresh: bool) -> OperatorSession:
    found = db.execute(
        select(OperatorSession, Operator.role)
        .join(Operator)
        .where(OperatorSession.hash == fingerprint(secret), Operator.active)
        .where(OperatorSession.expires_at > now(), OperatorSession.seen_at > now() - IDLE_LIMIT)
    ).first()
    if found is None:
        raise Unauthenticated("You are not signed in as an operator.", "Sign in at /admin with your passkey.")
    session: OperatorSession = found[0]
    roles = get_args(OperatorRole)
    if roles.index(found.role) < roles.index(role):
        raise Forbidden(f"This takes the operator role {role}.", "Ask an operator who is an admin.")
    if fresh and session.verified_at <= now() - FRESH_FOR:
        raise Forbidden("A change needs a recent passkey check.", "Use your passkey.", code="passkey_needed")
    return session


def end_sessions(db: Session, operator_id: str, keep: str | None = None) -> None:
    """Deleted, not merely refused, so that nothing can bring them back."""
    db.execute(delete(OperatorSession).filter_by(operator_id=operator_id).where(OperatorSession.id != keep))
    db.execute(delete(Ticket).filter_by(operator_id=operator_id))
