"""What the answer loop gives a tool: pinned roots, and short names for what it shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from quoth.answers.answering.addresses import Places
from quoth.answers.answering.research import Place, Research
from quoth.base.progress import Step
from quoth.knowledge.retrieval import sites
from quoth.knowledge.retrieval.chains import Chain
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import Commit, History
from quoth.knowledge.retrieval.navigation import Navigation
from quoth.knowledge.retrieval.tools.results import Json, Room
from quoth.knowledge.retrieval.tools.tool import Audience
from quoth.knowledge.retrieval.tree import Child, File, Tree
from quoth.knowledge.wiki.pages import NAMED_BY_PLACE
from quoth.knowledge.wiki.trees import heads_of
from quoth.lib.index.results import Results


@dataclass(frozen=True, slots=True)
class LoopContext:
    """The `ToolContext` of one call by the model."""

    audience: ClassVar[Audience] = "model"

    research: Research
    question: str
    places: Places
    room: Room = field(default_factory=Room)

    @property
    def path(self) -> str:
        return self.places.path

    def trees(self) -> Sequence[Tree]:
        return [tree for root, tree in self.research.trees.items() if root in self.places.roots]

    def tree(self) -> Tree:
        return sites.holding(self.trees(), self.path)

    def children(self) -> Sequence[tuple[Tree, Child]]:
        return sites.listing(self.trees(), self.path)

    def file(self) -> File:
        [root] = self.places.roots
        return self.research.open(Place(root, self.path))

    def history(self) -> History:
        return self.research.roots.history(self.tree())

    def chains(self, history: History, commits: Iterable[Commit]) -> Mapping[str, Chain]:
        return self.research.roots.chains(history, commits)

    def find(self, query: Query) -> tuple[Sequence[Tree], Results]:
        roots = [root for root in self.research.trees if root in self.places.roots]
        return self.trees(), self.research.search(roots, query)

    def navigate(self) -> Navigation:
        return self.research.roots.navigate(self.trees())

    def name_file(self, tree: Tree, path: str) -> Json:
        place = Place(self._root_of(tree), path)
        self.research.described.add(place)
        source = {"source": tree.name} if self.research.has_many_roots else {}
        [root] = self.research.as_shown([place.root])
        return {"file": self.research.files.name(place), "root": root, **source, "path": path}

    def name_child(self, tree: Tree, child: Child) -> Json:
        place = Place(self._root_of(tree), child.path)
        entry: Json = {"name": child.name, "kind": child.kind}
        if child.kind == "directory":
            entry["directory"] = self.research.directories.name(place)
        elif child.kind == "file":
            if (page := heads_of(tree).get(child.path)) and page.kind not in NAMED_BY_PLACE:
                # Its name is a term or a title from its sources' text.
                self.research.described.add(place)
            entry |= {"file": self.research.files.name(place), "bytes": child.size}
        return entry | {"note": child.note}

    def report(self, step: Step) -> None:
        self.research.report(step)

    def _root_of(self, tree: Tree) -> str:
        return next(root for root, known in self.research.trees.items() if known is tree)
