"""liteparse's headings, paragraphs, lists and tables, written in our form."""

import re
from collections.abc import Iterator
from itertools import pairwise

from liteparse import ParsedPage
from liteparse.types import LayoutBlock, LayoutCell, TextItem

from quoth.documents.paragraphs import CJK, is_number
from quoth.documents.tables import Cell, write_grid
from quoth.documents.writer import Writer, squash

# Paragraphs come as Markdown. Emphasis marks in mid-sentence would defeat a search for the sentence.
_MARKUP = re.compile(r"\\([^\w\s]|_)|\*+|`([^`]+)`")
_WRAP_IN_CJK = re.compile(f"(?<=[{CJK}]) (?=[{CJK}])")


def block_text(page: ParsedPage) -> str:
    pieces: list[str] = []
    for block in page.blocks or []:
        pieces += (block.marker or "", block.text or "", *(block.lines or []))
        pieces += (cell.text for row in _rows(block) for cell in row)
    return " ".join(pieces)


class BlockWriter:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        # The header of the table that the previous page ended with, and that page's number.
        self._open_table: tuple[list[str], int] = ([], 0)

    def write(self, page: ParsedPage) -> None:
        blocks = [block for block in page.blocks or [] if block.kind not in ("rule", "figure")]
        table: list[list[str]] = []
        for index, block in enumerate(blocks):
            if block.kind == "table":
                # A running header may stand above a table that carries on from the previous page.
                table = table or self._carried_header(page, block, may_continue=index <= 1)
                table += _table_rows(block, page.text_items)
                following = blocks[index + 1] if index + 1 < len(blocks) else None
                if following is None or not _continues(block, following):
                    self._table(table)
                    is_last = index >= len(blocks) - 2
                    self._open_table = (next(filter(any, table), []) if is_last else [], page.page_num)
                    table = []
            elif block.kind == "heading":
                # It is guessed from the size of the type, so it is no locator.
                self.writer.heading(block.level or 1, _plain(block.text), is_section=False)
            elif block.kind == "list_item":
                marker = block.marker if block.ordered and block.marker else "-"
                self.writer.item(_plain(block.text), marker, block.level or 0)
            elif block.kind == "code":
                self.writer.code("\n".join(block.lines or []))
            else:
                self.writer.paragraph("\n".join(block.lines or [_plain(block.text)]))

    def _carried_header(self, page: ParsedPage, block: LayoutBlock, *, may_continue: bool) -> list[list[str]]:
        header, page_number = self._open_table
        first = [cell.text for cell in next(iter(_rows(block)), [])]
        continues = may_continue and page_number == page.page_num - 1 and len(first) == len(header)
        has_own = not any(map(is_number, first))
        return [header] if continues and not has_own and not any(map(is_number, header)) else []

    def _table(self, rows: list[list[str]]) -> None:
        if all(len(row) == 1 for row in rows):
            # A frame around a few lines, such as a listing.
            self.writer.paragraph("\n".join(row[0] for row in rows))
        else:
            write_grid(self.writer, ([Cell(text) for text in row] for row in rows))


def _plain(markdown: str | None) -> str:
    return _WRAP_IN_CJK.sub("", squash(_MARKUP.sub(lambda mark: mark[1] or mark[2] or "", markdown or "")))


def _rows(block: LayoutBlock) -> list[list[LayoutCell]]:
    return [row for row in (block.header, *(block.rows or [])) if row]


def _continues(block: LayoutBlock, following: LayoutBlock) -> bool:
    above, below = _rows(block), _rows(following)
    if not (above and below and len(above[-1]) == len(below[0])):
        return False
    return any(is_number(cell.text) for cell in below[0]) and not following.header


def _table_rows(block: LayoutBlock, items: list[TextItem]) -> Iterator[list[str]]:
    rows = _rows(block)
    tops = [min((cell.bbox.y for cell in row if cell.bbox and cell.text), default=None) for row in rows]
    tops.append(block.bbox.y + block.bbox.height if block.bbox else None)
    for index, (row, (top, bottom)) in enumerate(zip(rows, pairwise(tops), strict=True)):
        texts = [cell.text for cell in row]
        stacked = [text for text in texts if " " in text and is_number(text.rpartition(" ")[2])]
        lines = None
        if stacked and top is not None and bottom is not None and (box := block.bbox):
            inside = [
                item
                for item in items
                if top <= item.y + item.height / 2 < bottom
                and box.x <= item.x + item.width / 2 <= box.x + box.width
            ]
            lines = _unstack(row, inside, is_first=index <= 1)
        for line in lines or [texts]:
            yield [_WRAP_IN_CJK.sub("", text) for text in line]


def _unstack(row: list[LayoutCell], items: list[TextItem], *, is_first: bool) -> list[list[str]] | None:
    """The rows that liteparse ran together, as in `Alaska Arizona | 209 2,303`, or None if it is one row."""
    boxes = {column: cell.bbox for column, cell in enumerate(row) if cell.bbox}
    columns: dict[int, list[TextItem]] = {}
    for item in sorted(items, key=lambda item: (round(item.y), item.x)):
        middle = item.x + item.width / 2
        distances = {column: max(box.x - middle, middle - box.x - box.width) for column, box in boxes.items()}
        columns.setdefault(min(distances, key=distances.__getitem__), []).append(item)

    def is_stack(cell: list[TextItem]) -> bool:
        apart = len(cell) > 1 and all(below.y - above.y > above.height / 2 for above, below in pairwise(cell))
        # The first row's numbers may have been run into the header.
        return apart and all(is_number(item.text.replace(" ", "")) for item in cell[is_first:])

    stacks = [cell for cell in columns.values() if is_stack(cell)]
    # One stack may be a long number that wrapped, or a header such as "Sales 2024".
    if len(stacks) < 2 - is_first or all(
        re.fullmatch(r"\(?(19|20)\d\d\)?", cell[-1].text) for cell in stacks
    ):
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
    found = sorted("".join("".join(item.text for item in items).split()))
    return lines if found == sorted("".join("".join(cell.text for cell in row).split())) else None
