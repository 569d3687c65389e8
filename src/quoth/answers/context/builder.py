"""The one builder of snapshots. It chooses what fits, and compacts the history when that has outgrown its room."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from quoth.answers.context import summary as summaries
from quoth.answers.context.constraints import apply_message
from quoth.answers.context.history import Dependencies, Exchange, History, Summary
from quoth.answers.context.snapshot import (
    ROLE_BUDGETS,
    VERSION,
    ContextReport,
    Given,
    HistoryMessage,
    Omitted,
    Role,
    Snapshot,
    SnapshotSummary,
    guide_line,
    memory_line,
)
from quoth.base.progress import Progress, Step, silent
from quoth.knowledge.guide.pages import shipped_guide
from quoth.knowledge.guide.sections import Section
from quoth.knowledge.memory.recall import Recollection
from quoth.lib.llm.sizing import MAX_CONTEXT_BYTES, Size, text_size
from quoth.platform.metering.chat import Chat

T = TypeVar("T")

MAX_MEMORIES = 8
MAX_GUIDE_SECTIONS = 3
# Shares of the room for context. The recent turns get what is left.
MEMORY_SHARE = 0.2
GUIDE_SHARE = 0.25
SUMMARY_SHARE = 0.3
CONSTRAINT_SHARE = 0.7
# Compaction frees this much of the recent turns' room, so that the next turn need not compact again.
FREED_SHARE = 0.6
# An overflow leaves this much, so that a short conversation does not lose its constraints to it.
LEAST_TOKENS = 1000
# The reference message's heading and titles.
FRAME = Size(400, 90)


class ContextBuilder:
    """For one question."""

    def __init__(
        self,
        history: History,
        question: str,
        recollection: Recollection | None = None,
        guide: Sequence[Section] = (),
    ) -> None:
        self.history = history
        # Without one, summaries are extractive.
        self.summariser: Chat | None = None
        self.report: Progress = silent
        # A summary that was made here, for the caller to store.
        self.new_summary: Summary | None = None
        self.snapshot: Snapshot | None = None
        self._question = question
        self._recollection = recollection or Recollection()
        self._guide = guide
        self._degraded = dict.fromkeys(self._recollection.degraded)
        self._greatest_room = Size(MAX_CONTEXT_BYTES, MAX_CONTEXT_BYTES)
        # Of everything that a model may have been sent.
        self.depends_on = Dependencies()

    def for_role(self, role: Role) -> Snapshot:
        """With no window to fit, the last turn is always there, however long."""
        recent = Size(MAX_CONTEXT_BYTES, ROLE_BUDGETS[role])
        return self.build(recent.scaled(2), recent, keeps_last=True)

    def build(self, room: Size, for_recent: Size | None = None, *, keeps_last: bool = False) -> Snapshot:
        room = room.capped(self._greatest_room) - FRAME
        memories, memory_size = _fitting(self._recollection.memories, memory_line, room.scaled(MEMORY_SHARE))
        guide, guide_size = _fitting(self._guide, guide_line, room.scaled(GUIDE_SHARE))
        room -= memory_size + guide_size
        while True:
            summary = summaries.within(
                self._summary(), room.scaled(SUMMARY_SHARE), room.scaled(CONSTRAINT_SHARE)
            )
            summary_size = sum((_size(summaries.as_line(fact)) for fact in summary.facts), Size())
            left = (room - summary_size).capped(for_recent or room)
            tail = self.history.tail
            if _newest_within(tail, left) == len(tail) or (keeps_last and len(tail) == 1):
                break
            kept = _newest_within(tail, left if keeps_last else left.scaled(1 - FREED_SHARE))
            self._compact(len(tail) - max(kept, keeps_last or min(1, _newest_within(tail, left))))

        recalled = self._recollection
        omitted = Omitted(
            facts=summary.lost_facts,
            constraints=summary.lost_constraints,
            memories=recalled.omitted + len(recalled.memories) - len(memories),
            guide_sections=len(self._guide) - len(guide),
            withheld_turns=sum(exchange.outcome == "withheld" for exchange in tail),
        )
        manifest = ContextReport(
            sources=[
                *self._conversation_given(),
                *(Given("memory", memory.id, memory.valid_from.isoformat()) for memory in memories),
                *(
                    Given("guide", p, shipped_guide().pages[p].sha256)
                    for p in dict.fromkeys(s.path for s in guide)
                ),
            ],
            recent_turns=len(tail),
            summarised_turns=summary.through,
            constraints=sum(fact.type == "constraint" for fact in summary.facts),
            recent_tokens=sum(exchange.size.tokens for exchange in tail),
            summary_tokens=summary_size.tokens,
            memory_tokens=memory_size.tokens,
            knowledge_tokens=guide_size.tokens,
            omitted=omitted,
            degraded=list(self._degraded),
        )
        given = Dependencies({}, frozenset(memory.id for memory in memories))
        self._note(given, summary.depends_on, *(exchange.depends_on for exchange in tail))
        shown = SnapshotSummary(summary.through, list(summary.facts))
        self.snapshot = Snapshot(VERSION, _messages(tail), shown, memories, guide, manifest)
        return self.snapshot

    def shrink(self) -> bool:
        """After a request has proved too long. False if the context can be made no smaller."""
        if self.snapshot is None:
            return False
        manifest = self.snapshot.manifest
        used = (
            manifest.recent_tokens
            + manifest.summary_tokens
            + manifest.memory_tokens
            + manifest.knowledge_tokens
        )
        self._greatest_room = Size(MAX_CONTEXT_BYTES, max(used // 2, LEAST_TOKENS))
        if tail := self.history.tail:
            self._compact(len(tail) - len(tail) // 3 if len(tail) > 3 else max(1, len(tail) - 1))
        return bool(tail) or used > LEAST_TOKENS

    def _compact(self, count: int) -> None:
        summary, oldest = self.history.summary, self.history.tail[:count]
        self.report(Step("compacting"))
        self._note(summary.depends_on, *(exchange.depends_on for exchange in oldest))
        if self.summariser is None:
            summary = summaries.extract(summary, oldest)
        else:
            from quoth.answers.context.compaction import compact

            summary, is_by_model = compact(summary, oldest, self.summariser)
            self._degraded |= {} if is_by_model else {"summary_extractive": None}
        self.new_summary = summary
        self.history = replace(self.history, summary=summary, tail=self.history.tail[count:])

    def _note(self, *given: Dependencies) -> None:
        self.depends_on = Dependencies.of([self.depends_on, *given])

    def _summary(self) -> Summary:
        """Without the constraints that a recent turn, or the question itself, takes back."""
        summary, tail = self.history.summary, self.history.tail
        if not any(fact.type == "constraint" for fact in summary.facts):
            return summary
        facts = list(summary.facts)
        for exchange in tail:
            facts = apply_message(facts, exchange.question_id, exchange.question)
        facts = apply_message(
            facts, f"q{(tail[-1].position if tail else summary.through) + 1}", self._question
        )
        return replace(summary, facts=tuple(fact for fact in facts if fact.position <= summary.through))

    def _conversation_given(self) -> list[Given]:
        history, tail = self.history, self.history.tail
        generation = history.generation + (self.new_summary is not None)
        return [
            *(
                [Given("summary", history.conversation_id, str(generation))]
                if history.summary.through
                else []
            ),
            *(
                [Given("history", history.conversation_id, f"{tail[0].position}-{tail[-1].position}")]
                if tail
                else []
            ),
        ]


def _newest_within(tail: Sequence[Exchange], room: Size) -> int:
    for count, exchange in enumerate(reversed(tail)):
        if not exchange.size.fits(room):
            return count
        room -= exchange.size
    return len(tail)


def _fitting(items: Sequence[T], line: Callable[[T], str], room: Size) -> tuple[list[T], Size]:
    """Whole items only: one that was cut could lose its "not"."""
    kept, used = [], Size()
    for item in items:
        if (used + (size := _size(line(item)))).fits(room):
            kept.append(item)
            used += size
    return kept, used


def _size(line: str) -> Size:
    return text_size(line) + Size(1, 1)


def _messages(tail: Sequence[Exchange]) -> list[HistoryMessage]:
    return [
        message
        for exchange in tail
        for message in (
            HistoryMessage(exchange.question_id, exchange.turn_id, "user", exchange.question),
            HistoryMessage(exchange.reply_id, exchange.turn_id, "assistant", exchange.reply),
        )
    ]
