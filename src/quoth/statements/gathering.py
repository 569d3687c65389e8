"""Statements of many documents, gathered by subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations
from typing import Generic, TypeVar

from quoth.statements.statement import Statement

Key = TypeVar("Key")


@dataclass(frozen=True)
class Subject(Generic[Key]):
    key: str
    title: str
    statements: list[tuple[Key, Statement]]
    disagreements: list[tuple[int, int]]


def gather(documents: Mapping[Key, Sequence[Statement]]) -> list[Subject[Key]]:
    groups: dict[str, list[tuple[Key, Statement]]] = {}
    for key, statements in documents.items():
        for statement in statements:
            if len(statement.terms) > 1:
                groups.setdefault(" ".join(statement.terms), []).append((key, statement))
    return [
        Subject(
            sha256(name.encode()).hexdigest()[:16],
            name,
            group,
            [
                (i, j)
                for (i, a), (j, b) in combinations(enumerate(group), 2)
                if a[0] != b[0] and a[1].value != b[1].value
            ],
        )
        for name, group in sorted(groups.items())
        if len(group) < 40 and len({key for key, _ in group}) > 1
    ]
