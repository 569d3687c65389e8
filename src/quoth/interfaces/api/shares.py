"""Sharing an answer, and reading what has been shared with one. A recipient needs an account, but no membership."""

from fastapi import APIRouter

from quoth.answers.conversations import sharing
from quoth.answers.conversations.sharing import SharedAnswer, ShareSummary
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth, SignedIn
from quoth.platform import links
from quoth.service.shapes import Link, LinkToken

router = APIRouter(tags=["shares"])


@router.post(WORKSPACE + "/turns/{turn_id}/share", status_code=201)
def share_answer(app: Quoth, actor: Member, turn_id: str) -> Link:
    """Each call makes a new link and ends the one before. Those who have opened a link keep the answer."""
    with app.database.write() as db:
        return Link(url=links.link(db, app.settings, links.SHARE, sharing.share_turn(db, actor, turn_id)))


@router.delete(WORKSPACE + "/turns/{turn_id}/share", status_code=204)
def unshare_answer(app: Quoth, actor: Member, turn_id: str) -> None:
    with app.database.write() as db:
        sharing.unshare_turn(db, actor, turn_id)


@router.post("/shares/open")
def redeem_share(app: Quoth, me: SignedIn, body: LinkToken) -> SharedAnswer:
    with app.database.write() as db:
        return sharing.redeem(db, me.person_id, body.token)


@router.get("/shares")
def list_shares(app: Quoth, me: SignedIn) -> list[ShareSummary]:
    with app.database.read() as db:
        return sharing.received_shares(db, me.person_id)


@router.get("/shares/{share_id}")
def get_share(app: Quoth, me: SignedIn, share_id: str) -> SharedAnswer:
    """In `text`, a citation is a link to quoth-evidence://MARKER."""
    with app.database.write() as db:
        return sharing.read_share(db, me.person_id, share_id)
