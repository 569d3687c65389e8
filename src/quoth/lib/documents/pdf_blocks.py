"""liteparse's headings, paragraphs, lists and tables, mended where PDFium's plain text shows them wrong."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from liteparse import ParsedPage
from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, TextItem

from quoth.lib.documents.paragraphs import (
    CJK,
    continues_sentence,
    is_number,
    join_wrapped,
    letters_of,
    starts_item,
)
from quoth.lib.documents.tables import Cell, write_grid
from quoth.lib.documents.writer import Writer, squash

# Paragraphs come as Markdown. Emphasis marks in mid-sentence would defeat a search for the sentence.
_MARKUP = re.compile(r"\\([^\w\s]|_)|\*+|`([^`]+)`")
_WRAP_IN_CJK = re.compile(f"(?<=[{CJK}]) (?=[{CJK}])")
_BETWEEN_STRUCK = re.compile(r"(?<![.!?。])~~ ~~")
_TICK_BOXES = frozenset("□☐☑☒✓✔√✗✘")


def block_text(page: ParsedPage) -> str:
    pieces: list[str] = []
    for block in page.blocks or []:
        pieces += (block.marker or "", block.text or "", *(block.lines or []))
        pieces += (cell.text for row in _rows(block) for cell in row)
    return " ".join(pieces)


def drop_markup(page: ParsedPage, plain_text: str) -> None:
    """liteparse's own strikes go too: it misses those that cover only part of a line."""
    for block in page.blocks or []:
        if block.text:
            text = block.text if "~~" in plain_text else block.text.replace("~~", "")
            block.text = squash(_MARKUP.sub(lambda mark: mark[1] or mark[2] or "", text))


class BlockWriter:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        # The header of the table that a page ended with, and that page's number.
        self._open_table: tuple[list[str], int] = ([], 0)

    def write(self, parsed: ParsedPage, plain_text: str) -> None:
        page = _Page(parsed, plain_text)
        blocks = [block for block in parsed.blocks or [] if block.kind not in ("rule", "figure")]
        table: list[list[str]] = []
        prose: list[str] = []
        for index, block in enumerate(blocks):
            if block.kind == "paragraph":
                first, *rest = page.unwrapped_lines(block, page.text_of(block))
                if prose and continues_sentence(prose[-1], first):
                    prose[-1:] = join_wrapped(prose[-1], first), *rest
                    continue
                self.writer.paragraph("\n".join(prose))
                prose = [first, *rest]
                continue
            self.writer.paragraph("\n".join(prose))
            prose = []
            if block.kind != "table":
                self._write_text(page, block)
                continue
            # A running header or footer may stand between the two halves of a table.
            if not table and index <= 1:
                table = self._carried_header(parsed.page_num, block)
            table += page.table_rows(block)
            if index + 1 == len(blocks) or not _continues(block, blocks[index + 1]):
                self._write_table(table)
                is_last = index >= len(blocks) - 2
                self._open_table = (next(filter(any, table), []) if is_last else [], parsed.page_num)
                table = []
        self.writer.paragraph("\n".join(prose))

    def _write_text(self, page: "_Page", block: LayoutBlock) -> None:
        text = page.text_of(block)
        if block.kind == "heading":
            # It is guessed from the size of the type, so it is no locator.
            self.writer.heading(block.level or 1, text, is_section=False)
        elif block.kind == "list_item":
            is_telling = block.ordered or block.marker in _TICK_BOXES
            self.writer.item(text, block.marker if block.marker and is_telling else "-", block.level or 0)
        elif block.kind == "code":
            self.writer.code("\n".join(block.lines or []))
        else:
            self.writer.paragraph("\n".join(block.lines or [text]))

    def _carried_header(self, page_number: int, block: LayoutBlock) -> list[list[str]]:
        header, header_page = self._open_table
        first = [cell.text for cell in next(iter(_rows(block)), [])]
        continues = header_page == page_number - 1 and len(first) == len(header)
        return (
            [header] if continues and any(map(_is_amount, first)) and not any(map(_is_amount, header)) else []
        )

    def _write_table(self, rows: list[list[str]]) -> None:
        if all(len(row) == 1 for row in rows):
            # A frame around a few lines, such as a listing.
            self.writer.paragraph("\n".join(row[0] for row in rows))
        else:
            write_grid(self.writer, ([Cell(text) for text in row] for row in rows))


def _is_amount(text: str) -> bool:
    return is_number(text) and not re.fullmatch(r"(?:19|20)\d\d|\(.*\)", text)


def _rows(block: LayoutBlock) -> list[list[LayoutCell]]:
    return [row for row in (block.header, *(block.rows or [])) if row]


def _continues(block: LayoutBlock, following: LayoutBlock) -> bool:
    above, below = _rows(block), _rows(following)
    return bool(above and below and len(above[-1]) == len(below[0])) and any(
        _is_amount(cell.text) for cell in below[0]
    )


