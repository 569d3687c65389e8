"""An organisation's credits and its people's monthly limits. Both are optional, and bind only priced calls."""

from dataclasses import dataclass

from sqlalchemy import bindparam, delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, InvalidInput
from quoth.platform.access.audit import audit
from quoth.platform.metering.money import MAX_ATOMS, optional_credits, to_credits
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.metering import CreditAccount, ModelCall, MonthlyLimit

_ACCOUNT = select(CreditAccount).where(CreditAccount.organisation_id == bindparam("organisation"))
_LIMIT = (
    select(MonthlyLimit.atoms)
    .where(MonthlyLimit.organisation_id == bindparam("organisation"))
    .where(or_(MonthlyLimit.person_id == bindparam("person"), MonthlyLimit.person_id.is_(None)))
    .order_by(MonthlyLimit.person_id.is_(None))
    .limit(1)
)
_FUNDS = select(
    _ACCOUNT.with_only_columns(CreditAccount.id).scalar_subquery(),
    _ACCOUNT.with_only_columns(CreditAccount.balance).scalar_subquery(),
    _LIMIT.scalar_subquery(),
)
# Open and unknown calls count at the most that they could cost.
_SPENT = select(func.sum(ModelCall.cost)).where(
    ModelCall.person_id == bindparam("person"),
    ModelCall.created_at >= bindparam("since"),
    ModelCall.organisation_id == bindparam("organisation"),
)


@dataclass(frozen=True, slots=True)
class Credits:
    granted: str
    balance: str
    reserved: str
    settled: str


@dataclass(frozen=True, slots=True)
class Allowance:
    """One person's calendar month, in UTC."""

    monthly_limit: str | None
    spent: str


def find_account(db: Session, organisation_id: str) -> CreditAccount | None:
    return db.scalar(_ACCOUNT, {"organisation": organisation_id})


def credits_of(db: Session, organisation_id: str) -> Credits | None:
    """None if the organisation has no credit limit."""
    account = find_account(db, organisation_id)
    if account is None:
        return None
    return Credits(*(to_credits(getattr(account, name)) for name in Credits.__slots__))


def grant(db: Session, organisation_id: str, atoms: int) -> None:
    """Add credits, or with a negative amount take unspent ones back. The first grant starts the limit."""
    account = find_account(db, organisation_id)
    balance, granted = (account.balance, account.granted) if account else (0, 0)
    if balance + atoms < 0:
        raise InvalidInput(f"Only {to_credits(balance)} credits are unspent.", "Withdraw no more than that.")
    if granted + atoms > MAX_ATOMS:
        raise InvalidInput("An organisation can be granted a billion credits in all.", "Grant fewer.")
    if account is None:
        db.add(account := CreditAccount(organisation_id=organisation_id, reserved=0, settled=0))
    account.balance, account.granted = balance + atoms, granted + atoms
    action = "credits_granted" if atoms >= 0 else "credits_withdrawn"
    audit(db, organisation_id, None, action, credits=to_credits(abs(atoms)))


def set_monthly_limit(
    db: Session, organisation_id: str, person_id: str | None, atoms: int | None, *, by: str | None
) -> None:
    """For one person, or for everyone without a limit of their own. No amount removes it."""
    db.execute(delete(MonthlyLimit).filter_by(organisation_id=organisation_id, person_id=person_id))
    if atoms is not None:
        db.add(MonthlyLimit(organisation_id=organisation_id, person_id=person_id, atoms=atoms))
    audit(db, organisation_id, by, "monthly_limit", person=person_id, credits=optional_credits(atoms))


def allowance_of(db: Session, organisation_id: str, person_id: str) -> Allowance:
    limit = db.scalar(_LIMIT, {"organisation": organisation_id, "person": person_id})
    return Allowance(optional_credits(limit), to_credits(_spent(db, organisation_id, person_id)))


def require_funds(db: Session, organisation_id: str, person_id: str | None, atoms: int) -> str | None:
    """Raise unless this much can be spent now. Returns the id of the account to take it from, if there is one."""
    funds = db.connection().execute(_FUNDS, {"organisation": organisation_id, "person": person_id})
    account_id, balance, limit = funds.one()
    if account_id is not None and balance < atoms:
        raise Forbidden(
            "The organisation has too few credits left for this model.",
            "Ask the operator for more, or use a model without a price.",
            code="credits_exhausted",
        )
    if person_id and limit is not None and _spent(db, organisation_id, person_id) + atoms > limit:
        raise Forbidden(
            f"Too little is left of your monthly limit of {to_credits(limit)} credits for this model.",
            "Ask an organisation admin to raise it, or use a model without a price.",
            code="monthly_limit_reached",
        )
    return None if account_id is None else str(account_id)


def _spent(db: Session, organisation_id: str, person_id: str) -> int:
    since = now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return int(db.scalar(_SPENT, {"organisation": organisation_id, "person": person_id, "since": since}) or 0)
