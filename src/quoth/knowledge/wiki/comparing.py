"""Comparing the lines that an answer cites with the rest of its sources. It needs no compiled wiki."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import func, select

from quoth.base.errors import NotFound, Unavailable
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.tree import File, Tree
from quoth.knowledge.wiki import differences
from quoth.knowledge.wiki.differences import Found, Side, key_of
from quoth.knowledge.wiki.disputes import Standing, disputes, standings
from quoth.knowledge.wiki.facts import statements_in
from quoth.knowledge.wiki.pages import file_name
from quoth.knowledge.wiki.views import View
from quoth.lib import statements
from quoth.lib.index.roles import is_prose
from quoth.lib.statements import Statement
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source

# Someone is waiting, so these bound the work for one answer.
MAX_CITED_FILES = 8
MAX_STATEMENTS = 6
MAX_OTHER_FILES = 10

# A source's id, and a path.
Place = tuple[str, str]
# Takes words to look for, and gives the files that hold them, best first.
Search = Callable[[Sequence[Tree], str], Iterable[Place]]


@dataclass(frozen=True, slots=True)
class Said:
    lines: Evidence
    statement: Statement


@dataclass(frozen=True, slots=True)
class Disagreement:
    cited: Said
    other: Said
    # Its positions are 0 for the cited side, and 1 for the other.
    standing: Standing


class Comparison:
    """One answer's search for disagreements, in the trees that it was given."""

    def __init__(
        self, database: Database, embeddings: Embeddings, view: View, trees: Sequence[Tree], search: Search
    ) -> None:
        self._database = database
        self._embeddings = embeddings
        self._view = view
        # Issues and pull requests hold opinions, and what was once so.
        self._trees = {t.source_id: t for t in trees if t.provided_as is None and not t.is_threads}
        self._search = search
        self._files: dict[Place, File] = {}
        self._stated: dict[Place, list[Statement]] = {}

    def against(self, cited: Sequence[Evidence], weight: Callable[[Statement], float]) -> list[Disagreement]:
        """Those about the cited statements of most weight. One of no weight is not compared."""
        said = {(place, s): weight(s) for place, s in self._statements_of(cited)}
        wanted = sorted(filter(said.__getitem__, said), key=lambda each: -said[each])[:MAX_STATEMENTS]
        if not wanted:
            return []
        for place in self._other_files(wanted):
            self._read(place)
        subjects = statements.gather(
            self._stated, self._embeddings.local_encoders, lambda one, other: one in wanted or other in wanted
        )
        texts = {(place, s.start_line, s.text) for place, s in wanted}
        pairs = [
            (subject.statements[here], subject.statements[there])
            for subject in subjects
            for pair in subject.disagreements
            for here, there in (pair, pair[::-1])
        ]
        pairs = [(a, b) for a, b in pairs if (a[0], a[1].start_line, a[1].text) in texts]
        found = [
            Found(key_of((a[0][0], a[1].text), (b[0][0], b[1].text)), self._side(*a), self._side(*b))
            for a, b in pairs
        ]
        return [
            Disagreement(self._said(*a), self._said(*b), standing)
            for (a, b), standing in zip(pairs, self._noted(found), strict=True)
            if not standing.is_dismissed and standing.verdict != "equivalent"
        ]

    def _statements_of(self, cited: Sequence[Evidence]) -> Iterable[tuple[Place, Statement]]:
        for lines in cited:
            place, tree = (lines.source_id, lines.path), self._trees.get(lines.source_id)
            entry = tree.contents.manifest.entries.get(lines.path) if tree else None
            is_present = lines.kind == "source" and entry is not None and entry.blob == lines.blob
            if is_present and (place in self._stated or len(self._stated) < MAX_CITED_FILES):
                for each in self._read(place):
                    if each.start_line <= lines.end_line and lines.start_line <= each.end_line:
                        yield place, each

    def _other_files(self, wanted: list[tuple[Place, Statement]]) -> list[Place]:
        """Those that are known to disagree, then those that share most words with each statement."""
        with self._database.read() as db:
            known = [
                side[:2]
                for place, said in wanted
                for dispute in disputes(db, self._view, *place, said.start_line, said.end_line)
                for side in dispute.sides
            ]
        trees = list(self._trees.values())
        found = [self._search(trees, " ".join([*said.headings[-1:], said.text])) for _, said in wanted]
        ranked = sorted((rank, place) for places in found for rank, place in enumerate(places))
        places = dict.fromkeys([*known, *(place for _, place in ranked)])
        return [place for place in places if place not in self._stated][:MAX_OTHER_FILES]

    def _read(self, place: Place) -> list[Statement]:
        if place not in self._stated and place[0] in self._trees and is_prose(place[1]):
            with suppress(NotFound, Unavailable):
                file = self._files[place] = self._trees[place[0]].open(place[1])
                self._stated[place] = statements_in(file.path, file.document.text)
        return self._stated.get(place, [])

    def _side(self, place: Place, said: Statement) -> Side:
        file = file_name(*place, str(self._files[place].entry.key))
        return Side(place[0], file, said.start_line, said.end_line)

    def _said(self, place: Place, said: Statement) -> Said:
        return Said(self._files[place].excerpt(said.start_line, said.end_line), said)

    def _noted(self, found: list[Found]) -> list[Standing]:
        """Store them, so that an editor can dismiss whatever an answer has shown."""
        if not found:
            return []
        with self._database.write() as db:
            named = {side.source_id for each in found for side in (each.one, each.other)}
            if db.scalar(select(func.count(Source.id)).where(Source.id.in_(named))) == len(named):
                differences.record(db, None, found)
            return standings(db, found)
