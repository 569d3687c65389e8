"""The files and chunks of all targets, numbered as one corpus.

Ranking sees nothing else, so a score does not depend on how the files are divided among sources.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from quoth.lib.index.filters import PathFilter
from quoth.lib.index.postings import offsets_of, spans_in
from quoth.lib.index.segments import FILE, Field, Outline, Segment, term_keys
from quoth.lib.index.snapshots import Coverage
from quoth.lib.index.storage import Array

_REMEMBERED_FILTERS = 16


@dataclass(frozen=True, slots=True)
class Occurrences:
    """The chunks or files that hold some terms: those of term 0 in ascending order, then of term 1..."""

    rows: Array
    counts: Array
    sizes: Array

    @property
    def terms(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def by_term(self) -> Iterator[tuple[Array, Array]]:
        for start, stop in pairwise(offsets_of(self.sizes).tolist()):
            yield self.rows[start:stop], self.counts[start:stop]


class ChunkTable:
    def __init__(self, coverages: Sequence[Coverage]) -> None:
        self.coverages = coverages
        listed = [
            (target, *entry) for target, coverage in enumerate(coverages) for entry in coverage.segments
        ]
        self.segments: list[Segment] = [segment for _, segment, _ in listed]
        self.paths = [path for segment in self.segments for path in segment.paths]
        sizes = [len(segment.paths) for segment in self.segments]
        self.first_files: list[int] = offsets_of(sizes).tolist()
        self.first_chunks: list[int] = offsets_of([len(segment.chunks) for segment in self.segments]).tolist()
        self.targets = np.repeat(np.array([target for target, _, _ in listed], np.int64), sizes)
        self.live = np.concatenate([np.empty(0, bool), *(mask for _, _, mask in listed)])
        # Joined as bytes: NumPy is slow to concatenate many arrays that have named fields.
        self.files = np.frombuffer(b"".join(segment.files.tobytes() for segment in self.segments), FILE)
        self.roles = self.files["role"].astype(np.intp)
        self._all_live = bool(self.live.all())
        self.alignments: dict[Hashable, Any] = {}
        """Where sets of vectors fall among these chunks; kept here so that it lives as long as they do."""
        self._filtered: dict[object, Array] = {}

    @cached_property
    def chunk_offsets(self) -> Array:
        return offsets_of(self.files["chunks"])

    @cached_property
    def chunk_files(self) -> Array:
        return np.repeat(np.arange(len(self.paths)), self.files["chunks"])

    @cached_property
    def live_chunks(self) -> Array:
        return np.repeat(self.live, self.files["chunks"])

    @cached_property
    def chunk_count(self) -> int:
        return int(self.files["chunks"][self.live].sum())

    @cached_property
    def file_count(self) -> int:
        return int(np.count_nonzero(self.files["chunks"][self.live]))

    @cached_property
    def path_order(self) -> Array:
        """Each file's place when sorted by path."""
        order = np.empty(len(self.paths), np.int64)
        order[sorted(range(len(self.paths)), key=self.paths.__getitem__)] = np.arange(len(self.paths))
        return order

    @cached_property
    def numbers(self) -> list[dict[str, int]]:
        """For each target, the number of each of its live files, by path."""
        numbers: list[dict[str, int]] = [{} for _ in self.coverages]
        targets = self.targets.tolist()
        for number in np.flatnonzero(self.live).tolist():
            numbers[targets[number]][self.paths[number]] = number
        return numbers

    @cached_property
    def relative_lengths(self) -> Array:
        """Each chunk's number of terms, over the average."""
        lengths: Array = np.concatenate(
            [np.empty(0, np.float32), *(part.chunks["terms"] for part in self.segments)]
        )
        total = int(lengths[self.live_chunks].sum(dtype=np.float64))
        lengths *= self.chunk_count / max(total, 1)
        return lengths

    def chunk(self, number: int) -> tuple[int, int, int]:
        """Its first line, and its bounds in characters."""
        position = bisect_right(self.first_chunks, number) - 1
        line, start, end, _ = self.segments[position].chunks[number - self.first_chunks[position]].item()
        return line, start, end

    def outline(self, file: int) -> Outline:
        position = bisect_right(self.first_files, file) - 1
        return self.segments[position].outline(file - self.first_files[position])

    def allowed(self, paths: PathFilter | None) -> Array:
        if not paths:
            return self.live
        mask = self._filtered.get(paths.key)
        if mask is None:
            if len(self._filtered) >= _REMEMBERED_FILTERS:
                self._filtered.clear()
            mask = self.live & np.fromiter(map(paths.matches, self.paths), bool, len(self.paths))
            self._filtered[paths.key] = mask
        return mask

    def rough_frequencies(self, terms: Sequence[str]) -> list[int]:
        """About how many chunks hold each term, without reading their lists."""
        keys, sizes = term_keys(terms, Field.BODY), [0] * len(terms)
        for _, term, start, stop in spans_in([segment.chunk_terms for segment in self.segments], keys):
            sizes[term] += stop - start
        return sizes

    def occurrences(self, terms: Sequence[str], field: Field) -> Occurrences:
        """In live files only, so that deleted text has no say in any statistic."""
        by_file = field >= Field.DIRECTORY
        keys = term_keys(terms, field)
        found: list[list[tuple[Array, Array, int]]] = [[] for _ in terms]
        postings = [segment.file_terms if by_file else segment.chunk_terms for segment in self.segments]
        offsets = self.first_files if by_file else self.first_chunks
        for number, term, start, stop in spans_in(postings, keys):
            own = postings[number]
            found[term].append((own.rows[start:stop], own.counts[start:stop], offsets[number]))
        lists = [entry for entries in found for entry in entries]
        if not lists:
            return Occurrences(np.empty(0, np.intp), np.empty(0, np.uint8), np.zeros(len(terms), np.int64))
        row_lists, count_lists, firsts = zip(*lists, strict=True)
        lengths = list(map(len, row_lists))
        rows = np.repeat(np.array(firsts, np.intp), lengths)
        rows += np.concatenate(row_lists)
        counts = np.concatenate(count_lists)
        bounds = offsets_of(lengths)[offsets_of(list(map(len, found)))]
        if not self._all_live:
            keep = (self.live if by_file else self.live_chunks)[rows]
            bounds -= np.flatnonzero(~keep).searchsorted(bounds)
            rows, counts = rows[keep], counts[keep]
        return Occurrences(rows, counts, np.diff(bounds))
