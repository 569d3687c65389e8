"""Single sign-on. `attempt` is a secret that only the browser that began it holds."""

import hmac
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from quoth.app import App
from quoth.base.errors import Conflict, Forbidden
from quoth.platform import links
from quoth.platform.access import sign_on
from quoth.platform.identity import accounts
from quoth.platform.identity.secrets import derived
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service.shapes import Body, Link, Secret, Shape

# In five minutes. A whole office may share one address.
STEPS_FROM_ADDRESS = 600


class SignOnOffer(Shape):
    enabled: bool
    name: str


class ProviderReply(Body):
    code: Annotated[str, Field(max_length=10_000)]
    state: Secret


def get_sign_on(app: App) -> SignOnOffer:
    return SignOnOffer(enabled=app.settings.oidc_issuer is not None, name=app.settings.oidc_name)


def start_sign_on(app: App, attempt: str, address: str) -> Link:
    redirect_uri = _begin_step(app, address)
    from quoth.platform.identity.provider import authorisation_url

    return Link(url=authorisation_url(app.settings, redirect_uri, attempt))


def finish_sign_on(
    app: App, me: Authenticated | None, request: ProviderReply, attempt: str | None, address: str
) -> str:
    """Returns the new cookie's secret."""
    settings, redirect_uri = app.settings, _begin_step(app, address)
    if attempt is None or not hmac.compare_digest(request.state.encode(), derived(attempt, "state").encode()):
        raise Forbidden(
            "This sign-on was not started in this browser, or took too long.",
            "Start again.",
            code="sign_on_expired",
        )
    from quoth.platform.identity.provider import redeem

    identity = redeem(settings, redirect_uri, attempt, request.code)
    signed_in = me if me and me.kind == "cookie" else None
    with app.database.write() as db:
        # Not by name, which an admin of any organisation could give to a workspace of theirs.
        workspace = db.get(Workspace, settings.oidc_workspace or app.owner.workspace_id)
        if workspace is None:
            raise Conflict(
                "Single sign-on is set up for a workspace that does not exist.",
                "Set QUOTH_OIDC_WORKSPACE to an id that `quoth admin organisations` lists.",
            )
        renewal = timedelta(days=settings.oidc_renewal_days)
        return sign_on.admit(db, identity, workspace, settings.oidc_groups, signed_in, renewal)


def _begin_step(app: App, address: str) -> str:
    """Count this step against the address's limit, and return where the provider sends people back to."""
    if app.settings.oidc_issuer is None:
        raise Conflict("Single sign-on is not set up here.", "Sign in with your password.")
    with app.database.write() as db:
        accounts.limit_sign_ins(db, address, "sign-on", STEPS_FROM_ADDRESS)
        return links.base_url(db, app.settings) + links.SIGN_ON
