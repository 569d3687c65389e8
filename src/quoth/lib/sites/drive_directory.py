"""The accounts that pass Drive's rules, from Google Workspace's directory.

An account is known by the id that a sign-in with Google proves. An address is only ever looked up here, so one that
is given to someone new, or whose account is suspended, lets its former holder read nothing.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from quoth.base.errors import Unavailable
from quoth.lib.hosts import errors
from quoth.lib.hosts.protocol import ANYONE, Readers
from quoth.lib.sites import drive_sharing
from quoth.lib.sites.drive_api import GoogleApi, GoogleShape, Paged
from quoth.lib.sites.drive_sharing import Rule, parts_of
from quoth.lib.sites.protocol import Audience

# Readers are asked for every five minutes, so a grant that ends sooner than this is not renewed.
ENDING_SOON = timedelta(minutes=10)
_ROOT = "/admin/directory/v1"


class _User(GoogleShape):
    id: str
    primary_email: str
    suspended: bool = False
    archived: bool = False


class _Users(Paged):
    users: tuple[_User, ...] = ()


class _Member(GoogleShape):
    type: str = ""
    email: str = ""


class _Members(Paged):
    members: tuple[_Member, ...] = ()


class Directory:
    """As of one moment: each domain and group is asked for once."""

    def __init__(self, users: GoogleApi, members: GoogleApi, own_address: str) -> None:
        self._users = users
        self._members = members
        self._own_address = own_address
        # By domain, the ids of its active accounts by address. None for another organisation's.
        self._domains: dict[str, dict[str, str] | None] = {}
        self._groups: dict[str, frozenset[str]] = {}

    def readers(self, audiences: Sequence[Audience]) -> Iterator[tuple[Audience, Readers]]:
        """Whoever is outside the directory is left out of each."""
        found = [(audience, self._readers(audience)) for audience in audiences]
        # Google refuses another organisation's domain just as it refuses someone who is no administrator.
        is_blind = self._domains and all(each is None for each in self._domains.values())
        if is_blind and self._accounts_at(_domain_of(self._own_address)) is None:
            raise self._lacks("Users")
        return iter(found)

    def _readers(self, audience: Audience) -> Readers:
        narrowing = [self._passing(rule) for rule in audience if drive_sharing.ANYONE not in rule]
        if narrowing:
            return Readers(frozenset.intersection(*narrowing))
        return ANYONE if audience else Readers()

    def _passing(self, rule: Rule) -> frozenset[str]:
        ids: set[str] = set()
        for kind, address, until in map(parts_of, rule):
            if until is not None and until - datetime.now(UTC) < ENDING_SOON:
                continue
            accounts = self._accounts_at(_domain_of(address)) if address else None
            if accounts is None:
                continue
            if kind == "domain":
                ids.update(accounts.values())
            elif kind == "group":
                ids.update(self._members_of(address))
            elif address in accounts:
                ids.add(accounts[address])
        return frozenset(ids)

    def _accounts_at(self, domain: str) -> dict[str, str] | None:
        if domain not in self._domains:
            fields = "nextPageToken,users(id,primaryEmail,suspended,archived)"
            pages = self._users.pages(
                f"{_ROOT}/users", _Users, {"domain": domain, "maxResults": 500, "fields": fields}
            )
            try:
                self._domains[domain] = {
                    user.primary_email.lower(): user.id
                    for page in pages
                    for user in page.users
                    if not (user.suspended or user.archived)
                }
            except errors.Refused:
                self._domains[domain] = None
        return self._domains[domain]

    def _members_of(self, group: str) -> frozenset[str]:
        """With those of the groups in it, to any depth."""
        if group not in self._groups:
            query: dict[str, str | int] = {
                "includeDerivedMembership": "true",
                "maxResults": 200,
                "fields": "nextPageToken,members(type,email)",
            }
            pages = self._members.pages(f"{_ROOT}/groups/{quote(group, safe='')}/members", _Members, query)
            try:
                members = [member for page in pages for member in page.members]
            except errors.Denied:
                raise self._lacks("Groups") from None
            except errors.Refused:
                members = []
            rule = {f"user:{each.email.lower()}" for each in members if each.type == "USER"}
            # Such a member stands for the whole organisation.
            rule |= {f"domain:{_domain_of(group)}" for each in members if each.type == "CUSTOMER"}
            self._groups[group] = self._passing(frozenset(rule))
        return self._groups[group]

    def _lacks(self, privilege: str) -> Unavailable:
        return errors.Denied(
            f"Google does not tell {self._own_address} the {privilege.lower()} of the Workspace, so no readers are known.",
            f'In the Admin console, give it a role with the API privilege "{privilege}: Read", or use Quoth\'s own grants.',
        )


def _domain_of(address: str) -> str:
    return address.rpartition("@")[2].lower()
