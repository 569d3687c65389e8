"""Word documents as they read with every tracked change accepted."""

from collections.abc import Iterator
from dataclasses import replace

from quoth.lib.documents.archive import Element, attribute, integer, local_name
from quoth.lib.documents.decoding import decode
from quoth.lib.documents.document import Document
from quoth.lib.documents.equations import equation_text
from quoth.lib.documents.marks import PLAIN, Look, Run, marked
from quoth.lib.documents.office import (
    Part,
    comment,
    drop_fallbacks,
    read_pictures_instead,
    write_graphics,
)
from quoth.lib.documents.symbols import SYMBOLS
from quoth.lib.documents.tables import Cell, write_grid
from quoth.lib.documents.word_numbering import Numbering, Styles, setting, settings_in
from quoth.lib.documents.writer import Writer, squash

_SKIPPED = frozenset({"del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "tcPr", "trPr", "rt", "instrText"})
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_OFF = ("0", "false", "off")


def read_word(main: Part, root: Element, *, ocr: bool) -> Document:
    reader = _Reader(main)
    writer = reader.writer
    # Page headers and footers go first, where they fall under no heading.
    margins = (
        squash(reader.text_of(drop_fallbacks(part.xml()))) for part in main.related("header", "footer")
    )
    writer.block(dict.fromkeys(text for text in margins if any(map(str.isalpha, text))))
    reader.waiting.clear()
    before = writer.characters - reader.caption_characters
    reader.write_blocks(drop_fallbacks(root))
    if writer.characters - reader.caption_characters <= before:
        read_pictures_instead(writer, [main], ocr=ocr)
    return writer.finish()


def _is_on(properties: Element | None, name: str) -> bool:
    flag = None if properties is None else properties.find("{*}" + name)
    return flag is not None and _is_set(flag)


def _children(element: Element, *names: str) -> Iterator[Element]:
    """Children with these names, also from inside content controls and tracked insertions."""
    for child in element:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _SKIPPED:
            yield from _children(child, *names)


class _Reader:
    def __init__(self, main: Part) -> None:
        self.main = main
        self.writer = Writer()
        self.styles = Styles(main)
        self.numbering = Numbering(main)
        self.notes = {
            (kind, attribute(note, "id")): drop_fallbacks(note)
            for kind in _NOTES.values()
            for note in main.elements(kind + "s", kind)
        }
        self.note_counts = {"footnote": 0, "endnote": 0}
        # Notes, comments and drawings, each with its label. They follow the paragraph or table that has them.
        self.waiting: list[tuple[str, Element]] = []
        self.caption_characters = 0

    def write_blocks(self, container: Element) -> None:
        carried = ""
        for block in _children(container, "p", "tbl", "altChunk"):
            if local_name(block) == "p":
                text = carried + self._inline(block)
                # Deleting a paragraph's end joins it to the next.
                carried = text if _is_mark_deleted(block) else ""
                if not _is_mark_deleted(block):
                    self._write_paragraph(block, text)
            else:
                self.writer.paragraph(carried)
                carried = ""
                write = self._write_table if local_name(block) == "tbl" else self._write_import
                write(block)
            self._write_waiting()
        self.writer.paragraph(carried)

    def _write_paragraph(self, paragraph: Element, text: str) -> None:
        style = self.styles.of(paragraph.find("{*}pPr"))
        label, depth = self.numbering.next_label(style)
        if style.heading_level and text.strip():
            self.writer.heading(style.heading_level, text if label == "-" else f"{label} {text}")
        elif label:
            self.writer.item(text, label, depth)
        else:
            self.writer.paragraph(text)

    def _write_waiting(self) -> None:
        while self.waiting:
            waiting, self.waiting = self.waiting, []
            for label, element in waiting:
                if local_name(element) == "comment":
                    self.writer.paragraph(comment(attribute(element, "author"), self.text_of(element)))
                elif label:
                    self.writer.paragraph(squash(f"{label}: {self.text_of(element)}"))
                else:
                    self._write_drawing(element)

    def _write_drawing(self, drawing: Element) -> None:
        boxes = list(_children(drawing, "txbxContent"))
        for box in boxes:
            self.write_blocks(box)
        if not boxes:
            described = drawing.find(".//{*}docPr")
            if described is not None and (description := squash(described.get("descr", ""))):
                before = self.writer.characters
                self.writer.paragraph(f"[Image: {description}]")
                self.caption_characters += self.writer.characters - before
            write_graphics(self.writer, self.main, drawing)

    def _write_import(self, chunk: Element) -> None:
        """Content that a generator left for Word to convert when it opens the file."""
        from quoth.lib.documents.html import parse_html, write_html

        part = self.main.by_id(attribute(chunk, "id"))
        readable = part and part.name.lower().endswith((".htm", ".html", ".xhtml"))
        if part and readable and (root := parse_html(decode(part.archive.read(part.name)) or "")) is not None:
            write_html(self.writer, root)
        elif not self.writer.notes:
            self.writer.notes.append("An imported part is not read. Open the file in Word and save it again.")

    def _write_table(self, table: Element) -> None:
        rows = [list(_children(row, "tc")) for row in _rows(table)]
        cells = [cell for row in rows for cell in row]
        is_strip = len(rows) in (1, len(cells))
        if is_strip and any(len(list(_children(cell, "p", "tbl"))) > 1 for cell in cells):
            # A frame or a page layout, which may hold whole sections.
            for cell in cells:
                self.write_blocks(cell)
        else:
            write_grid(self.writer, self._grid(table))

    def _grid(self, table: Element) -> list[list[Cell]]:
        grid: list[list[Cell]] = []
        origins: dict[int, tuple[list[Cell], int]] = {}
        for row in _rows(table):
            column = integer(setting(row, "trPr/gridBefore"), 0)
            cells = [Cell("", column)] if column else []
            is_header = _is_on(row.find("{*}trPr"), "tblHeader")
            for cell in _children(row, "tc"):
                width = integer(setting(cell, "tcPr/gridSpan"), 1)
                merge = cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and column in origins:
                    above, index = origins[column]
                    above[index] = replace(above[index], height=above[index].height + 1)
                else:
                    origins[column] = (cells, len(cells))
                    is_bold = _is_on(cell.find("{*}p/{*}r/{*}rPr"), "b")
                    cells.append(Cell(self.text_of(cell), width, stands_out=is_header or is_bold))
                column += width
            grid.append(cells)
        return grid

    def text_of(self, container: Element) -> str:
        pieces = []
        for block in _children(container, "p", "tbl"):
            if local_name(block) == "tbl":
                pieces.append(
                    "; ".join(", ".join(cell.text for cell in row) for row in self._grid(block)) + " "
                )
            elif _is_mark_deleted(block):
                pieces.append(self._inline(block))
            else:
                label, _ = self.numbering.next_label(self.styles.of(block.find("{*}pPr")))
                pieces.append(f"{label} {self._inline(block)} ")
        return squash("".join(pieces))

    def _inline(self, paragraph: Element) -> str:
        text = marked(self._runs(paragraph, self.styles.run_settings(setting(paragraph, "pPr/pStyle"))))
        return _as_prompt(text) if any(map(_is_unfilled, paragraph.iterancestors("{*}sdt"))) else text

    def _runs(self, element: Element, inherited: dict[str, str]) -> Iterator[Run]:
        """`inherited` holds the settings that the paragraph's style gives its text."""
        for child in element:
            name = local_name(child)
            if name == "r":
                yield self._run(child, inherited)
            elif name == "t":
                yield child.text or "", PLAIN
            elif name in _SKIPPED:
                continue
            elif name == "sdt" and _is_unfilled(child):
                yield _as_prompt(marked(self._runs(child, inherited))), PLAIN
            elif (text := self._special(name, child)) is not None:
                yield text, PLAIN
            else:
                yield from self._runs(child, inherited)

    def _special(self, name: str, element: Element) -> str | None:
        """The text of what is not plain letters, or None for what only holds other things."""
        if name in _NOTES:
            return self._refer(_NOTES[name], attribute(element, "id"))
        match name:
            case "drawing" | "pict" | "object":
                self.waiting.append(("", element))
                return ""
            case "oMath":
                return equation_text(element)
            case "sym":
                return _symbol(element)
            case "checkBox":
                is_set = _is_on(element, "checked" if element.find("{*}checked") is not None else "default")
                return "☒" if is_set else "☐"
            case "ddList":
                entries = [attribute(entry, "val") or "" for entry in element.iterfind("{*}listEntry")]
                chosen = integer(setting(element, "result") or setting(element, "default"), 0)
                return entries[chosen] if 0 <= chosen < len(entries) else ""
        return _CHARACTERS.get(name)

    def _run(self, run: Element, settings: dict[str, str]) -> Run:
        if len(run) and local_name(run[0]) == "rPr":
            own = settings_in(run[0])
            settings = settings | self.styles.run_settings(own.get("rStyle")) | own
        on = {name for name in ("vanish", "strike", "dstrike") if settings.get(name, "0") not in _OFF}
        if "vanish" in on:
            return "", PLAIN
        text = marked(self._runs(run, {}))
        # A footnote's mark is raised too, and is written already.
        return text, Look(bool(on), settings.get("vertAlign") == "superscript" and "[^" not in text)

    def _refer(self, kind: str, identifier: str | None) -> str:
        note = self.notes.pop((kind, identifier), None)
        if note is None:
            return ""
        mark = ""
        if kind != "comment":
            self.note_counts[kind] += 1
            mark = f"[^{'e' * (kind == 'endnote')}{self.note_counts[kind]}]"
        self.waiting.append((mark, note))
        return mark


def _is_unfilled(control: Element) -> bool:
    return _is_on(control.find("{*}sdtPr"), "showingPlcHdr")


def _as_prompt(text: str) -> str:
    """What an empty field shows must not pass for its value."""
    return f"[Not filled in: {text.strip()}]" if text.strip() else text


def _is_set(flag: Element) -> bool:
    return attribute(flag, "val") not in _OFF


def _rows(table: Element) -> Iterator[Element]:
    return (row for row in _children(table, "tr") if row.find("{*}trPr/{*}del") is None)


def _is_mark_deleted(paragraph: Element) -> bool:
    mark = paragraph.find("{*}pPr/{*}rPr")
    return mark is not None and any(local_name(change) in ("del", "moveFrom") for change in mark)


def _symbol(element: Element) -> str:
    try:
        character = chr(int(attribute(element, "char") or "", 16) & 0xFF)
    except ValueError:
        return ""
    return SYMBOLS.get(attribute(element, "font") or "", {}).get(character, "")
