"""The audit log: who changed which permission. It holds ids and states, never content."""

from typing import Any

from sqlalchemy.orm import Session

from quoth.platform.store.tables.tenancy import AuditEvent


def audit(db: Session, organisation_id: str | None, actor_id: str | None, action: str, **detail: Any) -> None:
    """No actor means an operator. No organisation means the installation as a whole."""
    db.add(
        AuditEvent(
            organisation_id=organisation_id,
            actor_id=actor_id,
            operator_id=acting_operator(db),
            action=action,
            detail=detail,
        )
    )


def act_as(db: Session, operator_id: str) -> None:
    """Names the operator behind all that this transaction does."""
    db.info["operator_id"] = operator_id


def acting_operator(db: Session) -> str | None:
    """None at the command line, where the authority is access to the data folder."""
    operator_id: str | None = db.info.get("operator_id")
    return operator_id
