"""Putting the marks for struck-out and raised letters, which PDFium finds, into liteparse's text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
    for look, positions in groupby(range(len(text)), lambda position: looks.get(position, PLAIN)):
        part = "".join(map(text.__getitem__, positions))
        if not (printed := part.strip()):
            spaces += part
            continue
        before, _, after = part.partition(printed)
        if not look.is_raised:
            runs.append(
                (spaces + before, Look(is_struck=look.is_struck and bool(runs) and runs[-1][1].is_struck))
            )
        runs.append((printed, look))
        spaces = after
    return marked(runs) + spaces


@dataclass
class _Piece:
    """A block, a cell or a run of text, with the looks that have been found a place in it."""

    owner: LayoutBlock | LayoutCell | TextItem
    text: str
    box: AnnotationRect | TextItem | None
    looks: Looks = field(default_factory=dict)

    @cached_property
    def positions(self) -> list[int]:
        """Where each letter of `printed` stands in `text`."""
        return [found.start() for found in _PRINTED.finditer(self.text)]

    @cached_property
    def printed(self) -> str:
        return _printed(self.text)

    def distance(self, x: float, y: float) -> float:
        if (box := self.box) is None:
            return _SLACK
        return max(0, box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height)


def _printed(text: str) -> str:
    return "".join(text.replace("\ufffe", "").split()).translate(_ALIKE)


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
    is_complete = True
    # Word by word, since a struck row runs through several cells.
    words = groupby(enumerate(sorted(looks)), lambda pair: (pair[1] - pair[0], looks[pair[1]]))
    for (_, look), pairs in words:
        positions = [position for _, position in pairs]
        span = range(positions[0], positions[-1] + 1)
        word = _printed(letters.text[span.start : span.stop])
        if word and (place := _find(pieces, letters, span, word)):
            piece, start = place
            piece.looks |= dict.fromkeys(piece.positions[start : start + len(word)], look)
        # A list's bullet or number is no part of its text.
        elif look.is_struck and sum(map(str.isalnum, word)) > 2:
            is_complete = False
    for piece in pieces:
        if piece.looks:
            text = with_looks(piece.text, piece.looks)
            if isinstance(piece.owner, LayoutBlock) and piece.owner.lines:
                piece.owner.lines = text.split("\n")
            else:
                piece.owner.text = text
    return is_complete


def _find(pieces: list[_Piece], letters: Letters, span: range, word: str) -> tuple[_Piece, int] | None:
    """Where these letters of the page stand: in a piece at their place, with most of the same letters around."""
    point = letters.box(span.start).middle
    before = _printed(letters.text[max(0, span.start - _CONTEXT) : span.start])[::-1]
    after = _printed(letters.text[span.stop : span.stop + _CONTEXT])
    best: tuple[tuple[int, float], _Piece, int] | None = None
    for piece in pieces:
        if (distance := piece.distance(*point)) > _SLACK:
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
