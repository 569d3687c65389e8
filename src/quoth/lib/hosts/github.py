"""GitHub, hosted or not: an organisation's repositories, and who may read them."""

from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal

from quoth.base.cancellation import Cancellation
from quoth.lib.hosts import errors
from quoth.lib.hosts.addresses import api_url
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.github_app import Installation
from quoth.lib.hosts.github_threads import GitHubThreads
from quoth.lib.hosts.protocol import ANYONE, AppKey, HostKind, Part, RateLimit, Readers, Repository, Thread
from quoth.lib.hosts.shapes import FullName, Identified, Shape, Time, WebUrl, each_once, push_mark, timestamp
from quoth.lib.hosts.wire import ServerRules

_NEEDS = (
    "An App or a fine-grained token must read Metadata, Contents, Issues, Pull requests and Members. "
    "A classic token needs repo and read:org. A token's owner needs write access, to be told who may read."
)
# The next version no longer says which commit merged a pull request.
_VERSION = {"X-GitHub-Api-Version": "2022-11-28"}
# Search learns of a change a little later, and gives no more than this many results.
SEARCH_LAG = timedelta(minutes=5)
MAX_SEARCH_RESULTS = 1000


class _Repository(Shape):
    id: int
    full_name: FullName
    html_url: WebUrl
    default_branch: str | None = None
    private: bool
    visibility: Literal["public", "internal", "private"] | None = None
    fork: bool
    archived: bool = False
    has_issues: bool = True
    has_pull_requests: bool = True
    topics: tuple[str, ...] = ()
    size: int = 0
    open_issues_count: int | None = None
    pushed_at: Time | None = None


class _Installed(Shape):
    total_count: int
    repositories: list[_Repository]


class _Organisation(Shape):
    # Told only to those who may administer it.
    default_repository_permission: str | None = None


class _Found(Shape):
    repository_url: str


class _Search(Shape):
    total_count: int
    incomplete_results: bool
    items: list[_Found]


