"""Webhook requests from Git hosts: whether one was sent by a holder of the secret, and whether it tells of a push."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress

# GitHub's cap on a webhook's payload.
MAX_WEBHOOK_BYTES = 25 * 1024 * 1024
_SECRET_PREFIX = "whsec_"
# By the header that names the event. Gitea and Forgejo send GitHub's too.
_PUSHES = {
    "x-github-event": ("push", "create", "delete", "repository"),
    "x-gitlab-event": ("Push Hook", "Tag Push Hook"),
    # Bitbucket Cloud, and Data Center.
    "x-event-key": ("repo:push", "repo:refs_changed", "mirror:repo_synchronized"),
}


def random_secret() -> str:
    """In the only form that GitLab takes as a signing token. The others take any text."""
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Delivery:
    """A webhook request, checked as its body streams in. `headers` is looked up in lower case."""

    def __init__(self, secret: str, headers: Mapping[str, str]) -> None:
        self._secret = secret
        self._headers = headers
        self._signature = hmac.new(secret.encode(), digestmod=hashlib.sha256)
        signed_first = f"{headers.get('webhook-id')}.{headers.get('webhook-timestamp')}."
        self._standard_signature = hmac.new(_signing_key(secret), signed_first.encode(), hashlib.sha256)

    def update(self, chunk: bytes) -> None:
        self._signature.update(chunk)
        self._standard_signature.update(chunk)

    @property
    def is_authentic(self) -> bool:
        signature = self._signature.hexdigest()
        expected = {
            # GitHub.
            "x-hub-signature-256": f"sha256={signature}",
            # Both Bitbuckets.
            "x-hub-signature": f"sha256={signature}",
            "x-gitea-signature": signature,
            # GitLab sends a secret token as it is, or signs as in Standard Webhooks.
            "x-gitlab-token": self._secret,
            "webhook-signature": f"v1,{base64.b64encode(self._standard_signature.digest()).decode()}",
        }
        pairs = [(given, value) for name, value in expected.items() for given in self._values(name)]
        # Azure DevOps signs nothing, and sends the password of basic authentication.
        pairs.append((self._password(), self._secret))
        return any(given and hmac.compare_digest(given.encode(), value.encode()) for given, value in pairs)

    @property
    def is_push(self) -> bool:
        """Azure DevOps names its event in no header. A subscription there is to one event, so any counts."""
        named = [self._headers[name] in events for name, events in _PUSHES.items() if name in self._headers]
        return any(named) or not named

    def _values(self, header: str) -> list[str]:
        value = self._headers.get(header, "")
        # While GitLab changes keys, it signs with each.
        return value.split() if header == "webhook-signature" else [value]

    def _password(self) -> str:
        scheme, _, encoded = self._headers.get("authorization", "").partition(" ")
        with suppress(ValueError):
            if scheme.lower() == "basic":
                return base64.b64decode(encoded).decode().partition(":")[2]
        return ""


def _signing_key(secret: str) -> bytes:
    with suppress(ValueError):
        if secret.startswith(_SECRET_PREFIX):
            return base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
    return secret.encode()
