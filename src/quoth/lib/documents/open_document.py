"""OpenDocument texts, presentations and spreadsheets."""

from collections.abc import Iterator

from quoth.lib.documents import limits
from quoth.lib.documents.archive import Archive, Element, attribute, integer, local_name
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import write_html
from quoth.lib.documents.marks import struck
from quoth.lib.documents.open_document_text import Page, Styles
from quoth.lib.documents.refusals import damaged, locked, too_large
from quoth.lib.documents.table_shape import Row
from quoth.lib.documents.tables import with_merges, write_rows
from quoth.lib.documents.writer import Writer, squash

_MAX_COLUMNS = 16_384


def read_open_document(archive: Archive) -> Document:
    # Not parsed, since older programs leave its namespace undeclared.
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise locked()
    content = archive.xml("content.xml")
    shared = [archive.xml("styles.xml")] if "styles.xml" in archive else []
    styles = Styles(*shared, content)
    if (body := content.find("{*}body/*")) is None:
        raise damaged("it has no body")
    match local_name(body):
        case "spreadsheet":
            return _read_sheets(body, styles)
        case "presentation" | "drawing":
            return _read_pages(body, styles)
    writer, page = Writer(), Page(styles)
    margins = (each for root in shared for each in root.iter("{*}header", "{*}footer"))
    for text in dict.fromkeys(page.text(margin) for margin in margins):
        writer.paragraph(text)
    write_html(writer, page.html(body))
    writer.end_sections()
    for remark in page.remarks:
        writer.paragraph(remark)
    return writer.finish()


def _read_pages(body: Element, styles: Styles) -> Document:
    writer = Writer("slide" if local_name(body) == "presentation" else "page")
    for number, slide in enumerate(body.iterfind("{*}page"), 1):
        writer.end_sections()
        writer.begin(number)
        page = Page(styles)
        titles = [shape for shape in slide if attribute(shape, "class") == "title"]
        writer.heading(1, page.text(titles))
        write_html(writer, page.html(shape for shape in slide if shape not in titles))
        notes = [each for each in slide.iterfind("{*}notes/*") if attribute(each, "class") == "notes"]
        if spoken := page.text(notes):
            writer.paragraph(f"Speaker notes: {spoken}")
        for remark in page.remarks:
            writer.paragraph(remark)
    return writer.finish()


def _read_sheets(body: Element, styles: Styles) -> Document:
    writer = Writer("sheet")
    for table in body.iterfind("{*}table"):
        name = squash(attribute(table, "name") or "")
        is_hidden = styles.named(attribute(table, "style-name")).is_hidden
        writer.begin(name, title=f"{name} (hidden)" if is_hidden else name)
        sheet = _Sheet(table, styles)
        rows = list(sheet.rows())
        write_rows(writer, with_merges(rows, sheet.merges, sheet.comments), numbered=True)
    return writer.finish()


class _Sheet:
    """Each cell holds its text as it was last shown, so no number has to be formatted."""

    def __init__(self, table: Element, styles: Styles) -> None:
        self._table, self._styles = table, styles
        self.merges: dict[int, list[tuple[int, int, int]]] = {}
        self.comments: dict[int, dict[int, str]] = {}
        self._copies = 0
        self._column_styles: list[str | None] = []
        for column in table.iter("{*}table-column"):
            count = min(_repeats(column, "columns"), _MAX_COLUMNS - len(self._column_styles))
            self._column_styles += [attribute(column, "default-cell-style-name")] * count

    def rows(self) -> Iterator[Row]:
        number = 1
        for element in self._table.iter("{*}table-row"):
            count = _repeats(element, "rows")
            if (row := self._row(element, number)).cells:
                self._count_copies((count - 1) * len(row.cells))
                yield from (Row(number + more, dict(row.cells), row.stands_out) for more in range(count))
            number += count

    def _row(self, element: Element, number: int) -> Row:
        row, column = Row(number, {}, stands_out=True), 1
        for cell in element:
            count = _repeats(cell, "columns")
            if len(cell) and local_name(cell) == "table-cell":
                self._add_cell(row, cell, column, count)
            column += count
        return row

    def _add_cell(self, row: Row, cell: Element, column: int, count: int) -> None:
        page = Page(self._styles)
        text = page.text(cell)
        if page.remarks:
            self.comments.setdefault(row.number, {})[column] = f"[{' '.join(page.remarks)}]"
        if not text:
            return
        of_column = self._column_styles[column - 1] if column <= len(self._column_styles) else None
        style = self._styles.named(attribute(cell, "style-name") or of_column)
        self._count_copies(count - 1)
        row.cells |= dict.fromkeys(range(column, column + count), struck(text) if style.is_struck else text)
        row.stands_out = row.stands_out and style.is_bold
        height, width = (
            integer(attribute(cell, f"number-{each}-spanned"), 1) for each in ("rows", "columns")
        )
        if (height, width) != (1, 1):
            self.merges.setdefault(row.number, []).append((column, row.number + height - 1, width))

    def _count_copies(self, cells: int) -> None:
        """Alike cells are stored once with a count, so a few bytes can stand for billions."""
        self._copies += cells
        if self._copies > limits.MAX_REPEATED_CELLS:
            raise too_large(
                f"A sheet repeats at least {self._copies:,} cells", f"{limits.MAX_REPEATED_CELLS:,}"
            )


def _repeats(element: Element, of: str) -> int:
    return max(1, integer(attribute(element, f"number-{of}-repeated"), 1))