class GitHub:
    kind: HostKind = "github"

    def __init__(
        self,
        url: str,
        organisation: str,
        credentials: str | AppKey,
        rules: ServerRules | None,
        cancellation: Cancellation,
    ) -> None:
        self._url = url
        self._organisation = organisation
        self._root = f"/orgs/{organisation}"
        base = api_url("github", url)
        self._credentials = (
            Installation(base, organisation, credentials, rules, cancellation)
            if isinstance(credentials, AppKey)
            else credentials
        )
        self._api = Api(base, lambda: f"Bearer {self._token()}", _NEEDS, rules, cancellation, _VERSION)
        if isinstance(self._credentials, Installation):
            self._api.on_rejection = self._credentials.forget_token

    @property
    def rate_limit(self) -> RateLimit | None:
        return self._api.rate_limit

    def keep_in_reserve(self, share: float) -> None:
        self._api.reserve = share

    def git_credentials(self) -> str:
        return f"x-access-token:{self._token()}"

    def repositories(self) -> list[Repository]:
        listed = self._installed() if isinstance(self._credentials, Installation) else self._of_organisation()
        return each_once([self._plain(found) for found in listed], self._api.host)

    def confirm(self, repository: Repository) -> None:
        if str(self._api.get(f"/repos/{repository.full_name}", Identified).id) != repository.id:
            raise errors.moved(self._api.host)

    def readers(self, repositories: Sequence[Repository]) -> Iterator[tuple[str, Mapping[Part, Readers]]]:
        is_open = any(each.visibility == "public" for each in repositories) and self._is_open()
        hidden = []
        for repository in repositories:
            if is_open and repository.visibility == "public":
                yield repository.id, dict.fromkeys(repository.parts, ANYONE)
            else:
                hidden.append(repository)
        members = self._members_who_read_all() if len(hidden) > 1 else None
        for repository in hidden:
            path = f"/repos/{repository.full_name}/collaborators"
            # A fork, such as the private one made for a security advisory, can have fewer readers.
            is_usual = not repository.is_fork and "-ghsa-" not in repository.full_name
            try:
                if members is not None and is_usual:
                    outsiders = self._ids(path, affiliation="outside")
                    ids = members | outsiders if outsiders else members
                else:
                    ids = self._ids(path, affiliation="all")
            except errors.Refused:
                continue
            yield repository.id, dict.fromkeys(repository.parts, Readers(ids))

    def changed_threads(self, repositories: Sequence[Repository], since: datetime) -> set[str]:
        everything = {repository.id for repository in repositories}
        names = set()
        for kind in ("issue", "pull-request"):
            words = f"org:{self._organisation} is:{kind} updated:>={timestamp(since - SEARCH_LAG)}"
            try:
                for page in self._api.pages("/search/issues", _Search, {"q": words}):
                    if page.value.incomplete_results or page.value.total_count > MAX_SEARCH_RESULTS:
                        return everything
                    names |= {"/".join(found.repository_url.split("/")[-2:]) for found in page.value.items}
            except errors.Refused:
                return everything
        return {repository.id for repository in repositories if repository.full_name in names}

    def threads(
        self, repository: Repository, part: Part, since: datetime | None = None, skip: Container[int] = ()
    ) -> Iterator[Thread]:
        self.confirm(repository)
        threads = GitHubThreads(self._api, repository, part)
        return threads.all(skip) if since is None else threads.changed(since, skip)

    def withdrawn(self, repository: Repository, part: Part, since: datetime) -> set[int]:
        return set()

    def thread(self, repository: Repository, part: Part, number: int) -> Thread | None:
        self.confirm(repository)
        return GitHubThreads(self._api, repository, part).one(number)

    def close(self) -> None:
        self._api.close()

    def _token(self) -> str:
        return self._credentials.token() if isinstance(self._credentials, Installation) else self._credentials

    def _installed(self) -> list[_Repository]:
        pages = [page.value for page in self._api.pages("/installation/repositories", _Installed, {})]
        found = [repository for page in pages for repository in page.repositories]
        if len(found) < max(page.total_count for page in pages):
            raise errors.cut_short(self._api.host)
        return found

    def _of_organisation(self) -> list[_Repository]:
        # Oldest first, so that a new one does not shift the pages.
        query = {"type": "all", "sort": "created", "direction": "asc"}
        try:
            found = list(self._api.linked(f"{self._root}/repos", _Repository, query))
        except errors.Missing:
            raise errors.no_organisation(self._url, self._organisation) from None
        # Anyone may list public repositories. This is refused with a 401 unless the token was recognised.
        self._api.get("/user", Identified)
        scopes = self._api.last_headers.get("x-oauth-scopes")
        if scopes is not None and "repo" not in scopes.replace(",", " ").split():
            raise errors.Denied(
                "The token lacks the scope repo, and so is shown no private repository.", _NEEDS
            )
        return found

    def _is_open(self) -> bool:
        """An Enterprise Server in private mode shows nothing without signing in."""
        return self._url == "https://github.com" or self._api.is_public(self._root)

    def _members_who_read_all(self) -> frozenset[str] | None:
        """Where all members do, asking once spares listing them again for each repository."""
        try:
            if self._api.get(self._root, _Organisation).default_repository_permission in (
                "read",
                "write",
                "admin",
            ):
                return self._ids(f"{self._root}/members")
        except errors.Refused:
            pass
        return None

    def _ids(self, path: str, **query: str) -> frozenset[str]:
        return frozenset(str(user.id) for user in self._api.linked(path, Identified, query))

    def _plain(self, found: _Repository) -> Repository:
        switched_on: dict[Part, bool] = {
            "code": True,
            "issues": found.has_issues,
            "pulls": found.has_pull_requests,
        }
        return Repository(
            id=str(found.id),
            full_name=found.full_name,
            clone_url=f"{self._url}/{found.full_name}.git",
            web_url=found.html_url,
            default_branch=found.default_branch,
            visibility="internal"
            if found.visibility == "internal"
            else "private"
            if found.private
            else "public",
            parts=frozenset(part for part, is_on in switched_on.items() if is_on),
            topics=found.topics,
            is_fork=found.fork,
            is_archived=found.archived,
            size_bytes=found.size * 1024,
            open_threads=found.open_issues_count,
            push_mark=push_mark(found.pushed_at, self._api.now, timedelta(seconds=5)),
        )
