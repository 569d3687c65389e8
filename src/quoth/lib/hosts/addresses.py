"""A host's address and an organisation's name, as people type and paste them."""

import re
from urllib.parse import urlsplit

from quoth.base.errors import InvalidInput
from quoth.lib.hosts.protocol import HostKind

_URL = re.compile(
    r"https?://(?:[a-z0-9][\w.-]*|\[[0-9a-f:.]+\])(?::\d{1,5})?(?:/[\w~-][\w.~-]*)*", re.A | re.I
)
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}"


def host_url(kind: HostKind, text: str) -> str:
    """The one spelling of a host's address, by which its accounts are told from another host's."""
    text = text.strip().rstrip("/")
    text = re.sub(r"/api/v[134]$", "", text if "://" in text else f"https://{text}")
    unusable = InvalidInput(
        "That is not the address of a Git host.",
        "Give one like https://git.example.com, with no password in it.",
    )
    if not _URL.fullmatch(text):
        raise unusable
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        raise unusable from None
    host = parts.netloc.lower()
    if port == {"http": 80, "https": 443}[parts.scheme]:
        host = host.rpartition(":")[0]
    if re.fullmatch(r"((www|api)\.)?github\.com|(www\.)?gitlab\.com|(api\.)?[\w-]+\.ghe\.com", host):
        return f"https://{host.removeprefix('www.').removeprefix('api.')}"
    # Gitea and GitLab can be served from a folder. After GitHub's name, it is a pasted page.
    return f"{parts.scheme}://{host}{'' if kind == 'github' else parts.path}"


def api_url(kind: HostKind, url: str) -> str:
    if kind == "github" and (url == "https://github.com" or url.endswith(".ghe.com")):
        return url.replace("://", "://api.")
    return url + {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}[kind]


def organisation_name(kind: HostKind, text: str) -> str:
    """For GitLab, a group's whole path."""
    name = text.strip().strip("/").removeprefix("@")
    if not re.fullmatch(rf"{_NAME}(/{_NAME})*" if kind == "gitlab" else _NAME, name):
        raise InvalidInput(
            "That is not the name of an organisation.",
            "Give it as it stands in a repository's address, such as acme.",
        )
    return name
