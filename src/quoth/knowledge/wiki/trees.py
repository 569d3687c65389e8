"""The wiki as an attempt reads it: each knowledge base's fresh pages as a tree, and its lexicon as another."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from quoth.base.errors import NotFound
from quoth.base.evidence import Evidence, Revision
from quoth.base.lines import split_lines
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.manifest import Entry, Manifest
from quoth.knowledge.wiki import markup, reading
from quoth.knowledge.wiki.disputes import disputes
from quoth.knowledge.wiki.pages import LEXICON, Head
from quoth.knowledge.wiki.views import PageCorpus
from quoth.knowledge.wiki.wikis import Wikis
from quoth.lib.documents import Document, plain_document
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import Source

NAME = "Wiki"
KINDS = ("wiki", "lexicon")
MAX_ORIGINALS = 20
# Pages' sizes are not loaded with their heads. This only steers how much room a read is promised.
ASSUMED_BYTES = 8000


@dataclass(frozen=True, slots=True)
class Backing:
    """What cited lines of a page rest on: all the page's files, and the very lines that they cite."""

    head: Head
    originals: list[Evidence]


@dataclass(frozen=True, slots=True)
class Disagreement:
    # The disputed lines among those that were cited, and the lines that say otherwise.
    disputed: Evidence
    other: Evidence


class _Pages:
    def __init__(self, corpus: PageCorpus) -> None:
        self.corpus = corpus
        self.identity = corpus.identity
        entries = {path: Entry(h.id, ASSUMED_BYTES, h.id) for path, h in corpus.heads.items()}
        self.manifest = Manifest(Revision(corpus.identity, "wiki"), "", [], entries)

    @property
    def files(self) -> Mapping[str, str]:
        return self.corpus.files

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        return self.corpus.texts(paths)

    def document(self, path: str, entry: Entry) -> Document:
        [(_, text)] = self.texts([path])
        return plain_document(path, text)


# A section's corpus lives as long as it is right, so what is made from it is kept for as long.
_PARTS: WeakKeyDictionary[PageCorpus, dict[str, _Pages]] = WeakKeyDictionary()


class WikiRoots:
    def __init__(self, wikis: Wikis, actor: Actor, sources: Iterable[Source], trees: Sequence[Tree]) -> None:
        """Only pages that rest on nothing but the attempt's own sources, at the revisions that it has pinned."""
        self._database = wikis.database
        self._sources = {tree.source_id: tree for tree in trees}
        with self._database.read() as db:
            self._view = wikis.views.view_of(db, actor, sources)
            parts = [
                (section.knowledge_base_id, kind, pages)
                for section in self._view.sections
                for kind, pages in self._parts(section.corpus).items()
                if pages.files
            ]
            targets = wikis.indexes.targets(db, [(base, pages.corpus) for base, _, pages in parts])
        self.trees = [
            Tree(base, NAME, kind, pages.manifest.revision, pages, target)
            for (base, kind, pages), target in zip(parts, targets, strict=True)
        ]

    def heads(self, tree: Tree) -> Mapping[str, Head]:
        return tree.contents.corpus.heads if isinstance(tree.contents, _Pages) else {}

    def sources_behind(self, tree: Tree) -> set[str]:
        """Every source of its knowledge base, since even a page's links can name what another holds."""
        return {s.id for s in self._view.sources.values() if s.knowledge_base_id == tree.source_id}

    def markdown(self, evidence: Evidence) -> str:
        """The cited lines with their formatting, and without links."""
        lines = re.sub(r"\A# (.+)", r"**\1**", self._stored(evidence)[0])
        return markup.REFERENCE.sub(
            lambda m: m[0] if m["scheme"] is None else m["label"] * (m["scheme"] == "wiki"), lines
        )

    def backing(self, evidence: Evidence) -> Backing:
        head = self._view.head(evidence.blob)
        assert head is not None
        lines, citations = self._stored(evidence)
        markers = {found["target"] for found in markup.REFERENCE.finditer(lines) if found["scheme"] == "cite"}
        cited = [each for each in citations if str(each.marker) in markers]
        # A compiled line with no citation, such as a map's, draws on the whole page. A person's draws on nothing.
        cited = cited or ([] if head.written_by == "person" else citations)
        originals = (
            self._lines(c.source_id, c.path, c.start_line, c.end_line) for c in cited[:MAX_ORIGINALS]
        )
        return Backing(head, list(dict.fromkeys(originals)))

    def disagreements(self, evidence: Evidence) -> list[Disagreement]:
        """Those about these lines of a source, except any that a model has found to be none."""
        tree = self._sources.get(evidence.source_id)
        entry = tree.contents.manifest.entries.get(evidence.path) if tree and self._view.sections else None
        if evidence.kind != "source" or entry is None or entry.blob != evidence.blob:
            return []
        place = evidence.source_id, evidence.path
        with self._database.read() as db:
            found = disputes(db, self._view, *place, evidence.start_line, evidence.end_line)
        return [
            Disagreement(
                self._lines(*place, each.start_line, each.end_line),
                self._lines(
                    each.other.source_id, each.other.path, each.other.start_line, each.other.end_line
                ),
            )
            for each in found
            if each.verdict != "equivalent"
        ]

    def _lines(self, source_id: str, path: str, start_line: int, end_line: int) -> Evidence:
        return self._sources[source_id].open(path).excerpt(start_line, end_line)

    def _stored(self, evidence: Evidence) -> tuple[str, list[reading.Citation]]:
        head = self._view.head(evidence.blob)
        # A compile may have dropped this version since it was read.
        with suppress(NotFound), self._database.read() as db:
            page = reading.read(db, self._view, evidence.blob, head.number if head else None, locate=False)
            return "\n".join(
                split_lines(page.text)[evidence.start_line - 1 : evidence.end_line]
            ), page.citations
        return "\n\n".join(map(markup.plain, evidence.text.split("\n"))), []

    def _parts(self, corpus: PageCorpus) -> dict[str, _Pages]:
        if (parts := _PARTS.get(corpus)) is None:
            heads = corpus.heads.values()
            parts = _PARTS[corpus] = {
                kind: _Pages(
                    PageCorpus(self._database, (h for h in heads if (h.kind in LEXICON) == is_lexicon))
                )
                for kind, is_lexicon in zip(KINDS, (False, True), strict=True)
            }
        return parts
