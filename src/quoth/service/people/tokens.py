"""One's API tokens."""

from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import Forbidden
from quoth.platform.access.predicate import Actor
from quoth.platform.identity import tokens
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import Token
from quoth.service.shapes import Body, Name, Shape

# Someone who is signed in, or the data folder's owner at the command line, who presents nothing.
TokenOwner = Authenticated | Actor


class TokenRequest(Body):
    name: Name
    days: Annotated[int, Field(ge=1, le=tokens.MAX_API_TOKEN_DAYS)] = tokens.API_TOKEN_DAYS


class TokenInfo(Shape):
    id: str
    name: str
    created_at: datetime
    expires_at: datetime


class NewToken(TokenInfo):
    token: str


def list_tokens(app: App, me: TokenOwner) -> list[TokenInfo]:
    """Those that have not expired, newest first."""
    query = select(Token).filter_by(person_id=me.person_id, kind="api").where(Token.expires_at > now())
    with app.database.read() as db:
        return [
            TokenInfo.model_validate(token) for token in db.scalars(query.order_by(Token.created_at.desc()))
        ]


def create_token(app: App, me: TokenOwner, request: TokenRequest) -> NewToken:
    if isinstance(me, Authenticated) and me.kind != "cookie":
        # Otherwise a stolen token could outlive its expiry and its revocation.
        raise Forbidden("A token cannot create tokens.", "Sign in with a browser.")
    with app.database.write() as db:
        # A password reset may just have ended this sign-in, and must leave no token behind.
        if isinstance(me, Authenticated) and db.get(Token, me.token_id) is None:
            raise tokens.not_signed_in()
        token, secret = tokens.issue_api_token(db, me.person_id, request.name, request.days)
        return NewToken(**TokenInfo.model_validate(token).model_dump(), token=secret)


def revoke_token(app: App, me: TokenOwner, token_id: str) -> None:
    with app.database.write() as db:
        tokens.revoke(db, me.person_id, token_id)
