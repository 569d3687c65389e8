"""Sharing one answer with signed-in people, who get its words and its cited passages and nothing else."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.answers.answering.markers import CITATION_LINK, without_citation_routes
from quoth.answers.conversations.threads import access_turn
from quoth.base.errors import Conflict, Forbidden, NotFound
from quoth.knowledge.retrieval.passages import open_passage, sources_of
from quoth.knowledge.retrieval.providers import Opened
from quoth.knowledge.retrieval.trees import Trees
from quoth.platform.access.lookups import is_denied, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.secrets import fingerprint, new_secret
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import new_id, now
from quoth.platform.store.tables.conversations import Citation, Conversation, Turn
from quoth.platform.store.tables.sharing import Share, ShareCitation, ShareRecipient
from quoth.platform.store.tables.tenancy import Person, Workspace

EVIDENCE_SCHEME = "quoth-evidence:"
MAX_LISTED = 20


@dataclass(frozen=True, slots=True)
class ShareSummary:
    id: str
    # Empty if the owner had no name; readers then see a general label.
    owner_name: str
    question: str
    shared_at: datetime
    opened_at: datetime


@dataclass(frozen=True, slots=True)
class SharedAnswer(ShareSummary):
    text: str


def share_turn(db: Session, actor: Actor, turn_id: str) -> str:
    """A new link's secret. The link before it stops working, but those who have used it keep the answer."""
    _, turn, attempt = access_turn(db, actor, turn_id)
    if attempt.status != "completed":
        raise Conflict("Only a completed answer can be shared.", "Wait for it, or retry it.")
    citations = db.scalars(select(Citation).filter_by(attempt_id=attempt.id)).all()
    markers = {citation.id: citation.marker for citation in citations}
    linked = CITATION_LINK.sub(
        lambda link: f"[{link[1]}]({EVIDENCE_SCHEME}//{markers[link[2]]})" if link[2] in markers else link[0],
        attempt.text,
    )
    secret = new_secret()
    # A retry has made another answer since, which those who had the earlier one were never given.
    db.execute(delete(Share).where(Share.turn_id == turn.id, Share.shared_at < attempt.created_at))
    share = db.scalar(select(Share).filter_by(turn_id=turn.id)) or Share(id=new_id("shr"), turn_id=turn.id)
    share.token_hash, share.shared_at = fingerprint(secret), now()
    share.question, share.text = map(without_citation_routes, (turn.question, linked))
    share.owner_name = db.get_one(Person, actor.person_id).name
    db.add(share)
    db.execute(delete(ShareCitation).filter_by(share_id=share.id))
    db.add_all(
        ShareCitation(share_id=share.id, marker=c.marker, source_id=c.source_id, passage_id=c.passage_id)
        for c in citations
    )
    return secret


def unshare_turn(db: Session, actor: Actor, turn_id: str) -> None:
    """Takes the answer back from everyone."""
    _, turn, _ = access_turn(db, actor, turn_id)
    db.execute(delete(Share).filter_by(turn_id=turn.id))


def redeem(db: Session, person_id: str, secret: str) -> SharedAnswer:
    share = db.scalar(select(Share).filter_by(token_hash=fingerprint(secret)))
    if share is None:
        raise _no_such_share()
    if db.get(ShareRecipient, (share.id, person_id)) is None:
        db.add(ShareRecipient(share_id=share.id, person_id=person_id))
        db.flush()
    return read_share(db, person_id, share.id)


def read_share(db: Session, person_id: str, share_id: str) -> SharedAnswer:
    recipient = db.get(ShareRecipient, (share_id, person_id))
    if recipient is None:
        raise _no_such_share()
    recipient.last_opened_at = now()
    share = db.get_one(Share, share_id)
    return SharedAnswer(
        share.id, share.owner_name, share.question, share.shared_at, recipient.last_opened_at, share.text
    )


def received_shares(db: Session, person_id: str) -> list[ShareSummary]:
    columns = (Share.id, Share.owner_name, Share.question, Share.shared_at, ShareRecipient.last_opened_at)
    query = select(*columns).join(ShareRecipient).where(ShareRecipient.person_id == person_id)
    return [
        ShareSummary(*row)
        for row in db.execute(query.order_by(ShareRecipient.last_opened_at.desc()).limit(MAX_LISTED))
    ]


def open_shared_evidence(
    database: Database, trees: Trees, person_id: str, share_id: str, marker: int
) -> tuple[Opened, Actor]:
    """With the recipient's own direct access if they have it; else the bare passage, on the sharer's authority."""
    with database.read() as db:
        query = (
            select(ShareCitation, Conversation.owner_id, Workspace.id, Workspace.organisation_id)
            .select_from(ShareCitation)
            .join(ShareRecipient, ShareRecipient.share_id == ShareCitation.share_id)
            .join(Share, Share.id == ShareCitation.share_id)
            .join(Turn)
            .join(Conversation)
            .join(Workspace)
            .where(
                Share.id == share_id, ShareRecipient.person_id == person_id, ShareCitation.marker == marker
            )
        )
        if (row := db.execute(query).first()) is None:
            raise _no_such_share()
        cited, owner_id, *place = row
        recipient = Actor(person_id, *place)
        source_ids = sources_of(db, trees, cited)
        if any(is_denied(db, recipient, source_id) for source_id in source_ids):
            raise Forbidden("You may not read this citation's source.")
        is_direct = len(sources_for(db, recipient, "read", source_ids)) == len(source_ids)
    if is_direct:
        return open_passage(database, trees, recipient, cited), recipient
    return open_passage(database, trees, Actor(owner_id, *place), cited, evidence_only=True), recipient


def _no_such_share() -> NotFound:
    return NotFound("There is no such shared answer.", "The link may have been replaced; ask for a new one.")
