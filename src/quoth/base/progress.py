"""Reports of work as it really happens."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Step:
    stage: str
    # May hold a query or a path, so it is for the person's own terminal and is never stored or logged.
    subject: str = ""
    done: int | None = None
    total: int | None = None


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """Progress that nobody watches."""
