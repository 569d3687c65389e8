"""Small helpers for sequences."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def distinct(items: Iterable[T]) -> list[T]:
    """The items without repeats, each where it first stands."""
    return list(dict.fromkeys(items))
