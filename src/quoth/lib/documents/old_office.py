"""Word and PowerPoint 97–2003, through office-oxide, which keeps superscripts, comments and slides apart."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Literal

import office_oxide
import olefile

from quoth.base.errors import InvalidInput
from quoth.lib.documents.archive import Element
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import LIST_LABEL, parse_html, write_html
from quoth.lib.documents.refusals import damaged, empty, locked
from quoth.lib.documents.rich_text import opening_of, second_reading
from quoth.lib.documents.writer import Writer

Kind = Literal["doc", "ppt", "xls", "msg"]

_BROKEN = "it is cut short, or its directory is broken"
_FORM_FIELDS = ("FORMCHECKBOX", "FORMDROPDOWN")
_STREAMS: dict[str, Kind] = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "msg",
}


def kind_of(file: Path) -> Kind:
    try:
        with olefile.OleFileIO(str(file)) as container:
            # Office wraps a newer file in such a container to lock it.
            if container.exists("EncryptedPackage") or container.exists("EncryptedSummary"):
                raise locked()
            is_cut = any(container.nb_sect <= sector <= olefile.MAXREGSECT for sector in container.fat)
            kind = next((kind for stream, kind in _STREAMS.items() if container.exists(stream)), None)
            if kind == "msg":
                # python-oxmsg takes half a stream for the whole.
                streams = container.listdir()
                is_cut |= any(
                    len(container.openstream(each).read()) < container.get_size(each) for each in streams
                )
    except (OSError, ValueError) as error:
        raise damaged(_BROKEN) from error
    if is_cut or (kind is None and container.parsing_issues):
        raise damaged(_BROKEN)
    if kind is None:
        raise InvalidInput(
            "It is in another format than its name says.", "Save it as .pdf.", code="unsupported"
        )
    return kind


def read_doc(data: bytes) -> Document:
    root, writer = _page(data, "doc"), Writer()
    second = parse_html(f"<body>{second_reading(data)}")
    _label_items(root, second)
    if second is not None:
        _add_strikes(root, second)
    if any(field.encode(encoding) in data for field in _FORM_FIELDS for encoding in ("ascii", "utf-16-le")):
        writer.notes.append("Its check boxes and drop-down lists were not read. Save it as .docx.")
    write_html(writer, root)
    return writer.finish()


def read_ppt(data: bytes) -> Document:
    writer, number = Writer("slide"), 1
    writer.begin(number)
    for element in _page(data, "ppt").iterfind("body/*"):
        text = " ".join(element.itertext())
        if element.tag == "hr":
            number += 1
            writer.end_sections()
            writer.begin(number)
        elif element.get("class") == "speaker-notes":
            writer.paragraph(f"Speaker notes: {text}")
        # office-oxide's own title for a slide that has none.
        elif text != f"Slide {number}":
            write_html(writer, element)
    return writer.finish()


def _page(data: bytes, kind: Literal["doc", "ppt"]) -> Element:
    try:
        html = office_oxide.Document.from_bytes(data, kind).to_html()
    except office_oxide.OfficeOxideError as error:
        raise (locked() if "encrypt" in str(error).lower() else damaged(str(error)[:200])) from error
    if (root := parse_html(f"<body>{html}")) is None:
        raise empty()
    return root


def _add_strikes(root: Element, second: Element) -> None:
    """office-oxide misses a strike that a named style draws. anydoc sees it."""
    theirs = _paragraphs(second)
    for words, paragraphs in _paragraphs(root).items():
        # Paragraphs with the same words are told apart by their order.
        if len(paragraphs) == len(theirs[words]):
            for paragraph, other in zip(paragraphs, theirs[words], strict=True):
                if (text := "".join(other.itertext())).count("~~") > "".join(paragraph.itertext()).count(
                    "~~"
                ):
                    del paragraph[:]
                    paragraph.text = text


def _paragraphs(root: Element) -> dict[str, list[Element]]:
    """By their words. anydoc drops the mark of a superscript, so a paragraph with one matches none of its own."""
    found = defaultdict(list)
    for element in root.iter("p", "div", "h1", "h2", "h3", "h4", "h5", "h6"):
        found["".join(element.itertext()).replace("~~", "").strip()].append(element)
    return found


def _label_items(root: Element, second: Element | None) -> None:
    """office-oxide numbers every list from 1, bullets too. anydoc knows the labels that Word shows."""
    labels: dict[str, deque[str]] = defaultdict(deque)
    for item in () if second is None else second.iter("li"):
        labels[opening_of(item)].append(item.get(LIST_LABEL, "-"))
    for item in root.iter("li"):
        known = labels[opening_of(item)]
        # No number is better than a wrong one.
        item.set(LIST_LABEL, known.popleft() if known else "-")
