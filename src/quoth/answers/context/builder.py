"""The one builder of snapshots. It chooses what fits, and summarises the oldest turns when they outgrow their room."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from quoth.answers.context import summary as summaries
from quoth.answers.context.constraints import apply_message, may_take_back
from quoth.answers.context.dependencies import Dependencies
from quoth.answers.context.snapshot import (
    ROLE_BUDGETS,
    VERSION,
    AgentRole,
    ContextReport,
    Given,
    HistoryMessage,
    Omitted,
    Snapshot,
    SnapshotSummary,
    guide_line,
    memory_line,
)
from quoth.answers.context.transcript import Exchange, Summary, Transcript
from quoth.base.progress import Progress, Step, silent
from quoth.knowledge.guide.pages import shipped_guide
from quoth.knowledge.guide.sections import Section
from quoth.knowledge.memory.recall import Recalled, Recollection
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.llm.sizing import MAX_CONTEXT_BYTES, Size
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
# An answer names its subject within this much.
OPENING_CHARACTERS = 1200
# The reference message's heading and titles.
FRAME = Size(400, 90)


@dataclass
class ContextRecord:
    """What a builder has done so far, for its turn to recheck and to store."""

    # What may be repeated by anything that it has given to a model.
    depends_on: Dependencies = field(default_factory=Dependencies)
    # Of its latest snapshot.
    report: ContextReport | None = None
    new_summary: Summary | None = None
    # What the model's own searches of memory were shown.
    recalled: list[Recalled] = field(default_factory=list)

    def whole_report(self) -> ContextReport | None:
        """The latest snapshot's report, with the memories that were recalled besides."""
        if self.report is None:
            return None
        sources = dict.fromkeys([*self.report.sources, *map(_given_memory, self.recalled)])
        return replace(self.report, sources=list(sources))


def _given_memory(memory: Recalled) -> Given:
    return Given("memory", memory.id, memory.valid_from.isoformat())


