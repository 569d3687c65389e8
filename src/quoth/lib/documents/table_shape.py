"""Telling titles, headers and data apart in rows as people lay them out."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Literal

Role = Literal["title", "header", "first_body", "body"]

_LOOK_AHEAD = 24
_MAX_HEADER_ROWS = 4
_NO_VALUE = {
    "-",
    "–",
    "—",
    "?",
    "n/a",
    "#n/a",
    "na",
    "nan",
    "none",
    "null",
    "tbc",
    "tbd",
    "unknown",
    "pending",
}
_KINDS = re.compile(
    r"(?P<year>(?:19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T][\d:.+Z-]+(?: ?[AP]M)?)?)"
    r"|(?P<number>[-+−(]{0,2}[$€£¥₹]? ?[-(]?\.?\d[\d.,'’ ]*(?:[eE][-+]?\d+)?[%$€£]?\)?)"
)


@dataclass(slots=True)
class Row:
    """A row with something in it. `cells` maps columns to single-line text, and leaves out empty cells."""

    number: int
    cells: dict[int, str]
    # Set in bold, or marked as a header by the file.
    stands_out: bool = False
    # The width of each cell that spans columns.
    widths: dict[int, int] = field(default_factory=dict)
    # The columns whose value comes from a cell that spans down into this row.
    inherited: frozenset[int] = frozenset()
    # Comments on cells. They are shown after the values, and play no part in finding headers.
    remarks: dict[int, str] | None = None


def assign_roles(rows: Iterable[Row]) -> Iterator[tuple[Role, Row, Sequence[Row]]]:
    """Each row with its role and the rows after it. "first_body" starts a table that has no header."""
    source = iter(rows)
    ahead = deque(islice(source, _LOOK_AHEAD))
    header: list[Row] = []
    previous: Row | None = None
    role: Role = "title"
    while ahead:
        row = ahead.popleft()
        if (following := next(source, None)) is not None:
            ahead.append(following)
        if role == "header" and _continues_header(header, row, ahead):
            header.append(row)
        elif role == "title" or (
            role != "header" and previous and _starts_anew(header, previous, row, ahead)
        ):
            role = "title" if _is_title(row, ahead) else "header" if _is_header(row, ahead) else "first_body"
            header = [row]
        else:
            role = "body"
        previous = row
        yield role, row, ahead


def covered(columns: list[int], start: int, width: int) -> list[int]:
    """Those of the sorted `columns` that a cell spans."""
    return columns[bisect_left(columns, start) : bisect_left(columns, start + width)]


def kind_of(text: str | None) -> str | None:
    if text is None:
        return None
    match = _KINDS.fullmatch(text.strip("~")) if len(text) < 40 else None
    return match.lastgroup if match else "text"


def _is_title(row: Row, ahead: Sequence[Row]) -> bool:
    """Narrower than the table under it, like a title or a "Printed on" line."""
    if not ahead:
        return len(row.cells) == 1
    below = ahead[0]
    widths = sorted(len(other.cells) for other in ahead)
    if len(row.cells) == 1:
        # An index column often has no name: ",total" is a header.
        names_second_column = min(row.cells) > min(below.cells) and len(below.cells) == 2 and not row.widths
        return widths[-1] > 1 and not (names_second_column and below.number == row.number + 1)
    width = len(row.cells) + sum(row.widths.values()) - len(row.widths)
    if width >= widths[len(widths) // 2]:
        return False
    # Only a real header further down makes it a title; otherwise it is a header that lacks some names.
    for index, other in enumerate(islice(ahead, 8)):
        if len(other.cells) > width:
            set_apart = other.number > row.number + index + 1 and min(row.cells) <= min(other.cells)
            is_label = row.cells[min(row.cells)].endswith((":", "：")) or not is_words(row)
            return is_words(other) and (set_apart or is_label or 2 * width <= len(other.cells))
    return False


def is_words(row: Row) -> bool:
    return all(kind_of(text) != "number" for text in row.cells.values())


def _is_header(row: Row, ahead: Sequence[Row]) -> bool:
    """A first row is the header, unless it has a number or date where the next row has one too."""
    if not ahead:
        return False
    below = ahead[0].cells
    return row.stands_out or not any(
        kind_of(text) != "text" and kind_of(text) == kind_of(below.get(column))
        for column, text in row.cells.items()
    )


def _continues_header(header: list[Row], row: Row, ahead: Sequence[Row]) -> bool:
    """Whether `row` names the columns under a cell that spans them."""
    above = header[-1]
    if not ahead or len(header) == _MAX_HEADER_ROWS or row.number != above.number + 1:
        return False
    columns, first = sorted(row.cells), min(above.cells)
    divides = any(len(covered(columns, start, width)) > 1 for start, width in above.widths.items())
    # Saved as CSV, a merged cell is a name followed by empty cells.
    fills_gaps = any(column > first and column not in above.cells for column in row.cells)
    if divides and (row.stands_out or row.inherited):
        return _is_header(row, ahead)
    return (divides or fills_gaps) and is_words(row) and _differs_in_kind(row, ahead[0])


def _differs_in_kind(names: Row, data: Row) -> bool:
    """Whether `names` has words or years wherever `data` has numbers, and `data` has some."""
    kinds = [
        (kind_of(text), kind)
        for column, text in names.cells.items()
        if (kind := kind_of(data.cells.get(column))) not in (None, "text")
    ]
    return bool(kinds) and all(above != below and above != "number" for above, below in kinds)


def _starts_anew(header: list[Row], previous: Row, row: Row, ahead: Sequence[Row]) -> bool:
    """Whether another table starts here, perhaps under titles. Empty rows alone do not end a table."""
    if not ahead:
        return False
    if row.number == previous.number + 1:
        return _follows_at_once(header, previous, row, ahead)
    for names, data in pairwise([row, *islice(ahead, 5)]):
        if _is_new_header(header, previous, names, data):
            return True
        if not _may_be_title(names, data):
            return False
    return False


def _may_be_title(row: Row, below: Row) -> bool:
    return len(row.cells) == 1 or (2 * len(row.cells) <= len(below.cells) and is_words(row))


def _follows_at_once(header: list[Row], previous: Row, row: Row, ahead: Sequence[Row]) -> bool:
    """With no empty row before it, only the same header again starts a table, or one that stands out."""
    is_titled = len(row.cells) < len(ahead[0].cells) and len(ahead) > 1 and _may_be_title(row, ahead[0])
    names, data = (ahead[0], ahead[1]) if is_titled else (row, ahead[0])
    if names.cells == header[0].cells:
        return len(names.cells) > 1 and is_words(names)
    stands_out = names.stands_out and not (data.stands_out or previous.stands_out)
    return stands_out and len(names.cells) > 1 and is_words(names) and _differs_in_kind(names, data)


def _is_new_header(header: list[Row], previous: Row, names: Row, data: Row) -> bool:
    if len(names.cells) < 2 or not is_words(names):
        return False
    if names.cells == header[0].cells or names.cells.keys().isdisjoint(header[0].cells | previous.cells):
        return True
    if names.stands_out and not data.stands_out:
        return True
    # "n/a" or "pending" in a column of numbers is still data, and so is a number that looks like a year.
    texts = names.cells.values()
    is_names = len(set(texts)) == len(texts) and not any(text.lower() in _NO_VALUE for text in texts)
    has_one_year = sum(kind_of(text) != "text" for text in texts) == 1
    return is_names and not has_one_year and _differs_in_kind(names, data)
