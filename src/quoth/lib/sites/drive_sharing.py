"""Drive's permissions as the rule of who may read.

A rule is a set of grantees: "anyone", "domain:acme.com", "group:sales@acme.com" or "user:ana@acme.com".
One that ends is followed by " until " and the time.
"""

from collections.abc import Iterable
from datetime import datetime

from quoth.lib.hosts.shapes import Time, timestamp
from quoth.lib.sites.drive_api import GoogleShape

Rule = frozenset[str]
ANYONE = "anyone"
PERMISSION_FIELDS = (
    "id,type,role,emailAddress,domain,view,deleted,allowFileDiscovery,expirationTime,"
    "permissionDetails(inherited)"
)
_MANAGERS = ("owner", "organizer")
_READING_ROLES = (*_MANAGERS, "fileOrganizer", "writer", "commenter", "reader")


class _Detail(GoogleShape):
    inherited: bool = False


class Permission(GoogleShape):
    # The grantee's, and so the same on every file.
    id: str
    type: str
    role: str
    email_address: str = ""
    domain: str = ""
    # Set where it shows only a folder's name, or a published copy.
    view: str | None = None
    deleted: bool = False
    allow_file_discovery: bool = False
    expiration_time: Time | None = None
    permission_details: tuple[_Detail, ...] = ()

    def passes_limit(self) -> bool:
        """Whether it opens a folder with limited access, which inherits nothing but its managers."""
        details = self.permission_details
        return self.role in _MANAGERS or not details or not all(each.inherited for each in details)

    def grantee(self) -> str | None:
        """None if it lets no person find and read the file."""
        if self.view or self.deleted or self.role not in _READING_ROLES:
            return None
        address = self.email_address.lower()
        if self.type in ("user", "group") and "@" in address and not address.endswith(".gserviceaccount.com"):
            name = f"{self.type}:{address}"
        elif not self.allow_file_discovery:
            # It is for those who were sent the link, and Drive's own search does not show it to the rest.
            return None
        elif self.type == "domain" and self.domain:
            name = f"domain:{self.domain.lower()}"
        elif self.type == "anyone":
            name = ANYONE
        else:
            return None
        return f"{name} until {timestamp(self.expiration_time)}" if self.expiration_time else name


def rule_of(permissions: Iterable[Permission]) -> Rule:
    return frozenset(grantee for each in permissions if (grantee := each.grantee()))


def parts_of(grantee: str) -> tuple[str, str, datetime | None]:
    """Its kind, its address or domain, and when it ends."""
    name, _, until = grantee.partition(" until ")
    kind, _, address = name.partition(":")
    return kind, address, datetime.fromisoformat(until) if until else None


def covers(wider: Rule | None, narrower: Rule | None) -> bool:
    """Whether all who pass `narrower` are sure to pass `wider`, whoever is in the groups. None is an unknown rule."""
    if wider is None or narrower is None:
        return False
    for grantee in narrower - wider:
        kind, address, _ = parts_of(grantee)
        enough = {ANYONE, f"{kind}:{address}"}
        if kind == "user":
            enough.add(f"domain:{address.rpartition('@')[2]}")
        if wider.isdisjoint(enough):
            return False
    return True
