"""Seeing a site's trees as one. Each holds the pages of one set of readers, and no two have the same path."""

from collections.abc import Sequence

from quoth.knowledge.retrieval.tree import Child, Tree


def holding(trees: Sequence[Tree], path: str) -> Tree:
    """The tree that has this file or folder, or else the first, which then says that there is none."""
    with_file = (tree for tree in trees if path in tree.contents.manifest.entries)
    with_folder = (tree for tree in trees if path in tree.contents.manifest.directories)
    return next(with_file, None) or next(with_folder, trees[0])


def listing(trees: Sequence[Tree], folder: str) -> list[tuple[Tree, Child]]:
    """One level of all the trees, directories first. Each entry comes with a tree that has it."""
    having = [tree for tree in trees if folder in tree.contents.manifest.directories] or trees[:1]
    entries = {
        (child.kind != "directory", child.name): (tree, child)
        for tree in having
        for child in tree.list(folder)
    }
    return [entries[key] for key in sorted(entries)]
