"""A segment: everything that is indexed about some files. An index is a list of them."""

import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

import numpy as np

from quoth.lib.index.corpus import to_bytes, to_text
from quoth.lib.index.postings import Postings, offsets_of, ranges, renumbered
from quoth.lib.index.results import NamedBlock
from quoth.lib.index.storage import Array, from_json, to_json
from quoth.lib.index.trigrams import Trigrams


class Field(IntEnum):
    """Where a term stands. The first two are kept for each chunk, the others for each file."""

    BODY = 0
    """Marked if it is in the name of a scope that begins in the chunk or surrounds it."""
    SYMBOL = 1
    """The whole name of a definition or heading."""
    DIRECTORY = 2
    FILE_NAME = 3


FILE = np.dtype([("role", "u1"), ("chunks", "u4"), ("outline_size", "u4"), ("name_terms", "u4")])
CHUNK = np.dtype([("start_line", "u4"), ("start", "u4"), ("end", "u4"), ("terms", "u2")])


def term_keys(terms: Sequence[str], field: Field = Field.BODY) -> Array:
    """62 bits of hash, and the field in the low two. Hashed together, as a corpus has millions of terms."""
    sizes = np.fromiter(map(len, terms), np.int64, len(terms))
    characters = np.frombuffer("".join(terms).encode("utf-32-le", "surrogatepass"), "<u4")
    # The sum of SplitMix64 over each character and its position.
    mixed = (ranges(np.ones(len(terms), np.int64), sizes) << 32 | characters).view(np.uint64)
    mixed *= 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    sums = np.cumulative_sum(mixed ^ mixed >> 31, include_initial=True)
    keys: Array = np.diff(sums[offsets_of(sizes)]) << 2 | np.uint64(field)
    return keys


def pack_outline(scopes: Sequence[NamedBlock]) -> bytes:
    if not scopes:
        return b""
    lines = np.array([(scope.start_line, scope.end_line, scope.name_line) for scope in scopes], "<i4")
    # Differences are small numbers, which compress well.
    steps = np.diff(lines, axis=0, prepend=0).astype("<i4").T.tobytes()
    labels = "\n".join(f"{scope.kind} {scope.name}" for scope in scopes)
    return zlib.compress(len(scopes).to_bytes(4, "little") + steps + to_bytes(labels))


class Outline:
    """A stored outline, which makes a NamedBlock only for what is asked about."""

    def __init__(self, packed: bytes) -> None:
        data = zlib.decompress(packed) if packed else bytes(4)
        count = int.from_bytes(data[:4], "little")
        self._starts, self._ends, self._name_lines = np.ndarray((3, count), "<i4", data, 4).cumsum(axis=1)
        self._labels = data[4 + 12 * count :].split(b"\n")

    def _scope(self, number: int) -> NamedBlock:
        kind, _, name = to_text(self._labels[number]).partition(" ")
        return NamedBlock(
            name, kind, *(int(lines[number]) for lines in (self._starts, self._ends, self._name_lines))
        )

    def __iter__(self) -> Iterator[NamedBlock]:
        return map(self._scope, range(len(self._starts)))

    def named(self, name: str) -> list[NamedBlock]:
        ending = b" " + to_bytes(name)
        found = (self._scope(number) for number, label in enumerate(self._labels) if label.endswith(ending))
        return [scope for scope in found if scope.name == name]

    def outside(self, inner: NamedBlock) -> list[NamedBlock]:
        """The scopes that hold this one, outermost first."""
        holding = ((self._starts <= inner.start_line) & (self._ends >= inner.end_line)).nonzero()[0]
        return list(takewhile(inner.__ne__, map(self._scope, holding)))

    def around(self, line: int) -> NamedBlock | None:
        """The innermost scope that holds the line."""
        begun = int(self._starts.searchsorted(line, "right"))
        if begun and self._ends[begun - 1] >= line:
            return self._scope(begun - 1)
        holding = (self._ends[:begun] >= line).nonzero()[0]
        return self._scope(holding[-1]) if len(holding) else None

    def stretch(self, line: int) -> tuple[int, int]:
        """The first and last line of the outermost scope that holds the line, or of the gap between scopes."""
        begun = int(self._starts.searchsorted(line, "right"))
        if len(holding := (self._ends[:begun] >= line).nonzero()[0]):
            return int(self._starts[holding[0]]), int(self._ends[holding].max())
        following = int(self._starts[begun]) if begun < len(self._starts) else sys.maxsize
        return int(self._ends[:begun].max(initial=0)) + 1, following - 1

    def named_within(self, first: int, last: int) -> list[NamedBlock]:
        return [
            self._scope(n) for n in ((self._name_lines >= first) & (self._name_lines <= last)).nonzero()[0]
        ]

    @cached_property
    def name_lines(self) -> frozenset[int]:
        return frozenset(self._name_lines.tolist())


