"""The private hosts, and the server's folders, that members may add as sources."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from quoth.app import App
from quoth.knowledge.connectors import allowances
from quoth.platform.access.audit import audit
from quoth.platform.store.tables.sources import Allowance
from quoth.platform.store.tables.tenancy import Organisation
from quoth.service.operators.authority import MachineOwner, OperatorActor, requires
from quoth.service.operators.organisations import find_named
from quoth.service.shapes import Body, Id, Secret, Shape


class AllowedHost(Shape):
    id: str
    value: str
    organisation_id: str | None


class NewHost(Body):
    host: Secret
    # Left out, it is allowed for every organisation.
    organisation_id: Id | None = None


class AllowanceListing(Shape):
    id: str
    kind: allowances.Kind
    value: str
    organisation_id: str | None


@requires("viewer")
def list_allowed_hosts(app: App, operator: OperatorActor) -> list[AllowedHost]:
    with app.database.read() as db:
        rows = db.scalars(select(Allowance).filter_by(kind="host").order_by(Allowance.value))
        return [AllowedHost.model_validate(row) for row in rows]


def list_allowances(app: App, owner: MachineOwner) -> list[AllowanceListing]:
    """Hosts and folders."""
    with app.database.read() as db:
        return [AllowanceListing.model_validate(row) for row in db.scalars(select(Allowance))]


@requires("admin", fresh_passkey=True)
def allow_host(app: App, operator: OperatorActor, request: NewHost) -> str:
    return _allow(app, operator, "host", request.host, request.organisation_id)


def allow_folder(app: App, owner: MachineOwner, folder: str, organisation: str | None) -> str:
    """Returns its real path. Not for the console, as it lets members read the server's own files."""
    return _allow(app, owner, "folder", folder, organisation)


@requires("admin", fresh_passkey=True)
def disallow_host(app: App, operator: OperatorActor, host: Annotated[str, Field(max_length=1000)]) -> None:
    """For every organisation. Its sources keep what they have, and stop syncing."""
    _disallow(app, operator, "host", host)


def disallow_folder(app: App, owner: MachineOwner, folder: str) -> None:
    _disallow(app, owner, "folder", folder)


def _allow(
    app: App, operator: OperatorActor, kind: allowances.Kind, value: str, organisation: str | None
) -> str:
    with operator.write(app) as db:
        only_for = find_named(db, Organisation, organisation).id if organisation else None
        value = allowances.allow(db, kind, value, only_for)
        audit(db, only_for, None, "allowed", **{kind: value})
        return value


def _disallow(app: App, operator: OperatorActor, kind: allowances.Kind, value: str) -> None:
    with operator.write(app) as db:
        allowances.disallow(db, kind, value)
        audit(db, None, None, "disallowed", **{kind: value})
