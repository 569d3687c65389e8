"""Confluence's storage format as plain HTML, for the HTML reader.

Only what a page itself stores is read. No macro is run, so none can bring in a page that has other readers.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from html import escape

from lxml import etree

from quoth.lib.documents.archive import Element
from quoth.lib.documents.html import ANCHOR
from quoth.lib.documents.html_source import FINISHED_PAGE
from quoth.lib.hosts.errors import Refused

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# lxml refuses to write these.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLAIN_TAGS = {
    "ac:layout-cell": "div",
    "ac:rich-text-body": "div",
    "ac:adf-content": "div",
    "ac:adf-fallback": "div",
    "ac:caption": "div",
    "ac:task-list": "ul",
    "ac:plain-text-body": "pre",
}
_SETTINGS = (
    *("ac:parameter", "ac:default-parameter", "ac:adf-attribute", "ac:adf-mark", "ac:placeholder"),
    *("ac:task-id", "ac:task-uuid", "ac:task-status"),
)
# Apps' macros whose text Confluence shows to only some of a page's readers.
_FOR_SOME_READERS = re.compile(
    r"(show|hide)-?(if|to|from)|visibility|restrict|conditional|secur|secret|encrypt"
)
_CALLOUTS = ("info", "note", "tip", "warning")
_INCLUDES = ("include", "excerpt-include", "multiexcerpt-include")
_TARGET_NAMES = ("ri:content-title", "ri:filename", "ri:value", "ri:space-key")


def storage_to_html(
    storage: str, names_of: Callable[[Collection[str]], Mapping[str, str]], *, is_cloud: bool = False
) -> bytes:
    """`names_of` gives the names of the people that the page mentions, by their ids."""
    text = _CDATA.sub(lambda found: escape(found[1]), _NOT_XML.sub("", storage))
    # An XML parser would know neither its entities nor its prefixes, and would lose all that follows a stray tag.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    body = etree.fromstring(f"<body>{text}".encode(), parser)[0]
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise Refused("A page is nested too deeply to be read.", "Simplify it in Confluence.")
    elements = list(body.iter(etree.Element))
    names = names_of({_account_id(each) for each in elements if each.tag == "ri:user"} - {""})
    # The innermost first, so that a macro finds its parts as HTML.
    for element in reversed(elements):
        _convert(element, names)
    for element in elements:
        if element.tag in _SETTINGS:
            element.clear(keep_tail=True)
        if ":" in str(element.tag):
            element.tag = "span"
    if is_cloud:
        _name_anchors(body)
    html: bytes = etree.tostring(body, method="html", encoding="utf-8")
    return FINISHED_PAGE.encode() + html


def _name_anchors(body: Element) -> None:
    """As Cloud's editor does: by the heading with hyphens for spaces, and a number if it has come before."""
    earlier = Counter[str]()
    for heading in body.iter("h1", "h2", "h3", "h4", "h5", "h6"):
        if name := "-".join(_NOT_XML.sub("", _text(heading)).split()):
            heading.set(ANCHOR, f"{name}.{earlier[name]}" if earlier[name] else name)
            earlier[name] += 1


def _convert(element: Element, names: Mapping[str, str]) -> None:
    match element.tag:
        case "ac:structured-macro" | "ac:macro":
            _macro(element)
        case "ri:user":
            _say(element, f"@{names.get(_account_id(element)) or 'someone'}")
        case "ri:page" | "ri:blog-post" | "ri:attachment" | "ri:url" | "ri:space":
            _say(element, next(filter(None, map(element.get, _TARGET_NAMES)), ""))
        case "ac:link":
            label = _text(_child(element, "ac:link-body")) or _text(
                _child(element, "ac:plain-text-link-body")
            )
            _say(element, label or _text(element) or element.get("ac:anchor", ""))
        case "ac:image":
            label = _text(_child(element, "div")) or element.get("ac:alt") or element.get("ac:title", "")
            _say(element, f" [Image: {label}] " if label else " ")
        case "ac:emoticon":
            # In tables, ticks and crosses are often the whole answer.
            symbol = element.get("ac:emoji-fallback", "")
            # Some are stored as escapes.
            is_usable = symbol and "\\" not in symbol
            _say(
                element,
                symbol
                if is_usable
                else element.get("ac:emoji-shortname") or f"({element.get('ac:name', '')})",
            )
        case "time" if not _text(element):
            _say(element, element.get("datetime", ""))
        case "ac:task":
            is_done = _text(_child(element, "ac:task-status")) == "complete"
            element.tag, element.text = "li", "[x] " if is_done else "[ ] "
        case "ac:adf-extension" if _FOR_SOME_READERS.search(_extension_key(element)):
            _say(element, "")
        case "ac:adf-extension" if (fallback := _child(element, "div")) is not None and _text(fallback):
            # It holds its text twice: for the new editor, and as HTML.
            element[:] = [fallback]
        case tag if tag in _PLAIN_TAGS:
            element.tag = _PLAIN_TAGS[tag]


def _macro(macro: Element) -> None:
    name = macro.get("ac:name", "").lower()
    parameters = {each.get("ac:name", ""): _text(each) for each in macro if each.tag in _SETTINGS}
    title = parameters.get("title", "")
    if _FOR_SOME_READERS.search(name):
        _say(macro, "")
    elif name in _INCLUDES:
        _say(
            macro,
            f" [Includes: {parameters.get('') or parameters.get('PageWithExcerpt') or 'another page'}] ",
        )
    elif name == "status":
        _say(macro, f" {title or parameters.get('colour', '')} ")
    elif name in ("view-file", "viewpdf", "viewdoc", "viewxls", "viewppt"):
        _say(macro, f" [Attachment: {parameters.get('name', '')}] ")
    elif (body := next(macro.iterchildren("div", "pre"), None)) is not None:
        label = ": ".join(filter(None, (name.capitalize() * (name in _CALLOUTS), title)))
        heading = etree.Element("p")
        heading.text = _NOT_XML.sub("", label)
        macro.tag, macro[:] = "div", [heading, body]
    else:
        # What the macro shows may be a parameter: an issue's key, a person, or a formula.
        _say(macro, parameters.get({"jira": "key", "profile": "user"}.get(name, "body"), ""))


def _extension_key(extension: Element) -> str:
    """The name of a macro that is stored in the new editor's form."""
    keys = (_text(each) for node in extension for each in node if each.get("key") == "extension-key")
    return next(keys, "").lower()


def _account_id(user: Element) -> str:
    return user.get("ri:account-id") or user.get("ri:userkey") or ""


def _child(element: Element, tag: str) -> Element | None:
    return next((child for child in element if child.tag == tag), None)


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def _say(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", _NOT_XML.sub("", text)
