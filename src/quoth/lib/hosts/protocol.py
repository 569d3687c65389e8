"""What Quoth asks of a Git host, in terms that GitHub, GitLab and Gitea share.

A listing is complete or it raises, so that nothing is ever taken for deleted because a reply was cut short.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

HostKind = Literal["github", "gitlab", "gitea"]
# The parts of a repository that can have different readers.
Part = Literal["code", "issues", "pulls"]


@dataclass(frozen=True, slots=True)
class AppKey:
    """A GitHub App's credentials. Any other credentials are a token."""

    # Or its client id.
    app_id: str
    private_key: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Account:
    # The host's own, which is never reused, as a login may be.
    id: str
    login: str


@dataclass(frozen=True, slots=True)
class Repository:
    # The host's own, which survives renaming and transfer.
    id: str
    # With its owner, and any subgroups: "acme/billing".
    full_name: str
    clone_url: str
    web_url: str
    default_branch: str | None
    visibility: Literal["public", "internal", "private"]
    # Those that are switched on.
    parts: frozenset[Part]
    topics: tuple[str, ...] = ()
    is_fork: bool = False
    is_archived: bool = False
    size_bytes: int | None = None
    open_threads: int | None = None
    # Differs after a push, though perhaps not at once.
    push_mark: str | None = None


@dataclass(frozen=True, slots=True)
class Readers:
    """Who may read one part of a repository."""

    account_ids: frozenset[str] = frozenset()
    # True only where every account of the host may, outside collaborators included.
    every_account: bool = False
    # True only where the host shows it without signing in. With either, `account_ids` may be partial.
    anyone: bool = False


ANYONE = Readers(every_account=True, anyone=True)


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    author: str
    created_at: datetime
    body: str
    web_url: str
    # For a review's comment: the line that it is about.
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class PullCommit:
    """A commit as it was in its pull request. Rebasing changes its id, and keeps the rest."""

    id: str
    authored_at: datetime
    title: str


@dataclass(frozen=True, slots=True)
class Thread:
    """An issue or a pull request. Confidential ones, internal notes and unsent reviews are never given."""

    part: Part
    number: int
    title: str
    state: Literal["open", "closed", "merged"]
    labels: tuple[str, ...]
    author: str
    created_at: datetime
    updated_at: datetime
    body: str
    web_url: str
    comments: tuple[Comment, ...] = ()
    # For a merged pull request: the commit that put it on its base branch, and its own last commit.
    merge_commit: str | None = None
    head_commit: str | None = None
    # The numbers of the issues of its own repository that it closes.
    closes: tuple[int, ...] = ()
    # For a merged pull request. May be empty if it was merged with two parents, or squashed as "… (#12)".
    commits: tuple[PullCommit, ...] = ()


@dataclass(frozen=True, slots=True)
class Event:
    """What a webhook announces. It says only what to ask the host again."""

    about: Literal["push", "repositories", "readers", "thread"]
    # None for the whole organisation.
    repository_id: str | None = None
    part: Part | None = None
    number: int | None = None


@dataclass(frozen=True, slots=True)
class RateLimit:
    remaining: int
    limit: int
    resets_at: datetime


class Host(Protocol):
    """One organisation at one host, as one set of credentials sees it."""

    kind: HostKind

    @property
    def rate_limit(self) -> RateLimit | None:
        """As of the last reply that told it."""

    def keep_in_reserve(self, share: float) -> None:
        """From now on, raise `Throttled` once less than this share of the rate limit is left."""

    def git_credentials(self) -> str:
        """What Git needs to fetch, as `Remote` takes it."""

    def repositories(self) -> list[Repository]:
        """All of the organisation's. It raises unless the host recognised the credentials."""

    def confirm(self, repository: Repository) -> None:
        """Raise unless it still has this name. Another that took the name would have other readers."""

    def readers(self, repositories: Sequence[Repository]) -> Iterator[tuple[str, Mapping[Part, Readers]]]:
        """The readers of each repository, by its id. One whose readers the host will not tell is left out.

        Give it a fresh listing, as visibility and names are taken from that.
        """

    def changed_threads(self, repositories: Sequence[Repository], since: datetime) -> set[str]:
        """The ids of those whose issues or pull requests may have changed, in as few requests as can tell."""

    def threads(
        self, repository: Repository, part: Part, since: datetime | None = None, skip: Container[int] = ()
    ) -> Iterator[Thread]:
        """Whole threads: those changed since then, or all, which is the only way to notice every deletion.

        Those whose numbers are in `skip` cost no request of their own, and are left out.
        """

    def withdrawn(self, repository: Repository, part: Part, since: datetime) -> set[int]:
        """The numbers of confidential threads that changed since then, and so may have been given before."""

    def thread(self, repository: Repository, part: Part, number: int) -> Thread | None:
        """One thread, or None if it was deleted, moved or made confidential."""

    def close(self) -> None: ...
