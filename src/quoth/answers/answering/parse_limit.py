"""A limit on the processor time that parsing a model's Markdown may take.

A few kilobytes of short table rows or of nested quotes cost seconds, so a limit on size would not do.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from markdown_it import MarkdownIt

from quoth.base.errors import LimitExceeded

MAX_SECONDS = 2.0

_ends_at: ContextVar[float | None] = ContextVar("ends_at", default=None)


@contextmanager
def limited_parsing() -> Iterator[None]:
    """Give all the parsing within one shared limit. Time spent waiting for the processor does not count."""
    outer = _ends_at.set(_ends_at.get() or time.thread_time() + MAX_SECONDS)
    try:
        yield
    finally:
        _ends_at.reset(outer)


def obey_limit(parser: MarkdownIt) -> None:
    """Have the parser check the limit as it goes, through a first rule that never matches."""
    # So that it also runs each time the parser asks whether a line ends one of these blocks.
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "limit", _check, {"alt": ends})
    parser.inline.ruler.before("text", "limit", _check)


def _check(*_: object) -> bool:
    if (end := _ends_at.get()) is not None and time.thread_time() > end:
        raise LimitExceeded(
            "The model's answer has too much Markdown to be checked.", "Ask for a shorter or plainer answer."
        )
    return False
