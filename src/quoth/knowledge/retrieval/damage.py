"""Going on without the sources that turn out to be damaged.

Nothing is checked beforehand. Whoever meets damage leaves that source out, and starts again with the rest.
"""

from collections.abc import Iterable

from quoth.base.errors import Damaged
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.mending import ask_for_mending
from quoth.platform.store.database import Database

SOURCES_DAMAGED = "sources_damaged"


class LeftOut:
    """The sources that one search or question does without. It knows only of trees that its asker was given."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._in_use: list[Tree] = []
        self.trees: list[Tree] = []

    @property
    def names(self) -> list[str]:
        return [tree.name for tree in self.trees]

    @property
    def degraded(self) -> list[str]:
        return [SOURCES_DAMAGED] if self.trees else []

    def rest_of(self, trees: Iterable[Tree]) -> list[Tree]:
        """These sources' trees, but for the ones left out."""
        ids = {tree.source_id for tree in self.trees}
        self._in_use = [tree for tree in trees if tree.source_id not in ids]
        return list(self._in_use)

    def notice(self, error: Damaged) -> Tree:
        """The tree that this damage lies in, whose source is then to be mended. Raises if it is none in use."""
        for tree in self._in_use:
            if error.where and error.where.is_relative_to(tree.source_files.store.local_path("")):
                ask_for_mending(self._database, tree.source_files)
                return tree
        raise error

    def add(self, tree: Tree, *, even_the_last: bool = False) -> None:
        """Leave a source out. With no other to go on with, this raises an error that names it."""
        if len(self._in_use) == 1 and not even_the_last:
            raise Damaged(name=" and ".join([*self.names, tree.name]))
        self.trees.append(tree)
