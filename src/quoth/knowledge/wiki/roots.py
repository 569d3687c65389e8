"""The wiki as an attempt reads it: its trees, what their lines rest on, and where sources disagree."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from quoth.base.errors import NotFound
from quoth.base.evidence import Evidence
from quoth.base.lines import split_lines
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.sources.storage import Contents
from quoth.knowledge.wiki import markup, reading
from quoth.knowledge.wiki.cited import Backing
from quoth.knowledge.wiki.comparing import Comparison, Search
from quoth.knowledge.wiki.pages import PageHead
from quoth.knowledge.wiki.trees import heads_of
from quoth.knowledge.wiki.wikis import Wikis
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import Source

MAX_ORIGINALS = 20


class WikiRoots:
    def __init__(self, wikis: Wikis, actor: Actor, sources: Iterable[Source], trees: Sequence[Tree]) -> None:
        """Only pages that rest on nothing but the attempt's own sources, at the revisions that it has pinned."""
        self._database = wikis.database
        self._embeddings = wikis.embeddings
        self._sources = {tree.source_id: tree for tree in trees}
        with self._database.read() as db:
            self._view = wikis.views.view_of(db, actor, sources)
            self.trees = wikis.provider.trees_of(db, self._view)

    def heads(self, tree: Tree) -> Mapping[str, PageHead]:
        return heads_of(tree)

    @property
    def has_links(self) -> bool:
        return any(head.links for tree in self.trees for head in heads_of(tree).values())

    def linked_from(self, tree: Tree, path: str) -> list[tuple[Tree, str]]:
        """The pages of these trees that a page links to. A file that is no page links to none."""
        head = heads_of(tree).get(path)
        pages = {each.id: (other, each.path) for other in self.trees for each in heads_of(other).values()}
        return [pages[page_id] for page_id in (head.links if head else ()) if page_id in pages]

    def markdown(self, evidence: Evidence) -> str:
        """The cited lines with their formatting, and without links."""
        lines = re.sub(r"\A# (.+)", r"**\1**", self._stored(evidence)[0])
        return markup.REFERENCE.sub(
            lambda m: m[0] if m["scheme"] is None else m["label"] * (m["scheme"] == "wiki"), lines
        )

    def head_of(self, evidence: Evidence) -> PageHead:
        head = self._view.head(evidence.blob)
        assert head is not None
        return head

    def replace_trees(self, own: Sequence[Tree], sources: Sequence[Tree]) -> None:
        self.trees, self._sources = list(own), {tree.source_id: tree for tree in sources}

    def backing(self, evidence: Evidence) -> Backing:
        head = self.head_of(evidence)
        lines, citations, has_own = self._stored(evidence)
        markers = markup.markers_in(lines)
        cited = [each for each in citations if str(each.marker) in markers]
        # A compiled line with no citation, such as a map's, draws on the whole page. A person's draws on nothing.
        cited = cited or ([] if has_own else citations)
        # People's lines outlast the text that they cite.
        cited = [each for each in cited if each.passage_id]
        originals = (
            self._lines(c.source_id, c.path, c.start_line, c.end_line) for c in cited[:MAX_ORIGINALS]
        )
        return Backing(head, list(dict.fromkeys(originals)))

    def comparison(self, search: Search) -> Comparison:
        """A way to compare lines of the attempt's sources with the rest of them."""
        # After a withdrawal these are newer than the view's own, whose files may have been erased.
        present = ((key, tree.contents) for key, tree in self._sources.items() if key in self._view.contents)
        contents = {key: each for key, each in present if isinstance(each, Contents)}
        view = replace(self._view, contents=contents)
        return Comparison(self._database, self._embeddings, view, list(self._sources.values()), search)

    def _lines(self, source_id: str, path: str, start_line: int, end_line: int) -> Evidence:
        return self._sources[source_id].open(path).excerpt(start_line, end_line)

    def _stored(self, evidence: Evidence) -> tuple[str, list[reading.WikiCitation], bool]:
        """The lines as they are stored, their page's citations, and whether people wrote any of them."""
        head = self.head_of(evidence)
        # A compile may have dropped this version since it was read.
        with suppress(NotFound), self._database.read() as db:
            page = reading.read(db, self._view, evidence.blob, head.number, locate=False)
            lines = split_lines(head.usable(page.text))[evidence.start_line - 1 : evidence.end_line]
            has_own = any(evidence.start_line <= number <= evidence.end_line for number in page.own_lines)
            return "\n".join(lines), page.citations, has_own
        return "\n\n".join(map(markup.plain, evidence.text.split("\n"))), [], False
