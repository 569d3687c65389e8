"""How the model names a place in a call: by the short names that this attempt has issued."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel, Field

from quoth.answers.answering.research import Place, Research
from quoth.knowledge.retrieval.tools.tool import BrokenRule, ModelText, PlaceKind

RULES = {
    "root_unknown": "Use a root that was given to you, such as r1.",
    "file_unknown": "Use a file reference from a search or listing, such as f1; or give root and path.",
    "directory_unknown": "Use a directory reference from a listing, such as d1.",
    "root_mismatch": "The reference belongs to another root. Leave root out.",
    "list_target_missing": "Give root or directory.",
    "read_target_invalid": "Give either file, or root and path.",
    "path_invalid": "A path is relative to its root, without . or .. parts.",
}


@dataclass(frozen=True, slots=True)
class Places:
    """What a call points at, however it was named: some roots, or a folder or file in one."""

    roots: frozenset[str] = frozenset()
    path: str = ""


class Address(BaseModel):
    """The arguments that name a place. This one has none, and names nothing."""

    def resolve(self, research: Research) -> Places:
        """Raises BrokenRule for a name that was never issued."""
        return Places()


class _Roots(Address):
    roots: list[str] = []

    def resolve(self, research: Research) -> Places:
        roots = [research.root_called(name) for name in self.roots]
        if None in roots:
            raise _broken("root_unknown", "roots")
        named = [each for root in filter(None, roots) for each in research.roots_with(root)]
        return Places(frozenset(named or research.first_roots))


class _Root(Address):
    root: str

    def resolve(self, research: Research) -> Places:
        return _holding(research, _in_root(research, self.root))


class _Folder(Address):
    root: str | None = None
    directory: str | None = Field(None, description="Like d1")

    def resolve(self, research: Research) -> Places:
        top = None if self.root is None else _in_root(research, self.root)
        if self.directory is not None:
            place = _issued(research.directories.issued.get(self.directory), top, "directory")
            return Places(frozenset(research.roots_with(*place.roots)), place.path)
        if top is None:
            raise _broken("list_target_missing")
        return top


class _File(Address):
    file: str | None = Field(None, description="Like f1")
    root: str | None = None
    path: ModelText | None = None

    def resolve(self, research: Research) -> Places:
        top = None if self.root is None else _in_root(research, self.root)
        if self.file is not None:
            place = _issued(research.files.issued.get(self.file), top, "file")
            if self.path not in (None, place.path):
                raise _broken("read_target_invalid")
            return place
        if top is None:
            top = Places(frozenset(research.file_roots or research.first_roots))
        if self.path is None:
            # Only a symbol can say which file is meant.
            return top
        if len(research.as_shown(top.roots)) != 1:
            raise _broken("read_target_invalid")
        if any(part in ("", ".", "..") for part in self.path.split("/")):
            raise _broken("path_invalid", "path")
        return _holding(research, Places(top.roots, self.path))


ADDRESSES: Mapping[PlaceKind, type[Address]] = {
    "nothing": Address,
    "sources": _Roots,
    "source": _Root,
    "folder": _Folder,
    "file": _File,
}


def _in_root(research: Research, name: str) -> Places:
    if (root := research.root_called(name)) is None:
        raise _broken("root_unknown", "root")
    return Places(frozenset(research.roots_with(root)))


def _holding(research: Research, places: Places) -> Places:
    """Of a site's roots, the one with that file."""
    roots = sorted(places.roots)
    having = (root for root in roots if places.path in research.trees[root].contents.manifest.entries)
    return Places(frozenset([next(having, roots[0])]), places.path)


def _issued(place: Place | None, top: Places | None, argument: str) -> Places:
    """The place behind a reference such as f1. A root that is given beside it must be its own."""
    if place is None:
        raise _broken(f"{argument}_unknown", argument)
    if top is not None and place.root not in top.roots:
        raise _broken("root_mismatch", "root")
    return Places(frozenset([place.root]), place.path)


def _broken(code: str, argument: str | None = None) -> BrokenRule:
    return BrokenRule(code, RULES[code], argument)
