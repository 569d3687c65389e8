"""The tick boxes, option buttons and lists that float over a sheet, and what is chosen in them."""

from collections.abc import Callable, Iterator

from lxml import etree

from quoth.lib.documents.archive import Element, integer
from quoth.lib.documents.office import Part
from quoth.lib.documents.writer import squash


def controls(sheet: Part, entry_of: Callable[[str, int], str]) -> Iterator[tuple[int, int, str]]:
    """Each one's row, column and value. `entry_of` gives the nth cell of a range such as `Lists!$A$1:$A$9`."""
    for drawing in sheet.related("vmlDrawing"):
        # These parts are seldom well-formed XML.
        parser = etree.HTMLParser(encoding="utf-8")
        root = etree.fromstring(sheet.archive.read(drawing.name), parser)
        for data in () if root is None else root.xpath("//*[@objecttype]"):
            settings = {_name(child): (child.text or "").strip() for child in data.iter(etree.Element)}
            anchor = [integer(part.strip(), 0) for part in settings.get("anchor", "").split(",")]
            if data.get("objecttype") in ("Checkbox", "Radio"):
                label = "".join(data.xpath("..//div//text()"))
                value = squash(f"{'☒' if settings.get('checked') == '1' else '☐'} {label}")
            else:
                chosen = integer(settings.get("sel"), 0)
                value = entry_of(settings.get("fmlarange", ""), chosen) if chosen > 0 else ""
            if value and len(anchor) == 8:
                # Its top often pokes into the row above, so its middle says which row it is in.
                row = (
                    anchor[2]
                    if anchor[6] - anchor[2] == 1 and anchor[3] < 10
                    else (anchor[2] + anchor[6] + 1) // 2
                )
                yield row + 1, anchor[0] + 1, value


def _name(element: Element) -> str:
    return str(element.tag).rpartition(":")[2]