class _Page:
    def __init__(self, parsed: ParsedPage, plain_text: str) -> None:
        self.items = sorted(parsed.text_items, key=lambda item: (round(item.y), item.x))
        self._tops = [round(item.y) for item in self.items]
        self._tallest = 1 + max((item.height for item in self.items), default=0)
        self.letters = letters_of(plain_text)

    def text_of(self, block: LayoutBlock) -> str:
        return self.mend(block.text or "")

    def mend(self, text: str) -> str:
        return _WRAP_IN_CJK.sub("", text)

    def _within(self, box: AnnotationRect, top: float, bottom: float) -> list[TextItem]:
        return [
            item
            for item in self.items[
                bisect_left(self._tops, top - self._tallest) : bisect_right(self._tops, bottom + 1)
            ]
            if top <= item.y + item.height / 2 < bottom
            and box.x <= item.x + item.width / 2 <= box.x + box.width
        ]

    def unwrapped_lines(self, block: LayoutBlock, text: str) -> list[str]:
        """A "paragraph" cut where its lines did not wrap, as in an address or the totals of an invoice."""
        if (box := block.bbox) is None:
            return [text]
        lines: list[list[TextItem]] = []
        for item in self._within(box, box.y, box.y + box.height):
            if lines and item.y - lines[-1][0].y < item.height / 2:
                lines[-1].append(item)
            else:
                lines.append([item])
        texts: list[str] = []
        room = 0.0
        for line in lines:
            line.sort(key=lambda item: item.x)
            own = _BETWEEN_STRUCK.sub(" ", " ".join(item.text for item in line)).replace(" ^", "^")
            first_word = (own.find(" ") + 2) * line[0].width / max(len(line[0].text), 1)
            wraps = room < max(0.3 * box.width, first_word) or own[:1].islower()
            if texts and wraps and not (texts[-1][-1:] in ".:" and starts_item(own)):
                texts[-1] = join_wrapped(texts[-1], own)
            else:
                texts.append(own)
            is_spaced = any(b.x - a.x - a.width > 2 * a.height for a, b in pairwise(line))
            room = math.inf if is_spaced else box.x + box.width - line[-1].x - line[-1].width
        is_same = len(texts) > 1 and letters_of("".join(texts)) == letters_of(text)
        return [self.mend(line) for line in texts] if is_same else [text]

    def table_rows(self, block: LayoutBlock) -> Iterator[list[str]]:
        rows = _rows(block)
        tops = [min((cell.bbox.y for cell in row if cell.bbox and cell.text), default=None) for row in rows]
        set_apart = _after_gaps(tops)
        tops.append(block.bbox.y + block.bbox.height if block.bbox else None)
        for index, (row, (top, bottom)) in enumerate(zip(rows, pairwise(tops), strict=True)):
            if index in set_apart:
                yield [""] * len(row)
            lines = None
            suspects = [column for column, cell in enumerate(row) if self._is_suspect(cell.text, index)]
            if suspects and top is not None and bottom is not None and block.bbox:
                lines = _unstack(row, self._within(block.bbox, top, bottom), suspects, is_first=index <= 1)
            for line in lines or [[cell.text for cell in row]]:
                yield [self.mend(text) for text in line]

    def _is_suspect(self, text: str, row: int) -> bool:
        """Whether a cell may hold the values of two rows."""
        words = text.split()
        if len(words) < 2:
            return False
        # The first row's numbers may have been run into the header.
        if all(map(is_number, words)) or (row <= 1 and _is_amount(words[-1])):
            return True
        # A cell that wraps is drawn in one piece, so its words are together in the plain text.
        return letters_of(text) not in self.letters


def _after_gaps(tops: list[float | None]) -> set[int]:
    """The rows with more room above them than most, where another table may start."""
    steps = {
        index: b - a for index, (a, b) in enumerate(pairwise(tops), 1) if a is not None and b is not None
    }
    usual = sorted(steps.values())[(len(steps) - 1) // 2] if steps else 0
    return {index for index, step in steps.items() if index > 1 and step > 1.25 * usual}


def _unstack(
    row: list[LayoutCell], items: list[TextItem], suspects: list[int], *, is_first: bool
) -> list[list[str]] | None:
    """The rows that liteparse ran together, as in `Alaska Arizona | 209 2,303`, or None if it is one row."""
    boxes = {column: cell.bbox for column, cell in enumerate(row) if cell.bbox}
    columns: dict[int, list[TextItem]] = {}
    for item in items:
        middle = item.x + item.width / 2
        distances = {column: max(box.x - middle, middle - box.x - box.width) for column, box in boxes.items()}
        columns.setdefault(min(distances, key=distances.__getitem__), []).append(item)
    stacks = [
        cell
        for column, cell in columns.items()
        if column in suspects and len(cell) > 1 and all(b.y - a.y > a.height / 2 for a, b in pairwise(cell))
    ]
    # One stack alone may be a long number that wrapped.
    in_header = is_first and any(_is_amount(cell[-1].text) and not is_number(cell[0].text) for cell in stacks)
    if len(stacks) < 2 and not in_header:
        return None
    levels = [item.y for item in max(stacks, key=len)]
    lines = [[""] * len(row) for _ in levels]
    for column, cell in columns.items():
        for item in cell:
            nearest = min(abs(item.y - level) for level in levels)
            for line, level in zip(lines, levels, strict=True):
                # A value midway between two lines belongs to both.
                if abs(item.y - level) <= 1.5 * nearest:
                    line[column] = f"{line[column]} {item.text}".strip()
    found, expected = ("".join(part.text for part in parts) for parts in (items, row))
    return lines if sorted(letters_of(found)) == sorted(letters_of(expected)) else None
