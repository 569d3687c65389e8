"""Searching the fresh pages of a view, and the sources for the places where a term is used."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from quoth.base.errors import InvalidInput, Unavailable
from quoth.base.evidence import version_of
from quoth.base.settings import Settings
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import Projections
from quoth.knowledge.wiki import reading
from quoth.knowledge.wiki.indexing import Indexes
from quoth.knowledge.wiki.pages import Dependency, Head, Kind
from quoth.knowledge.wiki.reading import Citation, PageInfo
from quoth.knowledge.wiki.views import View
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.results import Match
from quoth.lib.index.searcher import Searcher
from quoth.platform.jobs import queue
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Caller
from quoth.platform.store.database import Database

HITS = 8
MAX_HITS = 50
SEARCH_TOKENS = 5000
MAX_QUERY_CHARACTERS = 100_000
MAX_USES = 12
USES_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class PageHit:
    id: str
    page: PageInfo
    # Lines of the page, and their text without its links.
    start_line: int
    end_line: int
    text: str
    score: float


@dataclass(frozen=True, slots=True)
class PageHits:
    hits: list[PageHit]
    truncated: bool
    degraded: list[str]


class Searching:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        indexes: Indexes,
        searcher: Searcher,
        embeddings: Embeddings,
        projections: Projections,
    ) -> None:
        self._database = database
        self._is_hybrid = settings.search_route == "hybrid"
        self._indexes = indexes
        self._searcher = searcher
        self._embeddings = embeddings
        self._projections = projections

    def search(
        self,
        view: View,
        query: str,
        caller: Caller,
        *,
        limit: int = HITS,
        max_tokens: int = SEARCH_TOKENS,
        kinds: Collection[Kind] = (),
        query_vector: Sequence[float] | None = None,
    ) -> PageHits:
        """The best passage of each of the best pages. Give `query_vector` if the query is already embedded."""
        if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
            raise InvalidInput(f"A query has 1 to {MAX_QUERY_CHARACTERS:,} characters.")
        if not 1 <= limit <= MAX_HITS:
            raise InvalidInput(f"The limit is 1 to {MAX_HITS} pages.")
        room = reading.checked_tokens(max_tokens)
        if not (sections := [section for section in view.sections if section.corpus.files]):
            return PageHits([], False, [])
        with self._database.read() as db:
            targets = self._indexes.targets(db, [(s.knowledge_base_id, s.corpus) for s in sections])
        degraded = []
        if query_vector is None and self._is_hybrid and any(target.vectors for target in targets):
            try:
                [query_vector] = self._embeddings.embedder(caller.carrying(view.sources)).embed(
                    [query], query=True
                )
            except Unavailable:
                degraded.append("embedder_unavailable")
        results = self._searcher.ranked(
            targets,
            query,
            paths=PathFilter([f"/{kind}/**" for kind in kinds]) if kinds else None,
            limit=5 * limit + 1,
            query_vector=query_vector,
            should_stop=caller.cancellation.is_over,
        )
        if results.damaged:
            with self._database.write() as db:
                for section in sections:
                    queue.enqueue(db, work.index_wiki(section.knowledge_base_id))
        hits: dict[str, PageHit] = {}
        truncated = results.truncated
        for match in results.matches:
            head = sections[match.target].corpus.heads[match.path]
            if head.id in hits:
                continue
            left = room - reading.tokens_of(head.title)
            text = (
                match.text
                if hits or reading.tokens_of(match.text) <= left
                else match.text[: max(0, left // 3)]
            )
            room = left - reading.tokens_of(text)
            if room < 0 or len(hits) == limit:
                truncated = True
                break
            info = reading.info_of(view, head)
            hits[head.id] = PageHit(head.id, info, match.start_line, match.end_line, text, match.score)
        return PageHits(list(hits.values()), truncated, [*results.degraded, *degraded])

    def uses(self, view: View, head: Head) -> list[Citation]:
        """Looked up when the page is read, so that the page does not go stale with every file that uses it."""
        source_ids = list(dict.fromkeys(lines.source_id for lines in head.dependencies))
        with self._database.read() as db:
            published = self._projections.published(db, source_ids)
        targets = []
        for source_id in source_ids:
            contents, index = view.contents[source_id], published.get((source_id, "lexical"))
            targets.append(
                Target(contents, contents.source_files.projection(index.directory) if index else None)
            )
        name = head.title.partition(" (")[0]
        edges = [r"\b" * bool(re.match(r"\w", end, re.ASCII)) for end in (name[0], name[-1])]
        deadline = time.monotonic() + USES_SECONDS
        results = self._searcher.exact(
            targets,
            edges[0] + re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", name) + edges[1],
            regex=True,
            ignore_case=name.islower() or (" " in name and head.kind == "term"),
            limit=20 * MAX_USES,
            should_stop=lambda: time.monotonic() > deadline,
        )
        defined = {lines[:2]: lines for lines in head.dependencies}
        by_file: dict[tuple[str, str], list[Match]] = {}
        for match in results.matches:
            own = defined.get(place := (source_ids[match.target], match.path))
            if not (own and own.start_line <= match.start_line <= own.end_line):
                by_file.setdefault(place, []).append(match)
        found: list[Citation] = []
        for (source_id, path), matches in list(by_file.items())[:MAX_USES]:
            contents = view.contents[source_id]
            entry = contents.manifest.entries[path]
            file = (
                source_id,
                path,
                str(entry.key),
                entry.blob,
                version_of(contents.source_files.text(entry)),
            )
            # A document's readers know a place by its page, so each page is named once.
            places: dict[object, Citation] = {}
            for match in matches:
                lines = Dependency(*file, match.start_line, match.end_line)
                use = reading.citation(view, len(found) + len(places) + 1, lines)
                places.setdefault(str(use.locator or "") or use.start_line, use)
                if len(places) >= MAX_USES // len(by_file):
                    break
            found += places.values()
        return found
