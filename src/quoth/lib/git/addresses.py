"""What a repository's address says: its host, and whether two spellings mean one repository."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_HOST = r"(?:[^@/]+@)?(?P<host>\[[^\]/]+\]|[^/:@\[]+)"
_URL = re.compile(
    rf"(?P<protocol>https?|ssh|git)://{_HOST}(?::(?P<port>\d{{0,5}}))?(?P<path>/.*)?", re.IGNORECASE
)
# Not C:\repo, nor file:///repo.
_SCP_LIKE = re.compile(rf"(?![A-Za-z]:){_HOST}:(?P<path>(?!//).+)")
_PORTS = {"https": 443, "http": 80, "ssh": 22, "git": 9418}


@dataclass(frozen=True, slots=True)
class Parts:
    protocol: str
    # In lower case. An IPv6 address keeps its brackets.
    host: str
    # None for the protocol's own.
    port: int | None
    # As it was typed, without the slashes around it or `.git`.
    path: str

    @property
    def server(self) -> str:
        return self.host if self.port is None else f"{self.host}:{self.port}"


def parts_of(location: str) -> Parts | None:
    """None for what is not on a network, such as a folder or a file:// address."""
    match = _URL.fullmatch(location) or _SCP_LIKE.fullmatch(location)
    if match is None:
        return None
    found = match.groupdict()
    protocol = found.get("protocol", "ssh").lower()
    port = int(found.get("port") or _PORTS[protocol])
    path = (found["path"] or "").rstrip("/").removesuffix(".git").strip("/")
    return Parts(protocol, found["host"].lower(), None if port == _PORTS[protocol] else port, path)


def server_of(location: str) -> str | None:
    """The host of an address, with its port if that is unusual."""
    parts = parts_of(location)
    return parts.server if parts else None


def is_same_server(url: str, other: str) -> bool:
    """Whether credentials that were given for one address may be sent to the other."""
    one, two = parts_of(url), parts_of(other)
    return one is not None and two is not None and (one.protocol, one.server) == (two.protocol, two.server)


def identity_of(location: str) -> str:
    """The same for each usual spelling of an address: by HTTPS or SSH, in any letter case, with `.git` or without."""
    parts = parts_of(location)
    if parts is None:
        return location
    # An SSH port says nothing about which repository it is.
    return f"{parts.host if parts.protocol == 'ssh' else parts.server}/{unquote(parts.path).lower()}"
