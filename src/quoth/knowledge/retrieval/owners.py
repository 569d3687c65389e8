"""Who owns a file or a folder: whom CODEOWNERS names, and who has worked on it."""

from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice

from quoth.base.errors import NotFound
from quoth.knowledge.retrieval.history import Commit, History, Selection, plain_path
from quoth.knowledge.retrieval.tree import File
from quoth.knowledge.sources.manifest import WITHHELD
from quoth.lib.git.codeowners import PLACES, Rule, rules_for
from quoth.lib.git.process import OutOfTime

MAX_COUNTED = 1000
# GitHub's own limit.
MAX_CODEOWNERS_BYTES = 3_000_000


@dataclass(frozen=True, slots=True)
class Author:
    commits: int
    latest: Commit


@dataclass(frozen=True, slots=True)
class Ownership:
    # None if the source holds no CODEOWNERS that may be read.
    codeowners: File | None
    rules: list[Rule]
    # By their number of commits, without merges.
    authors: list[Author]
    # False if older commits were not counted.
    is_complete: bool


def ownership(history: History, path: str) -> Ownership:
    tree, path = history.tree, plain_path(path)
    manifest = tree.contents.manifest
    is_folder, entry = path in manifest.directories, manifest.entries.get(path)
    if not is_folder and (entry is None or entry.skipped in WITHHELD):
        raise NotFound(
            f"{tree.name} has no file or folder {path!r}.",
            "Paths are relative to the source's folder.",
            code="target_unavailable",
        )
    file, rules = None, []
    # The places are at the repository's top, so a subfolder's source seldom holds one.
    inside = {history.from_top(name): name for name in (*PLACES, "CODEOWNERS") if name in manifest.keys}
    if place := next((place for place in PLACES if place in inside), None):
        file = tree.open(inside[place])
        whole = history.from_top(path)
        if file.entry.size <= MAX_CODEOWNERS_BYTES:
            rules = rules_for(file.lines, place, f"{whole}/" if is_folder and whole else whole)
    return Ownership(file, rules, *_authors(history, path))


def _authors(history: History, path: str) -> tuple[list[Author], bool]:
    by_name = defaultdict(list)
    is_complete = False
    with suppress(OutOfTime), closing(history.commits(Selection(path, to_count=True))) as commits:
        own = (commit for commit in commits if len(commit.parents) < 2)
        for commit in islice(own, MAX_COUNTED):
            by_name[commit.author].append(commit)
        is_complete = next(own, None) is None and not history.is_shallow
    authors = [Author(len(made), max(made, key=lambda commit: commit.date)) for made in by_name.values()]
    return sorted(authors, key=lambda author: -author.commits), is_complete
