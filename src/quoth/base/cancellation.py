"""How long work learns that it should stop."""

import math
import threading
import time

from quoth.base.errors import QuothError


class Canceled(QuothError):
    code = "canceled"


class DeadlineExceeded(QuothError):
    code = "deadline_exceeded"


class Cancellation:
    """Work polls this between steps and sleeps on it, so a stop or a deadline ends any wait."""

    def __init__(self) -> None:
        self._canceled = threading.Event()
        self._deadline = math.inf

    def cancel(self) -> None:
        self._canceled.set()

    def limit_to(self, seconds: float) -> None:
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def is_over(self) -> bool:
        return self._canceled.is_set() or self.seconds_left <= 0

    def check(self) -> None:
        if self._canceled.is_set():
            raise Canceled("The work was stopped.")
        if self.seconds_left <= 0:
            raise DeadlineExceeded(
                "The time allowed for this ran out.",
                "Ask a narrower question, or raise QUOTH_TURN_DEADLINE_SECONDS.",
            )

    def sleep(self, seconds: float) -> None:
        self._canceled.wait(max(0, min(seconds, self.seconds_left)))
        self.check()
