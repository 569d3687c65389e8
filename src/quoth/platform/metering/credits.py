"""An organisation's credits and its people's monthly limits. Both are optional; `funds` applies them."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, bindparam, case, delete, func, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import InvalidInput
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
_OF_ACCOUNT = (CreditAccount.id, CreditAccount.granted, CreditAccount.balance, CreditAccount.reserved)
_LIMITS = select(
    *(_ACCOUNT.with_only_columns(column).scalar_subquery() for column in _OF_ACCOUNT),
    _LIMIT.scalar_subquery(),
)
_HELD = case((ModelCall.state == "reserved", ModelCall.cost))
_TAKEN = select(func.sum(ModelCall.cost), func.sum(_HELD)).where(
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
    taken, held = taken_this_month(db, organisation_id, person_id)
    return Allowance(optional_credits(limit), to_credits(taken - held))


def limits_of(db: Session, organisation_id: str, person_id: str | None) -> Row[*tuple[Any, ...]]:
    """In one query: the account's id, granted, balance and reserved, and the monthly limit. Null where there is none."""
    return db.connection().execute(_LIMITS, {"organisation": organisation_id, "person": person_id}).one()


def taken_this_month(db: Session, organisation_id: str, person_id: str) -> tuple[int, int]:
    """All that counts against a person's limit, and the part of it that is only held, for calls under way."""
    since = now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    whose = {"organisation": organisation_id, "person": person_id, "since": since}
    taken, held = db.connection().execute(_TAKEN, whose).one()
    return int(taken or 0), int(held or 0)
