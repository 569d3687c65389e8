"""An operator's passkeys and sign-ins."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.interfaces.api.console.guard import Unverified, Viewer
from quoth.interfaces.api.cookies import OPERATOR_COOKIE
from quoth.interfaces.api.dependencies import Quoth, limit_address
from quoth.interfaces.api.sign_in import LinkToken
from quoth.platform import links
from quoth.platform.access.audit import act_as, audit
from quoth.platform.identity import operators, passkeys, tickets
from quoth.platform.identity.operators import OperatorRole
from quoth.platform.identity.secrets import derived
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import Operator, OperatorSession
from quoth.service.operations.operators import relying_party
from quoth.service.shapes import Body, Secret, Shape

router = APIRouter()


class Door(Shape):
    url: str = Field(description="The one address at which passkeys work.")
    has_cookie: bool


class Ceremony(Shape):
    challenge: str
    options: dict[str, Any] = Field(description="WebAuthn's creation or request options, as JSON.")


class PasskeyAnswer(Body):
    challenge: Secret
    credential: dict[str, Any] = Field(description="The browser's PublicKeyCredential, as JSON.")


class Invitee(Shape):
    name: str
    role: OperatorRole


class OperatorMe(Invitee):
    id: str
    csrf_token: str


class PasskeyInfo(Shape):
    id: str
    created_at: datetime
    used_at: datetime


@router.get("/door")
def get_console_door(app: Quoth, request: Request) -> Door:
    with app.database.read() as db:
        relying_party(db, app.settings)
        url = links.base_url(db, app.settings) + links.CONSOLE
    return Door(url=url, has_cookie=OPERATOR_COOKIE.read(app.settings, request) is not None)


@router.post("/invitation/inspect")
def inspect_operator_invitation(app: Quoth, body: LinkToken) -> Invitee:
    with app.database.read() as db:
        invitation = tickets.find(db, "invitation", body.token)
        return Invitee.model_validate(db.get_one(Operator, invitation.operator_id))


@router.post("/registration/start")
def start_registration(app: Quoth, body: LinkToken) -> Ceremony:
    """Uses the invitation up."""
    with app.database.write() as db:
        invitation = tickets.take(db, "invitation", body.token)
        assert invitation.operator_id is not None
        return _creation(app, db, invitation.operator_id, issued_by=invitation.issued_by)


@router.post("/registration/finish")
def finish_registration(app: Quoth, body: PasskeyAnswer, response: Response) -> OperatorMe:
    with passkeys.spending(app.database, "registration", body.challenge) as (db, ticket):
        party = relying_party(db, app.settings)
        passkey = passkeys.register(db, party, ticket, body.challenge, body.credential)
        act_as(db, passkey.operator_id)
        audit(db, None, None, "passkey_added", passkey=passkey.id)
        return _admit(app, db, response, passkey.operator_id)


@router.post("/sign-in/start")
def start_operator_sign_in(app: Quoth, request: Request) -> Ceremony:
    with app.database.write() as db:
        limit_address(db, request, "passkey", 100)
        return _request(app, db, None, tickets.issue(db, "sign_in"))


@router.post("/sign-in/finish")
def finish_operator_sign_in(app: Quoth, body: PasskeyAnswer, response: Response) -> OperatorMe:
    with passkeys.spending(app.database, "sign_in", body.challenge) as (db, ticket):
        party = relying_party(db, app.settings)
        passkey = passkeys.authenticate(db, party, ticket, body.challenge, body.credential)
        act_as(db, passkey.operator_id)
        audit(db, None, None, "operator_signed_in", passkey=passkey.id)
        return _admit(app, db, response, passkey.operator_id)


@router.post("/step-up/start")
def start_step_up(app: Quoth, me: Unverified) -> Ceremony:
    """For a change that was refused with `passkey_needed`."""
    with me.write() as db:
        challenge = tickets.issue(db, "step_up", me.operator_id, session_id=me.session_id)
        return _request(app, db, me.operator_id, challenge)


@router.post("/step-up/finish", status_code=204)
def finish_step_up(app: Quoth, me: Unverified, body: PasskeyAnswer) -> None:
    with passkeys.spending(app.database, "step_up", body.challenge, me.session_id) as (db, ticket):
        passkeys.authenticate(db, relying_party(db, app.settings), ticket, body.challenge, body.credential)
        db.get_one(OperatorSession, me.session_id).verified_at = now()


@router.post("/sign-out", status_code=204)
def sign_operator_out(app: Quoth, me: Unverified, response: Response) -> None:
    with me.write() as db:
        db.delete(db.get_one(OperatorSession, me.session_id))
    OPERATOR_COOKIE.set(app.settings, response, None)


@router.get("/me")
def get_operator_me(app: Quoth, me: Viewer) -> OperatorMe:
    with app.database.read() as db:
        return _describe(db, me.operator_id, me.secret)


@router.get("/passkeys")
def list_passkeys(app: Quoth, me: Viewer) -> list[PasskeyInfo]:
    with app.database.read() as db:
        return [PasskeyInfo.model_validate(each) for each in passkeys.passkeys_of(db, me.operator_id)]


@router.post("/passkeys/start")
def start_adding_passkey(app: Quoth, me: Viewer) -> Ceremony:
    with me.write() as db:
        return _creation(app, db, me.operator_id, session_id=me.session_id)


@router.post("/passkeys/finish", status_code=204)
def finish_adding_passkey(app: Quoth, me: Viewer, body: PasskeyAnswer) -> None:
    with passkeys.spending(app.database, "registration", body.challenge, me.session_id) as (db, ticket):
        party = relying_party(db, app.settings)
        passkey = passkeys.register(db, party, ticket, body.challenge, body.credential)
        act_as(db, me.operator_id)
        audit(db, None, None, "passkey_added", passkey=passkey.id)


@router.delete("/passkeys/{passkey_id}", status_code=204)
def remove_passkey(me: Viewer, passkey_id: str) -> None:
    """Also ends one's other sign-ins, which it may have made."""
    with me.write() as db:
        held = {each.id: each for each in passkeys.passkeys_of(db, me.operator_id)}
        if passkey_id not in held:
            raise NotFound("There is no such passkey.")
        if len(held) == 1:
            raise Conflict("That is your only passkey.", "Add another first.")
        db.delete(held[passkey_id])
        operators.end_sessions(db, me.operator_id, keep=me.session_id)
        audit(db, None, None, "passkey_removed", passkey=passkey_id)


def _creation(app: App, db: Session, operator_id: str, **binding: str | None) -> Ceremony:
    challenge = tickets.issue(db, "registration", operator_id, **binding)
    options = passkeys.creation_options(db, relying_party(db, app.settings), operator_id, challenge)
    return Ceremony(challenge=challenge, options=options)


def _request(app: App, db: Session, operator_id: str | None, challenge: str) -> Ceremony:
    options = passkeys.request_options(db, relying_party(db, app.settings), operator_id, challenge)
    return Ceremony(challenge=challenge, options=options)


def _admit(app: App, db: Session, response: Response, operator_id: str) -> OperatorMe:
    OPERATOR_COOKIE.set(app.settings, response, secret := operators.start_session(db, operator_id))
    return _describe(db, operator_id, secret)


def _describe(db: Session, operator_id: str, secret: str) -> OperatorMe:
    named = Invitee.model_validate(db.get_one(Operator, operator_id))
    return OperatorMe(id=operator_id, name=named.name, role=named.role, csrf_token=derived(secret, "csrf"))
