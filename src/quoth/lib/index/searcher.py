"""The entry point for searching: keeps indexes open between searches."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from quoth.base.errors import InvalidInput
from quoth.lib.index import weights
from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.corpus import Target
from quoth.lib.index.exact import ExactSearch
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.names import find_names
from quoth.lib.index.patterns import Pattern
from quoth.lib.index.postings import COUNT
from quoth.lib.index.query import Query
from quoth.lib.index.ranked import ChunkReader, best_matches
from quoth.lib.index.ranking import Ranking
from quoth.lib.index.results import INDEX_BUILDING, VECTORS_INCOMPLETE, Results, TermWeights
from quoth.lib.index.segments import Field
from quoth.lib.index.similarity import Alignment, Nearest, VectorSet
from quoth.lib.index.snapshots import Coverage, Snapshot
from quoth.lib.index.storage import MANIFEST, Unusable
from quoth.lib.index.symbols import Symbols

if TYPE_CHECKING:
    from quoth.lib.index.code.parsing import Parsing
    from quoth.lib.index.code.references import ReferenceSearch

# For open indexes, and as much again for vectors.
CACHE_BYTES = 400 << 20
# It stretches for what is in use, or each search of hundreds of sources would push out the next one's indexes.
STRETCH, IN_USE_SECONDS = 4, 600
MAX_CHUNK_TABLES = 8
# How long one ranked search may spend on files that no index holds yet.
CATCH_UP_SECONDS = 2.0


def _never() -> bool:
    return False


class Searcher:
    """Long-lived and thread-safe."""

    def __init__(self, nearest: Nearest | None = None) -> None:
        self._nearest = nearest
        self._lock = threading.Lock()
        self._snapshots: OrderedDict[tuple[Path | None, str], Snapshot] = OrderedDict()
        self._vectors: OrderedDict[Path, VectorSet] = OrderedDict()
        self._chunk_tables: OrderedDict[tuple[Coverage, ...], ChunkTable] = OrderedDict()
        self._parsing: Parsing | None = None

    def exact(
        self,
        targets: Sequence[Target],
        pattern: str,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        paths: PathFilter | None = None,
        limit: int = 50,
        count_all: bool = False,
        should_stop: Callable[[], bool] | None = None,
    ) -> Results:
        compiled = Pattern(pattern, regex=regex, ignore_case=ignore_case)
        chunk_table, damaged = self._open(targets)
        search = ExactSearch(chunk_table, targets, compiled)
        return replace(search.run(paths, _checked(limit), count_all, should_stop or _never), damaged=damaged)

    def names(
        self, targets: Sequence[Target], pattern: str, *, paths: PathFilter | None = None, limit: int = 50
    ) -> Results:
        chunk_table, damaged = self._open(targets)
        return replace(find_names(chunk_table, pattern, paths, _checked(limit)), damaged=damaged)

    def ranked(
        self,
        targets: Sequence[Target],
        query: str,
        *,
        paths: PathFilter | None = None,
        limit: int = 50,
        query_vector: Sequence[float] | None = None,
        least_similarity: float = 0,
        should_stop: Callable[[], bool] | None = None,
    ) -> Results:
        chunk_table, damaged = self._open(targets, catch_up=should_stop or _never)
        degraded = [INDEX_BUILDING] if any(coverage.pending for coverage in chunk_table.coverages) else []
        vectors = None
        if query_vector is not None:
            alignment = self._align(chunk_table, targets, damaged)
            vectors = (alignment, query_vector) if alignment.shards else None
            degraded += [] if alignment.is_complete else [VECTORS_INCOMPLETE]
        parsed, reader = Query(query), ChunkReader(chunk_table, targets)
        ranking = Ranking(chunk_table, reader, parsed, weights.WEIGHTS)
        chunks, scores = ranking.run(chunk_table.allowed(paths), _checked(limit), vectors, least_similarity)
        matches = best_matches(reader, parsed, chunks, scores, _checked(limit), ranking.similarity)
        counted = vectors is None and INDEX_BUILDING not in degraded
        term_weights = TermWeights(chunk_table.chunk_count, ranking.terms.frequency)
        is_cut = ranking.total > len(matches)
        return Results(matches, ranking.total, counted, [], is_cut, degraded, damaged, term_weights)

    def symbols(
        self, targets: Sequence[Target], should_stop: Callable[[], bool] = _never
    ) -> tuple[Symbols, list[Path]]:
        """For one look-up of definitions or references; and the directories that were found damaged."""
        chunk_table, damaged = self._open(targets)
        return Symbols(chunk_table, targets, should_stop), damaged

    def reference_search(self, symbols: Symbols) -> "ReferenceSearch":
        # Imported here, so that a search by words does not wait for the parser to load.
        from quoth.lib.index.code.parsing import Parsing
        from quoth.lib.index.code.references import ReferenceSearch

        with self._lock:
            self._parsing = self._parsing or Parsing()
            return ReferenceSearch(symbols, self._parsing)

    def term_weights(self, targets: Sequence[Target], terms: Iterable[str]) -> TermWeights:
        chunk_table, _ = self._open(targets, catch_up=_never)
        distinct = list(dict.fromkeys(terms))
        found = chunk_table.occurrences(distinct, Field.BODY)
        sizes = [int(np.count_nonzero(counts & COUNT)) for _, counts in found.by_term()]
        return TermWeights(chunk_table.chunk_count, dict(zip(distinct, sizes, strict=True)))

    def damaged(self, targets: Sequence[Target]) -> list[Path]:
        """Their directories that are missing, damaged or outdated. The others stay open for a search."""
        damaged = [target.index for target in targets if target.index and self._snapshot(target).damaged]
        for directory in filter(None, (target.vectors for target in targets)):
            try:
                self._vector_set(directory)
            except Unusable:
                damaged.append(directory)
        self._trim()
        return damaged

    def forget(self, directory_prefix: Path) -> None:
        """Let go of what is open at or below this directory. Windows cannot delete a mapped file."""
        with self._lock:
            for key in list(self._snapshots):
                if key[0] is None or key[0].is_relative_to(directory_prefix):
                    del self._snapshots[key]
            for directory in list(self._vectors):
                if directory.is_relative_to(directory_prefix):
                    del self._vectors[directory]
            self._chunk_tables.clear()
            self._parsing = None

    def forget_deleted(self) -> None:
        """Let go of what another process is deleting, which stays on the disk for as long as it is mapped."""
        with self._lock:
            directories = {index for index, _ in self._snapshots if index} | set(self._vectors)
        for directory in directories:
            if not (directory / MANIFEST).exists():
                self.forget(directory)

    def close(self) -> None:
        with self._lock:
            self._snapshots.clear()
            self._vectors.clear()
            self._chunk_tables.clear()
            self._parsing = None

    def _open(
        self, targets: Sequence[Target], catch_up: Callable[[], bool] | None = None
    ) -> tuple[ChunkTable, list[Path]]:
        snapshots = [self._snapshot(target) for target in targets]
        pairs = list(zip(targets, snapshots, strict=True))
        if catch_up:
            deadline = time.monotonic() + CATCH_UP_SECONDS
            for target, snapshot in sorted(pairs, key=lambda pair: len(pair[1].coverage.pending)):
                snapshot.catch_up(target.corpus, deadline, catch_up)
        coverages = tuple(snapshot.coverage for snapshot in snapshots)
        with self._lock:
            chunk_table = self._chunk_tables.get(coverages)
        if chunk_table is None:
            chunk_table = ChunkTable(coverages)
            self._trim()
        with self._lock:
            self._chunk_tables[coverages] = chunk_table
            self._chunk_tables.move_to_end(coverages)
        return chunk_table, [target.index for target, snapshot in pairs if snapshot.damaged and target.index]

    def _snapshot(self, target: Target) -> Snapshot:
        key = (target.index, target.corpus.identity)
        with self._lock:
            snapshot = self._snapshots.get(key)
        if snapshot is None or not snapshot.still_fits(target.corpus):
            snapshot = Snapshot(target.corpus, target.index)
        with self._lock:
            self._snapshots[key], snapshot.used_at = snapshot, time.monotonic()
            self._snapshots.move_to_end(key)
        return snapshot

    def _align(self, chunk_table: ChunkTable, targets: Sequence[Target], damaged: list[Path]) -> Alignment:
        sets: list[VectorSet | None] = []
        for target in targets:
            try:
                sets.append(self._vector_set(target.vectors) if target.vectors else None)
            except Unusable as unusable:
                sets.append(None)
                damaged.append(unusable.args[0])
        alignment: Alignment | None = chunk_table.alignments.get(tuple(sets))
        if alignment is None:
            alignment = Alignment(chunk_table, sets, self._nearest)
            chunk_table.alignments = {tuple(sets): alignment}
            self._trim()
        return alignment

    def _vector_set(self, directory: Path) -> VectorSet:
        with self._lock:
            vectors = self._vectors.get(directory)
        if vectors is None or not vectors.is_unchanged():
            vectors = VectorSet(directory)
        with self._lock:
            self._vectors[directory], vectors.used_at = vectors, time.monotonic()
            self._vectors.move_to_end(directory)
        return vectors

    def _trim(self) -> None:
        with self._lock:
            while len(self._chunk_tables) > MAX_CHUNK_TABLES:
                self._chunk_tables.popitem(last=False)
            caches: list[OrderedDict[Any, Any]] = [self._snapshots, self._vectors]
            for cache in caches:
                held = sum(entry.cost for entry in cache.values())
                while held > CACHE_BYTES and len(cache) > 1:
                    is_in_use = next(iter(cache.values())).used_at > time.monotonic() - IN_USE_SECONDS
                    if is_in_use and held <= STRETCH * CACHE_BYTES:
                        break
                    held -= cache.popitem(last=False)[1].cost
                    self._chunk_tables.clear()


def _checked(limit: int) -> int:
    if limit < 1:
        raise InvalidInput("The limit must be at least 1.")
    return min(limit, 1 << 40)
