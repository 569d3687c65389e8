"""What happens when a request proves too long for the model."""

from collections.abc import Callable
from typing import TypeVar

from quoth.answers.answering.research import Question
from quoth.base.errors import LimitExceeded, Unavailable
from quoth.lib.llm.failures import ModelFailure

T = TypeVar("T")


class WindowFull(LimitExceeded):
    """Found before sending, so no provider was called."""


def compacting_on_overflow(question: Question, attempt: Callable[[], T]) -> T:
    """Run it, and run it again for as long as there are earlier turns to compact."""
    while True:
        try:
            return attempt()
        except (WindowFull, Unavailable) as error:
            if not (isinstance(error, WindowFull) or error.code == "context_overflow"):
                raise
            if not question.context.shrink():
                raise (
                    LimitExceeded(error.message, error.remedy) if isinstance(error, ModelFailure) else error
                ) from None
