"""Cutting a passage into the pieces that can be quoted: sentences, table rows, or a few lines of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

MAX_CODE_LINES = 4
MAX_PIECE_CHARACTERS = 480

_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]*(?=\s+["'“‘(\[`:]*[^\sa-z])|[。！？][”’」）]*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|No|Fig|Inc|Ltd|vs|cf|ca|c|al|e\.g|i\.e)|^\s*\d+)\.$"
)
_OWN_LINE = re.compile(r"\s*(?:[-*+] |\d+[.)] |#+ |\||\.\. |\f)")
_RULE = re.compile(r"[\s|:=~^*`#+-]*")


@dataclass(frozen=True, slots=True)
class Piece:
    # Offsets in the passage.
    start: int
    end: int
    kind: Literal["sentence", "heading", "row", "code"]


def pieces(text: str, *, is_prose: bool) -> list[Piece]:
    found = _prose(text) if is_prose else _code(text)
    return [part for piece in found for part in _within_limit(text, piece)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for line in text.split("\n"):
        yield start, line
        start += len(line) + 1


def _code(text: str) -> Iterator[Piece]:
    first, end, count = 0, 0, 0
    for start, line in (*_lines(text), (len(text), "")):
        if count and (
            not line.strip() or count == MAX_CODE_LINES or start + len(line) - first > MAX_PIECE_CHARACTERS
        ):
            yield Piece(first, end, "code")
            count = 0
        if line.strip():
            first, end, count = first if count else start, start + len(line.rstrip()), count + 1


def _prose(text: str) -> Iterator[Piece]:
    first: int | None = None
    end = 0
    for start, line in (*_lines(text), (len(text), "")):
        is_blank = _RULE.fullmatch(line) is not None or line.lstrip().startswith("```")
        if first is not None and (is_blank or _OWN_LINE.match(line)):
            yield from _sentences(text, first, end)
            first = None
        if is_blank:
            continue
        bare = line.lstrip()
        start, end = start + len(line) - len(bare), start + len(line.rstrip())
        if re.match(r"\||#+ ", bare):
            yield Piece(start, end, "row" if bare[0] == "|" else "heading")
        elif first is None:
            first = start


def _sentences(text: str, start: int, end: int) -> Iterator[Piece]:
    for stop in _SENTENCE_END.finditer(text, start, end):
        if not _ABBREVIATION.search(text[max(start, stop.end() - 8) : stop.end()]):
            yield Piece(start, stop.end(), "sentence")
            start = stop.end()
            while start < end and text[start].isspace():
                start += 1
    if start < end:
        yield Piece(start, end, "sentence")


def _within_limit(text: str, piece: Piece) -> Iterator[Piece]:
    start = piece.start
    while piece.end - start > MAX_PIECE_CHARACTERS:
        # In even parts, at the end of a line or a clause where there is one.
        parts = -(-(piece.end - start) // (MAX_PIECE_CHARACTERS * 3 // 4))
        aim = start + (piece.end - start) // parts
        low, high = aim - MAX_PIECE_CHARACTERS // 5, aim + MAX_PIECE_CHARACTERS // 5
        cuts = (text.rfind(mark, low, high) for mark in ("\n", "; ", "；", ", ", "，", " "))
        cut = next((position + 1 for position in cuts if position > start), aim)
        yield Piece(start, cut, piece.kind)
        start = cut
    yield Piece(start, piece.end, piece.kind)
