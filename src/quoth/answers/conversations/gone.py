"""What a conversation says of sources and files that have been erased."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.answering.roots import nothing_to_ask
from quoth.answers.conversations.threads import scope_of, sources_in
from quoth.base.errors import Unavailable
from quoth.platform.access.linked_accounts import why_hosts_show_nothing
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Attempt, Citation, Conversation, Turn


@dataclass(frozen=True, slots=True)
class GoneCitation:
    """Where a citation pointed before its file or its source was erased."""

    id: str
    marker: int
    source: str
    # Empty for a commit's message or a count.
    path: str
    start_line: int
    end_line: int

    @classmethod
    def of(cls, row: Citation) -> "GoneCitation | None":
        if not (place := row.gone):
            return None
        return cls(row.id, row.marker, place["source"], place["path"], place["start_line"], place["end_line"])


def why_nothing_to_ask(db: Session, actor: Actor, conversation: Conversation) -> Unavailable:
    """The refusal for a question in a conversation whose sources hold no text that the person may ask about."""
    scope = scope_of(conversation)
    cited = select(Citation.gone).join(Attempt).join(Turn).where(Turn.conversation_id == conversation.id)
    deleted = sorted(
        {gone["source"] for gone in db.scalars(cited.where(Citation.source_id.is_(None))) if gone}
    )
    if sources_for(db, actor, "ask", sources_in(db, actor, scope)):
        return nothing_to_ask()
    if not deleted and (refusal := why_hosts_show_nothing(db, actor)):
        return refusal
    if not (deleted or (scope and scope.sources)):
        return nothing_to_ask()
    return Unavailable(
        f"This conversation cannot go on: {', '.join(deleted)} {'was' if len(deleted) == 1 else 'were'} deleted."
        if deleted
        else "This conversation cannot go on: its sources were deleted, or you may no longer ask about them.",
        "Start a new conversation, with other sources.",
        code="scope_gone",
    )
