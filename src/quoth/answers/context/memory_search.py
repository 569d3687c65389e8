"""The memories that a turn's context left out, for its model to search."""

from collections.abc import Sequence
from dataclasses import dataclass

from quoth.answers.context.builder import MAX_MEMORIES, ContextRecord
from quoth.answers.context.dependencies import Dependencies
from quoth.knowledge.memory.recall import Memories, Recalled
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.gateway import Caller


@dataclass(frozen=True)
class MemorySearch:
    memories: Memories
    actor: Actor
    # The turn's own: a model's query may repeat its sources, so their limits hold for the embedder too.
    caller: Caller
    record: ContextRecord

    def recall(self, query: str) -> list[Recalled]:
        return self.memories.recall(self.actor, query, self.caller, MAX_MEMORIES).memories

    def note_shown(self, shown: Sequence[Recalled]) -> None:
        """From now on these count like those in the context: forgetting one stops the turn, or withholds its answer."""
        ids = frozenset(memory.id for memory in shown)
        self.record.depends_on = self.record.depends_on.including([Dependencies(memories=ids)])
        self.record.recalled += shown