@dataclass(frozen=True, eq=False)
class Segment:
    paths: list[str]
    listed_keys: Array
    files: Array
    chunks: Array
    outlines: Array
    chunk_terms: Postings
    file_terms: Postings
    trigrams: Trigrams

    @property
    def keys(self) -> list[str]:
        keys: list[str] = from_json(self.listed_keys)
        return keys

    @property
    def postings(self) -> int:
        grams = self.trigrams
        return len(self.chunk_terms.rows) + len(grams.rare.rows) + grams.bitmaps.size * 2

    @cached_property
    def _outline_offsets(self) -> Array:
        return offsets_of(self.files["outline_size"])

    def outline(self, file: int) -> Outline:
        return Outline(self.outlines[self._outline_offsets[file] : self._outline_offsets[file + 1]].tobytes())

    @classmethod
    def merged(cls, sources: Sequence[tuple["Segment", Array | None]]) -> "Segment":
        """One segment from several, each with a mask of the files to keep, or None for all."""
        paths: list[str] = []
        keys: list[str] = []
        files, chunks, outlines, chunk_terms, file_terms, trigrams = [], [], [], [], [], []
        first_chunk = 0
        for segment, mask in sources:
            keep = np.ones(len(segment.paths), bool) if mask is None else mask
            keep_chunks = np.repeat(keep, segment.files["chunks"])
            file_numbers = renumbered(keep, len(paths))
            paths += [path for path, kept in zip(segment.paths, keep, strict=True) if kept]
            keys += [key for key, kept in zip(segment.keys, keep, strict=True) if kept]
            files.append(segment.files[keep])
            chunks.append(segment.chunks[keep_chunks])
            outlines.append(segment.outlines[np.repeat(keep, segment.files["outline_size"])])
            chunk_terms.append((segment.chunk_terms, renumbered(keep_chunks, first_chunk)))
            file_terms.append((segment.file_terms, file_numbers))
            trigrams.append((segment.trigrams, file_numbers))
            first_chunk += len(chunks[-1])
        return cls(
            paths,
            to_json(keys),
            np.concatenate(files),
            np.concatenate(chunks),
            np.concatenate(outlines),
            Postings.merged(chunk_terms),
            Postings.merged(file_terms),
            Trigrams.merged(trigrams),
        )

    def to_arrays(self) -> dict[str, Array]:
        return {
            "paths": to_json(self.paths),
            "keys": self.listed_keys,
            "files": self.files.view(np.uint8),
            "chunks": self.chunks.view(np.uint8),
            "outlines": self.outlines,
            **self.chunk_terms.to_arrays("chunk_terms"),
            **self.file_terms.to_arrays("file_terms"),
            **self.trigrams.to_arrays(),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Segment":
        return cls(
            from_json(arrays["paths"]),
            arrays["keys"],
            arrays["files"].view(FILE),
            arrays["chunks"].view(CHUNK),
            arrays["outlines"],
            Postings.from_arrays(arrays, "chunk_terms"),
            Postings.from_arrays(arrays, "file_terms"),
            Trigrams.from_arrays(arrays),
        )
