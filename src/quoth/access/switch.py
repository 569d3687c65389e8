"""The organisation's one control over Q&A."""

from sqlalchemy.orm import Session

from quoth.errors import Forbidden
from quoth.store.tables.tenancy import AuditEvent, QaSwitch


def set_switch(db: Session, organisation_id: str, person_id: str, *, enabled: bool) -> None:
    before = db.get(QaSwitch, organisation_id)
    change = {"before": bool(before and before.enabled), "after": enabled}
    version = before.version + 1 if before else 1
    db.merge(QaSwitch(organisation_id=organisation_id, enabled=enabled, version=version))
    db.add(AuditEvent(organisation_id=organisation_id, actor_id=person_id, action="qa_switch", detail=change))


def require_switch_on(db: Session, organisation_id: str) -> int:
    """Return the version of the switch that allows this question."""
    switch = db.get(QaSwitch, organisation_id)
    if switch is None or not switch.enabled:
        raise Forbidden(
            "Questions are switched off for this organisation.",
            "An organisation admin can switch them on.",
            code="organisation_disabled",
        )
    return switch.version
