"""Which blocks of text can hold a literal, judged by its runs of three bytes.

Text is case-folded first, so one index serves searches with and without case. A block is a run of whole
lines: were it a whole file, a very large one would seem to hold almost anything.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quoth.lib.index.corpus import to_bytes
from quoth.lib.index.literals import AllOf, AnyOf, Need
from quoth.lib.index.postings import Postings, look_up, offsets_of, run_starts
from quoth.lib.index.storage import Array

BLOCK_CHARACTERS = 32 << 10
# A bitmap is smaller than a list of 16-bit rows once more than one block in 16 holds the trigram.
_BITMAP_RATIO = 16
_MAX_LOOKUPS = 64

Plan = Array | tuple[bool, list["Plan"]]
"""Trigrams that must all occur, or (whether all are needed, the plans to combine)."""


def trigrams_of(text: str) -> Array:
    data = np.frombuffer(to_bytes(text.casefold()), np.uint8).astype(np.uint32)
    grams = data[:-2] << 16 | data[1:-1] << 8 | data[2:]
    grams.sort()
    grams = grams[run_starts(grams)]
    # No match spans lines.
    within_lines: Array = grams[(grams >> 16 != 10) & (grams >> 8 & 0xFF != 10) & (grams & 0xFF != 10)]
    return within_lines


def blocks_of(text: str) -> Iterator[Array]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(text)
        yield trigrams_of(text[start:end])
        start = end


def plan_for(need: Need) -> Plan | None:
    """None if any text could match."""
    if isinstance(need, str):
        grams = trigrams_of(need)
        return grams[:: len(grams) // _MAX_LOOKUPS + 1] if len(grams) else None
    plans = [plan_for(part) for part in need.needs]
    useful = [plan for plan in plans if plan is not None]
    if not useful or (isinstance(need, AnyOf) and len(useful) < len(plans)):
        return None
    return useful[0] if len(useful) == 1 else (isinstance(need, AllOf), useful)


@dataclass(frozen=True, slots=True)
class Trigrams:
    block_files: Array
    rare: Postings
    common: Array
    bitmaps: Array

    @classmethod
    def of_blocks(cls, blocks: Sequence[Array], block_files: Sequence[int]) -> "Trigrams":
        rows = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        pairs = np.concatenate([np.empty(0, np.int64), *blocks]) << 32 | rows
        pairs.sort()
        starts = run_starts(pairs >> 32)
        keys = (pairs[starts] >> 32).astype(np.uint32)
        lists = Postings(keys, np.append(starts, len(pairs)), pairs.astype(np.uint32), np.empty(0, np.uint8))
        return cls(np.array(block_files, np.uint32), lists, keys[:0], np.empty((0, 0), np.uint8))

    @classmethod
    def merged(cls, sources: Sequence[tuple["Trigrams", Array]]) -> "Trigrams":
        """Each source comes with the new number of each of its files, or -1 to drop it."""
        lists, block_files, first = [], [], 0
        for part, file_numbers in sources:
            files = file_numbers[part.block_files]
            numbers = np.where(files >= 0, np.cumsum(files >= 0) + (first - 1), -1)
            lists += [(part.rare, numbers), (part._common_as_lists(), numbers)]
            block_files.append(files[files >= 0])
            first += len(block_files[-1])
        every = Postings.merged(lists)
        sizes = np.diff(every.offsets)
        common = sizes > max(first // _BITMAP_RATIO, 1)
        in_common = np.repeat(common, sizes)
        bits = np.zeros((int(common.sum()), first), bool)
        bits[np.repeat(np.arange(len(bits), dtype=np.int32), sizes[common]), every.rows[in_common]] = True
        offsets = offsets_of(sizes[~common]).astype(np.uint32)
        rare = Postings(every.keys[~common], offsets, every.rows[~in_common], np.empty(0, np.uint8))
        return cls(
            np.concatenate(block_files).astype(np.uint32), rare, every.keys[common], np.packbits(bits, 1)
        )

    def _common_as_lists(self) -> Postings:
        grams, rows = np.unpackbits(self.bitmaps, axis=1).nonzero()
        offsets = offsets_of(np.bincount(grams, minlength=len(self.common)))
        return Postings(self.common, offsets, rows, np.empty(0, np.uint8))

    def files(self, plan: Plan) -> Array:
        """The files that could match, some of them repeated."""
        files: Array = self.block_files[self._blocks(plan)]
        return files

    def _blocks(self, plan: Plan) -> Array:
        if isinstance(plan, tuple):
            combine = np.logical_and if plan[0] else np.logical_or
            combined = self._blocks(plan[1][0])
            for other in plan[1][1:]:
                combine(combined, self._blocks(other), out=combined)
            return combined
        size = len(self.block_files)
        _, positions = look_up(self.common, plan)
        lists = [self.rare.rows[start:stop] for _, start, stop in self.rare.spans(plan)]
        if len(positions) + len(lists) < len(plan):
            return np.zeros(size, bool)
        blocks: Array = np.ones(size, bool)
        if len(positions):
            blocks = np.unpackbits(np.bitwise_and.reduce(self.bitmaps[positions]), count=size).view(bool)
        if lists:
            blocks &= np.bincount(np.concatenate(lists), minlength=size) == len(lists)
        return blocks

    def to_arrays(self) -> dict[str, Array]:
        own = {"block_files": self.block_files, "common_trigrams": self.common, "bitmaps": self.bitmaps}
        return own | self.rare.to_arrays("rare_trigrams")

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Trigrams":
        rare = Postings.from_arrays(arrays, "rare_trigrams")
        return cls(arrays["block_files"], rare, arrays["common_trigrams"], arrays["bitmaps"])
