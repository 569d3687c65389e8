"""Who is asking, and in which workspace. Every route takes one of these unless it is listed as open."""

import hashlib
import hmac
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from quoth.access.members import enter_workspace
from quoth.access.predicate import Actor
from quoth.api.edge import SAFE_METHODS
from quoth.app import App
from quoth.errors import Forbidden, Unauthenticated
from quoth.identity import tokens
from quoth.identity.tokens import Holder

WORKSPACE = "/workspaces/{workspace_id}"
CSRF_HEADER = "X-CSRF-Token"

_bearer = HTTPBearer(auto_error=False, description="An API token. Browsers use the sign-in cookie instead.")


@dataclass(frozen=True, slots=True)
class Credential:
    kind: tokens.Kind
    secret: str

    @property
    def csrf_token(self) -> str | None:
        """Derived from the cookie, which no other site can read."""
        return (
            hmac.new(self.secret.encode(), b"csrf", hashlib.sha256).hexdigest()
            if self.kind == "cookie"
            else None
        )

    def holder(self, db: Session) -> Holder:
        if (holder := tokens.find_holder(db, self.kind, self.secret)) is None:
            raise _not_signed_in()
        return holder


async def _app(request: Request) -> App:
    app: App = request.app.state.quoth
    return app


Quoth = Annotated[App, Depends(_app)]


async def optional_credential(
    request: Request, app: Quoth, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Credential | None:
    if bearer is not None:
        return Credential("api", bearer.credentials)
    cookie = request.cookies.get(_cookie_name(app))
    return Credential("cookie", cookie) if cookie else None


async def credential(
    request: Request, found: Annotated[Credential | None, Depends(optional_credential)]
) -> Credential:
    if found is None:
        raise _not_signed_in()
    if not passes_csrf(request, found):
        raise Forbidden("The request lacks its CSRF token.", "Reload the page.", code="csrf")
    return found


Presented = Annotated[Credential, Depends(credential)]


def signed_in(app: Quoth, presented: Presented) -> Holder:
    with app.database.read() as db:
        return presented.holder(db)


def in_workspace(workspace_id: str, app: Quoth, presented: Presented) -> Actor:
    with app.database.read() as db:
        return enter_workspace(db, presented.holder(db).person_id, workspace_id)


SignedIn = Annotated[Holder, Depends(signed_in)]
Member = Annotated[Actor, Depends(in_workspace)]


async def _wait_to_hash(request: Request) -> AsyncIterator[None]:
    async with request.app.state.hashing:
        yield


# For routes that hash a password. A burst of them waits here, not in the threads that all routes share.
HASHES = [Depends(_wait_to_hash, scope="function")]


def passes_csrf(request: Request, found: Credential) -> bool:
    if found.csrf_token is None or request.method in SAFE_METHODS:
        return True
    return hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), found.csrf_token.encode())


def set_cookie(app: App, response: Response, secret: str | None) -> None:
    """None clears it."""
    seconds = int(tokens.COOKIE_LIFETIME.total_seconds()) if secret else 0
    response.set_cookie(
        _cookie_name(app), secret or "", seconds, secure=_is_https(app), httponly=True, samesite="lax"
    )


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def _cookie_name(app: App) -> str:
    # The prefix makes browsers refuse the cookie from a sibling domain or over plain HTTP.
    return "__Host-quoth" if _is_https(app) else "quoth"


def _is_https(app: App) -> bool:
    return (app.settings.public_url or "").startswith("https:")


def _not_signed_in() -> Unauthenticated:
    return Unauthenticated(
        "You are not signed in, or your token has expired.", "Sign in, or send an API token."
    )
