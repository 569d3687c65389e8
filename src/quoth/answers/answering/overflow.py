"""What happens when a request proves too long for the model."""

from collections.abc import Callable
from typing import TypeVar

from quoth.answers.answering.research import Question
from quoth.base.errors import LimitExceeded, Unavailable
from quoth.lib.llm.failures import ModelFailure

T = TypeVar("T")


class WindowFull(LimitExceeded):
    """The next request would not fit the model's window. It was not sent."""


def compacting_on_overflow(question: Question, attempt: Callable[[], T]) -> T:
    """Run `attempt`. Each time that it overflows, compact the earlier turns and run it again, while any are left."""
    while True:
        try:
            return attempt()
        except (WindowFull, Unavailable) as error:
            if not (isinstance(error, WindowFull) or error.code == "context_overflow"):
                raise
            if not question.context.shrink():
                if isinstance(error, ModelFailure):
                    raise LimitExceeded(error.message, error.remedy) from None
                raise
