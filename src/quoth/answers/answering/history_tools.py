"""Running `knowledge_history` and `knowledge_diff`."""

from collections.abc import Callable, Sequence
from itertools import islice

from quoth.answers.answering.arguments import Diff, Log
from quoth.answers.answering.research import Research
from quoth.answers.answering.results import NO_ROOM, Json, largest
from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval.changes import Change
from quoth.knowledge.retrieval.history import Commit, History, Selection
from quoth.knowledge.retrieval.hunks import counts
from quoth.lib.llm.sizing import Size

MAX_COMMITS = 20
MAX_REFS = 100
MAX_FILES = 100
MAX_HUNKS = 60
LISTED_MESSAGE_BYTES = 600
LISTED_PATHS = 4
ID_CHARACTERS = 12

# What a result shows of one thing, and the evidence that showing it makes citable.
Item = tuple[Json, Evidence | None]


def log_result(research: Research, log: Log, room: Size) -> Json:
    history, offset = research.roots.history(research.trees[log.root]), log.offset or 0
    research.report(
        Step("searching", f"the history of {history.tree.name} {log.query or log.path or ''}".strip())
    )
    if log.refs:
        refs = [ref for ref in history.refs() if (log.query or "").lower() in ref.name.lower()]
        listed: list[Item] = [
            ({ref.kind: ref.name, "commit": ref.commit[:ID_CHARACTERS], "date": str(ref.date.date())}, None)
            for ref in refs[offset : offset + MAX_REFS]
        ]
        return _paged(
            research, {"total": len(refs)}, "refs", listed, offset, offset + MAX_REFS < len(refs), room
        )
    page = history.page(
        Selection(log.path or "", log.since or None, log.until or None), log.query, offset, MAX_COMMITS
    )
    head: Json = {}
    if history.is_shallow:
        head["shallow"] = "Older commits are missing from this clone."
    if not page.is_complete:
        head["incomplete"] = "Time ran out before the oldest commits. Narrow with path, since or until."
    items = [_commit(history, commit, LISTED_MESSAGE_BYTES) for commit in page.commits]
    return _paged(research, head, "commits", items, offset, page.has_more, room)


def diff_result(research: Research, asked: Diff, room: Size) -> Json:
    history, offset = research.roots.history(research.trees[asked.root]), asked.offset or 0
    research.report(Step("reading", f"the changes of {asked.target} {asked.path or ''}".strip()))
    diff = history.diff(asked.target, asked.base or None, asked.path or "")
    head: Json = {"target": diff.target.id[:ID_CHARACTERS], "total_files": len(diff.changes)}
    if diff.base is not None:
        head["base"] = diff.base[:ID_CHARACTERS]
    if asked.path and (hunks := list(islice(history.hunks(diff), offset, offset + MAX_HUNKS + 1))):
        items: list[Item] = [(_place(hunk) | {"patch": hunk.text}, hunk) for hunk in hunks[:MAX_HUNKS]]
        return _paged(research, head, "hunks", items, offset, len(hunks) > MAX_HUNKS, room)
    files = [_file(*pair) for pair in history.patches(diff.changes[offset : offset + MAX_FILES])]
    message = None
    if diff.base is None and diff.target.message and not offset:
        message = _commit(history, diff.target, min(room.bytes // 4, room.tokens // 2))
    has_more = offset + MAX_FILES < len(diff.changes)
    return _paged(research, head, "files", files, offset, has_more, room, message)


def _commit(history: History, commit: Commit, max_bytes: int) -> Item:
    evidence = history.message(commit, max_bytes)
    described: Json = {
        "commit": commit.id[:ID_CHARACTERS],
        "date": str(commit.date.date()),
        "author": commit.author,
        "message": evidence.text.partition("\n\n")[2],
        "paths": [change.path for change in commit.changes[:LISTED_PATHS]]
        + ["…"] * (len(commit.changes) > LISTED_PATHS),
    }
    if commit.balance:
        described["query_was"] = "added" if commit.balance > 0 else "removed"
    return described | ({"merge": True} if len(commit.parents) > 1 else {}), evidence


def _place(hunk: Evidence) -> Json:
    old_path = hunk.provenance and hunk.provenance.old_path
    return {"path": hunk.path} | ({"from": old_path} if old_path else {})


def _file(change: Change, patch: str | None) -> Item:
    described: Json = {"path": change.path, "status": change.status}
    described |= {"from": change.old_path} if change.old_path else {}
    if patch is None:
        return described | {"note": "Binary, too large or not a file."}, None
    return described | dict(zip(("added", "removed"), counts(patch), strict=True)), None


def _paged(
    research: Research,
    head: Json,
    name: str,
    items: Sequence[Item],
    offset: int,
    has_more: bool,
    room: Size,
    lead: Item | None = None,
) -> Json:
    """As many items as fit. Only those that are shown become evidence."""

    def render(shown: int, issue: Callable[[Evidence], str] = lambda _: "E00000") -> Json:
        def cited(described: Json, evidence: Evidence | None) -> Json:
            return ({"evidence": issue(evidence)} if evidence else {}) | described

        result = head | (cited(*lead) if lead else {}) | {name: [cited(*item) for item in items[:shown]]}
        is_cut = has_more or shown < len(items)
        return result | ({"truncated": True, "next_offset": offset + shown} if is_cut else {})

    fitting = largest(render, len(items), room)
    return NO_ROOM if fitting is None else render(len(fitting[name]), research.evidence.name)
