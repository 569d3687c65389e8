"""One attempt's short names for roots, files and directories, and the evidence that it has read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from quoth.answers.answering.arguments import TOOLS, TOOLS_WITH_HISTORY
from quoth.answers.answering.roots import Roots
from quoth.answers.context.builder import ContextBuilder
from quoth.answers.context.follow_ups import Topic
from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.tree import File, Tree
from quoth.lib.index.results import Results

T = TypeVar("T")

OPEN_FILES = 16


@dataclass(frozen=True, slots=True)
class Place:
    root: str
    path: str


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topic: Topic
    context: ContextBuilder


@dataclass(frozen=True, slots=True)
class Draft:
    """What an answerer concludes. No claims means no answer."""

    claims: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # The root of a branch that the person asked to make their source's default.
    switch_to: str | None = None
    # Words of the person that may be worth remembering.
    remember: str | None = None


@dataclass
class References(Generic[T]):
    """Issues r1, r2, ... and gives the same thing the same name again."""

    prefix: str
    issued: dict[str, T] = field(default_factory=dict)
    _names: dict[T, str] = field(default_factory=dict)

    def name(self, thing: T) -> str:
        if thing not in self._names:
            self._names[thing] = f"{self.prefix}{len(self._names) + 1}"
            self.issued[self._names[thing]] = thing
        return self._names[thing]


class Research:
    def __init__(self, roots: Roots) -> None:
        self.roots = roots
        self.cancellation = roots.caller.cancellation
        self.report = roots.caller.progress
        self.trees = {f"r{number}": tree for number, tree in enumerate(roots.trees, 1)}
        # Where a search looks unless it names its roots.
        self.first_roots = list(self.trees)
        self.wiki_roots = [f"w{number + 1}" for number in range(len(roots.wiki.trees))]
        self.trees |= zip(self.wiki_roots, roots.wiki.trees, strict=True)
        self.tools = TOOLS_WITH_HISTORY if any(map(roots.has_history, roots.trees)) else TOOLS
        self.files = References[Place]("f")
        self.directories = References[Place]("d")
        self.evidence = References[Evidence]("E")
        self.degraded: dict[str, None] = {}
        self._open: dict[Place, File] = {}

    def add_root(self, tree: Tree) -> str:
        for alias, known in self.trees.items():
            if (known.source_id, known.revision, known.is_past) == (
                tree.source_id,
                tree.revision,
                tree.is_past,
            ):
                return alias
        self.trees[alias := f"r{len(self.trees) - len(self.wiki_roots) + 1}"] = tree
        return alias

    def search(self, roots: Sequence[str], query: Query) -> Results:
        """A match's `target` is a position in `roots`."""
        self.report(Step("searching", query.text))
        results = self.roots.find([self.trees[root] for root in roots], query).results
        self.degraded |= dict.fromkeys(results.degraded)
        return results

    def open(self, place: Place) -> File:
        if place not in self._open:
            if len(self._open) >= OPEN_FILES:
                self._open.clear()
            self._open[place] = self.trees[place.root].open(place.path)
        return self._open[place]

    def issue(self, evidence: Evidence) -> str:
        """Make these lines citable. Nothing else ever is."""
        self.report(Step("reading", f"{evidence.path}:{evidence.start_line}-{evidence.end_line}"))
        return self.evidence.name(evidence)
