"""The audit log: who changed which permission. It holds ids and states, never content."""

from typing import Any

from sqlalchemy.orm import Session

from quoth.store.tables.tenancy import AuditEvent


def audit(db: Session, organisation_id: str, actor_id: str | None, action: str, **detail: Any) -> None:
    """No actor means an operator, at the command line."""
    db.add(AuditEvent(organisation_id=organisation_id, actor_id=actor_id, action=action, detail=detail))
