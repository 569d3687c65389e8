"""Other operators."""

from fastapi import APIRouter

from quoth.interfaces.api.console.guard import Admin
from quoth.interfaces.api.dependencies import Quoth
from quoth.platform.identity.operators import OperatorRole
from quoth.service.operations import operators
from quoth.service.shapes import Body, Link, Name, Shape

router = APIRouter(prefix="/operators")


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


@router.get("")
def list_operators(app: Quoth, _: Admin) -> list[OperatorInfo]:
    with app.database.read() as db:
        return [OperatorInfo.model_validate(each) for each in operators.list_operators(db)]


@router.post("", status_code=201)
def invite_operator(app: Quoth, me: Admin, body: NewOperator) -> Link:
    with me.write() as db:
        return Link(url=operators.invite(db, app.settings, body.name, body.role))


@router.patch("/{operator_id}", status_code=204)
def update_operator(me: Admin, operator_id: str, body: OperatorChange) -> None:
    with me.write() as db:
        operator = operators.find_operator(db, operator_id)
        if body.role is not None:
            operators.set_role(db, operator, body.role)
        if body.active is not None:
            operators.set_active(db, operator, active=body.active)


@router.post("/{operator_id}/recovery", status_code=201)
def recover_operator(app: Quoth, me: Admin, operator_id: str) -> Link:
    """Forgets their passkeys, ends their sign-ins, and returns a new invitation."""
    with me.write() as db:
        return Link(url=operators.recover(db, app.settings, operators.find_operator(db, operator_id)))
