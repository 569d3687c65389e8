"""Columns that liteparse reads the wrong way: prose or two tables across, and a table of numbers down."""

import re
from dataclasses import replace
from itertools import pairwise

from liteparse import ParsedPage
from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, TextItem

from quoth.lib.documents.paragraphs import is_number, is_unspaced, letters_of
from quoth.lib.documents.pdf_letters import LINE, Letters

_LEAST_WORDS_OF_PROSE = 4
_WORD_START = re.compile(r"(?<!\S)[^\W\d]")
_LEAST_ROWS = 3
# In points.
_LEAST_GAP_BETWEEN_TABLES = 6
_CELL_PADDING = 8


def has_interleaved_prose(parsed: ParsedPage, placed: Letters) -> bool:
    """Whether a line of the next column stands in the middle of a sentence that PDFium has whole."""
    kept = letters_of("".join(map(_prose_of, parsed.blocks or [])))
    lines = list(LINE.finditer(placed.text))
    prose: list[tuple[re.Match[str], str]] = []
    for above, below in pairwise(lines):
        runs_on = (above[0][-1].isalnum() or above[0][-1] in ",，、") and (
            below[0][0].islower() or is_unspaced(below[0])
        )
        if not runs_on:
            continue
        first = letters_of(above[0])
        if first + letters_of(below[0]) in kept or first not in kept or not _is_prose(above[0]):
            continue
        end, after = placed.box(above.end() - 1), kept.partition(first)[2]
        prose = prose or [(line, letters_of(line[0])) for line in lines if _is_prose(line[0])]
        for other, letters in prose:
            if after.startswith(letters):
                start = placed.box(other.start())
                if start.left > end.right and end.top < start.middle[1] < end.bottom:
                    return True
    return False


def _is_prose(text: str) -> bool:
    return len(_WORD_START.findall(text)) >= _LEAST_WORDS_OF_PROSE or (len(text) >= 8 and is_unspaced(text))


def _prose_of(block: LayoutBlock) -> str:
    """Its text, unless it is a table with short cells, which is a true one."""
    rows = [row for row in (block.header, *(block.rows or [])) if row]
    if not all(_is_prose(cell.text) for row in rows[:-1] for cell in row if cell.text):
        return ""
    return " ".join([block.text or "", *(block.lines or []), *(cell.text for row in rows for cell in row)])


def part_ruled_tables(parsed: ParsedPage, placed: Letters) -> None:
    """Make two tables of one, where each half has its own rules and its own labels."""
    parsed.blocks = [part for block in parsed.blocks or [] for part in _parted(block, placed) or [block]]


def _parted(block: LayoutBlock, placed: Letters) -> list[LayoutBlock] | None:
    rows = [row for row in (block.header, *(block.rows or [])) if row]
    if (box := block.bbox) is None or len(rows) < 2 or min(map(len, rows)) < 4:
        return None
    top, bottom = box.y - _CELL_PADDING, box.y + box.height + _CELL_PADDING
    ruled: list[tuple[float, float]] = []
    for path in sorted(path for path, _ in placed.paths if top <= path.top and path.bottom <= bottom):
        if ruled and path.left < ruled[-1][1] + _LEAST_GAP_BETWEEN_TABLES:
            ruled[-1] = ruled[-1][0], max(ruled[-1][1], path.right)
        else:
            ruled.append((path.left, path.right))
    middles = [
        next((cell.bbox.x + cell.bbox.width / 2 for cell in column if cell.text and cell.bbox), None)
        for column in zip(*rows, strict=False)
    ]
    columns = {
        (left, right): group
        for left, right in ruled
        if (group := [n for n, x in enumerate(middles) if x is not None and left <= x <= right])
    }
    groups = list(columns.values())
    is_covered = sum(map(len, groups)) == len(middles) - middles.count(None) and len(set(map(len, rows))) == 1
    if len(groups) < 2 or min(map(len, groups)) < 2 or not is_covered:
        return None
    if any(is_number(row[group[0]].text) for row in rows for group in groups[1:]):
        return None
    return [
        LayoutBlock(
            "table",
            rows=[[row[n] for n in group] for row in rows],
            bbox=replace(box, x=left, width=right - left),
        )
        for (left, right), group in columns.items()
    ]


def join_number_columns(parsed: ParsedPage) -> None:
    """Make one table of "paragraphs" that stand side by side, line for line, if one is a column of numbers."""
    groups: list[list[LayoutBlock]] = []
    for block in parsed.blocks or []:
        if groups and _is_beside(groups[-1][-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    parsed.blocks = [block for group in groups for block in _as_table(group, parsed.text_items) or group]


def _is_beside(left: LayoutBlock, right: LayoutBlock) -> bool:
    if not (left.kind == right.kind == "paragraph" and left.bbox and right.bbox):
        return False
    one, other = left.bbox, right.bbox
    shared = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return one.x + one.width < other.x and shared > 0.6 * max(one.height, other.height)


def _as_table(group: list[LayoutBlock], items: list[TextItem]) -> list[LayoutBlock] | None:
    if len(group) < 2:
        return None
    columns = [[item for item in items if block.bbox and _is_in(item, block.bbox)] for block in group]
    for block, column in zip(group, columns, strict=True):
        column.sort(key=lambda item: item.y)
        if letters_of("".join(item.text for item in column)) != letters_of(block.text or ""):
            return None
    longest = max(columns, key=len)
    has_numbers = any(
        len(each) >= _LEAST_ROWS and all(is_number(i.text.strip()) for i in each[1:]) for each in columns
    )
    rows = [
        [[i for i in column if abs(i.y - level.y) < level.height / 2] for column in columns]
        for level in longest
    ]
    is_aligned = sum(len(cell) for row in rows for cell in row) == sum(map(len, columns))
    if not (has_numbers and is_aligned):
        return None
    return [LayoutBlock("table", rows=[[_cell(items) for items in row] for row in rows])]


def _is_in(item: TextItem, box: AnnotationRect) -> bool:
    return (
        0 <= item.x + item.width / 2 - box.x <= box.width
        and 0 <= item.y + item.height / 2 - box.y <= box.height
    )


def _cell(items: list[TextItem]) -> LayoutCell:
    box = AnnotationRect(items[0].x, items[0].y, items[0].width, items[0].height) if items else None
    return LayoutCell(text=" ".join(item.text for item in items), bbox=box)
