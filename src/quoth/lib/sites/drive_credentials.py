"""Signing in to Google: with a service account's key, a person's refresh token, or an access token."""

import hashlib
import re
import time
from contextlib import closing
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.hosts import errors
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.claims import rsa_key, signed_claims
from quoth.lib.hosts.shapes import Shape
from quoth.lib.hosts.wire import Reply, ServerRules
from quoth.lib.sites.drive_addresses import google

SCOPES = "https://www.googleapis.com/auth/"
DRIVE = f"{SCOPES}drive.readonly"
USERS = f"{SCOPES}admin.directory.user.readonly"
MEMBERS = f"{SCOPES}admin.directory.group.member.readonly"
# A token is replaced this long before it ends.
SPARE_SECONDS = 5 * 60

# By credentials and scope: a token, and until when to use it. Each job opens the site anew.
_tokens: dict[bytes, tuple[str, float]] = {}


class _Key(Shape):
    """Its `token_uri` is not read, as that could send the proof anywhere."""

    type: Literal["service_account"]
    client_email: str
    private_key: str = Field(repr=False)
    # The person whom it acts as, by domain-wide delegation. Whoever connects adds this to Google's file.
    subject: str | None = None


class _Person(Shape):
    """As gcloud writes it."""

    type: Literal["authorized_user"]
    client_id: str
    client_secret: str = Field(repr=False)
    refresh_token: str = Field(repr=False)


class _Token(Shape):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: int


class Credentials:
    def __init__(self, url: str, text: str, rules: ServerRules | None, cancellation: Cancellation) -> None:
        self._text = text.strip().removeprefix("\ufeff")
        self._given = _parse(self._text)
        self._token_url = google(url, "oauth2.googleapis")
        self._rules = rules
        self._cancellation = cancellation

    @property
    def holder(self) -> str:
        """With whom a folder must be shared, in words."""
        if isinstance(self._given, _Key):
            return self._given.subject or self._given.client_email
        return "the token's owner"

    @property
    def is_service_account(self) -> bool:
        """One that acts as itself, and so has no My Drive to speak of."""
        return isinstance(self._given, _Key) and not self._given.subject

    def token(self, scope: str) -> str:
        """Each scope has its own, so that one that was not delegated does not take the others with it."""
        if self._given is None:
            return self._text
        token, until = _tokens.get(self._name(scope), ("", 0.0))
        if time.time() >= until:
            with closing(Api(self._token_url, lambda: None, "", self._rules, self._cancellation)) as api:
                api.explain = lambda reply: self._explain(reply, scope)
                bought = api.post("/token", _Token, self._proof(self._given, scope))
            token = bought.access_token
            _tokens[self._name(scope)] = (token, time.time() + bought.expires_in - SPARE_SECONDS)
        return token

    def forget_token(self, scope: str) -> bool:
        """Returns whether there was one that Quoth had bought."""
        return _tokens.pop(self._name(scope), None) is not None

    def _name(self, scope: str) -> bytes:
        return hashlib.sha256(f"{self._token_url} {scope} {self._text}".encode()).digest()

    def _proof(self, given: _Key | _Person, scope: str) -> dict[str, str]:
        if isinstance(given, _Person):
            return {"grant_type": "refresh_token", **given.model_dump(exclude={"type"})}
        key = rsa_key(given.private_key)
        if key is None:
            raise InvalidInput(
                "The private key in that file is damaged.", "Give the whole file that Google made."
            )
        now = int(time.time())
        claims = {
            "iss": given.client_email,
            "scope": scope,
            "aud": f"{self._token_url}/token",
            "iat": now,
            "exp": now + 3600,
            **({"sub": given.subject} if given.subject else {}),
        }
        return {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": signed_claims(key, claims),
        }

    def _explain(self, reply: Reply, scope: str) -> Unavailable | None:
        if reply.status >= 500:
            return None
        is_delegated = isinstance(self._given, _Key) and self._given.subject
        if is_delegated and re.search(rb'"(unauthorized_client|access_denied)"', reply.content):
            return Unavailable(
                f"The service account may not act as {self.holder} with the scope {scope}.",
                'In Google\'s Admin console, add that scope to its client id under "Domain-wide delegation".',
                code=errors.Denied.code,
            )
        return Unavailable(
            "Google did not accept the credentials.",
            "They may have been deleted or revoked, or this machine's clock may be wrong."
            + (f" Check also that {self.holder} is an active account." if is_delegated else ""),
            code="host_credentials_rejected",
        )


def _parse(text: str) -> _Key | _Person | None:
    """None for an access token."""
    if re.fullmatch(r"[\w.~+/=-]{1,4096}", text, re.ASCII) and not text.endswith(".json"):
        if text.startswith("AIza"):
            raise InvalidInput(
                "That is an API key, which opens no private file.", "Give a service account's key."
            )
        return None
    try:
        return TypeAdapter[_Key | _Person](_Key | _Person).validate_json(text)
    except ValidationError:
        raise InvalidInput(
            "That is neither a service account's key nor a token.",
            "Give the contents of the JSON file that Google Cloud made for the service account, not its name.",
        ) from None
