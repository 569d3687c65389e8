"""Stored vectors, lined up with the chunks that are being searched."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from weakref import ref

import numpy as np

from quoth.base.errors import InvalidInput
from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.postings import offsets_of
from quoth.lib.index.snapshots import Coverage
from quoth.lib.index.storage import MAX_UNMAPPED_BYTES, Array, Unusable
from quoth.lib.index.vectors import open_vectors

# Small enough that a block, widened to floats, stays in the processor's cache.
_BLOCK_ROWS = 512
UNKNOWN = -2.0
# Up to this many, a scan is quicker than asking an index, and misses nothing.
SCANNED_ROWS = 400_000
MOST_CANDIDATES = 8000
# About this many vectors show what cosine an unrelated chunk has.
SAMPLED_ROWS = 1000

Nearest = Callable[[Sequence[Path], Array, int], Array | None]
"""An approximate index: the keys of some number of these directories' vectors near a query, if it holds them."""


class VectorSet:
    """An open directory of vectors."""

    def __init__(self, directory: Path) -> None:
        self.manifest, self.shards = open_vectors(directory)
        self.used_at = 0.0
        self.stamp = self.manifest.stamp()
        self.spec_digest = self.manifest.identity.partition(" ")[0]
        self.cost = sum(min(part.size, MAX_UNMAPPED_BYTES) for part in self.manifest.parts)
        self._placed: tuple[ref[Coverage], Array, bool] | None = None

    def placed_in(self, coverage: Coverage) -> tuple[Array, bool]:
        """Each vector's chunk within one source, or -1; and whether every file has its vectors.

        It is remembered, so that a change to one source among many does not line up the others again.
        """
        if (placed := self._placed) and placed[0]() is coverage:
            return placed[1], placed[2]
        # The first chunk and the number of chunks of each live file.
        lacking: dict[tuple[str, str], tuple[int, int]] = {}
        first = 0
        for segment, live in coverage.segments:
            files = zip(
                segment.paths, segment.keys, segment.files["chunks"].tolist(), live.tolist(), strict=True
            )
            for path, key, count, is_live in files:
                if is_live:
                    lacking[path, key] = first, count
                first += count
        chunks = [np.empty(0, np.int64)]
        for shard in self.shards:
            firsts = []
            for path, key, count, _ in shard.files:
                first, indexed = lacking.pop((path, key), (-1, count))
                firsts.append(first if indexed == count else -1)
            of_rows = np.repeat(np.array(firsts, np.int64), [rows for *_, rows in shard.files])
            chunks.append(np.where(of_rows < 0, -1, of_rows + shard.chunks))
        self._placed = placed = ref(coverage), np.concatenate(chunks), not lacking
        return placed[1], placed[2]

    def is_unchanged(self) -> bool:
        try:
            return self.manifest.stamp() == self.stamp
        except Unusable:
            return False


