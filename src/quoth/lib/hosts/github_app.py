"""Signing in to GitHub as an App: its key buys a token for one organisation, which lasts an hour."""

import hashlib
import json
import time
from contextlib import closing
from typing import Annotated

from pydantic import Field

from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.hosts import errors
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.claims import rsa_key, signed_claims
from quoth.lib.hosts.protocol import AppKey
from quoth.lib.hosts.shapes import Identified, Shape, Time
from quoth.lib.hosts.wire import ServerRules

# A token is replaced this long before it ends, so that a fetch begun with it can finish.
SPARE_SECONDS = 15 * 60
_REMEDY = "Install the App for the organisation, or end its suspension there."

# By App and organisation: a token, and until when to use it. Each job opens the host anew.
_tokens: dict[bytes, tuple[str, float]] = {}


class _Token(Shape):
    token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_at: Time


class Installation:
    """An App in one organisation."""

    def __init__(
        self,
        api_url: str,
        organisation: str,
        key: AppKey,
        rules: ServerRules | None,
        cancellation: Cancellation,
    ) -> None:
        self._api_url = api_url
        self._organisation = organisation
        self._key = key
        self._rules = rules
        self._cancellation = cancellation
        self._name = hashlib.sha256(
            json.dumps([api_url, organisation, key.app_id, key.private_key]).encode()
        ).digest()

    def token(self) -> str:
        token, until = _tokens.get(self._name, ("", 0.0))
        if time.time() >= until:
            token, until = _tokens[self._name] = self._buy_token()
        return token

    def forget_token(self) -> None:
        """It ends early if the App is installed anew."""
        _tokens.pop(self._name, None)

    def _buy_token(self) -> tuple[str, float]:
        proof = f"Bearer {_signed_claim(self._key)}"
        with closing(Api(self._api_url, lambda: proof, _REMEDY, self._rules, self._cancellation)) as api:
            try:
                installation = api.get(f"/orgs/{self._organisation}/installation", Identified)
            except errors.Missing:
                raise Unavailable(
                    f"The App is not installed for an organisation called {self._organisation}.",
                    "Check the name, and install the App from its page at GitHub.",
                    code="host_organisation_not_found",
                ) from None
            bought = api.post(f"/app/installations/{installation.id}/access_tokens", _Token)
            return bought.token, time.time() + (bought.expires_at - api.now).total_seconds() - SPARE_SECONDS


def _signed_claim(key: AppKey) -> str:
    """A JSON Web Token. GitHub takes one for ten minutes at most, and advises dating it a minute back."""
    private = rsa_key(key.private_key)
    if private is None:
        raise InvalidInput(
            "That is not a GitHub App's private key.", "Give the whole .pem file that GitHub made."
        )
    now = int(time.time())
    return signed_claims(private, {"iat": now - 60, "exp": now + 8 * 60, "iss": key.app_id.strip()})
