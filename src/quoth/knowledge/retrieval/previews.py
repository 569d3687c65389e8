"""Short views of search matches."""

import re

from quoth.base.lines import split_lines
from quoth.lib.index.words import query_terms, telling_line, words

PREVIEW_CHARACTERS = 200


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
    parts = (query, *sorted(words(query), key=len, reverse=True))
    found = (re.search(re.escape(part), line, re.IGNORECASE) for part in parts)
    start = max(0, next((each.start() for each in found if each), 0) - length // 4)
    return range(start, min(start + length, len(line)))


def cut(line: str, part: range) -> str:
    return f"{'…' * (part.start > 0)}{line[part.start : part.stop]}{'…' * (part.stop < len(line))}"
