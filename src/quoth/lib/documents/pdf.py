"""PDFs: liteparse finds each page's structure, and PDFium checks that no text went missing."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from liteparse import LiteParse, ParsedPage, ParseError

from quoth.lib.documents.document import Document
from quoth.lib.documents.limits import MAX_PAGES
from quoth.lib.documents.ocr import LONGEST_SIDE, recognise, report_unread
from quoth.lib.documents.paragraphs import letters_of, paragraphs
from quoth.lib.documents.pdf_blocks import BlockWriter, block_text, drop_markup
from quoth.lib.documents.pdf_columns import has_interleaved_prose, join_number_columns, part_ruled_tables
from quoth.lib.documents.pdf_forms import write_remarks
from quoth.lib.documents.pdf_letters import Letters, is_upright
from quoth.lib.documents.pdf_lines import RIGHT_TO_LEFT, placed_lines
from quoth.lib.documents.pdf_looks import find_looks
from quoth.lib.documents.pdf_marking import mark_page
from quoth.lib.documents.refusals import damaged, locked, numbered, too_large
from quoth.lib.documents.writer import Writer

_PAGES_PER_BATCH = 50
_PAGES_KEPT_OPEN = 20
_LEAST_KEPT = 0.98
_MOST_TORN_LINES = 3
# In points: the length of an A5 page.
_LARGEST_FIGURE = 595
# A scan often carries a line of real text: a page number, a stamp, the scanner's name.
_MOST_LETTERS_ON_A_SCAN = 120
_LEAST_PICTURED_SHARE = 0.5
_LEAST_PATHS_OF_OUTLINED_TEXT = 30
_PHRASE = re.compile(f"(?:{RIGHT_TO_LEFT.pattern} ?)+")
# What a font without a character map yields.
_UNMAPPED = re.compile("[\0\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(file: Path, *, ocr: bool) -> Document:
    data = file.read_bytes()
    data = data[data.index(b"%PDF-") :]
    writer = Writer("page")
    blocks = BlockWriter(writer)
    unread: list[int] = []
    broken: list[int] = []
    with closing(_open(data)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise too_large(f"It has {len(pdf):,} pages", f"{MAX_PAGES:,}")
        opened: dict[int, Any] = {}
        for number, parsed in enumerate(_parse(data, pdf, opened), 1):
            writer.begin(number)
            try:
                with closing(opened.pop(number - 1, None) or pdf[number - 1]) as page:
                    if not _write_page(blocks, page, parsed, ocr=ocr):
                        unread.append(number)
            except pypdfium2.PdfiumError:
                broken.append(number)
            if parsed:
                write_remarks(writer, parsed)
        if attachments := pdf.count_attachments():
            writer.notes.append(f"Attached files are not read ({attachments}). Add them separately.")
        if pdf.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            writer.notes.append("Its dynamic (XFA) form is not read. Print it to PDF and add that.")
    report_unread(writer, "page", unread, ocr=ocr)
    if broken and not writer.characters:
        raise damaged("none of its pages can be opened")
    if broken:
        writer.notes.append(f"{numbered('page', broken)} could not be opened. Save or download it again.")
    return writer.finish()


def is_figure(file: Path) -> bool:
    """Whether it is one small page without text, like the logos and plots beside a LaTeX paper."""
    with closing(_open(file)) as pdf:
        is_small = len(pdf) == 1 and max(pdf.get_page_size(0)) < _LARGEST_FIGURE
        return is_small and pdf[0].get_textpage().count_chars() == 0


def _open(data: bytes | Path) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise locked() from error
        raise damaged("it is cut short, or its list of pages is broken") from error
    return pdf


def _parse(data: bytes, pdf: Any, opened: dict[int, Any]) -> Iterator[ParsedPage | None]:
    """Each page in turn, or None where liteparse fails. Batches keep memory flat."""
    count = len(pdf)
    parser = LiteParse(
        ocr_enabled=False,  # its own OCR downloads language data
        keep_headers_footers=True,  # the default also drops body text
        preserve_very_small_text=True,
        max_pages=MAX_PAGES,
        continue_on_page_error=True,
        extract_blocks=True,
        extract_annotations=True,
        extract_form_fields=True,
        extract_links=False,
        image_mode="off",
        quiet=True,
        page_orientation_corrections=list(_sideways_pages(pdf, opened)),
    )
    done = 0
    try:
        for batch in parser.parse_batches(data, _PAGES_PER_BATCH):
            pages = {page.page_num: page for page in batch.result.pages}
            while done < min(batch.end_page, count):
                done += 1
                yield pages.get(done)
    except ParseError:
        pass
    yield from [None] * (count - done)


def _sideways_pages(pdf: Any, opened: dict[int, Any]) -> Iterator[tuple[int, int]]:
    """Pages that are displayed turned though their text is upright, on which liteparse loses columns.

    Opening a page is slow, so the first few are left in `opened`.
    """
    for index in range(len(pdf)):
        with suppress(pypdfium2.PdfiumError):
            page = pdf[index]
            if (rotation := page.get_rotation()) and is_upright(page.get_textpage()):
                yield index + 1, rotation
            if index < _PAGES_KEPT_OPEN:
                opened[index] = page
            else:
                page.close()


def _write_page(blocks: BlockWriter, page: Any, parsed: ParsedPage | None, *, ocr: bool) -> bool:
    """False if the page is a picture whose text could not be read."""
    writer = blocks.writer
    placed = Letters(page)
    text = placed.text
    letters = letters_of(text)
    is_garbled = len(_UNMAPPED.findall(text)) > max(len(letters), 20)
    is_picture = is_garbled or (len(letters) <= _MOST_LETTERS_ON_A_SCAN and _is_picture(page, bool(letters)))
    if is_picture and ocr:
        scale = min(LONGEST_SIDE / max(*page.get_size(), 1), 300 / 72)
        found = recognise(page.render(scale=scale).to_pil())
        if is_garbled or len(letters_of("".join(found))) > len(letters):
            for paragraph in found:
                writer.paragraph(paragraph)
            return bool(found)
        # OCR saw no more than the typed text, so the picture holds none.
        is_picture = not found
    if is_garbled:
        return False

    _write_text(blocks, placed, parsed)
    return not is_picture


def _write_text(blocks: BlockWriter, placed: Letters, parsed: ParsedPage | None) -> None:
    """As liteparse's blocks if they hold up, and else as PDFium's lines."""
    text, looks = placed.text, find_looks(placed)
    if parsed is not None:
        letters, kept = letters_of(text), letters_of(block_text(parsed))
        missing = Counter[str]() if letters == kept else Counter(letters) - Counter(kept)
        is_whole = missing.total() <= (1 - _LEAST_KEPT) * len(letters)
        if is_whole and not (
            _is_scrambled(text, kept) or _is_reversed(placed, kept) or has_interleaved_prose(parsed, placed)
        ):
            drop_markup(parsed, text)
            join_number_columns(parsed)
            part_ruled_tables(parsed, placed)
            if mark_page(parsed, placed, looks):
                blocks.write(parsed, text)
                blocks.writer.paragraph("\n".join(_lost_lines(text, kept, missing) if missing else ()))
                return
    for paragraph in paragraphs(placed_lines(placed, looks)):
        blocks.writer.paragraph(paragraph)


def _is_reversed(placed: Letters, kept: str) -> bool:
    """liteparse mixes up the letters and words of right-to-left lines."""
    count = len(RIGHT_TO_LEFT.findall(placed.text))
    if count < 2 or 4 * count > len(kept):
        return count >= 2
    lines = (line.text for line in placed_lines(placed, {}))
    return any(letters_of(phrase) not in kept for line in lines for phrase in _PHRASE.findall(line))


def _is_scrambled(text: str, kept: str) -> bool:
    """liteparse can take columns of prose for a table."""
    lines = list(map(letters_of, text.split("\r\n")))
    torn = sum(
        len(line) >= 35 and line not in kept and 10 * sum(map(str.isdigit, line)) < len(line)
        for line in lines
    )
    joints = [
        above[-12:] + below[:8] in kept
        for above, below in pairwise(lines)
        if len(above) >= 18 and len(below) >= 8 and above[-8:].isalpha()
    ]
    return torn > _MOST_TORN_LINES or joints.count(False) >= max(8, len(joints) / 5)


def _lost_lines(text: str, kept: str, missing: Counter[str]) -> Iterator[str]:
    for line in text.split("\r\n"):
        letters = letters_of(line)
        if (
            len(letters) > 1
            and letters not in kept
            and 5 * (Counter(letters) - missing).total() < len(letters)
        ):
            yield line


def _is_picture(page: Any, has_text: bool) -> bool:
    if has_text and max(page.get_size()) < _LARGEST_FIGURE:
        return False
    if has_text:
        # Bounds inside a form are in the form's own units, so the form's stand in for them.
        pictures = [part for part in page.get_objects(max_depth=1) if _holds_image(page, part)]
        area = sum(
            (right - left) * (top - bottom) for left, bottom, right, top in (p.get_bounds() for p in pictures)
        )
        return bool(area > _LEAST_PICTURED_SHARE * math.prod(page.get_size()))
    kinds = Counter(part.type for part in page.get_objects())
    return (
        kinds[pdfium.FPDF_PAGEOBJ_IMAGE] > 0
        or kinds[pdfium.FPDF_PAGEOBJ_PATH] >= _LEAST_PATHS_OF_OUTLINED_TEXT
    )


def _holds_image(page: Any, part: Any) -> bool:
    if part.type == pdfium.FPDF_PAGEOBJ_FORM:
        return any(page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE], form=part))
    return bool(part.type == pdfium.FPDF_PAGEOBJ_IMAGE)
