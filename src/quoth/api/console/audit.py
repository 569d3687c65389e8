"""The audit log of the whole installation."""

from fastapi import APIRouter
from sqlalchemy import select

from quoth.api.console.guard import Admin
from quoth.api.dependencies import Quoth
from quoth.api.organisations import AuditEntry
from quoth.api.paging import Offset
from quoth.api.wire import PageSize
from quoth.store.tables.tenancy import AuditEvent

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
