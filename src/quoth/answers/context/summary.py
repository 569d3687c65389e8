"""Folding the oldest turns into the summary, with no model, and choosing what of it fits."""

import json
from collections.abc import Sequence
from dataclasses import replace

from quoth.answers.context.constraints import apply_message, is_instruction
from quoth.answers.context.sentences import is_question, sentences
from quoth.answers.context.transcript import Exchange, FactType, Summary, SummaryFact
from quoth.base.sequences import distinct
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.llm.sizing import Size, text_size

MAX_CHARACTERS = 16_384
MAX_BYTES = 64 * 1024
MAX_FACTS_OF_MESSAGE = 3


def extract(summary: Summary, exchanges: Sequence[Exchange], embedder: BuiltinEmbedder | None) -> Summary:
    """The extractive summary: whole sentences as they were written, each under its own speaker."""
    facts = list(summary.facts)
    for exchange in exchanges:
        facts = apply_message(facts, exchange.question_id, exchange.question, embedder)
        facts += _said(exchange, embedder)
    return advanced(summary, exchanges, facts)


def advanced(summary: Summary, exchanges: Sequence[Exchange], facts: Sequence[SummaryFact]) -> Summary:
    """The summary that now covers these turns too, cut to its greatest size."""
    kept, characters, size = [], MAX_CHARACTERS, MAX_BYTES
    for fact in _by_worth(facts):
        text = as_line(fact)
        if len(text) <= characters and len(text.encode()) <= size:
            kept.append(fact)
            characters, size = characters - len(text), size - len(text.encode())
    depends_on = summary.depends_on.including(exchange.depends_on for exchange in exchanges)
    return _keeping(replace(summary, through=exchanges[-1].position, depends_on=depends_on), facts, kept)


def within(summary: Summary, room: Size, for_constraints: Size) -> Summary:
    """As much of the summary as fits, in whole facts, the worthiest first. Constraints may use more room than the rest."""
    kept, used = [], Size()
    for fact in _by_worth(summary.facts):
        size = line_size(as_line(fact))
        if (used + size).fits(for_constraints if fact.type == "constraint" else room):
            kept.append(fact)
            used += size
    return _keeping(summary, summary.facts, kept)


def size_of(summary: Summary) -> Size:
    return sum((line_size(as_line(fact)) for fact in summary.facts), Size())


def line_size(line: str) -> Size:
    """With its line break."""
    return text_size(line) + Size(1, 1)


def as_line(fact: SummaryFact) -> str:
    """The fact as a model is shown it. Its text is quoted as JSON, so that it cannot pose as a further line."""
    return (
        f"{fact.type} ({fact.role}, {' '.join(fact.messages)}): {json.dumps(fact.text, ensure_ascii=False)}"
    )


def _said(exchange: Exchange, embedder: BuiltinEmbedder | None) -> list[SummaryFact]:
    """The first sentences of the question, other than instructions, and the opening sentence of its answer."""
    is_answered = exchange.outcome == "completed"
    asked: FactType = "background" if is_answered else "pending"
    if exchange.position == 1:
        asked = "goal"
    said = [sentence for sentence in sentences(exchange.question) if not is_instruction(sentence, embedder)]
    facts = []
    for text in said[:MAX_FACTS_OF_MESSAGE]:
        fact_type = asked if is_question(text) or len(said) == 1 else "fact"
        facts.append(SummaryFact(fact_type, "user", text, (exchange.question_id,)))
    # A `quotes` answer opens with a block quote, which `sentences` would pass over.
    answer = sentences(exchange.reply.replace("> ", "", 1)) if is_answered else []
    if answer:
        facts.append(SummaryFact("done", "assistant", answer[0], (exchange.reply_id,)))
    return facts


def _by_worth(facts: Sequence[SummaryFact]) -> list[SummaryFact]:
    """The facts with what the person laid down first, and within each rank the newest."""
    ranks = {("user", "constraint"): 0, ("user", "goal"): 1, ("user", "fact"): 2}
    return sorted(facts, key=lambda fact: (ranks.get((fact.role, fact.type), len(ranks)), -fact.position))


def _keeping(summary: Summary, facts: Sequence[SummaryFact], kept: Sequence[SummaryFact]) -> Summary:
    """The summary with the kept facts in the order that they were said, and the others counted as lost."""
    chosen = set(kept)
    lost = [fact for fact in facts if fact not in chosen]
    constraints = sum(fact.type == "constraint" for fact in lost)
    return replace(
        summary,
        facts=tuple(
            sorted(distinct(fact for fact in facts if fact in chosen), key=lambda fact: fact.position)
        ),
        lost_facts=summary.lost_facts + len(lost) - constraints,
        lost_constraints=summary.lost_constraints + constraints,
    )
