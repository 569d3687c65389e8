"""GitHub's issues and pull requests, read in bulk: a token has 5,000 requests an hour."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import TypeVar

from quoth.lib.hosts import errors
from quoth.lib.hosts.api import PAGE_SIZE, Api, Query
from quoth.lib.hosts.protocol import Comment, Part, PullCommit, Repository, Thread
from quoth.lib.hosts.remembering import TEXTS
from quoth.lib.hosts.shapes import (
    Author,
    Commit,
    Label,
    Shape,
    Time,
    WebUrl,
    in_order,
    issues_closed_by,
    login_of,
    timestamp,
)

T = TypeVar("T")

# A listing of comments ends without a word after 30,000, so a longer one is read in stretches.
STRETCH = 20_000
# Up to this many threads are asked for one by one.
FEW = 5
_OLDEST_FIRST = {"state": "all", "sort": "created", "direction": "asc"}


class _Issue(Shape):
    """Or the part of a pull request that it has in common with one."""

    number: int
    title: str
    state: str
    labels: list[Label]
    user: Author | None
    created_at: Time
    updated_at: Time
    body: str | None = None
    html_url: WebUrl
    comments: int
    pull_request: Shape | None = None


class _Branch(Shape):
    ref: str
    sha: str


class _Pull(Shape):
    number: int
    merged_at: Time | None
    # Until it is merged, this is only a trial merge.
    merge_commit_sha: str | None
    head: _Branch
    base: _Branch


class _Comment(Shape):
    id: int
    user: Author | None
    body: str = ""
    created_at: Time
    updated_at: Time
    html_url: WebUrl
    issue_url: str = ""
    pull_request_url: str = ""
    path: str | None = None
    line: int | None = None
    original_line: int | None = None

    @property
    def thread_number(self) -> int:
        last = (self.issue_url or self.pull_request_url).rpartition("/")[2]
        return int(last) if last.isdecimal() else 0

    def plain(self) -> Comment:
        # The two kinds of comment are numbered apart.
        name = f"r{self.id}" if self.pull_request_url else str(self.id)
        line = self.line or self.original_line
        return Comment(name, login_of(self.user), self.created_at, self.body, self.html_url, self.path, line)


class _Landed(Commit):
    parents: list[Shape]


class GitHubThreads:
    """Those of one part of one repository."""

    def __init__(self, api: Api, repository: Repository, part: Part) -> None:
        self._api = api
        self._repository = repository
        self._part = part
        self._root = f"/repos/{repository.full_name}"
        # For each commit that is known: how many parents it has, and its title.
        self._history: dict[str, tuple[int, str]] = {}

    def all(self, skip: Container[int]) -> Iterator[Thread]:
        return self._in_bulk([issue for issue in self._issues({}) if issue.number not in skip])

    def changed(self, since: datetime, skip: Container[int]) -> Iterator[Thread]:
        recent = {"since": timestamp(since)}
        issues = {issue.number: issue for issue in self._issues(recent) if issue.number not in skip}
        # Editing a comment may not touch its issue.
        edited = {
            comment.thread_number
            for kind in {"issues", self._part}
            for comment in self._comments(kind, recent)
            if (comment.html_url.split("/")[-2] == "pull") == (self._part == "pulls")
        }
        for number in sorted(edited - issues.keys()):
            if number not in skip and (issue := self._issue(number)):
                issues[number] = issue
        # Threads are numbered in a row, so the last number says roughly how many pages there are.
        if len(issues) > FEW + max(issues, default=0) / PAGE_SIZE:
            return self._in_bulk(list(issues.values()))
        return map(self._alone, issues.values())

    def one(self, number: int) -> Thread | None:
        issue = self._issue(number)
        return self._alone(issue) if issue else None

    def _in_bulk(self, issues: list[_Issue]) -> Iterator[Thread]:
        if not issues:
            return
        wanted = {issue.number for issue in issues}
        conversations = self._by_thread(
            "issues", wanted if any(issue.comments for issue in issues) else set()
        )
        on_lines = self._by_thread("pulls", wanted if self._part == "pulls" else set())
        pulls = {}
        if self._part == "pulls":
            pulls = {pull.number: pull for pull in self._list("/pulls", _Pull, _OLDEST_FIRST)}
            self._read_history(sum(1 for pull in pulls.values() if pull.merged_at and pull.number in wanted))
        for issue in issues:
            conversation = conversations.pop(issue.number, {})
            if len(conversation) < issue.comments or (self._part == "pulls" and issue.number not in pulls):
                yield self._alone(issue)
            else:
                comments = [*conversation.values(), *on_lines.pop(issue.number, {}).values()]
                yield self._whole(issue, comments, pulls.get(issue.number))

    def _alone(self, issue: _Issue) -> Thread:
        found = list(self._list(f"/issues/{issue.number}/comments", _Comment)) if issue.comments else []
        pull = None
        if self._part == "pulls":
            pull = self._api.get(f"{self._root}/pulls/{issue.number}", _Pull)
            found += self._list(f"/pulls/{issue.number}/comments", _Comment)
        return self._whole(issue, [comment.plain() for comment in found], pull)

    def _whole(self, issue: _Issue, comments: Iterable[Comment], pull: _Pull | None) -> Thread:
        merged = pull if pull and pull.merged_at else None
        # Only a merge into the default branch closes issues.
        closing = issue.body if merged and merged.base.ref == self._repository.default_branch else None
        return Thread(
            part=self._part,
            number=issue.number,
            title=issue.title,
            state="merged" if merged else "open" if issue.state == "open" else "closed",
            labels=tuple(label.name for label in issue.labels),
            author=login_of(issue.user),
            created_at=issue.created_at,
            updated_at=issue.updated_at,
            body=issue.body or "",
            web_url=issue.html_url,
            comments=in_order(comments),
            merge_commit=merged.merge_commit_sha if merged else None,
            head_commit=merged.head.sha if merged else None,
            closes=issues_closed_by(closing or "", self._repository.full_name, self._repository.web_url),
            commits=self._commits(merged) if merged else (),
        )

    def _commits(self, pull: _Pull) -> tuple[PullCommit, ...]:
        """Each costs a request, which is spared where the merge commit is seen to be no rebased one."""
        parents, title = self._history.get(pull.merge_commit_sha or "", (1, ""))
        if parents > 1 or title.endswith(f"(#{pull.number})"):
            return ()
        with suppress(errors.Refused):
            return tuple(commit.plain() for commit in self._list(f"/pulls/{pull.number}/commits", Commit))
        return ()

    def _read_history(self, merged: int) -> None:
        """Read the newest commits: one page for every few requests that it may spare."""
        with suppress(errors.Refused):
            for commit in islice(self._list("/commits", _Landed), merged // FEW * PAGE_SIZE):
                self._history[commit.sha] = (len(commit.parents), commit.plain().title)

    def _issues(self, query: Query) -> list[_Issue]:
        return [
            issue
            for issue in self._list("/issues", _Issue, {**_OLDEST_FIRST, **query})
            if self._is_ours(issue)
        ]

    def _issue(self, number: int) -> _Issue | None:
        try:
            issue = self._api.get(f"{self._root}/issues/{number}", _Issue)
        except errors.Missing:
            return None
        return issue if self._is_ours(issue) else None

    def _is_ours(self, issue: _Issue) -> bool:
        return (issue.pull_request is not None) == (self._part == "pulls")

    def _by_thread(self, kind: str, numbers: set[int]) -> dict[int, dict[int, Comment]]:
        found: dict[int, dict[int, Comment]] = defaultdict(dict)
        for comment in self._comments(kind, {}) if numbers else ():
            if comment.thread_number in numbers:
                found[comment.thread_number][comment.id] = comment.plain()
        return found

    def _comments(self, kind: str, query: Query) -> Iterator[_Comment]:
        """The repository's, of conversations ("issues") or on lines ("pulls"). One may come twice."""
        while True:
            listing = self._list(
                f"/{kind}/comments", _Comment, {"sort": "updated", "direction": "asc", **query}
            )
            for count, comment in enumerate(listing, 1):
                yield comment
                if count == STRETCH:
                    rest = {"since": timestamp(comment.updated_at - timedelta(seconds=1))}
                    break
            else:
                return
            if rest == query:
                raise errors.cut_short(self._api.host)
            query = rest

    def _list(self, path: str, item: type[T], query: Query | None = None) -> Iterator[T]:
        return self._api.linked(self._root + path, item, query, TEXTS)
