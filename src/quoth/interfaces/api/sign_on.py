"""Single sign-on. The provider sends people back to a page of the web app, so the server redirects nobody."""

import hmac
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.interfaces.api.account import Me, describe_me
from quoth.interfaces.api.cookies import MEMBER_COOKIE, Cookie
from quoth.interfaces.api.dependencies import MaybeSignedIn, Quoth, SignedIn, limit_address
from quoth.platform import links
from quoth.platform.access import sign_on
from quoth.platform.identity.secrets import derived, new_secret
from quoth.platform.identity.tokens import Credential
from quoth.platform.store.tables.identity import SignOn
from quoth.platform.store.tables.tenancy import Person, Workspace
from quoth.service.shapes import Body, Link, Secret, Shape

router = APIRouter(tags=["sign-in"])

_ATTEMPT = Cookie("quoth-sign-on", timedelta(minutes=10), "lax")


class SignOnOffer(Shape):
    enabled: bool
    name: str


class SignInMethods(Shape):
    password: bool
    sign_on: bool


class ProviderReply(Body):
    code: Annotated[str, Field(max_length=10_000)]
    state: Secret


@router.get("/sign-on")
def get_sign_on(app: Quoth) -> SignOnOffer:
    return SignOnOffer(enabled=app.settings.oidc_issuer is not None, name=app.settings.oidc_name)


@router.get("/me/sign-in-methods")
def get_sign_in_methods(app: Quoth, me: SignedIn) -> SignInMethods:
    with app.database.read() as db:
        return SignInMethods(
            password=db.get_one(Person, me.person_id).password_hash is not None,
            sign_on=db.scalar(select(SignOn).filter_by(person_id=me.person_id)) is not None,
        )


@router.post("/sign-on/start")
def start_sign_on(app: Quoth, request: Request, response: Response) -> Link:
    """Where to send the browser. Only that browser can finish."""
    redirect_uri, attempt = _prepare(app, request), new_secret()
    from quoth.platform.identity.provider import authorisation_url

    _ATTEMPT.set(app.settings, response, attempt)
    return Link(url=authorisation_url(app.settings, redirect_uri, attempt))


@router.post("/sign-on/finish")
def finish_sign_on(
    app: Quoth, body: ProviderReply, request: Request, response: Response, holder: MaybeSignedIn
) -> Me:
    """For someone who is signed in, this connects the provider's account to theirs."""
    settings, redirect_uri = app.settings, _prepare(app, request)
    attempt = _ATTEMPT.read(settings, request)
    if attempt is None or not hmac.compare_digest(body.state.encode(), derived(attempt, "state").encode()):
        raise Forbidden(
            "This sign-on was not started in this browser, or took too long.",
            "Start again.",
            code="sign_on_expired",
        )
    from quoth.platform.identity.provider import redeem

    identity = redeem(settings, redirect_uri, attempt, body.code)
    signed_in = holder if holder and holder.kind == "cookie" else None
    with app.database.write() as db:
        # Not by name, which an admin of any organisation could give to a workspace of theirs.
        workspace = db.get(Workspace, settings.oidc_workspace or app.owner.workspace_id)
        if workspace is None:
            raise Conflict(
                "Single sign-on is set up for a workspace that does not exist.",
                "Set QUOTH_OIDC_WORKSPACE to an id that `quoth admin organisations` lists.",
            )
        cookie = sign_on.admit(db, identity, workspace, settings.oidc_groups, signed_in)
    _ATTEMPT.set(settings, response, None)
    MEMBER_COOKIE.set(settings, response, cookie)
    return describe_me(app, Credential("cookie", cookie))


def _prepare(app: App, request: Request) -> str:
    """Returns the redirect URI."""
    if app.settings.oidc_issuer is None:
        raise Conflict("Single sign-on is not set up here.", "Sign in with your password.")
    with app.database.write() as db:
        limit_address(db, request, "sign-on", 600)
        return links.base_url(db, app.settings) + links.SIGN_ON
