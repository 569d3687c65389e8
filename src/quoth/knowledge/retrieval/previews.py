"""Short views of search matches."""

import re
from bisect import bisect_left

from quoth.base.lines import split_lines
from quoth.lib.index.words import query_terms, query_words, telling_line

PREVIEW_CHARACTERS = 200
MAX_WORDS_PLACED = 30


def preview(text: str, query: str) -> tuple[int, str]:
    """A match's most telling line, counted from 0, and cut around what was searched for."""
    lines = split_lines(text) or [""]
    best = telling_line(lines, set(query_terms(query))) if len(lines) > 1 else 0
    line = lines[best].strip()
    if len(line) > PREVIEW_CHARACTERS:
        line = cut(line, part_around(line, query, PREVIEW_CHARACTERS))
    return best, line


def part_around(line: str, query: str, length: int) -> range:
    """The positions of that many characters of a long line, around what was searched for."""
    found = [
        [each.start() for each in re.finditer(re.escape(part), line, re.IGNORECASE)]
        for part in dict.fromkeys((query, *query_words(query)[:MAX_WORDS_PLACED]))
    ]

    def worth(place: int) -> float:
        """In a line of many records, the rare words tell which one is meant."""
        first = max(0, place - length // 4)
        return sum(
            1 / len(places)
            for places in found
            if bisect_left(places, first) < bisect_left(places, first + length)
        )

    starts = found[0][:1] or sorted(place for places in found for place in places[:MAX_WORDS_PLACED])
    start = max(0, max(starts, key=worth, default=0) - length // 4)
    return range(start, min(start + length, len(line)))


def cut(line: str, part: range) -> str:
    return f"{'…' * (part.start > 0)}{line[part.start : part.stop]}{'…' * (part.stop < len(line))}"
