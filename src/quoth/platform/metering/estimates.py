"""What a call has used when its provider has not said, and keeping that in the ledger while the reply arrives."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from quoth.base.errors import QuothError
from quoth.lib.llm.messages import Partial
from quoth.lib.llm.sizing import text_size
from quoth.platform.metering import ledger, usage
from quoth.platform.metering.money import Prices
from quoth.platform.metering.usage import Tokens
from quoth.platform.store.database import Database

# The most that a crash can leave uncharged is the output of this long.
NOTE_SECONDS = 1.0


def estimate(sent: Tokens, reported: Any, output: str) -> Tokens:
    """The provider's counts as far as they came, and for the rest the size of what was sent and of what arrived."""
    counted = usage.tokens_of(usage.project(reported)[0])
    arrived = usage.likely_tokens(text_size(output).tokens)
    return replace(counted if counted.input else sent, output=max(counted.output, arrived))


@dataclass(frozen=True, slots=True)
class Arrived:
    sent: Tokens
    reported: Any
    reply: Partial
    prices: Prices | None


class ProgressNotes:
    """Writes what has arrived for all of a process's open calls in one transaction, off their threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._due: dict[str, Arrived] = {}
        self._timer: threading.Timer | None = None

    def add(self, call_id: str, arrived: Arrived) -> None:
        with self._lock:
            self._due[call_id] = arrived
            self._arm()

    def drop(self, call_id: str) -> None:
        with self._lock:
            self._due.pop(call_id, None)

    def close(self) -> None:
        with self._lock:
            self._due.clear()
            timer = self._timer
        if timer is not None:
            timer.cancel()
            timer.join()
        self._timer = None

    def _arm(self) -> None:
        if self._timer is None and self._due:
            self._timer = threading.Timer(NOTE_SECONDS, self._write)
            self._timer.name, self._timer.daemon = "quoth-call-notes", True
            self._timer.start()

    def _write(self) -> None:
        with self._lock:
            due, self._due = self._due, {}
        try:
            notes = [
                (call_id, estimate(each.sent, each.reported, each.reply.output), each.prices)
                for call_id, each in due.items()
            ]
            # A note that is lost costs nothing unless the process dies too.
            if notes:
                with suppress(QuothError, SQLAlchemyError), self._database.write() as db:
                    for note in notes:
                        ledger.note_progress(db, *note)
        finally:
            with self._lock:
                self._timer = None
                self._arm()
