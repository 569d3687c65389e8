"""One row for each physical call: reserved before it is sent, and closed after.

    reserved ──> settled | released | unknown          unknown ──> settled | released

A call holds the most that it could cost until it is closed, so calls at the same time cannot overspend. One whose
counts never come is charged an estimate of its input and of the output that arrived, which its row keeps up to date.
Every function here runs in its caller's write transaction, and writers run one at a time.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Row, bindparam, func, insert, select, update
from sqlalchemy.orm import Session, aliased

from quoth.base.errors import LimitExceeded
from quoth.platform.metering import usage
from quoth.platform.metering.money import Prices
from quoth.platform.metering.usage import MAX_SAFE_INTEGER, Tokens
from quoth.platform.store.tables.base import new_id, now
from quoth.platform.store.tables.metering import CreditAccount, ModelCall

MAX_CALLS_PER_ATTEMPT = 4096
MAX_REFERENCE_BYTES = 255
RECOVERY_GRACE = timedelta(minutes=1)
RECOVERY_BATCH = 500

# Built once and run without the ORM, which would double the time that each call holds the write lock.
_OF_ATTEMPT = ModelCall.attempt_id == bindparam("attempt")
_CALLS_MADE = select(func.count()).where(_OF_ATTEMPT)
_STILL_OPEN = select(ModelCall.id).where(_OF_ATTEMPT, ModelCall.state == "reserved")
_SIBLING = aliased(ModelCall)
_CALL = select(
    *(
        ModelCall.id,
        ModelCall.state,
        ModelCall.attempt_id,
        ModelCall.cost,
        ModelCall.account_id,
        ModelCall.charged,
    ),
    *(ModelCall.cost_so_far, ModelCall.input_tokens, ModelCall.cached_tokens, ModelCall.output_tokens),
    select(CreditAccount.balance)
    .where(CreditAccount.id == ModelCall.account_id)
    .scalar_subquery()
    .label("balance"),
    select(func.sum(_SIBLING.largest_count))
    .where(_SIBLING.attempt_id == ModelCall.attempt_id)
    .scalar_subquery()
    .label("count_bound"),
).where(ModelCall.id == bindparam("call"))
_OPEN = insert(ModelCall)
_CLOSE = update(ModelCall).where(ModelCall.id == bindparam("call"))
_NOTE = _CLOSE.where(ModelCall.state == "reserved")
_MOVE = (
    update(CreditAccount)
    .where(CreditAccount.id == bindparam("account"))
    .values(
        balance=CreditAccount.balance - bindparam("reserving") - bindparam("settling"),
        reserved=CreditAccount.reserved + bindparam("reserving"),
        settled=CreditAccount.settled + bindparam("settling"),
    )
)


@dataclass(frozen=True, slots=True)
class Payer:
    organisation_id: str
    person_id: str | None = None
    attempt_id: str | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a call ended. It holds no content."""

    state: str
    error_code: str | None = None
    usage: dict[str, Any] | None = None
    tokens: Tokens = Tokens()  # noqa: RUF009 (frozen)
    # False when the counts are missing or partial, so that `tokens` is an estimate.
    is_counted: bool = False
    reference: str | None = None


@dataclass(frozen=True, slots=True)
class Reservation:
    id: str
    idempotency_key: str


@dataclass(frozen=True, slots=True)
class Settlement:
    """What was written, which for an outcome that overflows is not what was reported."""

    outcome: Outcome
    cost: int | None


@dataclass(frozen=True, slots=True)
class Hold:
    """What is set aside for a call, and what it is charged if nothing more is heard of it."""

    # None for a model without a price.
    prices: Prices | None
    atoms: int
    sent: Tokens
    account_id: str | None = None


def reserve(db: Session, payer: Payer, purpose: str, model: str, hold: Hold, seconds: float) -> Reservation:
    """Open a call that will end within `seconds`. The hold must fit the funds, as read in this transaction."""
    connection = db.connection()
    key = call_id = new_id("cal")
    if payer.attempt_id is not None:
        made = connection.scalar(_CALLS_MADE, {"attempt": payer.attempt_id}) or 0
        if made >= MAX_CALLS_PER_ATTEMPT:
            raise LimitExceeded(
                f"One answer may take {MAX_CALLS_PER_ATTEMPT} model calls.", "Ask a narrower question."
            )
        key = f"{payer.attempt_id}:{made + 1}"
    account_id = hold.account_id if hold.atoms else None
    if account_id is not None:
        connection.execute(_MOVE, {"account": account_id, "reserving": hold.atoms, "settling": 0})
    call = {
        "id": call_id,
        "idempotency_key": key,
        "organisation_id": payer.organisation_id,
        "person_id": payer.person_id,
        "for_person": payer.person_id is not None,
        "attempt_id": payer.attempt_id,
        "purpose": purpose,
        "model": model,
        "state": "reserved",
        "cost": hold.atoms if hold.prices else None,
        "account_id": account_id,
        "charged": hold.atoms if account_id else 0,
        "expires_at": now() + timedelta(seconds=seconds) + RECOVERY_GRACE,
    }
    connection.execute(_OPEN, call | _so_far(hold.sent, hold.prices))
    return Reservation(call_id, key)


def note_progress(db: Session, call_id: str, tokens: Tokens, prices: Prices | None) -> None:
    """Record what an open call has used so far, in case its sender dies."""
    db.connection().execute(_NOTE, {"call": call_id} | _so_far(tokens, prices))


