"""Stored vectors, lined up with the chunks that are being searched."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quoth.errors import InvalidInput
from quoth.search.catalogue import Catalogue
from quoth.search.embedding import BUILTIN_SPEC
from quoth.search.postings import offsets_of
from quoth.search.storage import MAX_UNMAPPED_BYTES, Array, Unusable
from quoth.search.vectors import open_vectors

# Small enough that a block, widened to floats, stays in the processor's cache.
_BLOCK_ROWS = 512
UNKNOWN = -2.0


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

    def __init__(self, catalogue: Catalogue, sets: Sequence[VectorSet | None]) -> None:
        digests = {vectors.spec_digest for vectors in sets if vectors}
        if len(digests) > 1:
            raise InvalidInput("Vectors of different embedding models cannot be searched together.")
        self.is_english_only = digests == {BUILTIN_SPEC.digest}
        keys = [key for segment in catalogue.segments for key in segment.keys]
        listed = zip(catalogue.targets.tolist(), catalogue.paths, keys, strict=True)
        lacking = {entry: file for file, entry in enumerate(listed) if catalogue.live[file]}
        first_chunks, chunk_counts = catalogue.chunk_offsets.tolist(), catalogue.files["chunks"].tolist()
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
        self._size = catalogue.first_chunks[-1]
        self._chunks = np.concatenate(chunks) % (self._size + 1)

    def similarities(self, query_vector: Sequence[float]) -> Array:
        """For each chunk, the best cosine of its vectors, or UNKNOWN."""
        query = np.asarray(query_vector, np.float32)
        if not np.isfinite(query).all() or any(
            len(shard.chunks) and shard.vectors.shape[1:] != query.shape for shard in self.shards
        ):
            raise InvalidInput("The query's vector does not fit the stored vectors.")
        query = query / (np.linalg.norm(query) or 1)
        cosines = np.empty(len(self._chunks), np.float32)
        for shard, first in zip(self.shards, self._first_rows, strict=False):
            own = cosines[first : first + len(shard.chunks)]
            for start in range(0, len(own), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                # Not `@`: BLAS would start threads that spin against every other request.
                own[block] = np.vecdot(shard.vectors[block].astype(np.float32), query)
            own *= shard.scales
        best = np.full(self._size + 1, UNKNOWN, np.float32)
        np.maximum.at(best, self._chunks, cosines)
        return best[:-1]
