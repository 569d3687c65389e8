"""Which commit last changed each line of a file, which merge brought a commit in, and which tag first held it."""

import math
import os
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from quoth.lib.git import log
from quoth.lib.git.process import Limit
from quoth.lib.git.store import BareStore, lines_file

CLOCK_ERROR_SECONDS = 30 * 24 * 3600
# Every branch that is brought up to date merges a commit again. The one that first took it in comes early.
MAX_MERGES = 4

_GROUP = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$.*?^filename ([^\n]*)$", re.MULTILINE | re.DOTALL)
_LISTED_ID = re.compile(r"^[ \t]*([0-9a-fA-F]+)[ \t\r]*(?:#.*)?$", re.MULTILINE)


class Origin(NamedTuple):
    start_line: int
    end_line: int
    commit: str
    # The file's name in that commit. Git follows every rename, so the caller must screen it.
    path: bytes


def origins(
    store: BareStore, limit: Limit, commit: str, path: bytes, lines: tuple[int, int], ignore_revs: str
) -> list[Origin]:
    """Where these lines come from, in order. `ignore_revs` is the text of a .git-blame-ignore-revs."""
    # Git would give up at the first line that is not a full id.
    ignored = [oid for oid in _LISTED_ID.findall(ignore_revs) if len(oid) == len(commit)]
    with tempfile.TemporaryDirectory(dir=store.path) as scratch:
        (listing := Path(scratch, "ignored")).write_text("\n".join(ignored))
        options = (
            "--incremental",
            "--no-textconv",
            f"--ignore-revs-file={listing}",
            "-L{},{}".format(*lines),
        )
        output = log.output(store, ("blame", *options, commit, "--", os.fsdecode(path)), limit)
    return sorted(
        Origin(int(first), int(first) + int(count) - 1, oid.decode(), _unquoted(name))
        for oid, first, count, name in _GROUP.findall(output)
    )


def first_releases(store: BareStore, limit: Limit, commits: Mapping[str, int]) -> dict[str, str]:
    """For each commit that a tag leads to, the tag on the oldest commit that holds it. It takes their times."""
    # A far older tag cannot hold them, and Git would walk all the way down to it to make sure.
    earliest = min(commits.values(), default=math.inf) - CLOCK_ERROR_SECONDS
    refs = (ref for ref in log.dated_refs(store) if ref.kind == "tag" and ref.date.timestamp() >= earliest)
    # They come newest first, so of several tags on one commit the oldest stays.
    if not (tags := {ref.commit: ref.name for ref in refs}):
        return {}
    unclaimed = _parents_since(store, limit, commits, tags)
    releases = {}
    for tagged in [commit for commit in unclaimed if commit in tags]:
        waiting = [tagged]
        while waiting:
            if (commit := waiting.pop()) in unclaimed:
                releases[commit] = tags[tagged]
                waiting += unclaimed.pop(commit)
    return {commit: releases[commit] for commit in commits if commit in releases}


def merges_bringing(store: BareStore, limit: Limit, commits: Sequence[str], tip: str) -> dict[str, list[str]]:
    """For each commit, the first few merges that brought it into a branch which lacked it.

    Once a commit is on the tip's own branch, merges that carry it from there to others do not count.
    """
    bits = {commit: 1 << number for number, commit in enumerate(commits)}
    # Which of the commits each one holds, and which of those it has from the tip's own branch.
    held: dict[str, int] = {}
    landed: dict[str, int] = {}
    merges: dict[str, list[str]] = {commit: [] for commit in commits}
    history, mainline = _parents_since(store, limit, commits, [tip]), set()
    while tip in history:
        mainline.add(tip)
        tip = next(iter(history[tip]), "")
    for commit, parents in history.items():
        before = held.get(parents[0], 0) if parents else 0
        brought = reduce(or_, (held.get(parent, 0) for parent in parents[1:]), 0) & ~before
        held[commit] = before | brought | bits.get(commit, 0)
        inherited = reduce(or_, (landed.get(parent, 0) for parent in parents), 0)
        landed[commit] = held[commit] if commit in mainline else inherited
        for each in commits if brought else ():
            if brought & ~inherited & bits[each] and len(merges[each]) < MAX_MERGES:
                merges[each].append(commit)
    return merges


def leads_straight_to(store: BareStore, commit: str, later: str) -> bool:
    """Whether the commit is among the later one's first parents, and so did not reach it by a merge."""
    return store.precedes(commit, later) and (
        commit in store.run("rev-list", "--first-parent", later, "--not", f"{commit}^@").text
    )


def _parents_since(
    store: BareStore, limit: Limit, commits: Collection[str], tips: Collection[str]
) -> dict[str, list[str]]:
    """The history of these tips, the oldest first, without what comes before all of the commits."""
    shared = log.output(store, ("merge-base", "--octopus", *commits), limit, success=(0, 1)).decode().strip()
    arguments = ("rev-list", "--parents", "--date-order", "--reverse", "--stdin")
    with lines_file(tips) as request:
        listing = log.output(
            store, (*arguments, "--not", *([f"{shared}^@"] if shared else [])), limit, stdin=request
        )
    return {commit: parents for commit, *parents in map(str.split, listing.decode().splitlines())}


def _unquoted(name: bytes) -> bytes:
    """Git writes an unusual name as a C string."""
    return name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name
