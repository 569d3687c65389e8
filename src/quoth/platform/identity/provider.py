"""The OpenID Connect provider. Import this only when it is needed: Authlib is slow to import."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx2
from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    OAuth2Mixin,
    OAuthError,
    OpenIDMixin,
)
from authlib.integrations.httpx_client import OAuth2Client

from quoth.base.errors import Forbidden, Unavailable, where_raised
from quoth.base.logs import log_event
from quoth.base.settings import Settings
from quoth.platform.identity.claims import Identity, identity_from
from quoth.platform.identity.secrets import derived

log = logging.getLogger(__name__)

DISCOVERY = "/.well-known/openid-configuration"
TIMEOUT_SECONDS = 10

# A provider that hangs must not take every thread that requests share.
_slots = threading.Semaphore(16)
# Authlib makes a client for each request, and each would load the trusted certificates again.
_tls = cache(httpx2.create_ssl_context)


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


def authorisation_url(settings: Settings, redirect_uri: str, attempt: str) -> str:
    """State, nonce and PKCE verifier all derive from `attempt`, a secret that only one browser holds."""
    with _connected(settings) as client:
        secrets = {name: derived(attempt, name) for name in ("state", "nonce", "code_verifier")}
        return str(client.create_authorization_url(redirect_uri, **secrets)["url"])


def redeem(settings: Settings, redirect_uri: str, attempt: str, code: str) -> Identity:
    with _connected(settings) as client:
        token = client.fetch_access_token(
            redirect_uri, code=code, code_verifier=derived(attempt, "code_verifier")
        )
        claims = client.parse_id_token(token, derived(attempt, "nonce"))
        if claims is None:
            raise OAuthError("id_token_missing")
        statements: list[Mapping[str, Any]] = [claims]
        wanted = {"email", settings.oidc_verified_claim}
        wanted |= {settings.oidc_groups_claim} if settings.oidc_groups else set()
        # Some providers keep the ID token small.
        if wanted - claims.keys() and "userinfo_endpoint" in client.server_metadata:
            statements.append(client.userinfo(token={**token, "userinfo": claims}))
    return identity_from(settings, statements)


@contextmanager
def _connected(settings: Settings) -> Iterator[_Client]:
    """Nothing is cached, so a provider's new keys and addresses hold at once."""
    secret = settings.oidc_client_secret
    issuer = str(settings.oidc_issuer).removesuffix(DISCOVERY).rstrip("/")
    client = _Client(
        FrameworkIntegration("quoth"),
        client_id=settings.oidc_client_id,
        client_secret=secret and secret.get_secret_value(),
        server_metadata_url=issuer + DISCOVERY,
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", "email", "profile", *settings.oidc_scopes])),
            "code_challenge_method": "S256",
            "timeout": TIMEOUT_SECONDS,
            "verify": _tls(),
        },
    )
    if not _slots.acquire(blocking=False):
        raise _unreachable()
    try:
        metadata = client.load_server_metadata()
        # Discovery §4.3. Authlib holds ID tokens to whichever issuer the document names, or to none.
        if str(metadata.get("issuer")).rstrip("/") != issuer:
            raise OAuthError("issuer_mismatch")
        methods = metadata.get("token_endpoint_auth_methods_supported")
        if secret and methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    # A reply that is not what the standard says can fail in any of the parsers below Authlib.
    except Exception as error:
        code = str(getattr(error, "error", type(error).__name__))[:50]
        log_event(log, "single sign-on failed", logging.WARNING, code=code, where=where_raised(error))
        if isinstance(error, httpx2.HTTPError):
            raise _unreachable() from None
        raise Forbidden(
            "The sign-on provider's reply was not accepted.",
            "Try again. If it goes on, the server's log says why.",
            code="sign_on_failed",
        ) from None
    finally:
        _slots.release()


def _unreachable() -> Unavailable:
    return Unavailable(
        "The sign-on provider cannot be reached.", "Try again shortly.", code="sign_on_unreachable"
    )
