"""Gitea: an organisation's repositories, and who may read them."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from quoth.base.cancellation import Cancellation
from quoth.lib.hosts import errors
from quoth.lib.hosts.addresses import api_url
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.gitea_threads import GiteaThreads
from quoth.lib.hosts.protocol import ANYONE, HostKind, Part, RateLimit, Readers, Repository, Thread
from quoth.lib.hosts.shapes import FullName, Identified, Shape, Time, WebUrl, each_once, push_mark, timestamp
from quoth.lib.hosts.wire import ServerRules

_NEEDS = (
    "Use a token of one of the organisation's owners, with read:organization, read:repository and read:issue."
)
_UNITS: dict[Part, str] = {"code": "repo.code", "issues": "repo.issues", "pulls": "repo.pulls"}
_READING = ("read", "write", "admin", "owner")


class _Repository(Shape):
    id: int
    full_name: FullName
    html_url: WebUrl
    default_branch: str
    private: bool
    # Not private itself, but in an organisation that is.
    internal: bool
    empty: bool
    fork: bool
    archived: bool
    has_code: bool = True
    has_issues: bool
    has_pull_requests: bool
    external_tracker: Shape | None = None
    topics: list[str] | None = None
    size: int
    open_issues_count: int
    open_pr_counter: int
    updated_at: Time


class _User(Shape):
    id: int
    # Such a user reads only what they were given.
    restricted: bool = False
    # These three are told only to the site's administrators. Others get false, and the year 1.
    prohibit_login: bool = False
    active: bool = False
    last_login: str = "0001"

    @property
    def may_sign_in(self) -> bool:
        return not self.prohibit_login and (self.active or self.last_login.startswith("0001"))


class _Team(Shape):
    id: int
    # Says "none" of a team whose rights are set for each unit.
    permission: str
    units_map: dict[str, str] | None = None

    def reads(self, part: Part) -> bool:
        return self.permission in ("admin", "owner") or (self.units_map or {}).get(_UNITS[part]) in _READING


class _Found(Shape):
    repository: Identified


class _Teams:
    """What an organisation's teams allow. The two tables are by repository and part."""

    def __init__(self) -> None:
        # These read all that is not private, though in some releases not where their team says "no access".
        self.members: set[str] = set()
        self.kept_out: defaultdict[tuple[str, Part], set[str]] = defaultdict(set)
        self.readers: defaultdict[tuple[str, Part], set[str]] = defaultdict(set)

    def of(self, repository: Repository, part: Part) -> set[str]:
        readers = self.readers[repository.id, part]
        if repository.visibility == "private":
            return readers
        return readers | (self.members - self.kept_out[repository.id, part])


