"""Small helpers for sequences."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def distinct(items: Iterable[T]) -> list[T]:
    """The items without repeats, each where it first stands."""
    return list(dict.fromkeys(items))


def in_groups(ids: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Few enough at a time for one SQL statement."""
    for start in range(0, len(ids), size):
        yield ids[start : start + size]
