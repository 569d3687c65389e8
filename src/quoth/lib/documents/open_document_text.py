"""OpenDocument's text as HTML, for the one HTML writer.

The libraries that were tried drop superscripts, and run a comment's author and date into the sentence around it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lxml import etree

from quoth.lib.documents.archive import Element, attribute, integer, local_name
from quoth.lib.documents.html import LIST_LABEL, parse_html, text_of
from quoth.lib.documents.office import comment
from quoth.lib.documents.symbols import as_drawn
from quoth.lib.documents.word_numbering import spelled
from quoth.lib.documents.writer import squash

# How often a cell of a text's table may stand for its neighbours.
MAX_REPEATS = 64

_TAGS = {
    "p": "p",
    "list": "ul",
    "list-item": "li",
    "list-header": "div",
    "table": "table",
    "table-row": "tr",
    "line-break": "br",
}
# What is not shown in place: deleted text, templates, cached numbers, pictures' bytes and a slide's notes.
_HIDDEN = {
    *("tracked-changes", "table-of-content-source", "number", "note-citation", "page-number"),
    *("covered-table-cell", "binary-data", "forms", "scripts", "notes"),
}
_NUMBER_FORMATS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
# The style that numbers headings has no name of its own to go by.
_OUTLINE = ""


@dataclass(frozen=True, slots=True)
class Style:
    # None leaves it as the text around it is.
    is_struck: bool | None = None
    is_raised: bool = False
    is_bold: bool = False
    is_hidden: bool = False
    font: str | None = None


class Styles:
    """The named and automatic styles of a file."""

    def __init__(self, *roots: Element) -> None:
        self._styles = {attribute(each, "name"): each for root in roots for each in root.iter("{*}style")}
        self._lists = {attribute(each, "name"): each for root in roots for each in root.iter("{*}list-style")}
        for root in roots:
            for outline in root.iter("{*}outline-style"):
                self._lists[_OUTLINE] = outline
        self._found: dict[str | None, Style] = {}

    def named(self, name: str | None) -> Style:
        if name not in self._found:
            # Set first, so that a style which inherits from itself ends here.
            self._found[name] = Style()
            if (element := self._styles.get(name)) is not None:
                self._found[name] = _applied(self.named(attribute(element, "parent-style-name")), element)
        return self._found[name]

    def numbering(self, name: str | None, level: int) -> Element | None:
        """How a level of a list is numbered. None for bullets."""
        levels = (each for each in self._lists.get(name, ()) if integer(attribute(each, "level"), 0) == level)
        return next((each for each in levels if attribute(each, "num-format")), None)


def _applied(inherited: Style, element: Element) -> Style:
    text, style = element.find("{*}text-properties"), inherited
    if through := attribute(text, "text-line-through-style"):
        style = replace(style, is_struck=through != "none")
    if position := attribute(text, "text-position"):
        style = replace(style, is_raised=position.startswith(("super", *"123456789")))
    if weight := attribute(text, "font-weight"):
        style = replace(style, is_bold=weight == "bold")
    if font := attribute(text, "font-name"):
        # A font that is declared twice has a number after its name.
        style = replace(style, font=font.rstrip("0123456789"))
    shown = (attribute(text, "display"), attribute(element.find("{*}table-properties"), "display"))
    return replace(style, is_hidden=True) if {"none", "false"} & set(shown) else style


def _form_value(field: Element) -> str:
    """Of a check box or a drop-down list, as LibreOffice stores those of Word."""
    settings = [(attribute(each, "name"), attribute(each, "value") or "") for each in field]
    if (attribute(field, "type") or "").endswith("FORMCHECKBOX"):
        return "☒" if ("Checkbox_Checked", "true") in settings else "☐"
    entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = integer(dict(settings).get("Dropdown_Selected"), -1)
    return entries[chosen] if 0 <= chosen < len(entries) else ""


class Page:
    """Builds HTML from OpenDocument's elements. Footnotes and comments are gathered in `remarks`."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self.remarks: list[str] = []
        # For each style of list, the last number at each level.
        self._counts: dict[str | None, dict[int, int]] = {}

    def html(self, elements: Iterable[Element]) -> Element:
        root = etree.Element("div")
        for element in elements:
            self._add(root, element, ())
        # Parsing is what writes in the marks for struck-out and raised text.
        parsed = parse_html(etree.tostring(root, method="html", encoding="unicode"))
        return root if parsed is None else parsed

    def _add(
        self, parent: Element, element: Element, lists: tuple[str | None, ...], in_struck: bool = False
    ) -> None:
        """`lists` are the styles of the lists that it stands in. `in_struck` leaves the strike for it to draw."""
        name, style = local_name(element), self._style_of(element)
        is_hidden = attribute(element, "display") == "none" or attribute(element, "is-hidden") == "true"
        if name in _HIDDEN or style.is_hidden or (is_hidden and name in ("section", "hidden-text")):
            return
        made = etree.SubElement(parent, _TAGS.get(name, "span"))
        match name:
            case "s" | "tab":
                made.text = " "
            case "fieldmark":
                made.text = f"{_form_value(element)} "
                return
            case "title" | "desc" if ":svg" in str(element.tag):
                made.tag = "img"
                made.set("alt", element.text or "")
                return
            case "note":
                mark = f"[^{element.findtext('{*}note-citation') or ''}]"
                made.text = mark
                self.remarks.append(f"{mark}: {self.text(element)}")
                return
            case "annotation":
                self.remarks.append(
                    comment(element.findtext("{*}creator"), self.text(element.iterfind("{*}p")))
                )
                return
            case "h":
                level = min(max(integer(attribute(element, "outline-level"), 1), 1), 6)
                made.tag = f"h{level}"
                if not lists and attribute(element, "is-list-header") != "true":
                    made.text = f"{self._next_label(_OUTLINE, level, element)} "
            case "list":
                own = attribute(element, "style-name") or (lists[-1] if lists else None)
                goes_on = attribute(element, "continue-numbering") == "true" or attribute(
                    element, "continue-list"
                )
                if not (lists or goes_on):
                    self._counts.pop(own, None)
                lists = (*lists, own)
            # One that only holds a deeper list has no label.
            case "list-item" if lists and element.find("{*}list") is not next(iter(element), None):
                made.set(LIST_LABEL, self._next_label(lists[-1], len(lists), element) or "-")
            case "table-cell":
                made.tag = (
                    "th" if next(element.iterancestors("{*}table-header-rows"), None) is not None else "td"
                )
                made.set("colspan", attribute(element, "number-columns-spanned") or "1")
                made.set("rowspan", attribute(element, "number-rows-spanned") or "1")
        inner, is_text = made, name in ("p", "h", "span")
        is_struck = style.is_struck if is_text and style.is_struck is not None else in_struck
        is_partly_struck = is_struck and any(
            self._style_of(each).is_struck is False for each in element.iter()
        )
        if is_struck and not is_partly_struck:
            inner = etree.SubElement(inner, "del")
        if is_text and style.is_raised:
            inner = etree.SubElement(inner, "sup")
        own_tag = "del" if is_partly_struck else "span"
        first = etree.SubElement(inner, own_tag) if is_partly_struck else inner
        first.text = (first.text or "") + as_drawn(element.text or "", style.font)
        for child in element:
            self._add(inner, child, lists, is_partly_struck)
            etree.SubElement(inner, own_tag).text = as_drawn(child.tail or "", style.font)
        if name == "table-cell":
            for _ in range(min(integer(attribute(element, "number-columns-repeated"), 1), MAX_REPEATS) - 1):
                etree.SubElement(parent, made.tag).text = "".join(made.itertext())

    def _style_of(self, element: Element) -> Style:
        return self._styles.named(attribute(element, "style-name"))

    def _next_label(self, style: str | None, level: int, item: Element) -> str:
        """Count an item or a heading, and give its label, such as "2.1". It is "" for a bullet."""
        if (numbering := self._styles.numbering(style, level)) is None:
            return ""
        counts = {at: count for at, count in self._counts.get(style, {}).items() if at <= level}
        following = counts[level] + 1 if level in counts else integer(attribute(numbering, "start-value"), 1)
        self._counts[style] = counts = counts | {level: integer(attribute(item, "start-value"), following)}
        numbers = []
        for at in range(max(1, level + 1 - integer(attribute(numbering, "display-levels"), 1)), level + 1):
            letter = attribute(self._styles.numbering(style, at), "num-format") or "1"
            numbers.append(spelled(counts.get(at, 1), _NUMBER_FORMATS.get(letter, "decimal")))
        before, after = (attribute(numbering, f"num-{end}") or "" for end in ("prefix", "suffix"))
        return f"{before}{'.'.join(numbers)}{after}"

    def text(self, elements: Iterable[Element]) -> str:
        """On one line."""
        found = list(elements)
        # Nearly every cell is one plain paragraph.
        if len(found) == 1 and local_name(found[0]) == "p" and not (len(found[0]) or found[0].attrib):
            return squash(found[0].text or "")
        return text_of(self.html(found))
