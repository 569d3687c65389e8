"""What the hosts' replies have in common, and the small rules that go with it."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, StringConstraints

from quoth.lib.hosts import errors
from quoth.lib.hosts.protocol import Comment, PullCommit, Repository

# It is shown as a link, so it must not be a script.
WebUrl = Annotated[str, StringConstraints(pattern=r"^https?://[^\s<>\"]+$")]
# It becomes part of addresses that credentials are sent to, so no part of it may be "..".
_NAME = r"\.*[A-Za-z0-9_+~-][A-Za-z0-9_+~.-]*|\.{3,}"
FullName = Annotated[str, StringConstraints(pattern=rf"^(?:{_NAME})(?:/(?:{_NAME}))+$")]
Time = Annotated[AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]

# What hosts call the author of something whose account is gone.
GHOST = "ghost"

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|<!--.*?(?:-->|\Z)", re.DOTALL)
# The syntax that GitHub and Gitea define for closing an issue.
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(\S*?)(?:#|/issues/)(\d{1,9})\b", re.I
)


class Shape(BaseModel):
    """Only the fields that are named are kept."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Identified(Shape):
    id: int


class Author(Shape):
    login: str


class Label(Shape):
    name: str


class _Signature(Shape):
    date: Time


class _CommitText(Shape):
    author: _Signature | None
    message: str


class Commit(Shape):
    """As GitHub and Gitea give it."""

    sha: str
    commit: _CommitText

    def plain(self) -> PullCommit:
        authored_at = self.commit.author.date if self.commit.author else datetime.fromtimestamp(0, UTC)
        return PullCommit(self.sha, authored_at, self.commit.message.partition("\n")[0].strip())


def login_of(author: Author | None) -> str:
    return author.login if author else GHOST


def in_order(comments: Iterable[Comment]) -> tuple[Comment, ...]:
    """Oldest first, each once, and without the empty ones that a bare approval leaves."""
    written = {comment.id: comment for comment in comments if comment.body.strip()}
    return tuple(sorted(written.values(), key=lambda comment: comment.created_at))


def each_once(repositories: list[Repository], host: str) -> list[Repository]:
    """One that comes twice means that the pages shifted, and so that another may be missing."""
    if len({repository.id for repository in repositories}) < len(repositories):
        raise errors.cut_short(host)
    return repositories


def timestamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def push_mark(pushed_at: datetime | None, now: datetime, precision: timedelta) -> str:
    """A mark that differs after any push. A host does not note one that soon follows another.

    So until that time has passed, the mark differs every time.
    """
    if pushed_at is None:
        return "never"
    return timestamp(pushed_at) if now - pushed_at > precision else datetime.now(UTC).isoformat()


def issues_closed_by(text: str, full_name: str, web_url: str) -> tuple[int, ...]:
    """The issues of its own repository that a pull request's text says it closes."""
    own = ("", full_name.lower(), web_url.lower())
    found = _CLOSING.findall(_NOT_PROSE.sub(" ", text))
    return tuple(dict.fromkeys(int(number) for where, number in found if where.lower() in own))
