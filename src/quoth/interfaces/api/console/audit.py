"""The audit log of the whole installation."""

from fastapi import APIRouter
from sqlalchemy import select

from quoth.interfaces.api.console.guard import Admin
from quoth.interfaces.api.dependencies import Quoth
from quoth.interfaces.api.organisations import AuditEntry
from quoth.platform.store.tables.tenancy import AuditEvent
from quoth.service.shapes import Offset, PageSize

router = APIRouter()


class InstallationAuditEntry(AuditEntry):
    organisation_id: str | None


@router.get("/audit")
def list_all_audit_events(
    app: Quoth, _: Admin, offset: Offset = 0, limit: PageSize = 100
) -> list[InstallationAuditEntry]:
    """Newest first. An entry with no actor and no operator came from the command line."""
    query = select(AuditEvent).order_by(AuditEvent.created_at.desc(), AuditEvent.id)
    with app.database.read() as db:
        rows = db.scalars(query.offset(offset).limit(limit))
        return [InstallationAuditEntry.model_validate(row) for row in rows]
