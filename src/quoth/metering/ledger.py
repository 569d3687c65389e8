"""One row for each physical call: reserved before it is sent, and closed after."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from quoth.errors import LimitExceeded
from quoth.metering import usage
from quoth.store.tables.base import new_id
from quoth.store.tables.metering import ModelCall

MAX_CALLS_PER_ATTEMPT = 4096
MAX_REFERENCE_BYTES = 255


@dataclass(frozen=True, slots=True)
class Payer:
    organisation_id: str
    person_id: str | None = None
    attempt_id: str | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Calls that may have been charged for, although no reply came.
    unknown_calls: int = 0


def reserve(db: Session, payer: Payer, purpose: str, model: str) -> ModelCall:
    key = call_id = new_id("cal")
    if payer.attempt_id is not None:
        made = db.scalar(select(func.count()).where(ModelCall.attempt_id == payer.attempt_id)) or 0
        if made >= MAX_CALLS_PER_ATTEMPT:
            raise LimitExceeded(
                f"One answer may take {MAX_CALLS_PER_ATTEMPT} model calls.", "Ask a narrower question."
            )
        key = f"{payer.attempt_id}:{made + 1}"
    call = ModelCall(id=call_id, idempotency_key=key, purpose=purpose, model=model, state="reserved")
    call.organisation_id, call.person_id, call.attempt_id = (
        payer.organisation_id,
        payer.person_id,
        payer.attempt_id,
    )
    db.add(call)
    return call


def settle(db: Session, call: ModelCall, body: Any, error_code: str | None) -> bool:
    """Record a reply. Returns False if its accounting broke the contract; what was sound is still kept."""
    reported = body if isinstance(body, dict) else {}
    counts, valid = usage.project(reported.get("usage"))
    reference = reported.get("id")
    if reference is not None and not _is_storable(reference):
        reference = f"kqa_request_sha256_{hashlib.sha256(call.idempotency_key.encode()).hexdigest()}"
        valid = False
    state = "released" if error_code and not counts else "settled"
    code = error_code if valid else "accounting_recovery"
    _close(db, call, state=state, usage=counts, reference=reference, error_code=code)
    return valid


def close_unanswered(db: Session, call: ModelCall, error_code: str, *, may_have_run: bool) -> None:
    _close(db, call, state="unknown" if may_have_run else "released", error_code=error_code)


def close_abandoned(db: Session, attempt_id: str) -> None:
    """Close what a crash left open. The model is not asked again."""
    open_calls = update(ModelCall).filter_by(attempt_id=attempt_id, state="reserved")
    db.execute(open_calls.values(state="unknown", error_code="interrupted"))


def total(calls: Iterable[ModelCall]) -> Usage:
    calls = list(calls)
    return Usage(
        len(calls),
        sum(usage.input_tokens(call.usage or {}) for call in calls),
        sum(usage.output_tokens(call.usage or {}) for call in calls),
        sum(call.state in ("unknown", "reserved") for call in calls),
    )


def usage_of_attempt(db: Session, attempt_id: str) -> Usage:
    return total(db.scalars(select(ModelCall).filter_by(attempt_id=attempt_id)))


def usage_by_model(db: Session, organisation_id: str) -> dict[str, Usage]:
    calls: dict[str, list[ModelCall]] = {}
    for call in db.scalars(
        select(ModelCall).filter_by(organisation_id=organisation_id).order_by(ModelCall.model)
    ):
        calls.setdefault(call.model, []).append(call)
    return {model: total(rows) for model, rows in calls.items()}


def _close(db: Session, call: ModelCall, **values: Any) -> None:
    db.execute(update(ModelCall).filter_by(id=call.id).values(**values))


def _is_storable(reference: Any) -> bool:
    return (
        isinstance(reference, str)
        and reference.isprintable()
        and len(reference.encode()) <= MAX_REFERENCE_BYTES
    )
