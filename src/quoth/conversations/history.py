"""Earlier turns, as the model is given them."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answering.markers import CITATION_LINK
from quoth.conversations.lifecycle import TERMINAL
from quoth.conversations.threads import IS_CURRENT_ATTEMPT
from quoth.llm.messages import Assistant, Message, User
from quoth.store.tables.conversations import Attempt, Turn

WITHHELD = "(This answer is withheld: it drew on a source that is no longer available.)"


@dataclass(frozen=True, slots=True)
class History:
    messages: tuple[Message, ...] = ()
    # The sources that these answers drew on, which the next answer then also depends on.
    sources: frozenset[str] = frozenset()


def load_history(db: Session, turn: Turn, restrictions: Mapping[str, int]) -> History:
    """`restrictions` holds each source that may be read now, with how often text has been taken out of it."""
    if turn.position == 1:
        return History()
    query = select(Turn.question, Attempt.status, Attempt.text, Attempt.drew_on).join(
        Attempt, IS_CURRENT_ATTEMPT
    )
    query = query.where(Turn.conversation_id == turn.conversation_id, Turn.position < turn.position)
    messages: list[Message] = []
    sources: set[str] = set()
    for question, status, text, drew_on in db.execute(
        query.where(Attempt.status.in_(TERMINAL)).order_by(Turn.position)
    ):
        if status != "completed":
            reply = f"(This turn ended with the status {status}.)"
        elif any(restrictions.get(source_id) != count for source_id, count in (drew_on or {}).items()):
            reply = WITHHELD
        else:
            reply = CITATION_LINK.sub(r"[\1]", text)
            sources.update(drew_on or ())
        messages += [User(question), Assistant(reply)]
    return History(tuple(messages), frozenset(sources))
