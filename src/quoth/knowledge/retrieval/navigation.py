"""Finding one's way in code: definitions, references and outlines, in trees that the caller may read."""

from collections.abc import Collection, Sequence

from quoth.base.cancellation import Cancellation
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.index.references import ReferenceKind, References, find_references
from quoth.lib.index.symbols import Definition, File, Symbols


class Navigation:
    """One look-up in some trees. A result's `target` is a position among them."""

    def __init__(self, trees: Sequence[Tree], symbols: Symbols, cancellation: Cancellation) -> None:
        self.trees = trees
        self._symbols, self._cancellation = symbols, cancellation

    def definitions(self, name: str) -> list[Definition]:
        """Of `run`, or of `Flask.run`. Those in source come before those in examples and tests."""
        found = self._symbols.definitions(name)
        self._cancellation.check()
        return found

    def outline(self, target: int, path: str) -> list[Definition]:
        """A file's definitions or headings, in order."""
        self.trees[target].open(path)
        file = File(target, path)
        return [self._symbols.defined_by(file, block) for block in self._symbols.outline(file)]

    def references(
        self, name: str, *, kinds: Collection[ReferenceKind] = (), offset: int = 0, limit: int = 50
    ) -> References:
        found = find_references(self._symbols, name, kinds, offset, limit)
        self._cancellation.check()
        return found