class Gitea:
    kind: HostKind = "gitea"

    def __init__(
        self, url: str, organisation: str, token: str, rules: ServerRules | None, cancellation: Cancellation
    ) -> None:
        self._url = url
        self._organisation = organisation
        self._root = f"/orgs/{organisation}"
        self._token = token
        self._api = Api(api_url("gitea", url), lambda: f"token {token}", _NEEDS, rules, cancellation)

    @property
    def rate_limit(self) -> RateLimit | None:
        return self._api.rate_limit

    def keep_in_reserve(self, share: float) -> None:
        self._api.reserve = share

    def git_credentials(self) -> str:
        return f"quoth:{self._token}"

    def repositories(self) -> list[Repository]:
        try:
            found = [self._plain(each) for each in self._api.numbered(f"{self._root}/repos", _Repository)]
        except errors.Missing:
            raise errors.no_organisation(self._url, self._organisation) from None
        except errors.CutShort as error:
            cause = "Gitea also counts the repositories that it hides from a token."
            raise errors.CutShort(error.message, f"Nothing was removed. {cause} {_NEEDS}") from None
        # Anyone may list public repositories. This is refused with a 401 unless the token was recognised.
        with suppress(errors.Denied):
            self._api.get(f"{self._root}/teams", list[Identified], {"limit": 1})
        return each_once(found, self._api.host)

    def confirm(self, repository: Repository) -> None:
        if str(self._api.get(f"/repos/{repository.full_name}", Identified).id) != repository.id:
            raise errors.moved(self._api.host)

    def readers(self, repositories: Sequence[Repository]) -> Iterator[tuple[str, Mapping[Part, Readers]]]:
        # A site can require signing in, and then keeps "public" repositories from restricted users.
        is_open = any(each.visibility == "public" for each in repositories) and self._api.is_public(
            self._root
        )
        hidden = []
        for repository in repositories:
            if is_open and repository.visibility == "public":
                yield repository.id, dict.fromkeys(repository.parts, ANYONE)
            else:
                hidden.append(repository)
        if not hidden:
            return
        try:
            teams = self._teams()
        except errors.Refused:
            raise errors.Denied(
                f"{self._api.host} does not tell this token who is in each team.", _NEEDS
            ) from None
        for repository in hidden:
            try:
                direct = _ids(self._users(f"/repos/{repository.full_name}/collaborators"))
            except errors.Refused:
                continue
            yield (
                repository.id,
                {part: Readers(direct | teams.of(repository, part)) for part in repository.parts},
            )

    def changed_threads(self, repositories: Sequence[Repository], since: datetime) -> set[str]:
        recent = {"since": timestamp(since)}
        query = recent | {"owner": self._organisation, "state": "all"}
        found = self._api.numbered("/repos/issues/search", _Found, query, counted=False)
        changed = {str(issue.repository.id) for issue in found}
        # Editing a comment does not touch its issue, and comments are listed only for one repository.
        for repository in repositories:
            if repository.id not in changed and repository.parts - {"code"}:
                path = f"/repos/{repository.full_name}/issues/comments"
                with suppress(errors.Refused):
                    if self._api.get(path, list[Identified], {**recent, "limit": 1}):
                        changed.add(repository.id)
        return changed & {repository.id for repository in repositories}

    def threads(
        self, repository: Repository, part: Part, since: datetime | None = None, skip: Container[int] = ()
    ) -> Iterator[Thread]:
        self.confirm(repository)
        threads = GiteaThreads(self._api, repository, part)
        return threads.all(skip) if since is None else threads.changed(since, skip)

    def withdrawn(self, repository: Repository, part: Part, since: datetime) -> set[int]:
        return set()

    def thread(self, repository: Repository, part: Part, number: int) -> Thread | None:
        self.confirm(repository)
        return GiteaThreads(self._api, repository, part).one(number)

    def close(self) -> None:
        self._api.close()

    def _teams(self) -> _Teams:
        teams = _Teams()
        for team in list(self._api.numbered(f"{self._root}/teams", _Team)):
            users = self._users(f"/teams/{team.id}/members")
            teams.members |= _ids([user for user in users if not user.restricted])
            ids = _ids(users)
            for repository in self._api.numbered(f"/teams/{team.id}/repos", Identified, counted=False):
                for part, unit in _UNITS.items():
                    if team.reads(part):
                        teams.readers[str(repository.id), part] |= ids
                    elif unit in (team.units_map or {}):
                        teams.kept_out[str(repository.id), part] |= ids
        return teams

    def _users(self, path: str) -> list[_User]:
        return [user for user in self._api.numbered(path, _User) if user.may_sign_in]

    def _plain(self, found: _Repository) -> Repository:
        switched_on: dict[Part, bool] = {
            "code": found.has_code,
            "issues": found.has_issues and found.external_tracker is None,
            # Gitea has no list of pull requests for an empty repository.
            "pulls": found.has_pull_requests and not found.empty,
        }
        return Repository(
            id=str(found.id),
            full_name=found.full_name,
            clone_url=f"{self._url}/{found.full_name}.git",
            web_url=found.html_url,
            default_branch=None if found.empty else found.default_branch,
            visibility="private" if found.private else "internal" if found.internal else "public",
            parts=frozenset(part for part, is_on in switched_on.items() if is_on),
            topics=tuple(found.topics or ()),
            is_fork=found.fork,
            is_archived=found.archived,
            size_bytes=found.size * 1024,
            open_threads=found.open_issues_count + found.open_pr_counter,
            push_mark=push_mark(found.updated_at, self._api.now, timedelta(seconds=1)),
        )


def _ids(users: Sequence[_User]) -> frozenset[str]:
    return frozenset(str(user.id) for user in users)
