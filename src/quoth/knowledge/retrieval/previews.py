"""Short views of search matches."""

from quoth.base.lines import split_lines
from quoth.lib.index.words import query_terms, terms, words

PREVIEW_CHARACTERS = 200


def preview(text: str, query: str) -> tuple[int, str]:
    """A match's most telling line, counted from 0, and cut around what was searched for."""
    lines = split_lines(text) or [""]
    wanted = set(query_terms(query)) if len(lines) > 1 else set()
    best = max(range(len(lines)), key=lambda n: len(wanted.intersection(terms(lines[n][:2000]))))
    line = lines[best].strip()
    if len(line) > PREVIEW_CHARACTERS:
        lowered = line.lower()
        positions = (
            lowered.find(part.lower()) for part in (query, *sorted(words(query), key=len, reverse=True))
        )
        start = max(0, next((p for p in positions if p >= 0), 0) - PREVIEW_CHARACTERS // 4)
        end = start + PREVIEW_CHARACTERS
        line = f"{'…' * (start > 0)}{line[start:end]}{'…' * (end < len(line))}"
    return best, line
