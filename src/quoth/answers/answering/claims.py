"""Which words of an answer a marker stands for."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from quoth.answers.answering.markers import Marker

# A paragraph, a list item or a table row. Code blocks and quotes go with the text beside them.
_FENCE = re.compile(r"^ *+(`{3,}+|~{3,}+).*?(?:^ *+\1|\Z)", re.MULTILINE | re.DOTALL)
_BLOCK_START = re.compile(r"\n\n++(?! *+(?:```|~~~|>))|\n(?= *+(?:[-*+] |\d+[.)] |\|))")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]")


def claims_of(text: str, markers: Sequence[Marker]) -> list[str]:
    """For each marker, what it is cited for: the words since the marker before it, and those that no other follows."""
    outside_code = _FENCE.sub(lambda code: code[0].replace("\n", " "), text)
    starts = [0, *(found.end() for found in _BLOCK_START.finditer(outside_code)), len(text)]
    rows = _in_a_row(text, markers)
    claims = []
    for number, row in enumerate(rows):
        block = bisect_right(starts, row[0].start) - 1
        previous = rows[number - 1][-1].end if number else 0
        following = rows[number + 1][0].start if number + 1 < len(rows) else len(text)
        before = text[max(previous, starts[block]) : row[0].start]
        if not _says_something(before):
            # Markers on a line of their own stand for the whole list or table above them.
            before = text[previous : row[0].start]
        after = text[row[-1].end : min(following, starts[block + 1])]
        if following < starts[block + 1]:
            # The next marker takes its own sentence.
            ends = _SENTENCE_END.search(after)
            after = after[: ends.end()] if ends else ""
        elif after.rstrip().endswith((":", "：")):
            # So does what they introduce, up to the next marker's own block.
            after = text[row[-1].end : following]
        claims += [before + after] * len(row)
    return claims


def _in_a_row(text: str, markers: Sequence[Marker]) -> list[list[Marker]]:
    """The markers, with those together that no words stand between."""
    rows: list[list[Marker]] = []
    for marker in markers:
        if not rows or _says_something(text[rows[-1][-1].end : marker.start]):
            rows.append([])
        rows[-1].append(marker)
    return rows


def _says_something(text: str) -> bool:
    return any(map(str.isalnum, text))
