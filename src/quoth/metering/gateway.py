"""The one way out to a model server: reserve, send, settle, and retry what is transient."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy.orm import Session

from quoth.cancellation import Cancellation
from quoth.errors import QuothError, Unavailable
from quoth.llm.failures import ModelFailure, find_failure
from quoth.llm.profiles import Endpoint
from quoth.metering import ledger
from quoth.metering.ledger import Payer
from quoth.progress import Progress, Step, silent
from quoth.store.database import Database

if TYPE_CHECKING:
    from quoth.llm.transport import Transport

TRANSIENT_RETRIES = 5
FIRST_BACKOFF_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 8


@dataclass(frozen=True, slots=True)
class Caller:
    """On whose behalf calls are made, and what can stop them."""

    payer: Payer
    cancellation: Cancellation
    progress: Progress = silent
    # Runs in the transaction that reserves each physical call, and raises if it may no longer be sent.
    guard: Callable[[Session], None] | None = None


@dataclass(frozen=True, slots=True)
class Call:
    purpose: str
    model: str
    endpoint: Endpoint
    path: str
    body: Mapping[str, Any]
    retries: int = TRANSIENT_RETRIES
    # A server that has answered before is restarting; one that never has is more likely mistyped.
    retry_unreachable: bool = False


class Gateway:
    def __init__(self, database: Database, timeout: float) -> None:
        self._database = database
        self._timeout = timeout
        self._transport: Transport | None = None
        self._lock = threading.Lock()

    def send(self, caller: Caller, call: Call) -> Any:
        """The reply's JSON, or None if it was not JSON."""
        retried = 0
        while True:
            try:
                return self._send_once(caller, call)
            except ModelFailure as failure:
                restarting = failure.code == "model_unreachable" and call.retry_unreachable
                if retried >= call.retries or not (failure.is_transient or restarting):
                    raise
                delay = (
                    FIRST_BACKOFF_SECONDS * 2**retried if failure.retry_after is None else failure.retry_after
                )
            retried += 1
            caller.progress(Step("retrying", "", retried, call.retries))
            caller.cancellation.sleep(min(delay, LONGEST_BACKOFF_SECONDS))

    def close(self) -> None:
        with self._lock:
            if self._transport is not None:
                self._transport.close()
                self._transport = None

    def _send_once(self, caller: Caller, call: Call) -> Any:
        transport = self._open_transport()
        caller.cancellation.check()
        with self._database.write() as db:
            if caller.guard is not None:
                caller.guard(db)
            row = ledger.reserve(db, caller.payer, call.purpose, call.model)
        try:
            response = transport.post(
                call.endpoint, call.path, call.body, row.idempotency_key, caller.cancellation
            )
        except BaseException as error:
            code = error.code if isinstance(error, QuothError) else "interrupted"
            never_sent = isinstance(error, ModelFailure) and error.answered
            with self._database.write() as db:
                ledger.close_unanswered(db, row, code, may_have_run=not never_sent)
            raise
        failure = find_failure(response.status, response.headers, response.body)
        with self._database.write() as db:
            is_sound = ledger.settle(db, row, response.body, failure.code if failure else None)
        if not is_sound:
            raise Unavailable(
                "The model's server reported its usage in a form that cannot be trusted.",
                "Check this call on the provider's bill, then ask again.",
                code="accounting_recovery",
            )
        if failure is not None:
            raise failure
        return response.body

    def _open_transport(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                # The SDK takes most of a second to import.
                from quoth.llm.transport import Transport

                self._transport = Transport(self._timeout)
            return self._transport
