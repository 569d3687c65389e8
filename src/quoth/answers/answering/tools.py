"""Running the exploring tools."""

from bisect import bisect_left

from quoth.answers.answering.arguments import Diff, List, Log, Read, Ref, Search
from quoth.answers.answering.history_tools import diff_result, log_result
from quoth.answers.answering.previews import preview
from quoth.answers.answering.research import Place, Research
from quoth.answers.answering.results import NO_ROOM, Json, error_result, largest, to_json
from quoth.answers.answering.validation import Action
from quoth.base.errors import InvalidInput, NotFound, Unavailable
from quoth.base.evidence import MAX_EVIDENCE_BYTES, Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.tree import Child
from quoth.lib.index.results import Match
from quoth.lib.llm.sizing import Size, text_size

MAX_MATCHES = 50
MAX_RANKED_MATCHES = 15
MAX_FILE_COUNTS = 20
MAX_LISTED = 200

_WIKI_ROOTS = {
    "wiki": "generated overviews, decisions and disagreements; searched only if named",
    "lexicon": "generated pages on terms; searched only if named",
}
AVOIDABLE = ("target_unavailable", "folder_missing", "history_timeout")


def run_tool(research: Research, action: Action, question: str, room: Size) -> Json:
    try:
        match action:
            case Action(arguments=Search() as search):
                return search_result(research, search, room)
            case Action(arguments=List(offset=offset), place=Place() as place):
                return _list(research, place, offset or 0, room)
            case Action(arguments=Read() as read, place=Place() as place):
                return _read(research, place, read, room)
            case Action(arguments=Ref() as ref):
                research.report(Step("opening_ref", ref.name))
                if ref.kind == "commit":
                    tree = research.roots.at_commit(research.trees[ref.root], ref.name)
                else:
                    tree = research.roots.at_ref(research.trees[ref.root], ref.kind, ref.name, question)
                return describe_root(research, research.add_root(tree))
            case Action(arguments=Log() as log):
                return log_result(research, log, room)
            case Action(arguments=Diff() as diff):
                return diff_result(research, diff, room)
    except (InvalidInput, NotFound, Unavailable) as error:
        # Other failures are the machine's, and no other call would do better.
        if isinstance(error, Unavailable) and error.code not in AVOIDABLE:
            raise
        return error_result(error.code, str(error))
    raise AssertionError(f"{action.arguments.tool} ends the loop and is never run")


def describe_root(research: Research, root: str) -> Json:
    tree = research.trees[root]
    described: Json = {
        "root": root,
        "source": tree.name,
        "kind": {"mirror": "git", "checkout": "git", "folder": "documents", "uploads": "documents"}.get(
            tree.kind, tree.kind
        ),
    }
    if root in research.wiki_roots:
        described["about"] = _WIKI_ROOTS[tree.kind]
    if tree.revision.ref_kind is not None:
        described[tree.revision.ref_kind] = tree.revision.ref_name
    if tree.is_past:
        described["commit"] = tree.revision.id[:12]
    if tree.revision.kind == "snapshot":
        described["uncommitted_changes"] = True
    if tree.last_sync_failed:
        described["may_be_stale"] = True
    return described


def search_result(research: Research, search: Search, room: Size, limit: int | None = None) -> Json:
    roots = list(dict.fromkeys(search.roots or research.first_roots))
    mode = search.mode or "ranked"
    limit = limit or (MAX_RANKED_MATCHES if mode == "ranked" else MAX_MATCHES)
    query = Query(
        search.query, mode, search.globs or (), search.exclude or (), bool(search.ignore_case), limit, True
    )
    results = research.search(roots, query)
    matches = [
        _describe_match(research, roots[match.target], match, search.query) for match in results.matches
    ]
    counts = [
        {"file": research.files.name(Place(roots[target], path)), "path": path, "matches": count}
        for target, path, count in results.file_counts[:MAX_FILE_COUNTS]
    ]

    def render(shown: int) -> Json:
        result: Json = {"matches": matches[:shown]}
        if "scan_stopped" in results.degraded or "index_building" in results.degraded:
            result["incomplete"] = "Not every file was searched. Narrow with globs or a longer literal."
        if results.truncated or shown < len(matches):
            result["truncated"] = True
            result["total" if results.total_is_exact else "total_at_least"] = results.total
            result |= {"files": counts[:shown]} if counts else {}
            result["hint"] = "Narrow the query, or use globs, exclude or roots."
        return result

    return largest(render, len(matches), room) or NO_ROOM


