"""Earlier turns and their summary, as far as a model may still be given them."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Row, bindparam, select
from sqlalchemy.orm import Session

from quoth.answers.answering.markers import without_citation_routes
from quoth.answers.context.history import Dependencies, Exchange, History, Summary, SummaryFact
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.threads import IS_CURRENT_ATTEMPT
from quoth.knowledge.memory.facts import current_among
from quoth.platform.store.tables.conversations import Attempt, Conversation, ConversationSummary, Turn

# A summary in another format is not read, and so is made again.
SUMMARY_FORMAT = 1
WITHHELD = "(This answer is withheld: it drew on a source or a memory that is no longer available.)"
_LAST_POSITION = 2**31 - 1

_TURNS = (
    select(
        *(Turn.id, Turn.position, Turn.question),
        *(Attempt.status, Attempt.text, Attempt.drew_on, Attempt.remembered, Attempt.memory),
    )
    .join(Attempt, IS_CURRENT_ATTEMPT)
    .where(Turn.conversation_id == bindparam("conversation"), Attempt.status.in_(TERMINAL))
    .where(Turn.position > bindparam("after"), Turn.position < bindparam("before"))
    .order_by(Turn.position)
)


def load_history(
    db: Session, conversation: Conversation, restrictions: Mapping[str, int], before: int = _LAST_POSITION
) -> History:
    """In the same few queries however long it is. `restrictions` is as `restrictions_on` gives it now."""
    if before == 1:
        return History(conversation.id)

    def holds(depends_on: Dependencies, memories: Collection[str]) -> bool:
        sources = depends_on.sources.items()
        return depends_on.memories.issubset(memories) and all(restrictions.get(s) == n for s, n in sources)

    stored = db.get(ConversationSummary, conversation.id)
    summary = _summary_of(stored) if stored and stored.format == SUMMARY_FORMAT else Summary()
    needs = summary.depends_on
    if summary.through >= before or not holds(
        needs, current_among(db, conversation.owner_id, needs.memories)
    ):
        summary = Summary()
    values = {"conversation": conversation.id, "after": summary.through, "before": before}
    rows = db.connection().execute(_TURNS, values).all()
    exchanges = list(map(_exchange, rows))
    memories = current_among(
        db, conversation.owner_id, Dependencies.of(e.depends_on for e in exchanges).memories
    )
    tail = [
        exchange
        if holds(exchange.depends_on, memories)
        else replace(exchange, reply=WITHHELD, outcome="withheld", depends_on=_own_memory(row))
        for row, exchange in zip(rows, exchanges, strict=True)
        # A question that holds the words of a withdrawn memory goes too.
        if _own_memory(row).memories <= memories
    ]
    return History(conversation.id, summary, tuple(tail), stored.generation if stored else 0)


def store_summary(db: Session, history: History, summary: Summary) -> None:
    """Compare and swap: it replaces only the generation that `history` was loaded with."""
    stored = db.get(ConversationSummary, history.conversation_id)
    if (stored.generation if stored else 0) != history.generation:
        return
    db.merge(
        ConversationSummary(
            conversation_id=history.conversation_id,
            generation=history.generation + 1,
            format=SUMMARY_FORMAT,
            through=summary.through,
            content={
                "facts": [asdict(fact) for fact in summary.facts],
                "lost_facts": summary.lost_facts,
                "lost_constraints": summary.lost_constraints,
            },
            drew_on=dict(summary.depends_on.sources),
            remembered=sorted(summary.depends_on.memories),
        )
    )


def discard_summary(db: Session, conversation_id: str) -> None:
    """The next turn that needs one makes it again. A turn that is running now cannot store its own."""
    stored = db.get(ConversationSummary, conversation_id)
    store_summary(db, History(conversation_id, generation=stored.generation if stored else 0), Summary())


def _summary_of(row: ConversationSummary) -> Summary:
    facts = tuple(
        SummaryFact(**fact | {"messages": tuple(fact["messages"])}) for fact in row.content["facts"]
    )
    depends_on = Dependencies(row.drew_on, frozenset(row.remembered))
    return Summary(row.through, facts, row.content["lost_facts"], row.content["lost_constraints"], depends_on)


def _exchange(row: Row[*tuple[Any, ...]]) -> Exchange:
    reply = row.text if row.status == "completed" else f"(This turn ended with the status {row.status}.)"
    given = Dependencies(row.drew_on or {}, frozenset(row.remembered or ()))
    depends_on = Dependencies.of([_own_memory(row), *[given] * (row.status == "completed")])
    texts = map(without_citation_routes, (row.question, reply))
    return Exchange(row.id, row.position, next(texts), next(texts), row.status, depends_on)


def _own_memory(row: Row[*tuple[Any, ...]]) -> Dependencies:
    saved = (row.memory or {}).get("id")
    return Dependencies({}, frozenset([saved] if saved else []))
