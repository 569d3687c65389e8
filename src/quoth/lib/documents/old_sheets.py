"""Excel 97–2003 workbooks, through xlrd, which alone gives the formats and fonts that decide what a cell shows."""

import io
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import xlrd
from xlrd.compdoc import CompDocError

from quoth.lib.documents.document import Document
from quoth.lib.documents.marks import Look, marked
from quoth.lib.documents.number_format import BUILT_IN_FORMATS, formatter
from quoth.lib.documents.office import comment
from quoth.lib.documents.refusals import damaged, locked
from quoth.lib.documents.table_shape import Row
from quoth.lib.documents.tables import with_merges, write_rows
from quoth.lib.documents.writer import Writer, squash

_SUPERSCRIPT = 1
_formatter = cache(formatter)


def read_xls(file: Path) -> Document:
    writer = Writer("sheet")
    try:
        # Its warnings would go to standard output. Ragged rows keep one far cell from costing a whole grid.
        book = xlrd.open_workbook(
            file_contents=file.read_bytes(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, CompDocError) as error:
        raise (locked() if "encrypted" in str(error) else damaged(str(error)[:200])) from error
    for sheet in book.sheets():
        name = squash(sheet.name)
        writer.begin(name, title=f"{name} (hidden)" if sheet.visibility else name)
        merges: dict[int, list[tuple[int, int, int]]] = {}
        for top, bottom, left, right in sheet.merged_cells:
            merges.setdefault(top + 1, []).append((left + 1, bottom, right - left))
        comments: dict[int, dict[int, str]] = {}
        for (row, column), note in sheet.cell_note_map.items():
            comments.setdefault(row + 1, {})[column + 1] = f"[{comment(note.author.strip(), note.text)}]"
        write_rows(writer, with_merges(_rows(book, sheet), merges, comments), numbered=True)
    return writer.finish()


def _rows(book: Any, sheet: Any) -> Iterator[Row]:
    for row in range(sheet.nrows):
        cells, is_bold = {}, True
        for column, cell in enumerate(sheet.row(row)):
            if cell.value == "":
                continue
            style = book.xf_list[cell.xf_index]
            # Each run is where a font starts within the text.
            runs = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), ())]
            if text := squash(_marked(book, _shown(book, cell, style), runs)):
                cells[column + 1] = text
                is_bold = is_bold and bool(book.font_list[style.font_index].weight >= 700)
        if cells:
            yield Row(row + 1, cells, is_bold)


def _shown(book: Any, cell: Any, style: Any) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            stored = book.format_map.get(style.format_key)
            code = BUILT_IN_FORMATS.get(style.format_key) or (stored and stored.format_str) or "General"
            return _formatter(code, bool(book.datemode))(repr(cell.value).removesuffix(".0"))
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return str(cell.value)


def _marked(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    pieces = []
    for (start, font_index), (end, _) in pairwise([*runs, (len(text), 0)]):
        font = book.font_list[font_index]
        pieces.append((text[start:end], Look(bool(font.struck_out), font.escapement == _SUPERSCRIPT)))
    return marked(pieces)
