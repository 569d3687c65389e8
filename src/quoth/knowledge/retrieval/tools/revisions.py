"""The tools that show a Git source's commits, their changes, and who made or owns a file."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from itertools import islice

from pydantic import Field

from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval import comparing
from quoth.knowledge.retrieval.blame import EXPLANATIONS, blame, line_range
from quoth.knowledge.retrieval.chains import Link
from quoth.knowledge.retrieval.changes import FileChange
from quoth.knowledge.retrieval.history import GAPS, MAX_MESSAGE_BYTES, Commit, History, Selection
from quoth.knowledge.retrieval.hunks import counts
from quoth.knowledge.retrieval.owners import ownership
from quoth.knowledge.retrieval.tools.results import Json, Room, numbered
from quoth.knowledge.retrieval.tools.tool import FILE, PAGE, Line, Offer, Offset, Text, Tool, ToolContext
from quoth.knowledge.retrieval.tree import File
from quoth.lib.git.codeowners import Rule

DEFAULT_COMMITS = {"model": 20, "agent": 15}
MAX_REFS = 100
MAX_FILES = 100
MAX_HUNKS = 60
MAX_RUNS = 100
MAX_AUTHORS = 10
LISTED_MESSAGE_BYTES = 600
BLAMED_MESSAGE_BYTES = 300
TITLE_BYTES = 80
# The first pull requests of a result come with this much of their own and their issues' descriptions.
DESCRIPTION_BYTES = (1200, 500, 500)
MAX_RULE_BYTES = 2000
LISTED_PATHS = 4
ID_CHARACTERS = 12
# A commit's message, or a comparison's change log, may take this much of a diff's room.
LEADING_SHARE = 0.5
# A model has little room, so it gets the message and the files first, and then one path's hunks alone.
DIFF_IN_TWO_STEPS = {"model": True, "agent": False}

_COMMIT = {"commit": str, "date": str, "author": str, "release": str, "message": str, "merge": bool}
_LINK = FILE | {"number": int, "title": str, "link": str, "text": str}
_REASONS = {"pull_request": _LINK, "closed": [_LINK]}
_HUNK = {"path": str, "from": str, "patch": str}


class Log(Tool[ToolContext]):
    """Commits, newest first, with their pull request, its issues and their first release: why, when and by whom
    something changed. A file is followed through renames."""

    offers = {
        "model": Offer(
            "knowledge_history",
            "List a Git root's commits, newest first, with pull request, issues and release, as evidence.",
            without={"limit"},
        ),
        # An agent has a tool for each of these two. A model pays for every tool in every request.
        "agent": Offer("history", without={"lines", "owners"}),
    }
    points_at = "source"
    returns = PAGE | {
        "commits": [_COMMIT | _REASONS | {"paths": [str], "query_was": str}],
        "refs": [{"tag": str, "branch": str, "commit": str, "date": str}],
        "total": int,
        "degraded": [str],
        "incomplete": str,
    }
    needs_history = True
    rules = {"history_mixed": "Use refs, lines and owners each in a call of its own, without query or dates."}

    path: Text = ""
    query: Text = Field("", description="Text added, removed or in the message")
    since: Text = Field("", description="YYYY-MM-DD, tag, branch or commit")
    until: Text = ""
    refs: bool = Field(False, description="List tags and branches instead")
    lines: Text = Field("", description="Blame these lines of path, like 7-12")
    owners: bool = Field(False, description="Who owns path")
    offset: Offset = 0
    limit: int | None = Field(None, ge=1, le=50)

    def check(self, context: ToolContext) -> None:
        ways = (
            self.refs,
            self.lines,
            self.owners,
            not self.refs and (self.query or self.since or self.until),
        )
        if sum(map(bool, ways)) > 1:
            raise self.broken("history_mixed")

    def run(self, context: ToolContext) -> Json:
        if self.lines:
            first, last = line_range(self.lines)
            return _blamed(context, self.path, first, last, self.offset)
        if self.owners:
            return Owners(path=self.path, offset=self.offset).run(context)
        history = context.history()
        subject = f"the history of {history.tree.name} {self.query or self.path}"
        context.report(Step("searching", subject.strip()))
        if self.refs:
            return self._refs(history, context.room)
        selection = Selection(self.path, self.since or None, self.until or None)
        limit = self.limit or DEFAULT_COMMITS[context.audience]
        page = history.page(selection, self.query, self.offset, limit)
        head: Json = {
            "degraded": page.gaps or None,
            "incomplete": " ".join(GAPS[gap] for gap in page.gaps) or None,
        }
        # Counting to the end of a long history would cost far more than the page.
        if page.commits and not (page.has_more or page.gaps):
            head["total"] = self.offset + len(page.commits)
        reasons = _Reasons(context, history, page.commits)
        commits = [_listed_commit(history, commit) | reasons.of(commit) for commit in page.commits]
        return context.room.page(head, "commits", commits, self.offset, has_more=page.has_more)

    def _refs(self, history: History, room: Room) -> Json:
        refs = [ref for ref in history.refs() if self.query.lower() in ref.name.lower()]
        end = self.offset + MAX_REFS
        listed = [
            {ref.kind: ref.name, "commit": ref.commit[:ID_CHARACTERS], "date": str(ref.date.date())}
            for ref in refs[self.offset : end]
        ]
        return room.page({"total": len(refs)}, "refs", listed, self.offset, has_more=end < len(refs))


class Blame(Tool[ToolContext]):
    """The commit that last changed each run of a file's lines, with its pull request, issues and release."""

    offers = {"agent": Offer("blame")}
    points_at = "source"
    returns = PAGE | {
        "total": int,
        "runs": [_COMMIT | _REASONS | {"start_line": int, "end_line": int, "note": str}],
    }

    path: Text
    start_line: Line | None = None
    end_line: Line | None = None
    offset: Offset = 0

    def run(self, context: ToolContext) -> Json:
        return _blamed(context, self.path, self.start_line, self.end_line, self.offset)


