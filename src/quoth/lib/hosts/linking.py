"""Learning which account at a host is someone's, by OAuth with PKCE. Their token is used once and dropped."""

import base64
import hashlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlencode, urlsplit

from pydantic import AliasChoices, Field

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Forbidden, Unavailable
from quoth.lib.hosts.addresses import api_url, host_url
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.errors import Refused
from quoth.lib.hosts.protocol import Account, HostKind
from quoth.lib.hosts.shapes import Shape
from quoth.lib.hosts.wire import ServerRules

# For each kind: where to sign in, where to redeem the code, and the least scope that tells who it was.
# With no scope, GitHub gives only what is public, but Gitea gives everything.
_OAUTH: dict[HostKind, tuple[str, str, str]] = {
    "github": ("/login/oauth/authorize", "/login/oauth/access_token", ""),
    "gitlab": ("/oauth/authorize", "/oauth/token", "read_user"),
    "gitea": ("/login/oauth/authorize", "/login/oauth/access_token", "read:user"),
}
_REMEDY = "Try again. If it goes on, have a manager check the connection's OAuth client id, secret and redirect address."


class _Token(Shape):
    # GitHub refuses with a 200 that lacks it.
    access_token: Annotated[str, Field(pattern=r"^[!-~]*$")] = ""


class _User(Shape):
    id: int | Annotated[str, Field(min_length=1)] = Field(
        validation_alias=AliasChoices("id", "account_id", "userKey", "sub")
    )
    login: str = Field(validation_alias=AliasChoices("login", "username", "nickname", "email"))


@dataclass(frozen=True, slots=True)
class SignIn:
    """A service's addresses for OAuth."""

    authorise_url: str
    token_url: str
    # Tells whose a token is.
    user_url: str
    # The scope, and whatever else the first address wants.
    query: Mapping[str, str]


def host_sign_in(kind: HostKind, url: str) -> SignIn:
    url, (authorise, token, scope) = host_url(kind, url), _OAUTH[kind]
    return SignIn(url + authorise, url + token, f"{api_url(kind, url)}/user", {"scope": scope})


@dataclass(frozen=True, slots=True)
class OAuthApp:
    """Quoth, as it is registered at a host."""

    sign_in: SignIn
    client_id: str
    client_secret: str = field(repr=False)
    redirect_uri: str

    def sign_in_url(self, state: str, verifier: str) -> str:
        """Where to send the person. `verifier` is a secret of 43 to 128 letters, digits, "-" and "_"."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
        query = {
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "response_type": "code",
            **self.sign_in.query,
            "state": state,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        return f"{self.sign_in.authorise_url}?{urlencode(query)}"

    def account(self, code: str, verifier: str, rules: ServerRules | None = None) -> Account:
        """Whose sign-in the code came from."""
        url, token_path = _split(self.sign_in.token_url)
        user_origin, user_path = _split(self.sign_in.user_url)
        form = {
            "grant_type": "authorization_code",
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "redirect_uri": self.redirect_uri,
            "code": code,
            "code_verifier": verifier,
        }
        refusal = Forbidden(f"{url} did not confirm the sign-in.", _REMEDY, code="link_failed")
        try:
            with closing(Api(url, lambda: None, _REMEDY, rules, Cancellation())) as site:
                token = site.post(token_path, _Token, form).access_token
            if not token:
                raise refusal
            with closing(Api(user_origin, lambda: f"Bearer {token}", _REMEDY, rules, Cancellation())) as api:
                user = api.get(user_path, _User)
        except Unavailable as error:
            if isinstance(error, Refused) or error.code == "host_credentials_rejected":
                raise refusal from None
            raise
        return Account(str(user.id), user.login)


def _split(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}", parts.path
