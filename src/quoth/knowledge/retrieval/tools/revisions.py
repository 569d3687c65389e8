"""The tools that show a Git source's commits and their changes."""

from functools import partial
from itertools import islice

from pydantic import Field

from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval.changes import FileChange
from quoth.knowledge.retrieval.history import MAX_MESSAGE_BYTES, Commit, History, Selection
from quoth.knowledge.retrieval.hunks import counts
from quoth.knowledge.retrieval.tools.results import Json, Room
from quoth.knowledge.retrieval.tools.tool import Offer, Offset, Text, Tool, ToolContext

DEFAULT_COMMITS = {"model": 20, "agent": 15}
MAX_REFS = 100
MAX_FILES = 100
MAX_HUNKS = 60
LISTED_MESSAGE_BYTES = 600
LISTED_PATHS = 4
ID_CHARACTERS = 12
# A commit's message may take this much of a diff's room.
MESSAGE_SHARE = 0.4
# A model has little room, so it gets the message and the files first, and then one path's hunks alone.
DIFF_IN_TWO_STEPS = {"model": True, "agent": False}


class Log(Tool[ToolContext]):
    """List a Git source's commits with their messages, newest first: to learn why, when or by whom something
    changed. A path is a folder, or a file, which is followed through its renames."""

    offers = {
        "model": Offer(
            "knowledge_history", "List a Git root's commits, newest first, as evidence.", without={"limit"}
        ),
        "agent": Offer("history"),
    }
    points_at = "source"
    needs_history = True

    path: Text = ""
    query: Text = Field("", description="Text added, removed or in the message")
    since: Text = Field("", description="YYYY-MM-DD, tag, branch or commit")
    until: Text = ""
    refs: bool = Field(False, description="List tags and branches instead")
    offset: Offset = 0
    limit: int | None = Field(None, ge=1, le=50, description=f"Default: {DEFAULT_COMMITS['agent']}")

    def run(self, context: ToolContext) -> Json:
        history = context.history()
        subject = f"the history of {history.tree.name} {self.query or self.path}"
        context.report(Step("searching", subject.strip()))
        if self.refs:
            return self._refs(history, context.room)
        selection = Selection(self.path, self.since or None, self.until or None)
        limit = self.limit or DEFAULT_COMMITS[context.audience]
        page = history.page(selection, self.query, self.offset, limit)
        gaps = {}
        if history.is_shallow:
            gaps["history_shallow"] = "Older commits are missing from this clone."
        if not page.is_complete:
            gaps["history_incomplete"] = "Time ran out before the oldest commits. Narrow with path or dates."
        head = {"degraded": list(gaps), "incomplete": " ".join(gaps.values())} if gaps else {}
        commits = [_listed_commit(history, commit) for commit in page.commits]
        return context.room.page(head, "commits", commits, self.offset, has_more=page.has_more)

    def _refs(self, history: History, room: Room) -> Json:
        refs = [ref for ref in history.refs() if self.query.lower() in ref.name.lower()]
        end = self.offset + MAX_REFS
        listed = [
            {ref.kind: ref.name, "commit": ref.commit[:ID_CHARACTERS], "date": str(ref.date.date())}
            for ref in refs[self.offset : end]
        ]
        return room.page({"total": len(refs)}, "refs", listed, self.offset, has_more=end < len(refs))


class Diff(Tool[ToolContext]):
    """Show what the target (a commit, tag, branch or HEAD) changed, with its message, or what changed since
    base. It gives the hunks, or with files_only just the files and their counts of lines, which suits a large
    change. A path is a file or a folder."""

    offers = {
        "model": Offer(
            "knowledge_diff",
            "Files changed by a commit or tag, or since base. With path, the patch, as evidence.",
            without={"files_only"},
        ),
        "agent": Offer("diff"),
    }
    points_at = "source"
    needs_history = True

    base: Text = ""
    target: Text
    path: Text = ""
    files_only: bool = False
    offset: Offset = 0

    def run(self, context: ToolContext) -> Json:
        history, room, offset = context.history(), context.room, self.offset
        context.report(Step("reading", f"the changes of {self.target} {self.path}".strip()))
        diff = history.diff(self.target, self.base or None, self.path)
        in_two_steps = DIFF_IN_TWO_STEPS[context.audience]
        wants_hunks = bool(self.path) if in_two_steps else not self.files_only
        hunks = list(islice(history.hunks(diff), offset, offset + MAX_HUNKS + 1)) if wants_hunks else []

        head: Json = {
            "commit": diff.target.id[:ID_CHARACTERS],
            "base": diff.base and diff.base[:ID_CHARACTERS],
            "total_files": len(diff.changes),
        }
        starts_one_commit = diff.base is None and not offset
        if starts_one_commit and diff.target.message and not (in_two_steps and hunks):
            describe = partial(_describe_commit, history, diff.target)
            head |= describe(room.scaled(MESSAGE_SHARE).most(describe, MAX_MESSAGE_BYTES))
        if hunks:
            shown = [_describe_hunk(hunk) for hunk in hunks[:MAX_HUNKS]]
            return room.page(head, "hunks", shown, offset, has_more=len(hunks) > MAX_HUNKS)
        if wants_hunks:
            # A binary file or a plain rename has none, so the files are listed in their place.
            head["hunks"] = []
        end = offset + MAX_FILES
        files = [_describe_change(*pair) for pair in history.patches(diff.changes[offset:end])]
        return room.page(head, "files", files, offset, has_more=end < len(diff.changes))


def _listed_commit(history: History, commit: Commit) -> Json:
    paths = [change.path for change in commit.changes]
    listed = _describe_commit(history, commit, LISTED_MESSAGE_BYTES)
    listed["paths"] = paths if len(paths) <= LISTED_PATHS else [*paths[:LISTED_PATHS], "…"]
    if commit.balance:
        listed["query_was"] = "added" if commit.balance > 0 else "removed"
    return listed


def _describe_commit(history: History, commit: Commit, message_bytes: int) -> Json:
    evidence = history.message(commit, message_bytes)
    return {
        "evidence": evidence,
        "commit": commit.id[:ID_CHARACTERS],
        "date": str(commit.date.date()),
        "author": commit.author,
        "message": evidence.text.partition("\n\n")[2],
        "merge": len(commit.parents) > 1 or None,
    }


def _describe_hunk(hunk: Evidence) -> Json:
    old_path = hunk.provenance and hunk.provenance.old_path
    return {"evidence": hunk, "path": hunk.path, "from": old_path, "patch": hunk.text}


def _describe_change(change: FileChange, patch: str | None) -> Json:
    described: Json = {"path": change.path, "status": change.status, "from": change.old_path}
    if patch is None:
        return described | {"note": "Binary, too large or not a file."}
    added, removed = counts(patch)
    return described | {"added": added, "removed": removed}
