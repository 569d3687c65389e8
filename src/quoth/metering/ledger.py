"""One row for each physical call: reserved before it is sent, and closed after.

    reserved ──> settled | released | unknown          unknown ──> settled | released

A call holds the most that it could cost until its real cost is known, so no order of events can overspend.
Every function here runs in its caller's write transaction, and writers run one at a time.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from quoth.errors import LimitExceeded
from quoth.metering import credits, usage
from quoth.metering.money import Prices
from quoth.metering.usage import MAX_SAFE_INTEGER, Tokens
from quoth.store.tables.base import new_id, now
from quoth.store.tables.metering import CreditAccount, ModelCall

MAX_CALLS_PER_ATTEMPT = 4096
MAX_REFERENCE_BYTES = 255
RECOVERY_GRACE = timedelta(minutes=1)
RECOVERY_BATCH = 500

_OF_ATTEMPT = ModelCall.attempt_id == bindparam("attempt")
_CALLS_MADE = select(func.count()).where(_OF_ATTEMPT)
_COUNT_BOUND = select(func.sum(ModelCall.largest_count)).where(_OF_ATTEMPT)
_STILL_OPEN = select(ModelCall).where(_OF_ATTEMPT, ModelCall.state == "reserved")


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
    # False when the counts are missing or partial, so that the reservation stands as the cost.
    is_counted: bool = False
    reference: str | None = None


def reserve(
    db: Session, payer: Payer, purpose: str, model: str, most: int | None, seconds: float
) -> ModelCall:
    """Hold `most` atoms (None: the model has no price) for a call that will end within `seconds`."""
    key = call_id = new_id("cal")
    if payer.attempt_id is not None:
        made = db.scalar(_CALLS_MADE, {"attempt": payer.attempt_id}) or 0
        if made >= MAX_CALLS_PER_ATTEMPT:
            raise LimitExceeded(
                f"One answer may take {MAX_CALLS_PER_ATTEMPT} model calls.", "Ask a narrower question."
            )
        key = f"{payer.attempt_id}:{made + 1}"
    call = ModelCall(
        id=call_id,
        idempotency_key=key,
        organisation_id=payer.organisation_id,
        person_id=payer.person_id,
        attempt_id=payer.attempt_id,
        purpose=purpose,
        model=model,
        state="reserved",
        cost=most,
        expires_at=now() + timedelta(seconds=seconds) + RECOVERY_GRACE,
    )
    if most and (account := credits.require_funds(db, payer.organisation_id, payer.person_id, most)):
        account.balance -= most
        account.reserved += most
        call.account_id, call.charged = account.id, most
    db.add(call)
    return call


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


def settle(db: Session, call_id: str, outcome: Outcome, prices: Prices | None) -> ModelCall | None:
    """Close a call, once: saying so again changes nothing. A late reply can still close an unknown one."""
    call = db.get(ModelCall, call_id)
    if call is None or call.state not in ("reserved", "unknown") or call.state == outcome.state:
        return call
    cost = prices.cost(outcome.tokens) if prices else 0
    if cost > MAX_SAFE_INTEGER or _overflows(db, call, outcome):
        # The attempt keeps its exact totals so far, and the reference leads to the provider's record.
        outcome = Outcome("settled", "accounting_recovery", reference=outcome.reference)
        cost = 0
    call.estimated = outcome.state != "released" and not outcome.is_counted
    if call.cost is not None:
        call.cost = max(cost, call.cost) if call.estimated else cost
    _charge(db, call)
    call.state, call.error_code, call.reference = outcome.state, outcome.error_code, outcome.reference
    call.usage, call.largest_count = outcome.usage, _largest_count(outcome)
    tokens = outcome.tokens
    call.input_tokens, call.cached_tokens, call.output_tokens = tokens.input, tokens.cached, tokens.output
    return call


def close_abandoned(db: Session, attempt_id: str) -> None:
    """Close what an ended attempt left open. The model is not asked again."""
    _abandon(db, db.scalars(_STILL_OPEN, {"attempt": attempt_id}).all())


def expired(db: Session) -> list[ModelCall]:
    """A batch of the calls whose senders died. Any that is still being waited for is left alone."""
    query = select(ModelCall).where(ModelCall.state == "reserved", ModelCall.expires_at < now())
    return list(db.scalars(query.limit(RECOVERY_BATCH)))


def close_expired(db: Session) -> int:
    calls = expired(db)
    _abandon(db, calls)
    return len(calls)


def _abandon(db: Session, calls: Iterable[ModelCall]) -> None:
    for call in calls:
        settle(db, call.id, Outcome("unknown", "interrupted"), None)


def _charge(db: Session, call: ModelCall) -> None:
    """Replace what the call has taken from its account with its cost."""
    if call.account_id is None or call.cost is None:
        return
    account = db.get_one(CreditAccount, call.account_id)
    # A provider that ignores the output limit can cost more than was held. The row shows it in full.
    charged = min(call.cost, call.charged + account.balance)
    if call.state == "reserved":
        account.reserved -= call.charged
    else:
        account.settled -= call.charged
    account.settled += charged
    account.balance += call.charged - charged
    call.charged = charged


def _largest_count(outcome: Outcome) -> int:
    return max(outcome.tokens.input, outcome.tokens.output, *usage.flatten(outcome.usage or {}).values())


def _overflows(db: Session, call: ModelCall, outcome: Outcome) -> bool:
    """Whether a counter, summed over the attempt, would pass the largest integer that JSON carries safely."""
    largest = _largest_count(outcome)
    if largest > MAX_SAFE_INTEGER or call.attempt_id is None or not largest:
        return largest > MAX_SAFE_INTEGER
    attempt = {"attempt": call.attempt_id}
    if int(db.scalar(_COUNT_BOUND, attempt) or 0) + largest <= MAX_SAFE_INTEGER:
        return False
    totals: Counter[str] = Counter()
    for counts in (outcome.usage, *db.scalars(select(ModelCall.usage).where(_OF_ATTEMPT), attempt)):
        tokens = usage.tokens_of(counts or {})
        totals.update(usage.flatten(counts or {}), input=tokens.input, output=tokens.output)
    return max(totals.values()) > MAX_SAFE_INTEGER


def _is_storable(reference: Any) -> bool:
    return (
        isinstance(reference, str)
        and reference.isprintable()
        and len(reference.encode()) <= MAX_REFERENCE_BYTES
    )
