"""Stored vectors, lined up with the chunks that are being searched."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from quoth.base.errors import InvalidInput
from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.postings import offsets_of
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
        self.stamp = self.manifest.stamp()
        self.spec_digest = self.manifest.identity.partition(" ")[0]
        self.cost = sum(min(part.size, MAX_UNMAPPED_BYTES) for part in self.manifest.parts)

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
        keys = [key for segment in chunk_table.segments for key in segment.keys]
        listed = zip(chunk_table.targets.tolist(), chunk_table.paths, keys, strict=True)
        lacking = {entry: file for file, entry in enumerate(listed) if chunk_table.live[file]}
        first_chunks, chunk_counts = chunk_table.chunk_offsets.tolist(), chunk_table.files["chunks"].tolist()
        self.shards = [shard for vectors in sets if vectors for shard in vectors.shards]
        chunks = [np.empty(0, np.int64)]
        for target, vectors in enumerate(sets):
            for shard in vectors.shards if vectors else ():
                firsts = []
                for path, key, count, _ in shard.files:
                    file = lacking.pop((target, path, key), None)
                    firsts.append(
                        first_chunks[file] if file is not None and chunk_counts[file] == count else -1
                    )
                first = np.repeat(np.array(firsts, np.int64), [rows for *_, rows in shard.files])
                chunks.append(np.where(first < 0, -1, first + shard.chunks))
        self.is_complete = not lacking
        self._first_rows = offsets_of([len(shard.chunks) for shard in self.shards])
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
        best = np.full(self._size + 1, UNKNOWN, np.float32)
        for shard, first in zip(self.shards, self._first_rows, strict=False):
            own = np.flatnonzero(rows[first : first + len(shard.chunks)])
            is_whole = len(own) == len(shard.chunks)
            cosines = np.empty(len(own), np.float32)
            for start in range(0, len(own), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                vectors = shard.vectors[block if is_whole else own[block]]
                # Not `@`: BLAS would start threads that spin against every other request.
                cosines[block] = np.vecdot(vectors.astype(np.float32), query)
            np.maximum.at(best, self._chunks[first + own], cosines * shard.scales[own])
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
