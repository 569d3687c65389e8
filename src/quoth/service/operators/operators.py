"""Operators' accounts."""

from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.base.names import check_name
from quoth.base.settings import Settings
from quoth.platform import links
from quoth.platform.access.audit import acting_operator, audit
from quoth.platform.identity import tickets
from quoth.platform.identity.operators import OperatorRole, end_sessions
from quoth.platform.identity.passkeys import relying_party
from quoth.platform.store.tables.operators import Operator, Passkey
from quoth.service.operators.authority import OperatorActor, requires
from quoth.service.shapes import Body, Link, Name, Shape


class OperatorInfo(Shape):
    id: str
    name: str
    role: OperatorRole
    active: bool
    passkeys: int


class NewOperator(Body):
    name: Name
    role: OperatorRole


class OperatorChange(Body):
    role: OperatorRole | None = None
    active: bool | None = None


@requires("admin")
def list_operators(app: App, operator: OperatorActor) -> list[OperatorInfo]:
    held = select(func.count()).where(Passkey.operator_id == Operator.id).scalar_subquery().label("passkeys")
    query = select(Operator.id, Operator.name, Operator.role, Operator.active, held).order_by(Operator.name)
    with app.database.read() as db:
        return [OperatorInfo.model_validate(row) for row in db.execute(query)]


@requires("admin", fresh_passkey=True)
def invite_operator(app: App, operator: OperatorActor, request: NewOperator) -> Link:
    """Returns the link at which they register a passkey."""
    name = check_name(request.name, "operator")
    with operator.write(app) as db:
        if _named(db, name):
            raise Conflict(
                f"There is already an operator {name!r}.", "For a new link, recover their account."
            )
        db.add(invited := Operator(name=name, role=request.role))
        db.flush()
        audit(db, None, None, "operator_invited", operator=invited.id, role=request.role)
        return _invitation(db, app.settings, invited)


@requires("admin", fresh_passkey=True)
def update_operator(app: App, operator: OperatorActor, operator_id: str, request: OperatorChange) -> None:
    with operator.write(app) as db:
        other = _other_operator(db, operator_id)
        if request.role is not None:
            if request.role != "admin":
                tickets.withdraw_issued(db, other.id)
            other.role = request.role
            audit(db, None, None, "operator_role", operator=other.id, role=request.role)
        if request.active is not None:
            if not request.active:
                _shut_out(db, other)
            other.active = request.active
            audit(db, None, None, "operator_active", operator=other.id, active=request.active)


@requires("admin", fresh_passkey=True)
def recover_operator(app: App, operator: OperatorActor, operator_id: str) -> Link:
    """Forgets their passkeys, ends their sign-ins, and returns a new invitation."""
    with operator.write(app) as db:
        other = _other_operator(db, operator_id)
        if not other.active:
            raise Conflict("That operator is disabled.", "Enable them first.")
        _shut_out(db, other)
        db.execute(delete(Passkey).filter_by(operator_id=other.id))
        audit(db, None, None, "operator_recovery", operator=other.id)
        return _invitation(db, app.settings, other)


def _other_operator(db: Session, name_or_id: str) -> Operator:
    found = _named(db, name_or_id)
    if found is None:
        raise NotFound("There is no such operator.", "`quoth admin operators list` shows them.")
    # This also means that the console always leaves an admin who can sign in.
    if found.id == acting_operator(db):
        raise Conflict("You cannot change your own operator account.", "Ask another admin to.")
    return found


def _named(db: Session, name: str) -> Operator | None:
    is_theirs = or_(Operator.id == name, func.lower(Operator.name) == func.lower(name.strip()))
    return db.scalar(select(Operator).where(is_theirs))


def _invitation(db: Session, settings: Settings, operator: Operator) -> Link:
    # Refuses now what the browser would refuse later.
    relying_party(db, settings)
    secret = tickets.issue(db, "invitation", operator.id, issued_by=acting_operator(db))
    return Link(url=links.link(db, settings, links.OPERATOR_INVITATION, secret))


def _shut_out(db: Session, operator: Operator) -> None:
    end_sessions(db, operator.id)
    tickets.withdraw_issued(db, operator.id)
