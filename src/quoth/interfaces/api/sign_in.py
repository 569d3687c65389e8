"""Getting in and out: passwords, links, invitations and single sign-on. All but signing out are open to anyone."""

from datetime import timedelta

from fastapi import Request, Response

from quoth.app import App
from quoth.interfaces.api.cookies import MEMBER_COOKIE, Cookie
from quoth.interfaces.api.dependencies import (
    HASHES,
    ClientAddress,
    MaybePresented,
    MaybeSignedIn,
    ServedApp,
    SignedIn,
)
from quoth.interfaces.api.routing import Router
from quoth.platform.identity.secrets import new_secret
from quoth.platform.identity.tokens import Credential
from quoth.service.people import invitations, sign_on
from quoth.service.people import sign_in as signing_in
from quoth.service.people.account import Me, get_me
from quoth.service.shapes import Link

_SIGN_ON_ATTEMPT = Cookie("quoth-sign-on", timedelta(minutes=10), "lax")

router = Router(tags=["sign-in"])

router.serve("POST /password-link/inspect", signing_in.inspect_password_link)
router.serve("POST /invitation/inspect", invitations.inspect_invitation)
router.serve("GET /sign-on", sign_on.get_sign_on)


@router.post("/sign-in", dependencies=HASHES)
def sign_in(app: ServedApp, body: signing_in.SignIn, address: ClientAddress, response: Response) -> Me:
    return _let_in(app, response, signing_in.sign_in(app, body, address))


@router.post("/password-link/use", dependencies=HASHES)
def use_password_link(app: ServedApp, body: signing_in.NewPassword, response: Response) -> Me:
    return _let_in(app, response, signing_in.use_password_link(app, body))


@router.post("/invitation/accept", dependencies=HASHES)
def accept_invitation(
    app: ServedApp,
    me: MaybeSignedIn,
    presented: MaybePresented,
    body: invitations.Acceptance,
    response: Response,
) -> Me:
    if cookie := invitations.accept_invitation(app, me, body):
        return _let_in(app, response, cookie)
    assert presented is not None
    return get_me(app, presented)


@router.post("/sign-on/start")
def start_sign_on(app: ServedApp, address: ClientAddress, response: Response) -> Link:
    """Where to send the browser. Only that browser can finish."""
    attempt = new_secret()
    _SIGN_ON_ATTEMPT.set(app.settings, response, attempt)
    return sign_on.start_sign_on(app, attempt, address)


# The provider sends people back to a page of the web app, which calls this. So the server redirects nobody.
@router.post("/sign-on/finish")
def finish_sign_on(
    app: ServedApp,
    me: MaybeSignedIn,
    body: sign_on.ProviderReply,
    address: ClientAddress,
    request: Request,
    response: Response,
) -> Me:
    """For someone who is signed in, this connects the provider's account to theirs."""
    cookie = sign_on.finish_sign_on(app, me, body, _SIGN_ON_ATTEMPT.read(app.settings, request), address)
    _SIGN_ON_ATTEMPT.set(app.settings, response, None)
    return _let_in(app, response, cookie)


@router.post("/sign-out", status_code=204)
def sign_out(app: ServedApp, me: SignedIn, response: Response, everywhere: bool = False) -> None:
    """Ends this browser's sign-in, or all of them. API tokens are revoked one by one."""
    signing_in.sign_out(app, me, everywhere=everywhere)
    MEMBER_COOKIE.set(app.settings, response, None)


def _let_in(app: App, response: Response, cookie: str) -> Me:
    MEMBER_COOKIE.set(app.settings, response, cookie)
    return get_me(app, Credential("cookie", cookie))
