"""Putting the marks for struck-out and raised letters, which PDFium finds, into liteparse's text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from liteparse import ParsedPage
from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, TextItem

from quoth.lib.documents.marks import PLAIN, Look, marked
from quoth.lib.documents.pdf_letters import Letters
from quoth.lib.documents.pdf_looks import Looks

# The two libraries differ in spaces, quotation marks and dashes.
_PRINTED = re.compile(r"[^\s\ufffe]")
_ALIKE = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_CONTEXT = 30
# In points: how far outside its box a block's letter may lie.
_SLACK = 3


def with_looks(text: Sequence[str], looks: Looks) -> str:
    """The letters joined, with marks. Spaces between struck words are struck, and those before a power go."""
    runs: list[tuple[str, Look]] = []
    spaces = ""
    for position, letter in enumerate(text):
        if letter.isspace():
            spaces += letter
            continue
        look = looks.get(position, PLAIN)
        if spaces and not look.is_raised:
            runs.append((spaces, Look(is_struck=look.is_struck and bool(runs) and runs[-1][1].is_struck)))
        runs.append((letter, look))
        spaces = ""
    return marked(runs) + spaces


@dataclass
class _Piece:
    """A block, a cell or a run of text, with the looks that have been found a place in it."""

    owner: LayoutBlock | LayoutCell | TextItem
    text: str
    box: AnnotationRect | TextItem | None
    looks: Looks = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.positions, self.printed = _printed(self.text)

    def distance(self, x: float, y: float) -> float:
        if (box := self.box) is None:
            return _SLACK
        return max(0, box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height)


def _printed(text: str) -> tuple[list[int], str]:
    positions = [found.start() for found in _PRINTED.finditer(text)]
    return positions, "".join(text[position] for position in positions).translate(_ALIKE)


def mark_page(parsed: ParsedPage, letters: Letters, looks: Looks) -> bool:
    """False if some of the marked letters are nowhere in the page's blocks."""
    if not looks:
        return True
    _mark([_Piece(item, item.text, item) for item in parsed.text_items], letters, looks)
    return _mark(list(_pieces(parsed)), letters, looks)


def _pieces(parsed: ParsedPage) -> Iterator[_Piece]:
    for block in parsed.blocks or []:
        yield _Piece(block, "\n".join(block.lines) if block.lines else block.text or "", block.bbox)
        for row in (block.header or [], *(block.rows or [])):
            yield from (_Piece(cell, cell.text, cell.bbox or block.bbox) for cell in row)


def _mark(pieces: list[_Piece], letters: Letters, looks: Looks) -> bool:
    positions, printed = _printed(letters.text)
    is_complete = True
    # Word by word, since a struck row runs through several cells.
    words = groupby(enumerate(positions), lambda pair: (pair[1] - pair[0], looks.get(pair[1])))
    for (offset, look), pairs in words:
        if look is None:
            continue
        indexes = [index for index, _ in pairs]
        span = range(indexes[0], indexes[-1] + 1)
        if place := _find(pieces, printed, span, letters.box(span.start + offset).middle):
            piece, start = place
            piece.looks |= dict.fromkeys(piece.positions[start : start + len(span)], look)
        # A list's bullet or number is no part of its text.
        elif look.is_struck and sum(map(str.isalnum, printed[span.start : span.stop])) > 2:
            is_complete = False
    for piece in pieces:
        if piece.looks:
            text = with_looks(piece.text, piece.looks)
            if isinstance(piece.owner, LayoutBlock) and piece.owner.lines:
                piece.owner.lines = text.split("\n")
            else:
                piece.owner.text = text
    return is_complete


def _find(
    pieces: list[_Piece], page: str, span: range, point: tuple[float, float]
) -> tuple[_Piece, int] | None:
    """Where these letters of the page stand: in a piece at that point, with most of the same letters around."""
    word = page[span.start : span.stop]
    before, after = (
        page[max(0, span.start - _CONTEXT) : span.start][::-1],
        page[span.stop : span.stop + _CONTEXT],
    )
    best: tuple[tuple[int, float], _Piece, int] | None = None
    for piece in pieces:
        if word not in piece.printed or (distance := piece.distance(*point)) > _SLACK:
            continue
        for found in re.finditer(f"(?={re.escape(word)})", piece.printed):
            start, end = found.start(), found.start() + len(word)
            shared = _shared_start(before, piece.printed[max(0, start - _CONTEXT) : start][::-1])
            shared += _shared_start(after, piece.printed[end : end + _CONTEXT])
            fit = (shared + _CONTEXT * (len(word) == len(piece.printed)), -distance)
            if fit[0] and piece.positions[start] not in piece.looks and (best is None or fit > best[0]):
                best = fit, piece, start
    return best[1:] if best else None


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))
