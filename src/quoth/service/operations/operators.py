"""Managing operators' accounts."""

from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, NotFound
from quoth.base.settings import Settings
from quoth.knowledge.sources.origins import check_name
from quoth.platform import links
from quoth.platform.access.audit import acting_operator, audit
from quoth.platform.identity import tickets
from quoth.platform.identity.operators import OperatorRole, end_sessions
from quoth.platform.identity.passkeys import RelyingParty
from quoth.platform.store.tables.operators import Operator, Passkey


def relying_party(db: Session, settings: Settings) -> RelyingParty:
    return RelyingParty.at(links.base_url(db, settings))


def list_operators(db: Session) -> list[dict[str, object]]:
    held = select(func.count()).where(Passkey.operator_id == Operator.id).scalar_subquery().label("passkeys")
    query = select(Operator.id, Operator.name, Operator.role, Operator.active, held).order_by(Operator.name)
    return [row._asdict() for row in db.execute(query)]


def find_operator(db: Session, name_or_id: str) -> Operator:
    if (operator := _named(db, name_or_id)) is None:
        raise NotFound("There is no such operator.", "`quoth admin operators list` shows them.")
    return operator


def invite(db: Session, settings: Settings, name: str, role: OperatorRole) -> str:
    """Returns the link at which they register a passkey."""
    if _named(db, name := check_name(name, "operator")):
        raise Conflict(f"There is already an operator {name!r}.", "For a new link, recover their account.")
    db.add(operator := Operator(name=name, role=role))
    db.flush()
    audit(db, None, None, "operator_invited", operator=operator.id, role=role)
    return _invitation(db, settings, operator)


def recover(db: Session, settings: Settings, operator: Operator) -> str:
    """Forget their passkeys and end their sign-ins. Returns a new link."""
    _refuse_own(db, operator)
    if not operator.active:
        raise Conflict("That operator is disabled.", "Enable them first.")
    _shut_out(db, operator)
    db.execute(delete(Passkey).filter_by(operator_id=operator.id))
    audit(db, None, None, "operator_recovery", operator=operator.id)
    return _invitation(db, settings, operator)


def set_role(db: Session, operator: Operator, role: OperatorRole) -> None:
    _refuse_own(db, operator)
    if role != "admin":
        tickets.withdraw_issued(db, operator.id)
    operator.role = role
    audit(db, None, None, "operator_role", operator=operator.id, role=role)


def set_active(db: Session, operator: Operator, *, active: bool) -> None:
    _refuse_own(db, operator)
    if not active:
        _shut_out(db, operator)
    operator.active = active
    audit(db, None, None, "operator_active", operator=operator.id, active=active)


def _named(db: Session, name: str) -> Operator | None:
    is_theirs = or_(Operator.id == name, func.lower(Operator.name) == func.lower(name.strip()))
    return db.scalar(select(Operator).where(is_theirs))


def _invitation(db: Session, settings: Settings, operator: Operator) -> str:
    # Refuses now what the browser would refuse later.
    relying_party(db, settings)
    secret = tickets.issue(db, "invitation", operator.id, issued_by=acting_operator(db))
    return links.link(db, settings, links.OPERATOR_INVITATION, secret)


def _shut_out(db: Session, operator: Operator) -> None:
    end_sessions(db, operator.id)
    tickets.withdraw_issued(db, operator.id)


def _refuse_own(db: Session, operator: Operator) -> None:
    # This also means that the console always leaves an admin who can sign in.
    if acting_operator(db) == operator.id:
        raise Conflict("You cannot change your own operator account.", "Ask another admin to.")
