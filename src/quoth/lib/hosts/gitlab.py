"""GitLab, hosted or not: the projects of a group and its subgroups, and who may read them."""

from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Literal
from urllib.parse import quote

from quoth.base.cancellation import Cancellation
from quoth.lib.hosts import errors
from quoth.lib.hosts.addresses import api_url
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.gitlab_threads import LISTS, GitLabThreads, changed_since
from quoth.lib.hosts.protocol import ANYONE, HostKind, Part, RateLimit, Readers, Repository, Thread
from quoth.lib.hosts.shapes import FullName, Identified, Shape, Time, WebUrl, each_once, push_mark
from quoth.lib.hosts.wire import ServerRules

_NEEDS = "Use a token with read_api and read_repository, whose owner is at least a Reporter in the group."
GUEST, REPORTER = 10, 20
# A Guest sometimes reads more, but only if they are no external user, which the API does not tell.
_LEAST_ROLE: dict[Part, int] = {"code": REPORTER, "issues": GUEST, "pulls": REPORTER}
# GitLab notes a project's activity at most once an hour.
ACTIVITY_PRECISION = timedelta(minutes=65)


class _Project(Shape):
    id: int
    path_with_namespace: FullName
    web_url: WebUrl
    default_branch: str | None = None
    visibility: Literal["public", "internal", "private"]
    # "enabled" for all who see the project, "private" for its members, or "disabled".
    repository_access_level: str
    issues_access_level: str
    merge_requests_access_level: str
    empty_repo: bool = False
    topics: tuple[str, ...] = ()
    # The first is there only if the token may read the parent, and the second for any fork.
    forked_from_project: Shape | None = None
    mr_default_target_self: bool | None = None
    archived: bool
    open_issues_count: int | None = None
    last_activity_at: Time | None = None

    def levels(self) -> dict[Part, str]:
        return {
            "code": self.repository_access_level,
            "issues": self.issues_access_level,
            "pulls": self.merge_requests_access_level,
        }


class _Member(Shape):
    id: int
    # Of the account, which may be blocked, banned or deactivated.
    state: str
    locked: bool = False
    # "awaiting" until a seat is approved.
    membership_state: str | None = "active"
    access_level: int
    # The first day without access, in UTC. Some releases add a time.
    expires_at: str | None = None

    def is_current(self, today: date) -> bool:
        has_expired = self.expires_at is not None and self.expires_at[:10] <= today.isoformat()
        return self.state == self.membership_state == "active" and not self.locked and not has_expired


class _Found(Shape):
    project_id: int | None


class GitLab:
    kind: HostKind = "gitlab"

    def __init__(
        self, url: str, organisation: str, token: str, rules: ServerRules | None, cancellation: Cancellation
    ) -> None:
        self._url = url
        self._organisation = organisation
        self._root = f"/groups/{quote(organisation, safe='')}"
        self._token = token
        self._api = Api(api_url("gitlab", url), lambda: f"Bearer {token}", _NEEDS, rules, cancellation)

    @property
    def rate_limit(self) -> RateLimit | None:
        return self._api.rate_limit

    def keep_in_reserve(self, share: float) -> None:
        self._api.reserve = share

    def git_credentials(self) -> str:
        return f"oauth2:{self._token}"

    def repositories(self) -> list[Repository]:
        query = {"include_subgroups": "true", "with_shared": "false", "order_by": "id", "sort": "asc"}
        try:
            found = [
                self._plain(each) for each in self._api.linked(f"{self._root}/projects", _Project, query)
            ]
        except errors.Missing:
            raise errors.no_organisation(self._url, self._organisation) from None
        # Anyone may list public projects. This is refused with a 401 unless the token was recognised.
        self._api.get("/user", Identified)
        return each_once(found, self._api.host)

    def confirm(self, repository: Repository) -> None:
        if self._api.get(f"/projects/{repository.id}", _Project).path_with_namespace != repository.full_name:
            raise errors.moved(self._api.host)

    def readers(self, repositories: Sequence[Repository]) -> Iterator[tuple[str, Mapping[Part, Readers]]]:
        has_public = any(each.visibility == "public" for each in repositories)
        is_open = has_public and self._api.is_public(f"{self._root}?with_projects=false")
        for repository in repositories:
            try:
                yield repository.id, self._readers(repository, is_open)
            except errors.Refused:
                continue

    def changed_threads(self, repositories: Sequence[Repository], since: datetime) -> set[str]:
        changed = {
            str(found.project_id)
            for name in LISTS.values()
            for found in self._api.linked(f"{self._root}/{name}", _Found, changed_since(since), counted=False)
        }
        return changed & {repository.id for repository in repositories}

    def threads(
        self, repository: Repository, part: Part, since: datetime | None = None, skip: Container[int] = ()
    ) -> Iterator[Thread]:
        return GitLabThreads(self._api, repository, part).listed(since, skip)

    def withdrawn(self, repository: Repository, part: Part, since: datetime) -> set[int]:
        return GitLabThreads(self._api, repository, part).confidential(since) if part == "issues" else set()

    def thread(self, repository: Repository, part: Part, number: int) -> Thread | None:
        return GitLabThreads(self._api, repository, part).one(number)

    def close(self) -> None:
        self._api.close()

    def _readers(self, repository: Repository, is_open: bool) -> dict[Part, Readers]:
        path = f"/projects/{repository.id}"
        readers: dict[Part, Readers] = {}
        if is_open and repository.visibility == "public":
            project = self._api.get(path, _Project)
            if project.visibility == "public":
                readers = {part: ANYONE for part, level in project.levels().items() if level == "enabled"}
        if for_members := repository.parts - readers.keys():
            listed = list(self._api.linked(f"{path}/members/all", _Member))
            members = [member for member in listed if member.is_current(self._api.now.date())]
            for part in for_members:
                ids = frozenset(str(each.id) for each in members if each.access_level >= _LEAST_ROLE[part])
                readers[part] = Readers(ids)
        return readers

    def _plain(self, found: _Project) -> Repository:
        return Repository(
            id=str(found.id),
            full_name=found.path_with_namespace,
            clone_url=f"{self._url}/{found.path_with_namespace}.git",
            web_url=found.web_url,
            default_branch=None if found.empty_repo else found.default_branch,
            visibility=found.visibility,
            parts=frozenset(
                part for part, level in found.levels().items() if level in ("enabled", "private")
            ),
            topics=found.topics,
            is_fork=found.forked_from_project is not None or found.mr_default_target_self is not None,
            is_archived=found.archived,
            open_threads=found.open_issues_count,
            push_mark=push_mark(found.last_activity_at, self._api.now, ACTIVITY_PRECISION),
        )
