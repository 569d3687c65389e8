"""The debug projection: why a model's replies were rejected, and the last of them, for a failed turn.

It can hold reasoning and source text, so it is stored only when QUOTH_DEBUG_MODEL_OUTPUT is set.
"""

import json

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.platform.store.tables.conversations import Attempt, Turn
from quoth.platform.store.tables.metering import DebugOutput

# After these the person may no longer see what the model last said, or it is no fault of the model's.
_NOT_KEPT_AFTER = frozenset({"access_revoked", "model_not_allowed", "organisation_disabled"})


class Trace:
    """Held in memory for one attempt."""

    def __init__(self, key: str | None) -> None:
        self._key = key
        self._rejections: list[str] = []
        self._last_response: bytes | None = None

    def saw(self, response: bytes) -> None:
        self._last_response = response

    def rejected(self, feedback: str) -> None:
        self._rejections.append(feedback)

    def without_key(self, text: str) -> str:
        """Some servers quote a key that they refuse."""
        for spelling in (self._key, json.dumps(self._key)[1:-1]) if self._key else ():
            text = text.replace(spelling, "[key]")
        return text

    def projection(self) -> str | None:
        if self._last_response is None:
            return None
        raw = self.without_key(self._last_response.decode(errors="replace").replace("\0", "\ufffd"))
        rejections = (f"Rejection {n}:\n{feedback}\n\n" for n, feedback in enumerate(self._rejections, 1))
        return f"{''.join(rejections)}Last response:\n{raw}"


def keep(db: Session, attempt_id: str, trace: Trace, error_code: str) -> None:
    if error_code not in _NOT_KEPT_AFTER and (text := trace.projection()):
        db.merge(
            DebugOutput(turn_id=db.get_one(Attempt, attempt_id).turn_id, attempt_id=attempt_id, text=text)
        )


def output_of(db: Session, turn_id: str) -> str | None:
    """For the turn's owner, and only while its current attempt is the one that failed."""
    return db.scalar(
        select(DebugOutput.text)
        .join(Attempt, Attempt.id == DebugOutput.attempt_id)
        .join(Turn, Turn.id == DebugOutput.turn_id)
        .where(Turn.id == turn_id, Attempt.number == Turn.current_attempt, Attempt.status == "failed")
    )
