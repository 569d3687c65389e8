"""HTML as its reader sees it: headings, paragraphs, lists, code and tables."""

import re
import sys
from itertools import dropwhile

from lxml import etree

from quoth.lib.documents.archive import Element, integer
from quoth.lib.documents.html_marks import write_in_marks
from quoth.lib.documents.limits import MAX_HTML_NESTING
from quoth.lib.documents.refusals import too_deep
from quoth.lib.documents.tables import Cell, write_grid
from quoth.lib.documents.writer import Writer, squash

# For readers that write through HTML: the attribute with an item's own label, such as "2.1" or "(b)".
LIST_LABEL = "quoth-label"
# For sites: the attribute of a heading with what follows "#" in a link to its section.
ANCHOR = "quoth-anchor"

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = frozenset({"ul", "ol", "menu"})
_BLOCKS = {
    *_HEADINGS,
    *_LISTS,
    *("address", "article", "aside", "blockquote", "body", "center", "details", "dialog", "div", "fieldset"),
    *("figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "option", "p"),
    *("pre", "section", "summary", "li", "dl", "dt", "dd", "table", "caption", "tr", "td", "th"),
}
_NOT_CONTENT = {
    *("script", "style", "template", "title", "nav", "svg", "iframe", "datalist", "noembed", "noframes"),
    *("annotation", "annotation-xml", "rp", "rt"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SITE_BANNERS = etree.XPath("//header[not(ancestor::main or ancestor::article or .//main or .//h1 or .//p)]")
_PERMALINKS = frozenset({"¶", "#", "§", "🔗"})
_SPACES = re.compile(r"\s+")
_OLD_STRIKE = re.compile(r"<(/?)(?:s|strike)(?=[\s>])", re.IGNORECASE)
_CLOSING_ROOT = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def parse_html(text: str, css: str = "") -> Element | None:
    """The page's tree, without scripts, navigation and hidden parts. `css` holds its linked style sheets."""
    if (root := parse_markup(text)) is None:
        return None
    css = "\n".join([css, own_css(root)])
    drop_unseen(root)
    write_in_marks(root, css, _BLOCKS)
    return root


def parse_markup(text: str) -> Element | None:
    """The page's whole tree."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # libxml2 would end these at the first paragraph inside them.
    text = _OLD_STRIKE.sub(r"<\1del", text)
    # Browsers show what follows </html>; libxml2 would drop it.
    root: Element | None = etree.fromstring(_CLOSING_ROOT.sub("", text).encode("utf-8", "replace"), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise too_deep(MAX_HTML_NESTING)
    if root is not None and (head := root.find("head")) is not None:
        _end_head(root, head)
    return root


def _end_head(root: Element, head: Element) -> None:
    """Where a page has no <body> tag, libxml2 leaves <main>, <section> and their like in the head."""
    if strays := list(dropwhile(lambda each: each.tag not in _BLOCKS, head)):
        rest = root.findall("body")
        for each in rest:
            each.tag = "div"
        etree.SubElement(root, "body").extend([*strays, *rest])


def own_css(root: Element) -> str:
    return "\n".join(sheet.text or "" for sheet in root.iter("style"))


def drop_unseen(root: Element) -> None:
    """Empty the scripts, the navigation and the hidden parts."""
    # Tabs and accordions hide their panels only until a click.
    panels = {name for names in root.xpath("//@aria-controls") for name in names.split()}
    left_out = [element for element in root.iter(etree.Element) if _is_left_out(element, panels)]
    for element in left_out + _SITE_BANNERS(root) * (root.find(".//main") is not None):
        if not (element.tag == "title" and element.getparent() is root.find("head")):
            element.clear(keep_tail=True)


def _is_left_out(element: Element, panels: set[str]) -> bool:
    if element.tag in _NOT_CONTENT or element.get("role") in ("navigation", "search"):
        return True
    if element.tag == "noscript":
        return "javascript" in "".join(element.itertext()).lower()
    if element.tag == "a" and (element.text or "").strip() in _PERMALINKS:
        return len(element) == 0
    hidden = element.get("hidden") not in (None, "until-found") or _HIDING_STYLE.search(
        element.get("style", "")
    )
    is_panel = element.get("role") == "tabpanel" or element.get("id") in panels
    # A script reveals a hidden body once it has loaded.
    return bool(hidden) and not is_panel and element.tag not in ("html", "body")


def page_title(root: Element) -> str:
    return squash(root.findtext("head/title") or "")


def write_html(writer: Writer, root: Element) -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 4 * MAX_HTML_NESTING))
    flow = _Flow(writer)
    flow.visit(root)
    flow.flush()


class _Flow:
    """Gathers inline text, and writes it out at each block boundary."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.pieces: list[str] = []
        self.marker = ""
        self.depth = 0

    def flush(self) -> None:
        text = "".join(self.pieces)
        self.pieces.clear()
        if not text.strip():
            return
        if self.marker:
            self.writer.item(text, self.marker, max(self.depth - 1, 0))
            self.marker = ""
        else:
            self.writer.paragraph(text)

    def visit(self, element: Element) -> None:
        tag = element.tag
        if tag == "head":
            return
        if tag in _BLOCKS:
            self.flush()
        if tag in _HEADINGS and next(element.iter("p", "table", "ul"), None) is None:
            self.writer.heading(_HEADINGS[tag], text_of(element), anchor=element.get(ANCHOR))
        elif tag == "pre":
            self.writer.code(text_of(element, keep_spaces=True))
        elif tag == "table" and not _is_layout(element):
            self._table(element)
        elif tag in _LISTS:
            self._list(element)
        else:
            before, after = _marks(element)
            self.pieces += (before, _SPACES.sub(" ", element.text or ""))
            for child in element:
                self.visit(child)
                self.pieces.append(_SPACES.sub(" ", child.tail or ""))
            self.pieces.append(after)
        if tag in _BLOCKS:
            self.flush()

    def _list(self, element: Element) -> None:
        self.depth += 1
        number = integer(element.get("start"), 1)
        self.pieces.append(element.text or "")
        for child in element:
            if child.tag == "li":
                self.flush()
                number = integer(child.get("value"), number)
                self.marker = child.get(LIST_LABEL) or (f"{number}." if element.tag == "ol" else "-")
                number += 1
            self.visit(child)
            self.marker = ""
            self.pieces.append(child.tail or "")
        self.depth -= 1

    def _table(self, table: Element) -> None:
        rows = _rows(table)
        grid = [
            [_cell(cell, row) for cell in row.iter("td", "th") if _owner(cell, "tr") is row] for row in rows
        ]
        # What is left is the caption, and stray text that browsers show above the table.
        for row in rows:
            for cell in list(row.iter("td", "th")):
                cell.clear(keep_tail=True)
        self.writer.paragraph(text_of(table))
        write_grid(self.writer, grid)


def _owner(element: Element, tag: str) -> Element | None:
    return next(element.iterancestors(tag), None)


def _rows(table: Element) -> list[Element]:
    rows = [row for row in table.iter("tr") if _owner(row, "table") is table]
    return sorted(rows, key=lambda row: getattr(row.getparent(), "tag", None) == "tfoot")


def _is_layout(table: Element) -> bool:
    """Whether the table only arranges the page, as in e-mails, old sites and numbered code listings."""
    if table.get("role") == "presentation":
        return True
    if table.xpath("tr/th | */tr/th"):
        return False
    return next(table.iterdescendants("table", "pre", "h1", "h2", "h3"), None) is not None


def _cell(cell: Element, row: Element) -> Cell:
    is_header = cell.tag == "th" or getattr(row.getparent(), "tag", None) == "thead"
    return Cell(text_of(cell), integer(cell.get("colspan"), 1), integer(cell.get("rowspan"), 1), is_header)


def _marks(element: Element) -> tuple[str, str]:
    """What stands before and after an inline element's text."""
    match element.tag:
        case "br":
            return "\n", ""
        case "img" if alternative := squash(element.get("alt", "")):
            return f" [Image: {alternative}] ", ""
        case "button" | "label" | "textarea":
            return " ", " "
    return "", ""


def text_of(element: Element, *, keep_spaces: bool = False) -> str:
    pieces: list[str] = []
    for event, node in etree.iterwalk(element, events=("start", "end")):
        before, after = _marks(node)
        gap = "" if node.tag not in _BLOCKS or (keep_spaces and event == "start") else "\n"
        if event == "start":
            pieces += (gap, before, node.text or "")
        elif node is not element:
            pieces += (after, gap, node.tail or "")
    return "".join(pieces) if keep_spaces else squash("".join(pieces))
