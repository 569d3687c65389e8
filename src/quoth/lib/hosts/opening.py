"""Choosing the code for a kind of host."""

import re

from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput
from quoth.lib.hosts.addresses import host_url, organisation_name
from quoth.lib.hosts.gitea import Gitea
from quoth.lib.hosts.github import GitHub
from quoth.lib.hosts.gitlab import GitLab
from quoth.lib.hosts.protocol import AppKey, Host, HostKind
from quoth.lib.hosts.wire import ServerRules


def open_host(
    kind: HostKind,
    url: str,
    organisation: str,
    credentials: str | AppKey,
    *,
    rules: ServerRules | None = None,
    cancellation: Cancellation | None = None,
) -> Host:
    """Nothing is sent until something is asked. The host is for one thread, and must be closed."""
    url, organisation = host_url(kind, url), organisation_name(kind, organisation)
    cancellation = cancellation or Cancellation()
    credentials = credentials if isinstance(credentials, AppKey) else _token(credentials)
    if kind == "github":
        return GitHub(url, organisation, credentials, rules, cancellation)
    if isinstance(credentials, AppKey):
        raise InvalidInput("Only GitHub has Apps.", "Give a token.")
    return (GitLab if kind == "gitlab" else Gitea)(url, organisation, credentials, rules, cancellation)


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]{1,4096}", text.strip()):
        raise InvalidInput("The token is empty, or holds characters that no token has.", "Copy it again.")
    return text.strip()
