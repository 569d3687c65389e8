"""The organisation's one control over Q&A."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden
from quoth.platform.access.audit import audit
from quoth.platform.store.tables.tenancy import QaSwitch


@dataclass(frozen=True, slots=True)
class Switch:
    enabled: bool
    # 0 until it is first set.
    version: int


def read_switch(db: Session, organisation_id: str) -> Switch:
    row = db.get(QaSwitch, organisation_id)
    return Switch(row.enabled, row.version) if row else Switch(False, 0)


def set_switch(db: Session, organisation_id: str, person_id: str | None, *, enabled: bool) -> Switch:
    before = read_switch(db, organisation_id)
    db.merge(QaSwitch(organisation_id=organisation_id, enabled=enabled, version=before.version + 1))
    audit(db, organisation_id, person_id, "qa_switch", before=before.enabled, after=enabled)
    return Switch(enabled, before.version + 1)


def require_switch_on(db: Session, organisation_id: str) -> int:
    """Return the version of the switch that allows this question."""
    switch = read_switch(db, organisation_id)
    if not switch.enabled:
        raise Forbidden(
            "Questions are switched off for this organisation.",
            "An organisation admin can switch them on.",
            code="organisation_disabled",
        )
    return switch.version
