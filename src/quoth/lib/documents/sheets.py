"""Excel workbooks: each sheet's cells as shown, with comments, text boxes and charts.

Sheets are streamed, so memory follows the text and not the grid. The size that a sheet declares is ignored:
many programs write it wrongly.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from quoth.base.process_pool import restart_clock
from quoth.lib.documents.archive import Element, attribute, integer, local_name
from quoth.lib.documents.document import Document
from quoth.lib.documents.limits import MEGABYTE
from quoth.lib.documents.marks import PLAIN, Look, marked
from quoth.lib.documents.number_format import BUILT_IN_FORMATS, formatter
from quoth.lib.documents.office import (
    Part,
    comment,
    drawing_text,
    drop_fallbacks,
    read_pictures_instead,
    write_graphics,
)
from quoth.lib.documents.sheet_controls import controls
from quoth.lib.documents.table_shape import Row
from quoth.lib.documents.tables import with_merges, write_rows
from quoth.lib.documents.writer import Writer, squash

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_RANGE = re.compile(r"(?:'?(.+?)'?!)?\$?([A-Z]{1,3})\$?(\d{1,7})(?::\S+)?")
_ROWS_PER_CLOCK = 100_000
_DIGITS = "0123456789"


@dataclass(frozen=True, slots=True)
class _Style:
    show: Callable[[str], str]
    is_bold: bool = False
    look: Look = PLAIN


def read_sheets(main: Part, root: Element, *, ocr: bool) -> Document:
    book = _Workbook(main, root)
    writer = Writer("sheet")
    drawings: list[Part] = []
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        name = squash(_unescape(entry.get("name", "")))
        sheet = main.by_id(attribute(entry, "id"))
        if sheet is None:
            writer.notes.append(f"Sheet {name} could not be found in the file.")
            continue
        writer.begin(name, title=name if entry.get("state", "visible") == "visible" else f"{name} (hidden)")
        book.uncalculated = 0
        write_rows(writer, book.rows(sheet), numbered=True)
        if book.uncalculated:
            writer.notes.append(
                f"Sheet {name} has formulas with no saved result ({book.uncalculated:,}), which are given as "
                "written. Open the file in a spreadsheet program and save it."
            )
        for drawing in sheet.related("drawing"):
            _write_drawing(writer, drawing)
            drawings.append(drawing)
    if not writer.characters:
        writer = Writer()
        read_pictures_instead(writer, drawings, ocr=ocr)
    return writer.finish()


def _write_drawing(writer: Writer, drawing: Part) -> None:
    before = writer.last_line
    root = drop_fallbacks(drawing.xml())
    for shape in root.iter("{*}txBody"):
        writer.paragraph(drawing_text(shape))
    write_graphics(writer, drawing, root)
    if writer.last_line > before:
        # These lines are in no row, so a range that takes them in must not claim rows.
        writer.layout.add_rows(before + 2, writer.last_line + 1, 0, 0)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _rich_text(element: Element | None, look: Look = PLAIN) -> str:
    """Without the phonetic guides that Japanese text carries. `look` is the cell's, for runs with no font."""
    if element is None:
        return ""
    if len(element) == 1 and element[0].text and look is PLAIN:
        return squash(_unescape(element[0].text))
    runs = (
        (_unescape(piece.text or ""), look if (font := run.find("{*}rPr")) is None else _look(font))
        for run in element
        if local_name(run) != "rPh"
        for piece in run.iter("{*}t")
    )
    return squash(marked(runs))


def _is_on(font: Element, name: str) -> bool:
    flag = font.find("{*}" + name)
    return flag is not None and flag.get("val") not in ("0", "false")


def _look(font: Element) -> Look:
    height = font.find("{*}vertAlign")
    look = Look(_is_on(font, "strike"), height is not None and height.get("val") == "superscript")
    return look if any(look) else PLAIN


@cache
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


