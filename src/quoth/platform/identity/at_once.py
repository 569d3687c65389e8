"""Limits on what one person has under way at once, in this process."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from quoth.base.errors import LimitExceeded


class AtOnce:
    def __init__(self, most: int, what: str) -> None:
        self._most = most
        self._what = what
        self._held = Counter[str]()
        self._lock = threading.Lock()

    @contextmanager
    def held_by(self, person_id: str) -> Iterator[None]:
        with self._lock:
            if self._held[person_id] >= self._most:
                raise LimitExceeded(
                    f"You already have {self._most} {self._what}.",
                    "Try again when one has ended.",
                    code="too_many_at_once",
                )
            self._held[person_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._held[person_id] -= 1
                if not self._held[person_id]:
                    del self._held[person_id]
