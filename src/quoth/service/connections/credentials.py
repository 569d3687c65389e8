"""Taking a connection's credentials from a request, and trying them while its sender waits."""

import re

from quoth.app import App
from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput
from quoth.knowledge.connectors import connected
from quoth.lib.hosts.protocol import AppKey
from quoth.service.connections.requests import HostCredentials

LISTING_SECONDS = 100


def sealed(app: App, kind: str, credentials: HostCredentials) -> str:
    if credentials.app_id and kind != "github":
        raise InvalidInput("Only GitHub has Apps.", "Give a token.")
    # A Git host's token goes into a header as it is. Each site checks its own.
    if credentials.token and not connected.is_site(kind) and not re.fullmatch("[!-~]+", credentials.token):
        raise InvalidInput("A token has no spaces, line breaks or letters outside ASCII.", "Copy it again.")
    given = credentials.token or AppKey(credentials.app_id or "", credentials.private_key or "")
    return app.vault.seal(connected.as_stored(given))


def while_someone_waits(app: App) -> Cancellation:
    cancellation = Cancellation()
    if app.here is None:
        cancellation.limit_to(LISTING_SECONDS)
    return cancellation
