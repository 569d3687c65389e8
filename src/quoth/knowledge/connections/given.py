"""What a command and settings.toml both give for a connection: an address, and a variable with its token."""

import os
from pathlib import Path
from typing import cast

from quoth.base.errors import InvalidInput
from quoth.knowledge.connectors import connected
from quoth.lib.hosts.addresses import host_url, organisation_name
from quoth.lib.hosts.protocol import HostKind
from quoth.lib.sites.protocol import SiteKind


def address_of(kind: str, url: str, organisation: str | None) -> tuple[str, str]:
    """The address and the organisation as they are stored. A site has no organisation."""
    if connected.is_site(kind):
        # Imported here, as an HTTP client would slow the start of every command.
        from quoth.lib.sites.opening import site_url

        return site_url(cast(SiteKind, kind), url), ""
    if organisation is None:
        raise InvalidInput("A Git host is connected one organisation at a time.", "Name it with --org.")
    return host_url(cast(HostKind, kind), url), organisation_name(cast(HostKind, kind), organisation)


def token_in(variable: str, kind: str) -> str | None:
    """For Drive, the variable may name the key's file, as GOOGLE_APPLICATION_CREDENTIALS does."""
    value = os.environ.get(variable, "").strip()
    if kind != "drive" or not value.lower().endswith(".json"):
        return value or None
    try:
        return Path(value).expanduser().read_text("utf-8-sig", errors="replace").strip() or None
    except OSError:
        raise InvalidInput(f"The key file that {variable} names cannot be read.", "Check its path.") from None
