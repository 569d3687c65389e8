"""Tools for a Git source's commits and their changes."""

from itertools import islice
from typing import Annotated

from pydantic import Field

from quoth.interfaces.mcp.tool import InnerPath, Name, Offset, Result, SourceName, Tool, fitting, shortened
from quoth.interfaces.mcp.visit import Visit
from quoth.knowledge.retrieval.history import Commit, History, Selection, history_for
from quoth.knowledge.retrieval.hunks import counts

ID_CHARACTERS = 12
LISTED_MESSAGE_CHARACTERS = 600
MESSAGE_CHARACTERS = 4000
LISTED_PATHS = 4
MAX_HUNKS = 60
MAX_FILES = 100


class _InHistory(Tool):
    source: SourceName
    path: InnerPath = Field("", description="Only this file or folder.")
    offset: Offset = 0

    def history(self, visit: Visit) -> History:
        visit.catch_up()
        return history_for(visit.app.database, visit.app.trees, visit.actor, self.source)


class ListCommits(_InHistory):
    """List a Git source's commits with their messages, newest first: to learn why, when or by whom something
    changed. A file is followed through its renames."""

    name = "history"
    query: Name | None = Field(None, description="Text in the message, or that the commit added or removed.")
    since: Name | None = Field(None, description="A date (YYYY-MM-DD), tag, branch or commit.")
    until: Name | None = Field(None, description="Likewise.")
    limit: Annotated[int, Field(ge=1, le=50)] = 15

    def run(self, visit: Visit) -> Result:
        history = self.history(visit)
        page = history.page(Selection(self.path, self.since, self.until), self.query, self.offset, self.limit)
        commits = fitting(
            _commit(each, LISTED_MESSAGE_CHARACTERS)
            | {
                "paths": [c.path for c in each.changes[:LISTED_PATHS]]
                + ["…"] * (len(each.changes) > LISTED_PATHS)
            }
            for each in page.commits
        )
        has_more = page.has_more or len(commits) < len(page.commits)
        degraded = ["history_shallow"] * history.is_shallow + ["history_incomplete"] * (not page.is_complete)
        return {
            "commits": commits,
            "next_offset": self.offset + len(commits) if has_more else None,
            "degraded": degraded or None,
        }


class ShowDiff(_InHistory):
    """Show what one commit changed, with its message, or what changed between two. It gives the hunks, or with
    files_only just the files and their counts of lines, which suits a large change."""

    name = "diff"
    target: Name = Field(description="A commit, tag or branch, or HEAD.")
    base: Name | None = Field(None, description="Default: the target's parent.")
    files_only: bool = False

    def run(self, visit: Visit) -> Result:
        history, start = self.history(visit), self.offset
        diff = history.diff(self.target, self.base, self.path)
        items: list[Result]
        if self.files_only:
            key, most = "files", MAX_FILES
            items = [
                {"path": change.path, "status": change.status, "from": change.old_path}
                | ({} if patch is None else dict(zip(("added", "removed"), counts(patch), strict=True)))
                for change, patch in history.patches(diff.changes[start : start + most + 1])
            ]
        else:
            key, most = "hunks", MAX_HUNKS
            hunks = islice(history.hunks(diff), start, start + most + 1)
            items = [{"path": hunk.path, "patch": hunk.text} for hunk in hunks]
        shown = fitting(items[:most])
        has_message = diff.base is None and diff.target.message and not start
        return {
            **(
                _commit(diff.target, MESSAGE_CHARACTERS)
                if has_message
                else {"commit": diff.target.id[:ID_CHARACTERS]}
            ),
            "base": diff.base and diff.base[:ID_CHARACTERS],
            "total_files": len(diff.changes),
            key: shown,
            "next_offset": start + len(shown) if len(shown) < len(items) else None,
        }


def _commit(commit: Commit, most: int) -> Result:
    return {
        "commit": commit.id[:ID_CHARACTERS],
        "date": commit.date.date().isoformat(),
        "author": commit.author,
        "message": shortened(commit.message, most),
    }


TOOLS: tuple[type[Tool], ...] = (ListCommits, ShowDiff)
