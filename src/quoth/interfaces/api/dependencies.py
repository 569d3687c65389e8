"""Who is asking, and in which workspace. Every route takes one of these unless it is listed as open."""

import hmac
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import Forbidden
from quoth.interfaces.api.cookies import MEMBER_COOKIE
from quoth.interfaces.api.edge import SAFE_METHODS
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.identity import throttle, tokens
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.identity.tokens import Credential, Holder

WORKSPACE = "/workspaces/{workspace_id}"
CSRF_HEADER = "X-CSRF-Token"

_bearer = HTTPBearer(auto_error=False, description="An API token. Browsers use the sign-in cookie instead.")


async def _app(request: Request) -> App:
    app: App = request.app.state.quoth
    return app


Quoth = Annotated[App, Depends(_app)]


async def optional_credential(
    request: Request, app: Quoth, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Credential | None:
    if bearer is not None:
        return Credential("api", bearer.credentials)
    cookie = MEMBER_COOKIE.read(app.settings, request)
    return Credential("cookie", cookie) if cookie else None


async def credential(
    request: Request, found: Annotated[Credential | None, Depends(optional_credential)]
) -> Credential:
    if found is None:
        raise tokens.not_signed_in()
    require_csrf(request, found)
    return found


Presented = Annotated[Credential, Depends(credential)]


def signed_in(app: Quoth, presented: Presented) -> Holder:
    with app.database.read() as db:
        return presented.holder(db)


def in_workspace(workspace_id: str, app: Quoth, presented: Presented) -> Actor:
    with app.database.read() as db:
        return enter_workspace(db, presented.holder(db).person_id, workspace_id)


def maybe_signed_in(
    request: Request, app: Quoth, found: Annotated[Credential | None, Depends(optional_credential)]
) -> Holder | None:
    if found is None or not _passes_csrf(request, found):
        return None
    with app.database.read() as db:
        return tokens.find_holder(db, found.kind, found.secret)


MaybeSignedIn = Annotated[Holder | None, Depends(maybe_signed_in)]
SignedIn = Annotated[Holder, Depends(signed_in)]
Member = Annotated[Actor, Depends(in_workspace)]


async def _wait_to_hash(request: Request) -> AsyncIterator[None]:
    async with request.app.state.hashing:
        yield


# For routes that hash a password. A burst of them waits here, not in the threads that all routes share.
HASHES = [Depends(_wait_to_hash, scope="function")]


def require_csrf(request: Request, found: Credential) -> None:
    if not _passes_csrf(request, found):
        raise Forbidden("The request lacks its CSRF token.", "Reload the page.", code="csrf")


def _passes_csrf(request: Request, found: Credential) -> bool:
    if found.csrf_token is None or request.method in SAFE_METHODS:
        return True
    return hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), found.csrf_token.encode())


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def limit_address(db: Session, request: Request, what: str, most: int) -> None:
    """For open routes that cost something."""
    limit = throttle.RateLimit(f"{what}:{fingerprint(client_address(request))}", most, timedelta(minutes=5))
    throttle.spend(db, "There have been too many sign-ins from your address.", limit)
