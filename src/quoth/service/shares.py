"""Sharing an answer, and reading what has been shared with one. A recipient needs an account, but no membership."""

from quoth.answers.conversations import sharing
from quoth.answers.conversations.sharing import SharedAnswer, ShareSummary
from quoth.app import App
from quoth.platform import links
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.tokens import Authenticated
from quoth.service import evidence
from quoth.service.evidence import OpenedEvidence
from quoth.service.shapes import Link, LinkToken, Number


def share_answer(app: App, actor: Actor, turn_id: str) -> Link:
    """Each call makes a new link and ends the one before. Those who have opened a link keep the answer."""
    with app.database.write() as db:
        return Link(url=links.link(db, app.settings, links.SHARE, sharing.share_turn(db, actor, turn_id)))


def unshare_answer(app: App, actor: Actor, turn_id: str) -> None:
    with app.database.write() as db:
        sharing.unshare_turn(db, actor, turn_id)


def redeem_share(app: App, me: Authenticated, request: LinkToken) -> SharedAnswer:
    with app.database.write() as db:
        return sharing.redeem(db, me.person_id, request.token)


def list_shares(app: App, me: Authenticated) -> list[ShareSummary]:
    with app.database.read() as db:
        return sharing.received_shares(db, me.person_id)


def get_share(app: App, me: Authenticated, share_id: str) -> SharedAnswer:
    """In `text`, a citation is a link to quoth-evidence://MARKER."""
    with app.database.write() as db:
        return sharing.read_share(db, me.person_id, share_id)


def open_share_evidence(app: App, me: Authenticated, share_id: str, marker: Number) -> OpenedEvidence:
    return evidence.shown(
        app, lambda: sharing.open_shared_evidence(app.database, app.trees, me.person_id, share_id, marker)
    )
