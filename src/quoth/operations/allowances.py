"""Changes to where sources may point."""

from sqlalchemy.orm import Session

from quoth.access.audit import audit
from quoth.operations.tenancy import find_named
from quoth.sources import allowances
from quoth.store.tables.tenancy import Organisation


def allow(db: Session, kind: allowances.Kind, value: str, organisation: str | None) -> str:
    """No organisation means every one."""
    only = find_named(db, Organisation, organisation).id if organisation else None
    value = allowances.allow(db, kind, value, only)
    audit(db, only, None, "allowed", **{kind: value})
    return value


def disallow(db: Session, kind: allowances.Kind, value: str) -> None:
    allowances.disallow(db, kind, value)
    audit(db, None, None, "disallowed", **{kind: value})
