"""Rewriting answers without what they quoted from erased text, a few conversations at a time.

Rewriting takes milliseconds for each answer, which is too long for thousands in one transaction. So the transaction
that erases only moves the answers to where nothing shows them, and leaves a notice in their place.
"""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from quoth.base.sequences import in_groups
from quoth.knowledge.sources.quotations import Erasure, StoredAnswer
from quoth.platform.jobs.lease import Lease
from quoth.platform.store.tables.conversations import Attempt, ConversationSummary, PendingErasure, Turn
from quoth.platform.store.tables.sharing import Feedback, Share

NOTICE = "(This answer is hidden for a moment, while deleted text is erased from it.)"
CONVERSATIONS_AT_ONCE = 25
# Between two batches, for the writers that are waiting in other processes.
PAUSE_SECONDS = 0.1


class _Copy(NamedTuple):
    """An attempt's answer, or its copy in a share or in feedback."""

    table: type[Attempt] | type[Share] | type[Feedback]
    id: str
    conversation_id: str
    question: str
    text: str


def set_aside(db: Session, erasures: Mapping[str, Erasure], links: Mapping[str, Sequence[str]]) -> None:
    """Hide the answers of these conversations until each has had its erasure.

    `links` has the erased citations: their ids by conversation, and their markers by share.
    """
    ids = list(erasures)
    pending: dict[str, Any] = {key: {"conversation_id": key, "answers": {}, "erasures": []} for key in ids}
    is_theirs = PendingErasure.conversation_id.in_(ids)
    for earlier in db.execute(select(PendingErasure.__table__).where(is_theirs)).mappings():
        pending[earlier["conversation_id"]] = dict(earlier)
    copies = _copies(db, ids)
    for copy in copies:
        answers = pending[copy.conversation_id]["answers"]
        if copy.text != NOTICE:
            answers[copy.id] = {"text": copy.text}
        if copy.id in answers:
            answers[copy.id]["links"] = links.get(
                copy.id if copy.table is Share else copy.conversation_id, []
            )
    for key, erasure in erasures.items():
        pending[key]["erasures"].append(erasure.to_json())
    db.execute(delete(PendingErasure).where(is_theirs))
    db.execute(insert(PendingErasure), list(pending.values()))
    _store(db, ids, [copy._replace(text=NOTICE) for copy in copies])


def finish(lease: Lease) -> None:
    """Rewrite all the answers that are waiting, in short transactions."""
    while True:
        with lease.fenced() as db:
            if not rewrite_some(db):
                return
        time.sleep(PAUSE_SECONDS)


def rewrite_some(db: Session) -> bool:
    """Rewrite the answers of a few conversations, and show them again. Returns whether others are still waiting."""
    rows = db.execute(select(PendingErasure.__table__).limit(CONVERSATIONS_AT_ONCE + 1)).all()
    _rewrite(db, rows[:CONVERSATIONS_AT_ONCE])
    return len(rows) > CONVERSATIONS_AT_ONCE


def rewrite_now(db: Session, attempt: Attempt) -> None:
    """Call it before copying an answer, since a copy of the notice would stay for ever."""
    if attempt.text == NOTICE:
        own = select(Turn.conversation_id).filter_by(id=attempt.turn_id)
        _rewrite(
            db,
            db.execute(select(PendingErasure.__table__).where(PendingErasure.conversation_id.in_(own))).all(),
        )
        db.refresh(attempt)


def _rewrite(db: Session, rows: Sequence[Any]) -> None:
    if not (pending := {row.conversation_id: row for row in rows}):
        return
    hidden: dict[str, list[_Copy]] = defaultdict(list)
    for copy in _copies(db, list(pending)):
        if copy.text == NOTICE and copy.id in pending[copy.conversation_id].answers:
            hidden[copy.conversation_id].append(copy)
    rewritten = [each for key, copies in hidden.items() for each in _rewritten(copies, pending[key])]
    _store(db, list(pending), rewritten)
    db.execute(delete(PendingErasure).where(PendingErasure.conversation_id.in_(pending)))


def _rewritten(copies: Sequence[_Copy], pending: Any) -> list[_Copy]:
    held = [pending.answers[copy.id] for copy in copies]
    texts = [each["text"] for each in held]
    for stored in pending.erasures:
        erasure = Erasure.from_json(stored)
        answers = zip(copies, texts, held, strict=True)
        texts = erasure.applied_to(
            [StoredAnswer(c.question, text, each["links"]) for c, text, each in answers]
        )
    return [copy._replace(text=text) for copy, text in zip(copies, texts, strict=True)]


def _copies(db: Session, conversation_ids: Sequence[str]) -> list[_Copy]:
    """Those that say anything. A running attempt's does not."""
    copies: list[_Copy] = []
    for table, text in (
        (Attempt, Attempt.text),
        (Share, Share.text),
        (Feedback, Feedback.snapshot["answer"]),
    ):
        query = select(table.id, Turn.conversation_id, Turn.question, text).join_from(Turn, table)
        rows = db.execute(query.where(Turn.conversation_id.in_(conversation_ids)))
        copies += (_Copy(table, *row) for row in rows if row[-1])
    return copies


def _store(db: Session, conversation_ids: Sequence[str], copies: Sequence[_Copy]) -> None:
    for table in (Attempt, Share):
        if changes := [{"id": copy.id, "text": copy.text} for copy in copies if copy.table is table]:
            db.execute(update(table), changes)
    answers = {copy.id: copy.text for copy in copies if copy.table is Feedback}
    for ids in in_groups(list(answers)):
        for feedback in db.scalars(select(Feedback).where(Feedback.id.in_(ids))).all():
            feedback.snapshot = feedback.snapshot | {"answer": answers[feedback.id]}
    # A summary of no known format is made again, and the new generation keeps a running turn from storing its own.
    summaries = update(ConversationSummary).where(ConversationSummary.conversation_id.in_(conversation_ids))
    db.execute(summaries.values(format=0, content={}, generation=ConversationSummary.generation + 1))
    db.flush()
