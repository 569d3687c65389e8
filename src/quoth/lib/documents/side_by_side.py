"""Parting tables that stand side by side, so that no row joins values that have nothing to do with each other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter

from quoth.lib.documents.table_shape import Row, is_words, kind_of

_ROWS_EXAMINED = 2_000


def one_after_another(rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    """Stretches of rows to be written in turn: a left table whole, and then the one to its right."""
    for _, pairs in groupby(_by_stretch(rows), itemgetter(0)):
        yield (row for _, row in pairs)


def _by_stretch(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    stretch = 0
    for _, pairs in groupby(_by_band(rows), itemgetter(0)):
        band = (row for _, row in pairs)
        head = list(islice(band, _ROWS_EXAMINED))
        if len(tables := _columns_of_tables(head)) < 2:
            yield from ((stretch, row) for row in chain(head, band))
            continue
        whole = [*head, *band]
        for columns in tables:
            stretch += 1
            yield from ((stretch, row) for row in _within(whole, columns))
        stretch += 1


def _by_band(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """A band starts after empty rows, at what may be a title or a header."""
    band = previous = 0
    for row in rows:
        band += row.number > previous + 1 and is_words(row)
        previous = row.number
        yield band, row


def _within(rows: list[Row], columns: range) -> Iterator[Row]:
    for row in rows:
        cells = {column: text for column, text in row.cells.items() if column in columns}
        remarks = {column: text for column, text in (row.remarks or {}).items() if column in columns}
        if cells or remarks:
            widths = {column: width for column, width in row.widths.items() if column in columns}
            yield replace(row, cells=cells or remarks, widths=widths, remarks=remarks if cells else None)


def _columns_of_tables(rows: list[Row]) -> list[range]:
    if len(rows) < 2:
        return []
    used = set().union(*(row.cells for row in rows))
    if len(used) < 4:
        return []
    # A title may span two tables, but a column under the merged cells of a table's row is not empty.
    spans = {span for row in rows if row.widths and len(row.cells) > 1 for span in row.widths.items()}
    columns = sorted(used)
    gaps = [
        b for a, b in pairwise(columns) if b > a + 1 and not any(at <= a and b <= at + n for at, n in spans)
    ]
    starts = [0]
    for start, end in pairwise([*(gaps or _repeats(rows[0])), 2**31]):
        left, right = (list(_within(rows, part)) for part in (range(starts[-1], start), range(start, end)))
        if _are_apart(left, right, has_gap=bool(gaps)):
            starts.append(start)
    return [range(start, end) for start, end in pairwise([*starts, 2**31])]


def _repeats(header: Row) -> list[int]:
    """The columns at which a header's first name comes again."""
    (_, first), *rest = sorted(header.cells.items())
    return [column for column, text in rest if text == first]


def _are_apart(left: list[Row], right: list[Row], *, has_gap: bool) -> bool:
    """An empty column alone proves nothing: people put one inside a table, to space it out."""
    (left_start, left_names), (right_start, right_names) = _header(left), _header(right)
    if left_names is None or right_names is None:
        return False
    first_column = min(column for row in right[right_start:] for column in row.cells)
    labels = [row.cells.get(first_column) for row in right[right_start + 1 :]]
    # Without labels of its own, the right part needs the left one's.
    if not all(
        label and kind_of(label) != "number" and any(map(str.isalnum, label))
        for label in labels[:-1] or labels
    ):
        return False
    if not has_gap:
        return len(left) != len(right) and [*left_names.cells.values()] == [*right_names.cells.values()]
    shares_names = not set(left_names.cells.values()).isdisjoint(right_names.cells.values())
    has_own_title = left_start > 0 and right_start > 0 and not (left[0].widths and len(left) == len(right))
    has_own_rows = (left_names.number, left[-1].number) != (right_names.number, right[-1].number)
    return shares_names or has_own_title or has_own_rows


def _header(rows: list[Row]) -> tuple[int, Row | None]:
    """The first row of several cells, if it is of words and has rows under it."""
    index = next((index for index, row in enumerate(rows[:-1]) if len(row.cells) > 1), None)
    return (index, rows[index]) if index is not None and is_words(rows[index]) else (0, None)
