"""Blame: the commit that last changed each line of a file, as far as it may be shown."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from quoth.base.errors import InvalidInput, LimitExceeded
from quoth.base.files import display_path
from quoth.knowledge.retrieval.changes import MAX_COMPARED_BYTES
from quoth.knowledge.retrieval.history import Commit, History, plain_path
from quoth.knowledge.retrieval.tree import File
from quoth.lib.git.blame import origins

# "changed": the commit last changed the lines. "arrived": it brought the file into the source, and they are older.
# The others have no commit: it is not made yet, a shallow clone lacks it, or it may not be shown.
Standing = Literal["changed", "arrived", "uncommitted", "before_clone", "withheld"]
EXPLANATIONS = {
    "arrived": "This commit brought the file here. The lines are older.",
    "uncommitted": "Not committed yet.",
    "before_clone": "As old as this shallow clone's first commit, or older.",
    "withheld": "From a commit that may not be shown.",
}


@dataclass(frozen=True, slots=True)
class Run:
    """Neighbouring lines with one origin."""

    start_line: int
    end_line: int
    standing: Standing
    commit: Commit | None = None


def blame(
    history: History, path: str, start_line: int | None = None, end_line: int | None = None
) -> list[Run]:
    """The runs that make up these lines, by default from the first to the last. May raise OutOfTime."""
    tree = history.tree
    file = tree.open(plain_path(path))
    _check_lines_are_gits(file)
    if not file.lines and start_line is None:
        return []
    first, last = 1 if start_line is None else start_line, len(file.lines) if end_line is None else end_line
    if not 1 <= first <= len(file.lines):
        raise InvalidInput(f"{file.path} has {len(file.lines)} lines.", code="range_outside_file")
    if last < first:
        raise InvalidInput("The last line comes before the first.", "Give the lower number first.")
    lines, ignored = (first, min(last, len(file.lines))), history.setting(".git-blame-ignore-revs")
    found = origins(history.store, history.limit, tree.revision.id, _git_path(history, file), lines, ignored)

    by_name = defaultdict(set)
    for origin in found:
        by_name[origin.path].add(origin.commit)
    shown = {(name, each.id): each for name, ids in by_name.items() for each in history.changing(name, ids)}
    arrival = cache(lambda: history.arrival(file.path))
    precedes = cache(history.store.precedes)

    runs: list[Run] = []
    for start, end, commit, name in found:
        if commit == tree.revision.id and tree.revision.kind == "snapshot":
            run = Run(start, end, "uncommitted")
        elif (name, commit) in shown:
            run = Run(start, end, "changed", shown[name, commit])
        elif (arrived := arrival()) and precedes(commit, arrived.id):
            run = Run(start, end, "arrived", arrived)
        else:
            run = Run(start, end, "before_clone" if commit in history.shallow_edge else "withheld")
        # Joined, so that not even the number of hidden commits shows.
        if runs and (runs[-1].standing, runs[-1].commit) == (run.standing, run.commit):
            run = replace(runs.pop(), end_line=end)
        runs.append(run)
    released = {each.id: each for each in history.with_releases([run.commit for run in runs if run.commit])}
    return [replace(run, commit=run.commit and released[run.commit.id]) for run in runs]


def line_range(typed: str) -> tuple[int, int]:
    """The first and last line of `7` or `7-12`."""
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*[-–,]\s*(\d{1,9}))?\s*", typed)):
        raise InvalidInput("These are not line numbers.", "Write them like 7 or 7-12.")
    return int(match[1]), int(match[2] or match[1])


def _check_lines_are_gits(file: File) -> None:
    remedy = "Its log lists the commits that changed it."
    if file.entry.size > MAX_COMPARED_BYTES:
        limit = f"{MAX_COMPARED_BYTES >> 20} MiB"
        raise LimitExceeded(
            f"{file.path} is over {limit}, too large to blame.", remedy, code="blame_unavailable"
        )
    original = file.tree.source_files.original(file.entry.blob)
    # Lines that end in a carriage return alone are one line to Git.
    if file.entry.is_converted or original.count(b"\n") != file.document.text.count("\n"):
        raise InvalidInput(
            f"Quoth converts {file.path} to read it, so its lines are not those that Git tracks.",
            remedy,
            code="blame_unavailable",
        )


def _git_path(history: History, file: File) -> bytes:
    """The file's name from the repository's top, in Git's own bytes."""
    whole = history.from_top(file.path)
    # A name that is not UTF-8 is listed with escapes.
    items = history.store.items(file.tree.revision.id, "") if "\\x" in whole else None
    return next((item.path for item in items or () if display_path(item.path) == whole), whole.encode())
