"""What a turn, a stored answer or a summary may repeat. Once any of it is withdrawn, no model sees that text again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class SourceVersion:
    """One part of a source, as it stood between two withdrawals of text from it."""

    source_id: str
    # Reading a repository's history takes direct access, so it can be lost while its files may still be asked about.
    part: Literal["files", "history"]
    withdrawal_version: int


@dataclass(frozen=True, slots=True)
class Dependencies:
    sources: frozenset[SourceVersion] = frozenset()
    # By id. Correcting a memory gives it a new one.
    memories: frozenset[str] = frozenset()

    def including(self, others: Iterable["Dependencies"]) -> "Dependencies":
        sources, memories = set(self.sources), set(self.memories)
        for other in others:
            sources |= other.sources
            memories |= other.memories
        return Dependencies(frozenset(sources), frozenset(memories))

    def are_among(self, available: "Dependencies") -> bool:
        return self.sources <= available.sources and self.memories <= available.memories
