"""Writing into a page's text what only its look shows: strikes, superscripts, and the values in a form."""

import re
from collections.abc import Collection, Iterator

from lxml import etree

from quoth.lib.documents.archive import Element
from quoth.lib.documents.marks import by_sentence, superscript

_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,100}line-through", re.IGNORECASE)
_RAISES = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_CLASS_SELECTOR = re.compile(r"([a-z\d]*)\.([\w-]+)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_NOTE_LINK = re.compile(r"#.*(?:fn|ftn|note)", re.IGNORECASE)
_LONGEST_PIECE = 4
_UNSHOWN_INPUTS = ("hidden", "password", "submit", "reset", "button", "image", "file")


def write_in_marks(root: Element, css: str, blocks: Collection[str]) -> None:
    """Of the style sheets, only rules for one class count, which is how editors export a look."""
    for control in list(root.iter("input", "select")):
        _replace(control, f" {_value(control)} ")
    for power in list(root.iter("msup")):
        if len(power) == 2:
            power[1].tag = "sup"
    rules = _rules(css)
    powers = dict.fromkeys(_styled(root, "sup", _RAISES, rules))
    for element in powers:
        text = "".join(element.xpath(".//text()"))
        following = element.getnext()
        if following in powers and not element.tail and len(element) == 0 and len(text) <= _LONGEST_PIECE:
            # Editors cut one power into several elements.
            following.text = text + (following.text or "")
            _replace(element, "")
            continue
        if text.strip().isdigit() and _is_note_link(element):
            _replace(element, f"[^{text.strip()}]")
        elif (raised := superscript(text)) != text:
            _replace(element, raised)
    done: set[Element] = set()
    for element in _styled(root, "del", _STRIKES, rules):
        if element not in done:
            done.update(element.iter())
            _strike(element, blocks)


def _value(control: Element) -> str:
    if control.tag == "select":
        options = list(control.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        # With no choice made, the list says only what can be chosen.
        return (", " if chosen else " / ").join(
            "".join(each.xpath(".//text()")).strip() for each in chosen or options
        )
    kind = control.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        # One with no name is no field: pages use them to open menus.
        is_field = control.get("name") is not None or control.get("disabled") is not None or kind == "radio"
        return "☒" if control.get("checked") is not None else "☐" * is_field
    return "" if kind in _UNSHOWN_INPUTS else control.get("value", "")


def _replace(element: Element, text: str) -> None:
    del element[:]
    element.text = text


def _is_note_link(element: Element) -> bool:
    links = element.xpath("parent::a | descendant-or-self::a")
    return any(
        _NOTE_LINK.search(link.get("href", "")[-100:]) or "noteref" in str(link.values()) for link in links
    )


def _rules(css: str) -> list[tuple[str, str]]:
    """Selectors and their declarations."""
    rules = (rule.rpartition("{") for rule in _COMMENT.sub("", css).split("}"))
    return [(selectors.rpartition("{")[2], declarations) for selectors, _, declarations in rules]


def _styled(
    root: Element, tag: str, look: re.Pattern[str], rules: list[tuple[str, str]]
) -> Iterator[Element]:
    classes = {
        found.groups()
        for selectors, declarations in rules
        if look.search(declarations)
        for selector in selectors.split(",")
        if (found := _CLASS_SELECTOR.fullmatch(selector.strip()))
    }
    for element in root.iter(etree.Element) if classes else root.xpath(f"//*[@style] | //{tag}"):
        names = element.get("class", "").split() if classes else ()
        has_class = any(("", name) in classes or (element.tag, name) in classes for name in names)
        if element.tag == tag or has_class or look.search(element.get("style", "")):
            yield element


def _strike(element: Element, blocks: Collection[str]) -> None:
    """Marks do not reach across lines or cells, so each gets its own."""
    lines: list[list[tuple[Element, str]]] = [[]]
    for event, node in etree.iterwalk(element, events=("start", "end")):
        if node.tag in blocks or node.tag == "br":
            lines.append([])
        slot = "text" if event == "start" else "tail"
        if (getattr(node, slot) or "").strip() and not (node is element and slot == "tail"):
            lines[-1].append((node, slot))
    for line in filter(None, lines):
        for node, slot in line:
            setattr(node, slot, by_sentence(getattr(node, slot)))
        text = getattr(*line[0])
        setattr(*line[0], text.removesuffix(text.lstrip()) + "~~" + text.lstrip())
        text = getattr(*line[-1])
        setattr(*line[-1], text.rstrip() + "~~" + text.removeprefix(text.rstrip()))