class Owners(Tool[ToolContext]):
    """Who owns a file or folder by CODEOWNERS, and who made its commits."""

    offers = {"agent": Offer("owners")}
    points_at = "source"
    returns = PAGE | {
        "codeowners": str,
        "rules": [{"line": int, "text": str, "section": str, "owners": [str]}],
        "total": int,
        "incomplete": str,
        "authors": [{"commits": int, "latest": _COMMIT}],
    }

    path: Text = ""
    offset: Offset = 0

    def run(self, context: ToolContext) -> Json:
        history, end = context.history(), self.offset + MAX_AUTHORS
        context.report(Step("searching", f"the owners of {history.tree.name}/{self.path}"))
        found = ownership(history, self.path)
        head: Json = {"total": len(found.authors)}
        if file := found.codeowners:
            rules = (each for rule in found.rules for each in _describe_rule(file, rule))
            head |= {"codeowners": file.path, "rules": context.room.scaled(LEADING_SHARE).first(rules)}
        if not found.is_complete:
            head["incomplete"] = "Older commits were not counted."
        authors = [
            {"commits": author.commits, "latest": _describe_commit(history, author.latest, TITLE_BYTES)}
            for author in found.authors[self.offset : end]
        ]
        return context.room.page(head, "authors", authors, self.offset, has_more=end < len(found.authors))


