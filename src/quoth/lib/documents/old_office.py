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
from quoth.lib.documents.rich_text import list_labels, opening_of
from quoth.lib.documents.writer import Writer

Kind = Literal["doc", "ppt", "xls", "msg"]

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
            kind = next((kind for stream, kind in _STREAMS.items() if container.exists(stream)), None)
    except (OSError, ValueError) as error:
        raise damaged("it is cut short, or its directory is broken") from error
    if kind is None:
        raise InvalidInput(
            "It is in another format than its name says.", "Save it as .pdf.", code="unsupported"
        )
    return kind


def read_doc(data: bytes) -> Document:
    root = _page(data, "doc")
    if root.find(".//ol") is not None:
        _label_items(root, data)
    writer = Writer()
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


def _label_items(root: Element, data: bytes) -> None:
    """office-oxide numbers every list from 1, bullets too. anydoc knows the labels that Word shows."""
    labels: dict[str, deque[str]] = defaultdict(deque)
    for opening, label in list_labels(data):
        labels[opening].append(label)
    for item in root.iter("li"):
        known = labels[opening_of(item)]
        # No number is better than a wrong one.
        item.set(LIST_LABEL, known.popleft() if known else "-")