def _describe_match(research: Research, root: str, match: Match, query: str) -> Json:
    described: Json = {"file": research.files.name(Place(root, match.path)), "root": root, "path": match.path}
    if match.start_line:
        offset, line = preview(match.text, query)
        described |= {"line": match.start_line + offset, "preview": line}
    if match.end_line > match.start_line:
        described |= {"start_line": match.start_line, "end_line": match.end_line}
    if scope := match.scope:
        described["in"] = f"{scope.kind} {scope.name[:100]}, lines {scope.start_line}-{scope.end_line}"
    return described


def _list(research: Research, place: Place, offset: int, room: Size) -> Json:
    tree = research.trees[place.root]
    research.report(Step("listing", f"{tree.name}/{place.path}"))
    children = tree.list(place.path)
    entries = [
        _describe_child(research, place.root, child) for child in children[offset : offset + MAX_LISTED]
    ]

    def render(shown: int) -> Json:
        result = {"root": place.root, "path": place.path, "entries": entries[:shown], "total": len(children)}
        return result | (
            {"truncated": True, "next_offset": offset + shown} if offset + shown < len(children) else {}
        )

    return largest(render, len(entries), room) or NO_ROOM


def _describe_child(research: Research, root: str, child: Child) -> Json:
    described: Json = {"name": child.name, "kind": child.kind}
    if child.kind == "directory":
        described["directory"] = research.directories.name(Place(root, child.path))
    elif child.kind == "file":
        described |= {"file": research.files.name(Place(root, child.path)), "bytes": child.size}
    return described | ({"note": child.note} if child.note else {})


def _read(research: Research, place: Place, read: Read, room: Size) -> Json:
    file = research.open(place)
    whole = file.excerpt(read.start_line, read.end_line)
    reference = research.files.name(place)

    def render(evidence: Evidence, evidence_id: str = "E00000") -> Json:
        result: Json = {"evidence": evidence_id, "file": reference, "root": place.root, "path": place.path}
        result |= {
            "start_line": evidence.start_line,
            "end_line": evidence.end_line,
            "total_lines": len(file.lines),
        }
        last_line_is_cut = not evidence.text.endswith(file.lines[evidence.end_line - 1])
        if last_line_is_cut or evidence.end_line < min(read.end_line, len(file.lines)):
            result["truncated"] = True
        if evidence.locator is not None:
            result["location"] = str(evidence.locator)
        if evidence.table_header is not None:
            result["table_header"] = evidence.table_header[:2000]
        return result | {"content": numbered(evidence)}

    def is_too_large(max_bytes: int) -> bool:
        result = render(file.excerpt(read.start_line, read.end_line, max_bytes))
        return len(result["content"].encode()) > MAX_EVIDENCE_BYTES or not text_size(to_json(result)).fits(
            room
        )

    size = len(whole.text.encode())
    if is_too_large(size):
        size = bisect_left(range(size), True, key=is_too_large) - 1
        if size < 1:
            return NO_ROOM
    evidence = file.excerpt(read.start_line, read.end_line, size)
    return render(evidence, research.issue(evidence))


def numbered(evidence: Evidence) -> str:
    lines = enumerate(evidence.text.split("\n"), evidence.start_line)
    return "\n".join(f"{number}: {line.strip(chr(13) + chr(12))}" for number, line in lines)