class Diff(Tool[ToolContext]):
    """The hunks of one commit (target), or between base and target, with totals and the change log first."""

    offers = {
        "model": Offer(
            "knowledge_diff",
            "Files changed by a commit, or since base, with the change log. With path, the patch, as evidence.",
            without={"files_only"},
        ),
        "agent": Offer("diff"),
    }
    points_at = "source"
    returns = (
        PAGE
        | _COMMIT
        | {
            "base": str,
            "total_files": int,
            "total_added": int,
            "total_removed": int,
            "total_commits": int,
            "change_log": [_HUNK],
            "change_log_truncated": bool,
            "hunks": [_HUNK],
            "files": [{"path": str, "status": str, "from": str, "added": int, "removed": int, "note": str}],
        }
    )
    needs_history = True

    base: Text = ""
    target: Text
    path: Text = ""
    files_only: bool = False
    offset: Offset = 0

    def run(self, context: ToolContext) -> Json:
        history, room, offset = context.history(), context.room, self.offset
        context.report(Step("reading", f"the changes of {self.target} {self.path}".strip()))
        diff = comparing.change_log_first(history.diff(self.target, self.base or None, self.path))
        in_two_steps = DIFF_IN_TWO_STEPS[context.audience]
        wants_hunks = bool(self.path) if in_two_steps else not self.files_only
        hunks = list(islice(history.hunks(diff), offset, offset + MAX_HUNKS + 1)) if wants_hunks else []

        head: Json = {
            "commit": diff.target.id[:ID_CHARACTERS],
            "base": diff.base and diff.base[:ID_CHARACTERS],
            "total_files": len(diff.changes),
        }
        if diff.base and not offset:
            totals = asdict(comparing.totals(history, diff, self.path))
            head |= {f"total_{name}": count for name, count in totals.items()}
            if not wants_hunks:
                logged = list(islice(history.hunks(comparing.change_log(diff)), MAX_HUNKS + 1))
                fitting = room.scaled(LEADING_SHARE).first(map(_describe_hunk, logged[:MAX_HUNKS]))
                head["change_log"] = fitting or None
                head["change_log_truncated"] = len(fitting) < len(logged) or None
        starts_one_commit = diff.base is None and not offset
        if starts_one_commit and diff.target.message and not (in_two_steps and hunks):
            describe = partial(_describe_commit, history, diff.target)
            head |= describe(room.scaled(LEADING_SHARE).most(describe, MAX_MESSAGE_BYTES))
        if hunks:
            shown = [_describe_hunk(hunk) for hunk in hunks[:MAX_HUNKS]]
            return room.page(head, "hunks", shown, offset, has_more=len(hunks) > MAX_HUNKS)
        if wants_hunks:
            # A binary file or a plain rename has none, so the files are listed in their place.
            head["hunks"] = []
        end = offset + MAX_FILES
        files = [_describe_change(*pair) for pair in history.patches(diff.changes[offset:end])]
        return room.page(head, "files", files, offset, has_more=end < len(diff.changes))


class _Reasons:
    """Describes the pull requests and issues behind the commits of one result: each in full only once."""

    def __init__(self, context: ToolContext, history: History, commits: Iterable[Commit]) -> None:
        self._context = context
        self._chains = context.chains(history, commits)
        self._described: set[Link] = set()

    def of(self, commit: Commit) -> Json:
        if (chain := self._chains.get(commit.id)) is None:
            return {}
        if chain.pull in self._described:
            return {"pull_request": {"number": chain.pull.number}}
        wanted = next(iter(DESCRIPTION_BYTES[len(self._described) :]), 0)
        self._described.add(chain.pull)

        def describe(description_bytes: int) -> Json:
            pull, *issues = (self._link(link, description_bytes) for link in chain.links)
            return {"pull_request": pull, "closed": issues or None}

        room = self._context.room.scaled(LEADING_SHARE)
        # In a small window even the bare facts could take the room of the commit itself.
        if not room.holds(describe(0)):
            return {"pull_request": {"number": chain.pull.number}}
        return describe(room.most(describe, wanted))

    def _link(self, link: Link, description_bytes: int) -> Json:
        evidence = link.evidence(description_bytes)
        named = self._context.name_file(link.file.tree, link.file.path) | {"number": link.number}
        if self._context.audience == "agent":
            named |= {"title": link.head.title, "link": link.head.url}
        return named | {"evidence": evidence, "text": numbered(evidence.text.split("\n"), 1)}


def _blamed(context: ToolContext, path: str, first: int | None, last: int | None, offset: int) -> Json:
    history = context.history()
    context.report(Step("searching", f"the history of {history.tree.name} {path}"))
    runs = blame(history, path, first, last)
    reasons = _Reasons(
        context, history, [run.commit for run in runs[offset : offset + MAX_RUNS] if run.commit]
    )
    listed, described = [], set()
    for run in runs[offset : offset + MAX_RUNS]:
        entry: Json = {"start_line": run.start_line, "end_line": run.end_line}
        if run.commit:
            entry |= _describe_commit(history, run.commit, BLAMED_MESSAGE_BYTES) | reasons.of(run.commit)
            if run.commit.id in described:
                del entry["message"]
            described.add(run.commit.id)
        listed.append(entry | {"note": EXPLANATIONS.get(run.standing)})
    has_more = offset + MAX_RUNS < len(runs)
    return context.room.page({"total": len(runs)}, "runs", listed, offset, has_more=has_more)


def _describe_rule(file: File, rule: Rule) -> list[Json]:
    """Its line, after the heading that names its owners if it names none itself."""
    lines = [file.excerpt(line, line, MAX_RULE_BYTES) for line in (rule.owners_line, rule.line) if line]
    described = [{"evidence": line, "line": line.start_line, "text": line.text} for line in lines]
    described[-1] |= {"section": rule.section, "owners": rule.owners}
    return described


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
        "release": commit.release,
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
