"""From a commit to its reasons: the pull request that merged it, and the issues that this closed."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from quoth.base.evidence import Evidence
from quoth.base.sequences import in_groups
from quoth.knowledge.retrieval.finding import Found, Query
from quoth.knowledge.retrieval.history import Commit, History
from quoth.knowledge.retrieval.tree import File, Tree
from quoth.lib.documents import threads
from quoth.lib.documents.threads import Head, ThreadDocument
from quoth.lib.git.blame import leads_straight_to
from quoth.lib.git.process import OutOfTime

MAX_ISSUES = 5
FIRST_LINE_ALLOWANCE = 3
# A commit is listed by its own pull request, and again by each that carries it on to another branch.
MAX_MENTIONS = 2000
# So that the search's pattern stays small.
LOOKED_UP_AT_ONCE = 50


@dataclass(frozen=True, eq=False)
class Link:
    """An issue or a pull request, opened."""

    file: File
    document: ThreadDocument

    @classmethod
    def open(cls, tree: Tree, path: str) -> "Link":
        file = tree.open(path)
        assert isinstance(file.document, ThreadDocument)
        return cls(file, file.document)

    @property
    def number(self) -> int:
        return threads.number_of(self.file.path)

    @property
    def head(self) -> Head:
        return self.document.head

    def evidence(self, description_bytes: int) -> Evidence:
        """Its title and facts, with as many lines of its description as fit into that room."""
        last, used = self.head.facts_end, 0
        for number in range(last + 1, self.head.end_line + 1):
            line = self.file.lines[number - 1]
            used += len(line.encode())
            # A paragraph is often one long line, and the first says most.
            if used > description_bytes * (FIRST_LINE_ALLOWANCE if last == self.head.facts_end else 1):
                break
            last = number if line else last
        return self.file.excerpt(1, last)


@dataclass(frozen=True, eq=False)
class Chain:
    pull: Link
    issues: Sequence[Link]

    @property
    def links(self) -> list[Link]:
        return [self.pull, *self.issues]


def chains_of(
    history: History,
    commits: Iterable[Commit],
    trees: Iterable[Tree],
    find: Callable[[Sequence[Tree], Query], Found],
) -> dict[str, Chain]:
    """By commit id, for those that a pull request merged. Links come only from `trees`, which the asker holds."""
    parts = {
        tree.part: tree for tree in trees if tree.is_threads and tree.repository == history.tree.repository
    }
    wanted = {commit.id: commit for commit in commits}
    if (pulls := parts.get("pulls")) is None or not wanted:
        return {}
    merges: dict[str, list[str]] = {}
    with suppress(OutOfTime):
        merges = history.merges_bringing(list(wanted))
    paths: set[str] = set()
    for group in in_groups(list(wanted.values()), LOOKED_UP_AT_ONCE):
        query = Query(_mentions(group, merges), "regex", limit=MAX_MENTIONS)
        paths.update(match.path for match in find([pulls], query).results.matches)
    candidates = [Link.open(pulls, path) for path in sorted(paths, key=threads.number_of)]
    merging = {
        commit.id: pull
        for commit in wanted.values()
        if (pull := _merging(history, commit, merges.get(commit.id, []), candidates))
    }
    chains = {pull: Chain(pull, _closed(pull, parts.get("issues"))) for pull in set(merging.values())}
    return {commit: chains[pull] for commit, pull in merging.items()}


def _mentions(commits: Sequence[Commit], merges: Mapping[str, Sequence[str]]) -> str:
    """A pattern for the lines that name one of these or its merge, or list a commit of the same moment."""
    ids = {each for commit in commits for each in (commit.id, *merges.get(commit.id, ()))}
    merged = [f"^{threads.MERGE_COMMIT}{each}" for each in sorted(ids)]
    listed = [rf"^- \w+ {threads.moment(commit.date)}" for commit in commits]
    return "|".join([*merged, *listed])


def _merging(
    history: History, commit: Commit, merges: Sequence[str], candidates: Sequence[Link]
) -> Link | None:
    """The pull request that ended in this commit, or else the first that merged it, as it is or rebased."""
    # A fast-forward to another branch ends in the same commit again, so the lowest number comes first.
    if ended := next((pull for pull in candidates if pull.head.merge_commit == commit.id), None):
        return ended
    signs = commit.id, threads.authorship(commit.date, commit.message.partition("\n")[0])
    first: tuple[Link, str] | None = None
    for pull in candidates:
        merge = pull.head.merge_commit or ""
        is_listed = not pull.document.commits.isdisjoint(signs) and re.fullmatch("[0-9a-f]{40,64}", merge)
        # A cherry-pick keeps its date and title too, but its original's merge does not hold it.
        holds_it = merge in merges or (is_listed and leads_straight_to(history.store, commit.id, merge))
        if holds_it and (first is None or history.store.precedes(merge, first[1])):
            first = pull, merge
    return first[0] if first else None


def _closed(pull: Link, issues: Tree | None) -> list[Link]:
    if issues is None:
        return []
    paths = [threads.path_of("issues", number) for number in pull.head.closes]
    return [Link.open(issues, path) for path in [p for p in paths if p in issues.contents.files][:MAX_ISSUES]]
