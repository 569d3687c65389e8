"""The wiki as trees: each knowledge base's fresh pages as one, and its lexicon as another."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Final
from weakref import WeakKeyDictionary

from sqlalchemy.orm import Session

from quoth.base.evidence import Revision
from quoth.knowledge.retrieval.providers import Opened
from quoth.knowledge.retrieval.tree import File, Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources import work
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.knowledge.wiki import cited
from quoth.knowledge.wiki.indexing import Indexes
from quoth.knowledge.wiki.pages import LEXICON, NAME, PageHead
from quoth.knowledge.wiki.views import PageCorpus, View, Views
from quoth.lib.documents import Document, plain_document
from quoth.lib.index.corpus import Target
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Passage, Source

# Pages' sizes are not loaded with their heads. This only steers how much room a read is promised.
ASSUMED_BYTES = 8000


class _Pages:
    """Pages as the files of a tree."""

    def __init__(self, corpus: PageCorpus) -> None:
        self.corpus = corpus
        self.identity = corpus.identity
        entries = {path: Entry(head.id, ASSUMED_BYTES, head.id) for path, head in corpus.heads.items()}
        self.manifest = Manifest(Revision(corpus.identity, "wiki"), "", [], entries)

    @property
    def files(self) -> Mapping[str, str]:
        return self.corpus.files

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        return self.corpus.texts(paths)

    def document(self, path: str, entry: Entry) -> Document:
        [(_, text)] = self.texts([path])
        return plain_document(path, text)


class WikiProvider:
    kind: Final = "wiki"

    def __init__(self, database: Database, views: Views, indexes: Indexes, trees: Trees) -> None:
        self._database = database
        self._views = views
        self._indexes = indexes
        self._source_trees = trees
        # A corpus lives for as long as it is right, so what is made from it is kept for as long.
        self._halves: WeakKeyDictionary[PageCorpus, dict[str, _Pages]] = WeakKeyDictionary()

    def trees(self, db: Session, actor: Actor, sources: Sequence[Source]) -> list[Tree]:
        return self.trees_of(db, self._views.view_of(db, actor, sources))

    def trees_of(self, db: Session, view: View) -> list[Tree]:
        """The trees of a view's fresh pages."""
        parts = [
            (wiki.knowledge_base_id, kind, pages)
            for wiki in view.wikis
            for kind, pages in self._halves_of(wiki.corpus).items()
            if pages.files
        ]
        targets = self._indexes.targets(db, [(base_id, pages.corpus) for base_id, _, pages in parts])
        return [
            _tree(view, base_id, kind, pages, target)
            for (base_id, kind, pages), target in zip(parts, targets, strict=True)
        ]

    def file_of(self, view: View, head: PageHead) -> File:
        """Open one page of a view, even one that no tree lists because a cross-source page covers it."""
        pages = _Pages(PageCorpus(self._database, [head]))
        return _tree(view, head.knowledge_base_id, "wiki", pages, Target(pages)).open(head.path)

    def repair(self, tree: Tree) -> None:
        with self._database.write() as db:
            queue.enqueue(db, work.index_wiki(tree.source_id))

    def sources_behind(self, db: Session, passage: Passage) -> list[str]:
        return sorted(cited.sources_behind(db, [passage.id])[passage.id])

    def open(self, db: Session, actor: Actor, passage: Passage, *, evidence_only: bool) -> Opened:
        return cited.open_cited(db, self._source_trees, actor, passage, evidence_only=evidence_only)

    def _halves_of(self, corpus: PageCorpus) -> dict[str, _Pages]:
        if corpus not in self._halves:
            self._halves[corpus] = {
                "wiki": _Pages(corpus.only(lambda head: head.kind not in LEXICON)),
                "lexicon": _Pages(corpus.only(lambda head: head.kind in LEXICON)),
            }
        return self._halves[corpus]


def _tree(view: View, base_id: str, kind: str, pages: _Pages, target: Target) -> Tree:
    return Tree(
        source_id=base_id,
        name=NAME,
        kind=kind,
        revision=pages.manifest.revision,
        contents=pages,
        target=target,
        provided_as="wiki",
        # All of its knowledge base, since even a page's links can name what another source holds.
        made_from=frozenset(s.id for s in view.sources.values() if s.knowledge_base_id == base_id),
    )


def narrowed(tree: Tree, is_wanted: Callable[[PageHead], bool]) -> Tree:
    """A tree of the wiki with only some of its pages."""
    assert isinstance(tree.contents, _Pages)
    pages = _Pages(tree.contents.corpus.only(is_wanted))
    return replace(tree, contents=pages, target=replace(tree.target, corpus=pages.corpus))


def heads_of(tree: Tree) -> Mapping[str, PageHead]:
    """A tree's wiki pages by path. Any other tree has none."""
    return tree.contents.corpus.heads if isinstance(tree.contents, _Pages) else {}
