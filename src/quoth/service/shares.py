"""Sharing an answer, reading what has been shared with one, and ending shares."""

from dataclasses import fields

from quoth.answers.conversations import sharing
from quoth.answers.conversations.sharing import Audience, SentShare, SharedAnswer, ShareRecord, ShareSummary
from quoth.app import App
from quoth.platform import links
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.sharing import Share
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service import evidence
from quoth.service.evidence import OpenedEvidence
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Body, Id, Link, LinkToken, Number, Offset, PageSize


class Sharing(Body):
    audience: Audience = "organisation"


def share_answer(app: App, actor: Actor, turn_id: str, request: Sharing | None = None) -> Link:
    """Each call makes a new link and ends the one before. Those who have opened a link keep its answer.

    It opens only for the audience, and only while you may see the answer's sources.
    """
    with app.database.write() as db:
        secret = sharing.share_turn(db, actor, turn_id, (request or Sharing()).audience)
        return Link(url=links.link(db, app.settings, links.SHARE, secret))


def unshare_answer(app: App, actor: Actor, turn_id: str) -> None:
    with app.database.write() as db:
        sharing.unshare_turn(db, actor, turn_id)


def list_own_shares(
    app: App, me: Authenticated, turn_id: Id | None = None, offset: Offset = 0, limit: PageSize = 100
) -> list[SentShare]:
    """The answers that you have shared, newest first."""
    which = [Conversation.owner_id == me.person_id, *([Share.turn_id == turn_id] if turn_id else [])]
    with app.database.read() as db:
        return sharing.sent_shares(db, *which, offset=offset, limit=limit)


def end_own_share(app: App, me: Authenticated, share_id: str) -> None:
    with app.database.write() as db:
        if not sharing.end_shares(
            db, Share.id == share_id, Conversation.owner_id == me.person_id, by=me.person_id
        ):
            raise sharing.no_such_share()


def list_organisation_shares(
    app: App, admin: OrganisationAdmin, offset: Offset = 0, limit: PageSize = 100
) -> list[ShareRecord]:
    """Newest first, and without their questions, which are their owners' alone."""
    with app.database.read() as db:
        shares = sharing.sent_shares(
            db, Workspace.organisation_id == admin.organisation_id, offset=offset, limit=limit
        )
    return [ShareRecord(*(getattr(share, field.name) for field in fields(ShareRecord))) for share in shares]


def end_organisation_share(app: App, admin: OrganisationAdmin, link_id: str) -> None:
    is_theirs = Workspace.organisation_id == admin.organisation_id
    with admin.write(app) as db:
        if not sharing.end_shares(db, Share.id == link_id, is_theirs, by=admin.person_id):
            raise sharing.no_such_share()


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
