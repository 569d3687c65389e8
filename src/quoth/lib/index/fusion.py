"""Reciprocal rank fusion, for rankings whose scores cannot be compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

DAMPING = 60


def fuse(rankings: Iterable[Iterable[T]]) -> list[T]:
    """Best first. Of two that tie, the one from the earlier ranking."""
    scores: dict[T, float] = defaultdict(float)
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] += 1 / (DAMPING + rank)
    return sorted(scores, key=lambda item: -scores[item])
