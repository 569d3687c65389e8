"""The server that the environment names. Every command imports this, so it imports little."""

import os
import re
from dataclasses import dataclass, field

from quoth.base.errors import InvalidInput

# A page's address in the web app will do, since it starts with its workspace's.
_URL = re.compile(
    r"(?P<base>https?://(?P<host>[^/?#@\s:\[]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/[^?#\s]*?)??)"
    r"(?:/w/(?P<workspace>wks_\w+)(?:[/?#]\S*)?|/api/v1/?|/v1/?|/mcp/?|/*)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    workspace_id: str | None
    # A proxy from the environment is never used for this machine.
    is_loopback: bool
    token: str = field(repr=False)


def named_server() -> Server | None:
    url, token = (os.environ.get(name, "").strip() for name in ("QUOTH_URL", "QUOTH_TOKEN"))
    if not url and not token:
        return None
    if not (url and token):
        given, missing = ("QUOTH_URL", "QUOTH_TOKEN") if url else ("QUOTH_TOKEN", "QUOTH_URL")
        raise InvalidInput(
            f"{given} is set, but {missing} is not.",
            "Set both to use a server, or neither to use this machine's data folder.",
        )
    # Neither is echoed: they may have been swapped.
    if (parts := _URL.fullmatch(url)) is None:
        raise InvalidInput(
            "QUOTH_URL is not the address of a server.",
            "Give one like https://quoth.example.com, without a name or a password.",
        )
    if not re.fullmatch(r"[\w-]+", token, re.ASCII):
        raise InvalidInput("QUOTH_TOKEN is not a token.", "Give only the token, which starts with quoth_.")
    is_loopback = parts["host"].lower() in ("localhost", "127.0.0.1", "[::1]")
    return Server(parts["base"], parts["workspace"], is_loopback, token)


def only_local(what: str) -> InvalidInput:
    return InvalidInput(
        f"{what} works only on a data folder, and QUOTH_URL names a server.",
        "Run it on the server, or unset QUOTH_URL and QUOTH_TOKEN to use this machine's.",
        code="local_only",
    )
