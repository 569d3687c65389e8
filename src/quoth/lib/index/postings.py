"""Inverted lists as flat arrays: for each key, the rows that hold it and how often."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quoth.lib.index.storage import Array

# A count has seven bits. The eighth marks an entry, which may then have a count of zero.
COUNT = 0x7F
MARKED = 0x80
_ROW_BITS = 28


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    changes = np.empty(len(values), bool)
    changes[:1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def offsets_of(sizes: Sequence[int] | Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Array, sizes: Array) -> Array:
    """Several ranges of integers, one after another."""
    offsets = offsets_of(sizes)
    positions: Array = np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
    return positions


def look_up(ascending: Array, wanted: Array) -> tuple[Array, Array]:
    """Of the wanted values that are present: their positions in `wanted`, and in `ascending`."""
    positions = ascending.searchsorted(wanted)
    if not len(ascending):
        return positions[:0], positions[:0]
    present = (ascending.take(positions, mode="clip") == wanted).nonzero()[0]
    return present, positions[present]


def narrowed(values: Array) -> Array:
    return values.astype(np.min_scalar_type(int(values.max(initial=256))))


def renumbered(keep: Array, first: int) -> Array:
    """The new number of each kept row, counting from `first`, and -1 for the others."""
    return np.where(keep, np.cumsum(keep) + (first - 1), -1)


@dataclass(frozen=True, slots=True)
class Postings:
    keys: Array
    offsets: Array
    rows: Array
    counts: Array

    @classmethod
    def counted(cls, keys: Array, key_numbers: Array, rows: Array, marks: Array) -> "Postings":
        """`keys[key_numbers[i]]` occurs in `rows[i]`, or is marked there if `marks[i]`."""
        distinct, ranks = np.unique(keys, return_inverse=True)
        pairs = (ranks[key_numbers] << _ROW_BITS | rows) << 1 | marks
        pairs.sort()
        marks = pairs & 1
        pairs >>= 1
        starts = run_starts(pairs)
        marked = np.add.reduceat(marks, starts)
        counts = np.minimum(np.diff(starts, append=len(pairs)) - marked, COUNT) + MARKED * (marked > 0)
        return cls._from_sorted(distinct, pairs[starts], counts)

    @classmethod
    def merged(cls, sources: Sequence[tuple["Postings", Array]]) -> "Postings":
        """Each source comes with the new number of each of its rows, or -1 to drop it."""
        distinct, ranks = np.unique(np.concatenate([part.keys for part, _ in sources]), return_inverse=True)
        packed = np.empty(sum(len(part.rows) for part, _ in sources), np.int64)
        filled = first_key = 0
        for part, numbers in sources:
            rows = numbers[part.rows]
            entries = np.repeat(ranks[first_key : first_key + len(part.keys)], np.diff(part.offsets))
            entries = (entries << _ROW_BITS | rows) << 8 | (part.counts if len(part.counts) else 0)
            entries = entries[rows >= 0]
            packed[filled : filled + len(entries)] = entries
            filled += len(entries)
            first_key += len(part.keys)
        packed = packed[:filled]
        packed.sort()
        counts = packed.astype(np.uint8)
        packed >>= 8
        return cls._from_sorted(distinct, packed, counts)

    @classmethod
    def _from_sorted(cls, keys: Array, pairs: Array, counts: Array) -> "Postings":
        ranks = pairs >> _ROW_BITS
        starts = run_starts(ranks)
        offsets = np.append(starts, len(pairs)).astype(np.uint32)
        rows = narrowed(pairs & ((1 << _ROW_BITS) - 1))
        return cls(keys[ranks[starts]], offsets, rows, counts.astype(np.uint8))

    def spans(self, keys: Array) -> Iterator[tuple[int, int, int]]:
        """For each key that is present: its position in `keys`, and the bounds of its rows and counts."""
        present, positions = look_up(self.keys, keys)
        starts, stops = self.offsets[positions], self.offsets[positions + 1]
        return zip(present.tolist(), starts.tolist(), stops.tolist(), strict=True)

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}.{name}": getattr(self, name) for name in self.__slots__}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], prefix: str) -> "Postings":
        return cls(*(arrays[f"{prefix}.{name}"] for name in cls.__slots__))


def spans_in(lists: Sequence[Postings], keys: Array) -> Iterator[tuple[int, int, int, int]]:
    """As `Postings.spans` for each of many, after its position. There can be thousands, so each gets few calls."""
    filled = [number for number, postings in enumerate(lists) if len(postings.keys)] if len(keys) else []
    if not filled:
        return
    positions = np.empty((len(filled), len(keys)), np.intp)
    nearest = np.empty(positions.shape, keys.dtype)
    for row, number in enumerate(filled):
        own = lists[number].keys
        positions[row] = found = own.searchsorted(keys)
        nearest[row] = own.take(found, mode="clip")
    rows, terms = np.nonzero(nearest == keys)
    for row, term, position in zip(
        rows.tolist(), terms.tolist(), positions[rows, terms].tolist(), strict=True
    ):
        offsets = lists[filled[row]].offsets
        yield filled[row], term, offsets.item(position), offsets.item(position + 1)
