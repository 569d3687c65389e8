"""Gitea's issues and pull requests."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import datetime

from quoth.lib.hosts import errors
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.protocol import Comment, Part, PullCommit, Repository, Thread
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

_SENT_REVIEWS = ("APPROVED", "REQUEST_CHANGES", "COMMENT")


class _Written(Shape):
    id: int
    user: Author | None = None
    # Set on what was migrated from another host.
    original_author: str = ""
    body: str

    @property
    def author(self) -> str:
        return self.original_author or login_of(self.user)


class _Head(Shape):
    sha: str


class _Issue(_Written):
    """Or a pull request."""

    number: int
    title: str
    state: str
    labels: list[Label] | None = None
    created_at: Time
    updated_at: Time
    html_url: WebUrl
    # Only where an issue's address gave a pull request.
    pull_request: Shape | None = None
    merged: bool = False
    merge_commit_sha: str | None = None
    head: _Head | None = None


class _Comment(_Written):
    created_at: Time
    html_url: WebUrl
    issue_url: str = ""
    pull_request_url: str = ""
    path: str | None = None
    position: int = 0
    original_position: int = 0

    @property
    def thread_number(self) -> int:
        last = (self.issue_url or self.pull_request_url).rpartition("/")[2]
        return int(last) if last.isdecimal() else 0

    def plain(self) -> Comment:
        line = self.position or self.original_position or None
        return Comment(str(self.id), self.author, self.created_at, self.body, self.html_url, self.path, line)


class _Review(_Written):
    state: str
    submitted_at: Time
    comments_count: int = 0
    # Empty unless the review has an entry in the conversation.
    html_url: str = ""


class GiteaThreads:
    """Those of one part of one repository."""

    def __init__(self, api: Api, repository: Repository, part: Part) -> None:
        self._api = api
        self._repository = repository
        self._part = part
        self._root = f"/repos/{repository.full_name}"

    def all(self, skip: Container[int]) -> Iterator[Thread]:
        comments = defaultdict(list)
        for comment in self._api.numbered(f"{self._root}/issues/comments", _Comment):
            comments[comment.thread_number].append(comment)
        query = {"state": "all"} | ({"sort": "oldest"} if self._part == "pulls" else {"type": "issues"})
        for issue in self._api.numbered(f"{self._root}/{self._part}", _Issue, query):
            if issue.number not in skip:
                yield self._whole(issue, comments[issue.number])

    def changed(self, since: datetime, skip: Container[int]) -> Iterator[Thread]:
        recent = {"since": timestamp(since)}
        issues = self._api.numbered(
            f"{self._root}/issues", _Issue, recent | {"state": "all", "type": self._part}
        )
        numbers = {issue.number for issue in issues}
        # Editing a comment does not touch its issue.
        for comment in self._api.numbered(f"{self._root}/issues/comments", _Comment, recent):
            if bool(comment.pull_request_url) == (self._part == "pulls"):
                numbers.add(comment.thread_number)
        return filter(None, (self.one(number) for number in sorted(numbers) if number not in skip))

    def one(self, number: int) -> Thread | None:
        try:
            issue = self._api.get(f"{self._root}/{self._part}/{number}", _Issue)
        except errors.Missing:
            return None
        if issue.pull_request is not None:
            return None
        return self._whole(issue, self._api.get(f"{self._root}/issues/{number}/comments", list[_Comment]))

    def _whole(self, issue: _Issue, conversation: Iterable[_Comment]) -> Thread:
        comments = [comment.plain() for comment in conversation]
        if self._part == "pulls":
            comments += self._reviews(issue)
        text = f"{issue.title}\n{issue.body}" if issue.merged else ""
        return Thread(
            part=self._part,
            number=issue.number,
            title=issue.title,
            state="merged" if issue.merged else "open" if issue.state == "open" else "closed",
            labels=tuple(label.name for label in issue.labels or ()),
            author=issue.author,
            created_at=issue.created_at,
            updated_at=issue.updated_at,
            body=issue.body,
            web_url=issue.html_url,
            comments=in_order(comments),
            merge_commit=issue.merge_commit_sha if issue.merged else None,
            head_commit=issue.head.sha if issue.merged and issue.head else None,
            closes=issues_closed_by(text, self._repository.full_name, self._repository.web_url),
            commits=self._commits(issue) if issue.merged else (),
        )

    def _commits(self, pull: _Issue) -> tuple[PullCommit, ...]:
        path = f"{self._root}/pulls/{pull.number}/commits"
        query = {"verification": "false", "files": "false"}
        try:
            return tuple(commit.plain() for commit in self._api.numbered(path, Commit, query, counted=False))
        except errors.Missing:
            # Those of a migrated pull request may never have been brought over.
            return ()

    def _reviews(self, pull: _Issue) -> Iterator[Comment]:
        path = f"{self._root}/pulls/{pull.number}/reviews"
        # Its total counts other people's unsent reviews, which it leaves out.
        for review in self._api.numbered(path, _Review, counted=False):
            if review.state not in _SENT_REVIEWS:
                continue
            link = review.html_url if review.html_url.startswith(pull.html_url) else pull.html_url
            yield Comment(f"review-{review.id}", review.author, review.submitted_at, review.body, link)
            if review.comments_count:
                for comment in self._api.get(f"{path}/{review.id}/comments", list[_Comment]):
                    yield comment.plain()
