"""The audit log of the whole installation."""

from sqlalchemy import select

from quoth.app import App
from quoth.platform.store.tables.tenancy import AuditEvent
from quoth.service.operators.authority import OperatorActor, requires
from quoth.service.people.organisations import AuditEntry
from quoth.service.shapes import Offset, PageSize


class InstallationAuditEntry(AuditEntry):
    organisation_id: str | None


@requires("admin")
def list_all_audit_events(
    app: App, operator: OperatorActor, offset: Offset = 0, limit: PageSize = 100
) -> list[InstallationAuditEntry]:
    """Newest first. An entry with no actor and no operator came from the command line."""
    query = select(AuditEvent).order_by(AuditEvent.created_at.desc(), AuditEvent.id)
    with app.database.read() as db:
        rows = db.scalars(query.offset(offset).limit(limit))
        return [InstallationAuditEntry.model_validate(row) for row in rows]
