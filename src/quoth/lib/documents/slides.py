"""PowerPoint files: each slide's title, shapes, speaker notes and comments."""

from collections.abc import Iterator

from quoth.lib.documents.archive import Element, attribute, integer, local_name
from quoth.lib.documents.document import Document
from quoth.lib.documents.limits import MAX_PAGES
from quoth.lib.documents.ocr import report_unread
from quoth.lib.documents.office import (
    Part,
    comment,
    drawing_paragraph,
    drawing_text,
    drop_fallbacks,
    write_graphics,
    write_pictures,
)
from quoth.lib.documents.refusals import numbered, too_large
from quoth.lib.documents.tables import Cell, write_grid
from quoth.lib.documents.writer import Writer, squash

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "sldImg")
_TRUE = ("1", "true")


def read_slides(main: Part, root: Element, *, ocr: bool) -> Document:
    # The list gives the order shown; the parts' names keep the order in which slides were made.
    entries = root.findall("{*}sldIdLst/{*}sldId")
    if len(entries) > MAX_PAGES:
        raise too_large(f"It has {len(entries):,} slides", f"{MAX_PAGES:,}")
    people = [*main.elements("commentAuthors", "cmAuthor"), *main.elements("authors", "author")]
    authors = {person.get("id"): person.get("name") for person in people}
    writer = Writer("slide")
    unread, missing = [], []
    for number, entry in enumerate(entries, 1):
        slide = main.by_id(attribute(entry, "id"))
        if slide is None:
            missing.append(number)
            continue
        writer.end_sections()
        writer.begin(number)
        has_text = _write_slide(writer, slide)
        if not has_text and slide.related("image") and not (ocr and write_pictures(writer, slide)):
            unread.append(number)
        _write_remarks(writer, slide, authors)
    report_unread(writer, "slide", unread, ocr=ocr)
    if missing:
        writer.notes.append(f"{numbered('slide', missing)} could not be found in the file.")
    return writer.finish()


def _write_slide(writer: Writer, slide: Part) -> bool:
    """Whether the slide has any text of its own."""
    root = drop_fallbacks(slide.xml())
    before = writer.characters
    shapes = list(root.iter("{*}sp", "{*}graphicFrame"))
    for shape in sorted(shapes, key=lambda shape: _placeholder(shape) not in _TITLES):
        if _placeholder(shape) in _TITLES:
            writer.heading(1, drawing_text(shape))
        elif (table := shape.find(".//{*}tbl")) is not None:
            write_grid(writer, _grid(table))
        elif local_name(shape) == "graphicFrame":
            write_graphics(writer, slide, shape)
        elif _placeholder(shape) not in _FURNITURE:
            _write_shape(writer, shape)
    has_text = writer.characters > before
    for picture in root.iterfind(".//{*}pic/{*}nvPicPr/{*}cNvPr"):
        # Generators fill in the picture's file name.
        if " " in (description := squash(picture.get("descr", ""))):
            writer.paragraph(f"[Image: {description}]")
    if has_text and root.get("show") in ("0", "false"):
        writer.paragraph("(This slide is hidden.)")
    return has_text


def _placeholder(shape: Element) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type", "body")


def _write_shape(writer: Writer, shape: Element) -> None:
    numbers: dict[int, int] = {}
    for paragraph in shape.iter("{*}p"):
        if not (text := drawing_paragraph(paragraph)):
            continue
        properties = paragraph.find("{*}pPr")
        depth = 0 if properties is None else integer(properties.get("lvl"), 0)
        bullets = {local_name(child): child for child in (() if properties is None else properties)}
        previous = numbers.get(depth)
        numbers = {level: number for level, number in numbers.items() if level < depth}
        automatic = bullets.get("buAutoNum")
        if automatic is not None and automatic.get("type", "").startswith("arabic"):
            numbers[depth] = previous + 1 if previous else integer(automatic.get("startAt"), 1)
            writer.item(text, f"{numbers[depth]}.", depth)
        elif "buNone" not in bullets and (
            bullets.keys() & {"buChar", "buAutoNum"} or _placeholder(shape) == "body"
        ):
            writer.item(text, depth=depth)
        else:
            writer.paragraph(text)


def _grid(table: Element) -> Iterator[list[Cell]]:
    for row in table.iterfind("{*}tr"):
        yield [
            Cell(drawing_text(cell), integer(cell.get("gridSpan"), 1), integer(cell.get("rowSpan"), 1))
            for cell in row.iterfind("{*}tc")
            if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE
        ]


def _write_remarks(writer: Writer, slide: Part, authors: dict[str | None, str | None]) -> None:
    shapes = slide.elements("notesSlide", "sp")
    notes = [drawing_text(shape) for shape in shapes if _placeholder(shape) in ("body", None)]
    if text := "\n".join(filter(None, notes)):
        writer.paragraph(f"Speaker notes: {text}")
    for part in slide.related("comments"):
        for remark in part.xml().iter("{*}cm", "{*}reply"):
            if text := remark.findtext("{*}text") or drawing_text(remark.find("{*}txBody")):
                writer.paragraph(comment(authors.get(remark.get("authorId")), text))