def read_reply(idempotency_key: str, body: Any, error_code: str | None, *, generates: bool) -> Outcome:
    """A reply's accounting. What breaks the contract is dropped and named; what is sound is kept."""
    reported = body if isinstance(body, dict) else {}
    counts, valid = usage.project(reported.get("usage"))
    is_counted = valid and usage.is_complete(counts, generates=generates)
    # A refusal without usage is not charged for.
    state = "released" if error_code and valid and not counts else "settled"
    reference = reported.get("id")
    if reference is not None and not _is_storable(reference):
        reference = f"kqa_request_sha256_{hashlib.sha256(idempotency_key.encode()).hexdigest()}"
        valid = False
    code = error_code if valid else "accounting_recovery"
    return Outcome(state, code, counts or None, usage.tokens_of(counts), is_counted, reference)


def settle(db: Session, call_id: str, outcome: Outcome, prices: Prices | None) -> Settlement | None:
    """Close a call, once: saying so again changes nothing. A late reply can still close an unknown one."""
    call = db.connection().execute(_CALL, {"call": call_id}).first()
    if call is None or call.state not in ("reserved", "unknown"):
        return None
    counted = prices.cost(outcome.tokens) if prices else 0
    if counted > MAX_SAFE_INTEGER or _overflows(db, call, outcome):
        # The attempt keeps its exact totals so far, and the reference leads to the provider's record.
        outcome, counted = (
            Outcome("settled", "accounting_recovery", reference=outcome.reference),
            _estimate(call),
        )
    return _close(db, call, outcome, counted)


def _close(db: Session, call: Row[*tuple[Any, ...]], outcome: Outcome, counted: int) -> Settlement:
    estimated = outcome.state != "released" and not outcome.is_counted
    # An estimate can be too high, but never more than the call was allowed.
    is_capped = estimated and call.state == "reserved"
    cost = None if call.cost is None else min(counted, call.cost) if is_capped else counted
    closed = {
        "call": call.id,
        "state": outcome.state,
        "error_code": outcome.error_code,
        "reference": outcome.reference,
        "usage": outcome.usage,
        "largest_count": _largest_count(outcome),
        "input_tokens": outcome.tokens.input,
        "cached_tokens": outcome.tokens.cached,
        "output_tokens": outcome.tokens.output,
        "cost": cost,
        "cost_so_far": None,
        "estimated": estimated,
        "charged": _charge(db, call, cost or 0),
    }
    db.connection().execute(_CLOSE, closed)
    return Settlement(outcome, cost)


def close_abandoned(db: Session, attempt_id: str) -> None:
    """Close what an ended attempt left open. The model is not asked again."""
    _abandon(db, db.connection().scalars(_STILL_OPEN, {"attempt": attempt_id}).all())


def expired(db: Session) -> Sequence[str]:
    """A batch of the calls whose senders died. Any that is still being waited for is left alone."""
    query = select(ModelCall.id).where(ModelCall.state == "reserved", ModelCall.expires_at < now())
    return db.scalars(query.limit(RECOVERY_BATCH)).all()


def close_expired(db: Session) -> int:
    call_ids = expired(db)
    _abandon(db, call_ids)
    return len(call_ids)


def _abandon(db: Session, call_ids: Sequence[str]) -> None:
    """Without their senders, there is only what each row has noted to go by."""
    for call_id in call_ids:
        call = db.connection().execute(_CALL, {"call": call_id}).one()
        noted = Tokens(call.input_tokens, call.output_tokens, call.cached_tokens)
        _close(db, call, Outcome("unknown", "interrupted", tokens=noted), _estimate(call))


def _so_far(tokens: Tokens, prices: Prices | None) -> dict[str, int | None]:
    return {
        "input_tokens": tokens.input,
        "cached_tokens": tokens.cached,
        "output_tokens": tokens.output,
        "cost_so_far": min(prices.cost(tokens), MAX_SAFE_INTEGER) if prices else None,
    }


def _estimate(call: Row[*tuple[Any, ...]]) -> int:
    """What the row says that the call has cost. One that was reserved by 0.1.0 knows only its hold."""
    return int((call.cost if call.cost_so_far is None else call.cost_so_far) or 0)


def _charge(db: Session, call: Row[*tuple[Any, ...]], cost: int) -> int:
    """Replace what the call has taken from its account with its cost, and return what it has taken now."""
    if call.account_id is None:
        return 0
    # A provider that ignores the output limit can cost more than was held. The row shows it in full.
    charged: int = min(cost, call.charged + call.balance)
    held, paid = (call.charged, 0) if call.state == "reserved" else (0, call.charged)
    db.connection().execute(
        _MOVE, {"account": call.account_id, "reserving": -held, "settling": charged - paid}
    )
    return charged


def _largest_count(outcome: Outcome) -> int:
    return max(outcome.tokens.input, outcome.tokens.output, *usage.flatten(outcome.usage or {}).values())


def _overflows(db: Session, call: Row[*tuple[Any, ...]], outcome: Outcome) -> bool:
    """Whether a counter, summed over the attempt, would pass the largest integer that JSON carries safely."""
    if int(call.count_bound or 0) + _largest_count(outcome) <= MAX_SAFE_INTEGER:
        return False
    counted = select(ModelCall.usage, ModelCall.input_tokens, ModelCall.output_tokens)
    others = db.execute(counted.where(_OF_ATTEMPT, ModelCall.id != call.id), {"attempt": call.attempt_id})
    totals: Counter[str] = Counter()
    for counts, given, written in ((outcome.usage, outcome.tokens.input, outcome.tokens.output), *others):
        totals.update(usage.flatten(counts or {}), input=given, output=written)
    return max(totals.values()) > MAX_SAFE_INTEGER


def _is_storable(reference: Any) -> bool:
    return (
        isinstance(reference, str)
        and reference.isprintable()
        and len(reference.encode()) <= MAX_REFERENCE_BYTES
    )