class Alignment:
    """Which chunk each vector belongs to. Vectors of files that have changed since belong to none."""

    def __init__(
        self, chunk_table: ChunkTable, sets: Sequence[VectorSet | None], nearest: Nearest | None
    ) -> None:
        self._nearest, self._chunk_files = nearest, chunk_table.chunk_files
        self._directories = [vectors.manifest.directory for vectors in sets if vectors]
        digests = {vectors.spec_digest for vectors in sets if vectors}
        if len(digests) > 1:
            raise InvalidInput("Vectors of different embedding models cannot be searched together.")
        self.shards = [shard for vectors in sets if vectors for shard in vectors.shards]
        self.is_complete = True
        chunks, first = [np.empty(0, np.int64)], 0
        for coverage, vectors in zip(chunk_table.coverages, sets, strict=True):
            if vectors:
                own, is_complete = vectors.placed_in(coverage)
                chunks.append(np.where(own < 0, -1, own + first))
            else:
                is_complete = not any(live.any() for _, live in coverage.segments)
            self.is_complete &= is_complete
            first += sum(len(segment.chunks) for segment, _ in coverage.segments)
        self._first_rows = offsets_of([len(shard.chunks) for shard in self.shards])
        self._scales = np.concatenate([np.empty(0, np.float32), *(shard.scales for shard in self.shards)])
        # Unwanted rows go to one spare place after the last chunk.
        self._size = chunk_table.first_chunks[-1]
        self._chunks = np.concatenate(chunks) % (self._size + 1)

    def similarities(
        self, query_vector: Sequence[float], allowed: Array, also: Array, chunks: int, files: int
    ) -> Array:
        """For each chunk, the best cosine of its vectors, or UNKNOWN.

        It covers at least the chunks `also` and, of those `allowed`, the nearest `chunks` from `files` files or more.
        """
        query = np.asarray(query_vector, np.float32)
        if not np.isfinite(query).all() or any(
            len(shard.chunks) and shard.vectors.shape[1:] != query.shape for shard in self.shards
        ):
            raise InvalidInput("The query's vector does not fit the stored vectors.")
        query = query / (np.linalg.norm(query) or 1)
        wanted = np.append(allowed, False)
        if (near := self._candidates(query, wanted, chunks, files)) is not None:
            wanted[:] = False
            wanted[near] = True
        wanted[also] = True
        rows = wanted[self._chunks]
        chosen = np.flatnonzero(rows)
        bounds = chosen.searchsorted(self._first_rows).tolist()
        cosines = np.empty(len(chosen), np.float32)
        for shard, first, (begin, end) in zip(
            self.shards, self._first_rows.tolist(), pairwise(bounds), strict=False
        ):
            is_whole = end - begin == len(shard.chunks)
            for start in range(begin, end, _BLOCK_ROWS):
                stop = min(start + _BLOCK_ROWS, end)
                block = slice(start - begin, stop - begin) if is_whole else chosen[start:stop] - first
                # Not `@`: BLAS would start threads that spin against every other request.
                np.vecdot(shard.vectors[block].astype(np.float32), query, out=cosines[start:stop])
        best = np.full(self._size + 1, UNKNOWN, np.float32)
        np.maximum.at(best, self._chunks[chosen], cosines * self._scales[chosen])
        return best[:-1]

    def _candidates(self, query: Array, wanted: Array, chunks: int, files: int) -> Array | None:
        """What the index proposes. None if a filter leaves too little of that, as only a scan then keeps recall."""
        if self._nearest is None or (rows := np.count_nonzero(wanted[self._chunks])) <= SCANNED_ROWS:
            return None
        keys, chunk_of_key = self._by_key
        # With some to spare, as a chunk can have several vectors.
        count = math.ceil(1.5 * chunks * len(self._chunks) / rows)
        while count <= MOST_CANDIDATES:
            found = self._nearest(self._directories, query, count)
            if found is None or len(found) < count:
                return None
            runs = zip(keys.searchsorted(found), keys.searchsorted(found, "right"), strict=True)
            near: Array = np.unique(np.concatenate([chunk_of_key[start:end] for start, end in runs]))
            near = near[wanted[near]]
            if len(near) >= chunks and len(np.unique(self._chunk_files[near])) >= files:
                return near
            count *= 4
        return None

    @cached_property
    def sample(self) -> Array:
        """Some chunks that have vectors. Their text chooses them, not their place."""
        placed = self._chunks < self._size
        keys = np.concatenate([shard.keys for shard in self.shards])
        every = max(1, np.count_nonzero(placed) // SAMPLED_ROWS)
        chunks: Array = np.unique(self._chunks[placed & (keys % every == 0)])
        return chunks

    @cached_property
    def _by_key(self) -> tuple[Array, Array]:
        keys = np.concatenate([shard.keys for shard in self.shards])
        order = keys.argsort()
        return keys[order], self._chunks[order]
