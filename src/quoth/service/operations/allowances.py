"""Changes to where sources may point."""

from sqlalchemy.orm import Session

from quoth.knowledge.connectors import allowances
from quoth.platform.access.audit import audit
from quoth.platform.store.tables.tenancy import Organisation
from quoth.service.operations.tenancy import find_named


def allow(db: Session, kind: allowances.Kind, value: str, organisation: str | None) -> str:
    """No organisation means every one."""
    only = find_named(db, Organisation, organisation).id if organisation else None
    value = allowances.allow(db, kind, value, only)
    audit(db, only, None, "allowed", **{kind: value})
    return value


def disallow(db: Session, kind: allowances.Kind, value: str) -> None:
    allowances.disallow(db, kind, value)
    audit(db, None, None, "disallowed", **{kind: value})
