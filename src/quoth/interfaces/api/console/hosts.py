"""Git hosts that members may add although they are not public. Folders stay with the command line."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from quoth.interfaces.api.console.guard import Admin, Viewer
from quoth.interfaces.api.dependencies import Quoth
from quoth.platform.store.tables.sources import Allowance
from quoth.service.operations import allowances
from quoth.service.shapes import Body, Id, Secret, Shape

router = APIRouter()


class AllowedHost(Shape):
    id: str
    value: str
    organisation_id: str | None


class NewHost(Body):
    host: Secret
    # Left out, it is allowed for every organisation.
    organisation_id: Id | None = None


@router.get("/hosts")
def list_allowed_hosts(app: Quoth, _: Viewer) -> list[AllowedHost]:
    with app.database.read() as db:
        rows = db.scalars(select(Allowance).filter_by(kind="host").order_by(Allowance.value))
        return [AllowedHost.model_validate(row) for row in rows]


@router.post("/hosts", status_code=204)
def allow_host(me: Admin, body: NewHost) -> None:
    with me.write() as db:
        allowances.allow(db, "host", body.host, body.organisation_id)


@router.delete("/hosts", status_code=204)
def disallow_host(me: Admin, host: Annotated[str, Query(max_length=1000)]) -> None:
    """For every organisation. Its sources keep what they have, and stop syncing."""
    with me.write() as db:
        allowances.disallow(db, "host", host)
