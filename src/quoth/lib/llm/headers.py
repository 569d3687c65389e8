"""The headers of a request to a model."""

import re
from collections.abc import Mapping

from quoth.base.errors import InvalidInput
from quoth.lib.llm.profiles import Endpoint

ANTHROPIC_VERSION = "2023-06-01"
MAX_HEADERS = 20
MAX_VALUE_LENGTH = 8192

# These say how a request travels, or are Quoth's to set.
_RESERVED = frozenset(
    {
        *("host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
        *(
            "content-length",
            "content-type",
            "content-encoding",
            "accept",
            "accept-encoding",
            "idempotency-key",
        ),
    }
)


def headers_for(endpoint: Endpoint, idempotency_key: str | None) -> dict[str, str]:
    """By lower-case name. The operator's own come last, and so replace any of the same name."""
    headers = {
        "accept": "application/json, text/event-stream",
        "accept-encoding": "identity",
        "content-type": "application/json",
        "user-agent": "quoth",
        "idempotency-key": idempotency_key,
    }
    if endpoint.wire == "messages":
        headers |= {"anthropic-version": ANTHROPIC_VERSION, "x-api-key": endpoint.key}
    elif endpoint.key:
        headers["authorization"] = f"Bearer {endpoint.key}"
    headers |= {name.lower(): value for name, value in endpoint.headers.items()}
    return {name: value for name, value in headers.items() if value}


def check_headers(given: Mapping[str, str]) -> dict[str, str]:
    """An operator's own headers, trimmed. No message repeats what may be a secret."""
    if not isinstance(given, Mapping) or not all(
        isinstance(each, str) for pair in given.items() for each in pair
    ):
        raise InvalidInput("Headers must be names and values, both text.", 'For example: {"X-Team": "docs"}.')
    headers = {name.strip(): value.strip() for name, value in given.items()}
    if len(given) > MAX_HEADERS or len({name.lower() for name in headers}) < len(given):
        raise InvalidInput(f"A model takes up to {MAX_HEADERS} headers, each named once.", "Leave some out.")
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
            raise InvalidInput("A header's name is malformed.", "Write each header as Name: value.")
        if name.lower() in _RESERVED:
            raise InvalidInput(f"The header {name} cannot be set.", "Leave it out.")
        if not (0 < len(value) <= MAX_VALUE_LENGTH and value.isascii() and value.isprintable()):
            raise InvalidInput(
                "A header's value is empty, too long, or not printable ASCII.",
                "Write each header as Name: value.",
            )
    return headers
