"""Reports of work as it really happens."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Step:
    stage: str
    # May hold a query or a path, so it is never logged, and is kept only while its turn runs.
    subject: str = ""
    done: int | None = None
    total: int | None = None
    # The one source that the subject tells of, where that is certain.
    source_id: str | None = None


# A turn's verified claims have changed.
ANSWERING = "answering"

Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """Progress that nobody watches."""