class ContextBuilder:
    """Builds the snapshots for one question. Without a `summariser`, its summaries are extractive."""

    def __init__(
        self,
        transcript: Transcript,
        question: str,
        recollection: Recollection,
        guide: Sequence[Section],
        *,
        record: ContextRecord | None = None,
        summariser: Chat | None = None,
        embedder: BuiltinEmbedder | None = None,
        progress: Progress = silent,
    ) -> None:
        self._transcript = transcript
        self._question = question
        self._recollection = recollection
        self._guide = guide
        self._record = record or ContextRecord()
        self._summariser = summariser
        self._embedder = embedder
        self._progress = progress
        self._degraded = list(recollection.degraded)
        self._greatest_room = Size(MAX_CONTEXT_BYTES, MAX_CONTEXT_BYTES)

    def for_role(self, role: AgentRole) -> Snapshot:
        """A snapshot within a role's budget. With no window to fit, the last turn is there however long it is."""
        recent = Size(MAX_CONTEXT_BYTES, ROLE_BUDGETS[role])
        return self.build(recent.scaled(2), recent, keeps_last=True)

    def build(self, room: Size, for_recent: Size | None = None, *, keeps_last: bool = False) -> Snapshot:
        """A snapshot that fits the room, of which the recent turns take at most `for_recent`."""
        room = room.capped(self._greatest_room) - FRAME
        recalled = self._recollection.memories
        memories, memory_size = _fitting(recalled, memory_line, room.scaled(MEMORY_SHARE))
        guide, guide_size = _fitting(self._guide, guide_line, room.scaled(GUIDE_SHARE))
        summary = self._fit_turns(room - memory_size - guide_size, for_recent, keeps_last)
        tail = self._transcript.tail

        omitted = Omitted(
            facts=summary.lost_facts,
            constraints=summary.lost_constraints,
            memories=self._recollection.omitted + len(recalled) - len(memories),
            guide_sections=len(self._guide) - len(guide),
            withheld_turns=sum(exchange.outcome == "withheld" for exchange in tail),
        )
        report = ContextReport(
            sources=self._given(memories, guide),
            recent_turns=len(tail),
            summarised_turns=summary.through,
            constraints=sum(fact.type == "constraint" for fact in summary.facts),
            recent_tokens=sum(exchange.size.tokens for exchange in tail),
            summary_tokens=summaries.size_of(summary).tokens,
            memory_tokens=memory_size.tokens,
            knowledge_tokens=guide_size.tokens,
            omitted=omitted,
            degraded=list(self._degraded),
        )
        self._record.report = report
        self._note_given(summary, tail, [memory.id for memory in memories])
        shown = SnapshotSummary(summary.through, list(summary.facts))
        return Snapshot(VERSION, _messages(tail), shown, memories, guide, report)

    def last_turns(self, role: AgentRole, room: Size, memories: Iterable[str] = ()) -> list[Exchange]:
        """The newest turns that fit a role's budget, for a side call. Nothing is folded, and long answers are cut.

        `memories` are the ids of those that the call is given besides.
        """
        tail = [replace(each, reply=each.reply[:OPENING_CHARACTERS]) for each in self._transcript.tail]
        fitting = _newest_within(tail, room.capped(Size(MAX_CONTEXT_BYTES, ROLE_BUDGETS[role])))
        given = tail[len(tail) - fitting :]
        self._note_given(Summary(), given, memories)
        return given

    def narrowed(self, snapshot: Snapshot, role: AgentRole, room: Size) -> Snapshot:
        """The snapshot for a side call, with only those of its turns that fit a role's budget."""
        return replace(snapshot, history=_messages(self.last_turns(role, room)))

    def shrink(self) -> bool:
        """Make later snapshots smaller, after a request has proved too long. False if that cannot be done."""
        report = self._record.report
        if report is None:
            return False
        used = report.recent_tokens + report.summary_tokens + report.memory_tokens + report.knowledge_tokens
        self._greatest_room = Size(MAX_CONTEXT_BYTES, max(used // 2, LEAST_TOKENS))
        turns = len(self._transcript.tail)
        if turns == 0:
            return used > LEAST_TOKENS
        # A third of the recent turns stay, or the last one. A lone turn has to go itself.
        kept = max(1, turns // 3) if turns > 1 else 0
        self._compact(turns - kept)
        return True

    def _fit_turns(self, room: Size, for_recent: Size | None, keeps_last: bool) -> Summary:
        """Summarise the oldest turns until the rest fit. Returns as much of the summary as there is room for."""
        while True:
            summary = summaries.within(
                self._summary_in_force(), room.scaled(SUMMARY_SHARE), room.scaled(CONSTRAINT_SHARE)
            )
            left = (room - summaries.size_of(summary)).capped(for_recent or room)
            tail = self._transcript.tail
            fitting = _newest_within(tail, left)
            if fitting == len(tail) or (keeps_last and len(tail) == 1):
                return summary
            kept = fitting if keeps_last else _newest_within(tail, left.scaled(1 - FREED_SHARE))
            if keeps_last or fitting:
                kept = max(kept, 1)
            self._compact(len(tail) - kept)

    def _compact(self, count: int) -> None:
        """Fold this many of the oldest turns into the summary."""
        summary, oldest = self._transcript.summary, self._transcript.tail[:count]
        self._progress(Step("compacting"))
        self._note_given(summary, oldest)
        if self._summariser is None:
            summary = summaries.extract(summary, oldest, self._embedder)
        else:
            from quoth.answers.context.compaction import compact

            summary, is_by_model = compact(summary, oldest, self._summariser, self._embedder)
            if not is_by_model and "summary_extractive" not in self._degraded:
                self._degraded.append("summary_extractive")
        self._record.new_summary = summary
        self._transcript = replace(self._transcript, summary=summary, tail=self._transcript.tail[count:])

    def _note_given(
        self, summary: Summary, exchanges: Sequence[Exchange], memories: Iterable[str] = ()
    ) -> None:
        given = [summary.depends_on, Dependencies(memories=frozenset(memories))]
        given += [exchange.depends_on for exchange in exchanges]
        self._record.depends_on = self._record.depends_on.including(given)

    def _summary_in_force(self) -> Summary:
        """The summary without the constraints that a recent turn, or the question itself, takes back."""
        summary, tail = self._transcript.summary, self._transcript.tail
        if not any(fact.type == "constraint" for fact in summary.facts):
            return summary
        if not any(map(may_take_back, [self._question, *(exchange.question for exchange in tail)])):
            return summary
        # This can run at every turn, so without the embedder: a sentence is embedded only when it is folded.
        facts = list(summary.facts)
        for exchange in tail:
            facts = apply_message(facts, exchange.question_id, exchange.question)
        last_position = tail[-1].position if tail else summary.through
        facts = apply_message(facts, f"q{last_position + 1}", self._question)
        return replace(summary, facts=tuple(fact for fact in facts if fact.position <= summary.through))

    def _given(self, memories: Sequence[Recalled], guide: Sequence[Section]) -> list[Given]:
        """The id and version of each thing in a snapshot."""
        transcript = self._transcript
        given = []
        if transcript.summary.through:
            generation = transcript.generation + 1 if self._record.new_summary else transcript.generation
            given.append(Given("summary", transcript.conversation_id, str(generation)))
        if transcript.tail:
            positions = f"{transcript.tail[0].position}-{transcript.tail[-1].position}"
            given.append(Given("history", transcript.conversation_id, positions))
        given += map(_given_memory, memories)
        for section in guide:
            page = Given("guide", section.path, shipped_guide().pages[section.path].sha256)
            if page not in given:
                given.append(page)
        return given


def _newest_within(tail: Sequence[Exchange], room: Size) -> int:
    """How many of the newest turns fit in the room."""
    for count, exchange in enumerate(reversed(tail)):
        if not exchange.size.fits(room):
            return count
        room -= exchange.size
    return len(tail)


def _fitting(items: Sequence[T], line: Callable[[T], str], room: Size) -> tuple[list[T], Size]:
    """The items that fit, and their size. None is cut, as that could lose its "not"."""
    kept, used = [], Size()
    for item in items:
        size = summaries.line_size(line(item))
        if (used + size).fits(room):
            kept.append(item)
            used += size
    return kept, used


def _messages(tail: Sequence[Exchange]) -> list[HistoryMessage]:
    return [
        message
        for exchange in tail
        for message in (
            HistoryMessage(exchange.question_id, exchange.turn_id, "user", exchange.question),
            HistoryMessage(exchange.reply_id, exchange.turn_id, "assistant", exchange.reply),
        )
    ]
