"""GitLab's issues and merge requests. Projects are asked for by id, so a change of name cannot mislead."""

from collections.abc import Container, Iterator
from datetime import datetime, timedelta
from typing import TypeVar

from quoth.lib.hosts import errors
from quoth.lib.hosts.api import Api, Query
from quoth.lib.hosts.protocol import Comment, Part, PullCommit, Repository, Thread
from quoth.lib.hosts.remembering import TEXTS
from quoth.lib.hosts.shapes import GHOST, Identified, Shape, Time, WebUrl, in_order, timestamp

T = TypeVar("T")

LISTS: dict[Part, str] = {"issues": "issues", "pulls": "merge_requests"}
# A note does not touch a thread that changed in the minute before it.
TOUCH_PRECISION = timedelta(minutes=2)
_OLDEST_FIRST = {"order_by": "created_at", "sort": "asc"}


class _Author(Shape):
    username: str


class _Written(Shape):
    author: _Author | None
    created_at: Time

    @property
    def login(self) -> str:
        return self.author.username if self.author else GHOST


class _Thread(_Written):
    iid: int
    title: str
    state: str
    labels: list[str]
    updated_at: Time
    description: str | None
    web_url: WebUrl
    user_notes_count: int


class _Issue(_Thread):
    confidential: bool


class _MergeRequest(_Thread):
    sha: str | None
    merge_commit_sha: str | None
    squash_commit_sha: str | None = None


class _Position(Shape):
    new_path: str | None = None
    new_line: int | None = None
    old_line: int | None = None


class _Note(_Written):
    id: int
    body: str
    # GitLab's own, such as "mentioned in", which can name what is hidden.
    system: bool
    internal: bool = False
    # The older name of `internal`.
    confidential: bool | None = False
    position: _Position | None = None


class _Commit(Shape):
    id: str
    message: str
    authored_date: Time


class _Closed(Shape):
    """All are missing for an issue in an outside tracker."""

    iid: int | None = None
    project_id: int | None = None
    confidential: bool = True


def changed_since(since: datetime) -> Query:
    return {"scope": "all", "updated_after": timestamp(since - TOUCH_PRECISION)}


class GitLabThreads:
    """Those of one part of one project."""

    def __init__(self, api: Api, repository: Repository, part: Part) -> None:
        self._api = api
        self._id = repository.id
        self._part = part
        self._root = f"/projects/{repository.id}/{LISTS[part]}"
        self._shape = _Issue if part == "issues" else _MergeRequest

    def listed(self, since: datetime | None, skip: Container[int]) -> Iterator[Thread]:
        query = {**_OLDEST_FIRST, **(changed_since(since) if since else {"scope": "all"})}
        # Read whole first, so that the pages have little time to shift.
        for found in list(self._api.linked(self._root, self._shape, query, TEXTS)):
            if found.iid not in skip and (thread := self._whole(found)):
                yield thread

    def confidential(self, since: datetime) -> set[int]:
        return {
            issue.iid for issue in self._list("", _Issue, {**changed_since(since), "confidential": "true"})
        }

    def one(self, number: int) -> Thread | None:
        try:
            found = self._api.get(f"{self._root}/{number}", self._shape)
        except errors.Missing:
            # It is gone only if its project is not.
            self._api.get(f"/projects/{self._id}", Identified)
            return None
        return self._whole(found)

    def _whole(self, found: _Thread) -> Thread | None:
        if isinstance(found, _Issue) and found.confidential:
            return None
        merged = found if isinstance(found, _MergeRequest) and found.state == "merged" else None
        return Thread(
            part=self._part,
            number=found.iid,
            title=found.title,
            state="merged" if merged else "closed" if found.state == "closed" else "open",
            labels=tuple(found.labels),
            author=found.login,
            created_at=found.created_at,
            updated_at=found.updated_at,
            body=found.description or "",
            web_url=found.web_url,
            comments=in_order(self._notes(found)) if found.user_notes_count else (),
            # A fast-forward makes no commit of its own.
            merge_commit=merged.merge_commit_sha or merged.squash_commit_sha or merged.sha
            if merged
            else None,
            head_commit=merged.sha if merged else None,
            closes=self._closed_by(merged) if merged else (),
            commits=self._commits(merged) if merged else (),
        )

    def _notes(self, thread: _Thread) -> Iterator[Comment]:
        for note in self._list(f"/{thread.iid}/notes", _Note, _OLDEST_FIRST):
            if not (note.system or note.internal or note.confidential):
                at = note.position or _Position()
                link = f"{thread.web_url}#note_{note.id}"
                line = at.new_line or at.old_line
                yield Comment(str(note.id), note.login, note.created_at, note.body, link, at.new_path, line)

    def _closed_by(self, merged: _MergeRequest) -> tuple[int, ...]:
        issues = self._list(f"/{merged.iid}/closes_issues", _Closed)
        return tuple(
            each.iid
            for each in issues
            if each.iid and str(each.project_id) == self._id and not each.confidential
        )

    def _commits(self, merged: _MergeRequest) -> tuple[PullCommit, ...]:
        return tuple(
            PullCommit(commit.id, commit.authored_date, commit.message.partition("\n")[0].strip())
            for commit in reversed(list(self._list(f"/{merged.iid}/commits", _Commit)))
        )

    def _list(self, path: str, item: type[T], query: Query | None = None) -> Iterator[T]:
        """The totals of these count what the token may not see."""
        return self._api.linked(self._root + path, item, query, TEXTS, counted=False)
