"""Confirming the change of branch that an answer proposed."""

from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import announce
from quoth.answers.conversations.threads import access_turn
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources.management import switch_branch
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import access_source
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Turn


def confirm_proposal(db: Session, actor: Actor, turn_id: str) -> Turn:
    """Needs an editor's authority today, and the source still on the branch that the answer saw."""
    conversation, turn, attempt = access_turn(db, actor, turn_id)
    if (proposal := attempt.proposal) is None:
        raise NotFound("This answer proposes no change.")
    if proposal.get("confirmed"):
        raise Conflict("This change has already been made.")
    source = access_source(db, actor, "edit", proposal["source_id"])
    switch_branch(db, source, proposal["target"], proposal["current"] or "")
    attempt.proposal = proposal | {"confirmed": True}
    audit(db, actor.organisation_id, actor.person_id, "branch_switched", source=source.id)
    announce(db, conversation, attempt)
    return turn
