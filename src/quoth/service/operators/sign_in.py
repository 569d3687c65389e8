"""An operator's passkeys and sign-ins. Each WebAuthn ceremony has a start, with a challenge, and a finish."""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Conflict, NotFound
from quoth.platform import links
from quoth.platform.access.audit import act_as, audit
from quoth.platform.identity import accounts, operators, passkeys, tickets
from quoth.platform.identity.operators import OperatorRole
from quoth.platform.identity.passkeys import relying_party, spending_challenge
from quoth.platform.identity.secrets import derived
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import Operator, OperatorSession, Passkey
from quoth.service.operators.authority import ConsoleSession, requires
from quoth.service.shapes import Body, LinkToken, Secret, Shape

# In five minutes.
SIGN_INS_FROM_ADDRESS = 100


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


def get_console_door(app: App, *, has_cookie: bool) -> Door:
    """Raises if browsers would allow no passkeys at Quoth's address."""
    with app.database.read() as db:
        relying_party(db, app.settings)
        return Door(url=links.base_url(db, app.settings) + links.CONSOLE, has_cookie=has_cookie)


def inspect_operator_invitation(app: App, request: LinkToken) -> Invitee:
    with app.database.read() as db:
        invitation = tickets.find(db, "invitation", request.token)
        return Invitee.model_validate(db.get_one(Operator, invitation.operator_id))


def start_registration(app: App, request: LinkToken) -> Ceremony:
    """Uses the invitation up."""
    with app.database.write() as db:
        invitation = tickets.take(db, "invitation", request.token)
        assert invitation.operator_id is not None
        challenge = tickets.issue(db, "registration", invitation.operator_id, issued_by=invitation.issued_by)
        return _ask_for_new_passkey(app, db, invitation.operator_id, challenge)


def finish_registration(app: App, request: PasskeyAnswer) -> tuple[OperatorMe, str]:
    """Returns the operator, and their new cookie's secret."""
    with spending_challenge(app.database.write(), "registration", request.challenge) as (db, ticket):
        party = relying_party(db, app.settings)
        passkey = passkeys.register(db, party, ticket, request.challenge, request.credential)
        return _sign_in(db, passkey, "passkey_added")


def start_operator_sign_in(app: App, address: str) -> Ceremony:
    with app.database.write() as db:
        accounts.limit_sign_ins(db, address, "passkey", SIGN_INS_FROM_ADDRESS)
        return _ask_for_passkey(app, db, None, tickets.issue(db, "sign_in"))


def finish_operator_sign_in(app: App, request: PasskeyAnswer) -> tuple[OperatorMe, str]:
    """Returns the operator, and their new cookie's secret."""
    with spending_challenge(app.database.write(), "sign_in", request.challenge) as (db, ticket):
        party = relying_party(db, app.settings)
        passkey = passkeys.authenticate(db, party, ticket, request.challenge, request.credential)
        return _sign_in(db, passkey, "operator_signed_in")


@requires("viewer")
def start_step_up(app: App, operator: ConsoleSession) -> Ceremony:
    """For a change that was refused with `passkey_needed`."""
    with operator.write(app) as db:
        challenge = tickets.issue(db, "step_up", operator.operator_id, session_id=operator.id)
        return _ask_for_passkey(app, db, operator.operator_id, challenge)


@requires("viewer")
def finish_step_up(app: App, operator: ConsoleSession, request: PasskeyAnswer) -> None:
    with spending_challenge(operator.write(app), "step_up", request.challenge, operator.id) as (db, ticket):
        party = relying_party(db, app.settings)
        passkeys.authenticate(db, party, ticket, request.challenge, request.credential)
        db.get_one(OperatorSession, operator.id).verified_at = now()


@requires("viewer")
def sign_operator_out(app: App, operator: ConsoleSession) -> None:
    with operator.write(app) as db:
        db.delete(db.get_one(OperatorSession, operator.id))


@requires("viewer")
def get_operator_me(app: App, operator: ConsoleSession) -> OperatorMe:
    with app.database.read() as db:
        return _describe(db, operator.operator_id, operator.cookie)


@requires("viewer")
def list_passkeys(app: App, operator: ConsoleSession) -> list[PasskeyInfo]:
    with app.database.read() as db:
        return [PasskeyInfo.model_validate(each) for each in passkeys.passkeys_of(db, operator.operator_id)]


@requires("viewer", fresh_passkey=True)
def start_adding_passkey(app: App, operator: ConsoleSession) -> Ceremony:
    with operator.write(app) as db:
        challenge = tickets.issue(db, "registration", operator.operator_id, session_id=operator.id)
        return _ask_for_new_passkey(app, db, operator.operator_id, challenge)


@requires("viewer", fresh_passkey=True)
def finish_adding_passkey(app: App, operator: ConsoleSession, request: PasskeyAnswer) -> None:
    with spending_challenge(operator.write(app), "registration", request.challenge, operator.id) as (
        db,
        ticket,
    ):
        party = relying_party(db, app.settings)
        passkey = passkeys.register(db, party, ticket, request.challenge, request.credential)
        audit(db, None, None, "passkey_added", passkey=passkey.id)


@requires("viewer", fresh_passkey=True)
def remove_passkey(app: App, operator: ConsoleSession, passkey_id: str) -> None:
    """Also ends one's other sign-ins, which it may have made."""
    with operator.write(app) as db:
        held = {each.id: each for each in passkeys.passkeys_of(db, operator.operator_id)}
        if passkey_id not in held:
            raise NotFound("There is no such passkey.")
        if len(held) == 1:
            raise Conflict("That is your only passkey.", "Add another first.")
        db.delete(held[passkey_id])
        operators.end_sessions(db, operator.operator_id, keep=operator.id)
        audit(db, None, None, "passkey_removed", passkey=passkey_id)


def _ask_for_new_passkey(app: App, db: Session, operator_id: str, challenge: str) -> Ceremony:
    options = passkeys.creation_options(db, relying_party(db, app.settings), operator_id, challenge)
    return Ceremony(challenge=challenge, options=options)


def _ask_for_passkey(app: App, db: Session, operator_id: str | None, challenge: str) -> Ceremony:
    options = passkeys.request_options(db, relying_party(db, app.settings), operator_id, challenge)
    return Ceremony(challenge=challenge, options=options)


def _sign_in(db: Session, passkey: Passkey, audited_as: str) -> tuple[OperatorMe, str]:
    act_as(db, passkey.operator_id)
    audit(db, None, None, audited_as, passkey=passkey.id)
    cookie = operators.start_session(db, passkey.operator_id)
    return _describe(db, passkey.operator_id, cookie), cookie


def _describe(db: Session, operator_id: str, cookie: str) -> OperatorMe:
    named = Invitee.model_validate(db.get_one(Operator, operator_id))
    return OperatorMe(id=operator_id, name=named.name, role=named.role, csrf_token=derived(cookie, "csrf"))
