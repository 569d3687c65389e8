"""The product guide as a tree, which anyone may read."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Final

from quoth.base.evidence import Revision
from quoth.knowledge.guide.pages import Guide, shipped_guide
from quoth.knowledge.guide.sections import search_sections
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.lib.documents import Document, plain_document
from quoth.lib.index.corpus import Target
from quoth.lib.index.results import Match, NamedBlock

GUIDE: Final = "guide"
NAME = "Quoth guide"


class _Pages:
    def __init__(self, guide: Guide) -> None:
        self._pages = guide.pages
        self.identity = f"{GUIDE}-{guide.edition}"
        entries = {p.path: Entry(p.sha256, len(p.text.encode()), p.sha256) for p in guide.pages.values()}
        self.manifest = Manifest(Revision(guide.edition, "guide"), "", [], entries)

    @property
    def files(self) -> Mapping[str, str]:
        return self.manifest.keys

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        return ((path, self._pages[path].text) for path in paths)

    def document(self, path: str, entry: Entry) -> Document:
        return plain_document(path, self._pages[path].text)


@cache
def guide_tree() -> Tree:
    pages = _Pages(shipped_guide())
    return Tree(GUIDE, NAME, GUIDE, pages.manifest.revision, pages, Target(pages))


def search_guide(query: str, limit: int) -> list[Match]:
    return [
        Match(
            0,
            s.path,
            s.start_line,
            s.end_line,
            s.text,
            1 / rank,
            NamedBlock(s.heading, "section", s.start_line, s.end_line),
        )
        for rank, s in enumerate(search_sections(query, limit), 1)
    ]