class _Workbook:
    def __init__(self, main: Part, root: Element) -> None:
        strings = main.first("sharedStrings")
        self.strings: list[str] = []
        # How the strings of several runs read in a struck-out cell, where only some runs follow the cell's font.
        self.struck_strings: dict[int, str] = {}
        for item in main.archive.stream(strings.name, "si") if strings else ():
            if len(item) and not item[0].text:
                self.struck_strings[len(self.strings)] = _rich_text(item, Look(is_struck=True))
            self.strings.append(_rich_text(item))
        self.sheets = {
            entry.get("name"): main.by_id(attribute(entry, "id"))
            for entry in root.iterfind("{*}sheets/{*}sheet")
        }
        self._lists: dict[tuple[str, int], dict[int, str]] = {}
        self.people = {
            person.get("id"): person.get("displayName") for person in main.elements("person", "person")
        }
        properties = root.find("{*}workbookPr")
        from_1904 = properties is not None and properties.get("date1904") in ("1", "true")
        self.plain = _Style(formatter("General"))
        self.styles: dict[str | None, _Style] = {}
        if styles := main.first("styles"):
            self._load_styles(styles.xml(), from_1904)
        calculation = root.find("{*}calcPr")
        self.never_calculated = calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true")
        self.uncalculated = 0

    def _load_styles(self, root: Element, from_1904: bool) -> None:
        codes = BUILT_IN_FORMATS | {
            integer(entry.get("numFmtId"), 0): entry.get("formatCode", "General")
            for entry in root.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = {
            index: (_is_on(font, "b"), _look(font))
            for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        }
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(integer(style.get("numFmtId"), 0), "General")
            self.styles[str(index)] = _Style(
                formatter(code, from_1904), *fonts.get(integer(style.get("fontId"), 0), (False, PLAIN))
            )
        self.plain = self.styles.get("0", self.plain)

    def rows(self, sheet: Part) -> Iterator[Row]:
        merges, comments = _merges(sheet), self._comments(sheet)
        for number, column, value in controls(sheet, partial(self._list_entry, sheet)):
            remarks = comments.setdefault(number, {})
            remarks[column] = f"{remarks.get(column, '')} {value}".lstrip()
        return with_merges(self._filled_rows(sheet), merges, comments)

    def _list_entry(self, sheet: Part, cells: str, number: int) -> str:
        found = _RANGE.fullmatch(cells)
        holder = self.sheets.get(found[1].replace("''", "'")) if found and found[1] else sheet
        if found is None or holder is None:
            return ""
        column = _column(found[2])
        if (holder.name, column) not in self._lists:
            uncalculated, rows = self.uncalculated, self._filled_rows(holder)
            self._lists[holder.name, column] = {row.number: row.cells.get(column, "") for row in rows}
            self.uncalculated = uncalculated
        return self._lists[holder.name, column].get(int(found[3]) + number - 1, "")

    def _filled_rows(self, sheet: Part) -> Iterator[Row]:
        number = 0
        for count, element in enumerate(sheet.archive.stream(sheet.name, "row", again=True), 1):
            number = integer(element.get("r"), number + 1)
            if count % _ROWS_PER_CLOCK == 0:
                restart_clock()
            cells: dict[int, str] = {}
            column, is_bold = 0, True
            for cell in element:
                reference = cell.get("r")
                column = _column(reference.rstrip(_DIGITS)) if reference else column + 1
                if len(cell):
                    style = self.styles.get(cell.get("s"), self.plain)
                    if text := self._shown(cell, style):
                        cells[column] = text
                        is_bold = is_bold and style.is_bold
            if cells:
                yield Row(number, cells, is_bold)

    def _shown(self, cell: Element, style: _Style) -> str:
        kind = cell.get("t")
        value = formula = None
        for child in cell:
            tag = str(child.tag)
            if tag.endswith("}v"):
                value = child.text
            elif tag.endswith("}f"):
                formula = child.text or "…"
            elif tag.endswith("}is"):
                return _rich_text(child, style.look)
        if value is None or (formula and value == "0" and self.never_calculated):
            # Scripts write formulas with no result, or with 0. A true result that is empty has the type "str".
            if formula is None or (kind == "str" and len(cell) > 1):
                return ""
            self.uncalculated += 1
            return squash("=" + formula)
        if style.look is PLAIN:
            return self._value(value, kind, style)
        if kind == "s" and integer(value, -1) in self.struck_strings:
            return (self.struck_strings if style.look.is_struck else self.strings)[int(value)]
        return marked([(self._value(value, kind, style), style.look)])

    def _value(self, value: str, kind: str | None, style: _Style) -> str:
        match kind:
            case None | "n":
                return style.show(value)
            case "s":
                index = integer(value, -1)
                return self.strings[index] if 0 <= index < len(self.strings) else ""
            case "b":
                return "TRUE" if value.strip() in ("1", "true") else "FALSE"
            case "d":
                return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
        return squash(_unescape(value))

    def _comments(self, sheet: Part) -> dict[int, dict[int, str]]:
        """By row and column."""
        found: dict[str, list[str]] = {}
        for entry in sheet.elements("threadedComment", "threadedComment"):
            text = comment(self.people.get(entry.get("personId")), entry.findtext("{*}text") or "")
            found.setdefault(entry.get("ref", ""), []).append(text)
        for part in sheet.related("comments"):
            root = part.xml()
            authors = {str(index): author.text for index, author in enumerate(root.iter("{*}author"))}
            for entry in root.iter("{*}comment"):
                author = authors.get(entry.get("authorId", ""))
                text = _rich_text(entry.find("{*}text")).removeprefix(f"{author}:")
                # A thread is stored a second time as a note, for old programs.
                found.setdefault(entry.get("ref", ""), [comment(author, text)])
        placed: dict[int, dict[int, str]] = {}
        for reference, texts in found.items():
            if place := re.match(r"([A-Z]{1,3})(\d{1,7})", reference):
                placed.setdefault(int(place[2]), {})[_column(place[1])] = " ".join(
                    f"[{text}]" for text in texts
                )
        return placed


def _merges(sheet: Part) -> dict[int, set[tuple[int, int, int]]]:
    """The first column, last row and width of each merged range, by first row.

    They are listed after the rows that need them. Scanning the bytes is far cheaper than parsing twice.
    """
    merges: dict[int, set[tuple[int, int, int]]] = {}
    with sheet.archive.open(sheet.name) as stream:
        tail = b""
        while chunk := stream.read(MEGABYTE):
            for left, top, right, bottom in _MERGE.findall(tail + chunk):
                first, last = _column(left.decode()), _column(right.decode())
                merges.setdefault(int(top), set()).add((first, int(bottom), last - first + 1))
            tail = chunk[-100:]
    return merges
