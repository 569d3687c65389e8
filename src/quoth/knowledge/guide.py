"""The product guide as a tree, which anyone may read."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Final

from quoth.documents import Document, plain_document
from quoth.evidence import Revision
from quoth.guide.catalogue import Catalogue, catalogue
from quoth.knowledge.tree import Tree
from quoth.search.corpus import Target
from quoth.search.results import Match
from quoth.search.searcher import Searcher
from quoth.search.words import query_terms, terms
from quoth.sources.manifest import Entry, Manifest

GUIDE: Final = "guide"
NAME = "Quoth guide"
# Of a query's terms, what a section must hold. Without it the guide would have a hit for everything.
LEAST_SHARE = 0.6


class _Pages:
    def __init__(self, guide: Catalogue) -> None:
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
    pages = _Pages(catalogue())
    return Tree(GUIDE, NAME, GUIDE, pages.manifest.revision, pages, Target(pages))


def search_guide(searcher: Searcher, query: str, limit: int) -> list[Match]:
    """Sections by BM25 over text, headings and page names, from an index that is built in memory."""
    wanted = set(query_terms(query)) - {"quoth"} or {"quoth"}
    matches = searcher.ranked([guide_tree().target], query, limit=limit).matches
    return [
        match
        for match in matches
        if len(wanted.intersection(terms(f"{match.scope.name if match.scope else ''} {match.text}")))
        >= LEAST_SHARE * len(wanted)
    ]
