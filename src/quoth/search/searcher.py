"""The entry point for searching: keeps indexes open between searches."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from quoth.errors import InvalidInput
from quoth.search.catalogue import Catalogue
from quoth.search.corpus import Target
from quoth.search.exact import ExactSearch
from quoth.search.filters import PathFilter
from quoth.search.names import find_names
from quoth.search.patterns import Pattern
from quoth.search.ranked import best_matches
from quoth.search.ranking import chunk_scores
from quoth.search.results import INDEX_BUILDING, Results, TermWeights
from quoth.search.segments import Field
from quoth.search.snapshots import Coverage, Snapshot

CACHE_BYTES = 640 << 20
MAX_CATALOGUES = 8
# How long one ranked search may spend on files that no index holds yet.
CATCH_UP_SECONDS = 2.0


def _never() -> bool:
    return False


class Searcher:
    """Long-lived and thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._snapshots: OrderedDict[tuple[Path | None, str], Snapshot] = OrderedDict()
        self._catalogues: OrderedDict[tuple[Coverage, ...], Catalogue] = OrderedDict()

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
        catalogue, damaged = self._open(targets)
        search = ExactSearch(catalogue, targets, compiled)
        return replace(search.run(paths, _checked(limit), count_all, should_stop or _never), damaged=damaged)

    def names(
        self, targets: Sequence[Target], pattern: str, *, paths: PathFilter | None = None, limit: int = 50
    ) -> Results:
        catalogue, damaged = self._open(targets)
        return replace(find_names(catalogue, pattern, paths, _checked(limit)), damaged=damaged)

    def ranked(
        self,
        targets: Sequence[Target],
        query: str,
        *,
        paths: PathFilter | None = None,
        limit: int = 50,
        query_vector: Sequence[float] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> Results:
        catalogue, damaged = self._open(targets, catch_up=should_stop or _never)
        chunks, scores = chunk_scores(catalogue, query, catalogue.allowed(paths))
        matches = best_matches(catalogue, targets, query, chunks, scores, _checked(limit))
        degraded = [INDEX_BUILDING] if any(coverage.pending for coverage in catalogue.coverages) else []
        return Results(matches, len(chunks), not degraded, [], len(chunks) > len(matches), degraded, damaged)

    def term_weights(self, targets: Sequence[Target], terms: Iterable[str]) -> TermWeights:
        catalogue, _ = self._open(targets, catch_up=_never)
        distinct = list(dict.fromkeys(terms))
        sizes = catalogue.occurrences(distinct, Field.BODY).sizes.tolist()
        return TermWeights(catalogue.chunk_count, dict(zip(distinct, sizes, strict=True)))

    def forget(self, directory_prefix: Path) -> None:
        """Let go of what is open at or below this directory. Windows cannot delete a mapped file."""
        with self._lock:
            for key in list(self._snapshots):
                if key[0] is None or key[0].is_relative_to(directory_prefix):
                    del self._snapshots[key]
            self._catalogues.clear()

    def close(self) -> None:
        with self._lock:
            self._snapshots.clear()
            self._catalogues.clear()

    def _open(
        self, targets: Sequence[Target], catch_up: Callable[[], bool] | None = None
    ) -> tuple[Catalogue, list[Path]]:
        snapshots = [self._snapshot(target) for target in targets]
        pairs = list(zip(targets, snapshots, strict=True))
        if catch_up:
            deadline = time.monotonic() + CATCH_UP_SECONDS
            for target, snapshot in sorted(pairs, key=lambda pair: len(pair[1].coverage.pending)):
                snapshot.catch_up(target.corpus, deadline, catch_up)
        coverages = tuple(snapshot.coverage for snapshot in snapshots)
        with self._lock:
            catalogue = self._catalogues.get(coverages)
        if catalogue is None:
            catalogue = Catalogue(coverages)
            self._trim()
        with self._lock:
            self._catalogues[coverages] = catalogue
            self._catalogues.move_to_end(coverages)
        return catalogue, [target.index for target, snapshot in pairs if snapshot.damaged and target.index]

    def _snapshot(self, target: Target) -> Snapshot:
        key = (target.index, target.corpus.identity)
        with self._lock:
            snapshot = self._snapshots.get(key)
        if snapshot is None or not snapshot.still_fits(target.corpus):
            snapshot = Snapshot(target.corpus, target.index)
        with self._lock:
            self._snapshots[key] = snapshot
            self._snapshots.move_to_end(key)
        return snapshot

    def _trim(self) -> None:
        with self._lock:
            while len(self._catalogues) >= MAX_CATALOGUES:
                self._catalogues.popitem(last=False)
            excess = sum(snapshot.cost for snapshot in self._snapshots.values()) - CACHE_BYTES
            while excess > 0 and len(self._snapshots) > 1:
                excess -= self._snapshots.popitem(last=False)[1].cost
                self._catalogues.clear()


def _checked(limit: int) -> int:
    if limit < 1:
        raise InvalidInput("The limit must be at least 1.")
    return min(limit, 1 << 40)
