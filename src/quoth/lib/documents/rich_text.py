"""Rich Text Format, through anydoc, whose model of a document is turned into HTML for the one HTML writer."""

from collections.abc import Iterable, Iterator
from html import escape

import anydoc

from quoth.base.errors import InvalidInput
from quoth.lib.documents.archive import Element
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import LIST_LABEL, parse_html, write_html
from quoth.lib.documents.refusals import damaged, locked, too_large
from quoth.lib.documents.rich_text_marks import rewritten
from quoth.lib.documents.word_numbering import spelled
from quoth.lib.documents.writer import Writer

_NUMBER_FORMATS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


def read_rtf(data: bytes) -> Document:
    marked, is_whole = rewritten(data)
    writer = Writer()
    if not is_whole:
        writer.notes.append("It is cut short, so its end is missing. Save or download it again.")
    if (root := parse_html(_as_html(marked, "rtf"))) is not None:
        write_html(writer, root)
    return writer.finish()


def second_reading(data: bytes) -> str:
    """A Word 97–2003 file as HTML, for what its own reader misses. It is "" if anydoc cannot read it."""
    try:
        return _as_html(data, "doc")
    except InvalidInput:
        return ""


def opening_of(item: Element) -> str:
    """The first letters of a list's item, without the marks that two readers may set differently."""
    first = item.find("*")
    return "" if first is None else "".join(filter(str.isalpha, "".join(first.itertext())))[:40]


def _as_html(data: bytes, kind: anydoc.Format) -> str:
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise locked() from error
    except anydoc.ResourceLimitError as error:
        raise too_large("It is too large or too deeply nested", f"its reader's {error.limit}") from error
    except anydoc.ConvertError as error:
        raise damaged(str(error)[:200]) from error
    numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
    page = _Page(numbers)
    notes = (f"<p>[^{numbers[note.id]}]: {page.flat(note.blocks)}</p>" for note in document.notes)
    return page.blocks(document.blocks) + "".join(notes)


class _Page:
    def __init__(self, note_numbers: dict[str, int]) -> None:
        self._note_numbers = note_numbers

    def blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def flat(self, blocks: Iterable[anydoc.Block]) -> str:
        return " ".join(self._inline(each.content) if each.content else self._block(each) for each in blocks)

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            return f"<ul>{''.join(self._items(block.list))}</ul>"
        if block.table:
            return f"<table>{''.join(self._rows(block.table))}</table>"
        if block.text is not None:
            return f"<pre>{escape(block.text)}</pre>"
        tag = f"h{block.level}" if block.kind == "heading" else "div"
        return f"<{tag}>{self._inline(block.content or [])}{self.blocks(block.blocks or [])}</{tag}>"

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            counted = f"{spelled(number, _NUMBER_FORMATS.get(items.marker, 'decimal'))}."
            label = "-" if items.marker == "bullet" else item.marker_label or counted
            yield f'<li {LIST_LABEL}="{escape(label)}">{self.blocks(item.blocks)}</li>'

    def _rows(self, table: anydoc.Table) -> Iterator[str]:
        for number, row in enumerate(table.grid):
            tag = "th" if number < table.header_rows else "td"
            yield "<tr>"
            for cell in (slot.cell for slot in row if slot.cell):
                yield f'<{tag} colspan="{cell.col_span}" rowspan="{cell.row_span}">{self.blocks(cell.blocks)}</{tag}>'
            yield "</tr>"

    def _inline(self, content: Iterable[anydoc.Inline]) -> str:
        return "".join(map(self._piece, content))

    def _piece(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inline(inline.content or [])
            case "image":
                return f'<img alt="{escape(inline.alt or "")}">'
            case "note_ref":
                return f"[^{self._note_numbers.get(inline.note_id or '', '')}]"
            case "line_break":
                return "<br>"
            case "checkbox":
                return "☒" if inline.checked else "☐"
        text = escape(inline.text or "")
        # See `rewritten`.
        if inline.style and inline.style.italic:
            text = f"<sup>{text}</sup>"
        return f"<del>{text}</del>" if inline.style and inline.style.strike else text
