"""A web page taken apart: its own content without the site's frame, its links, and what it asks of crawlers."""

import hashlib
import re
from dataclasses import dataclass
from html import escape
from typing import Literal
from urllib.parse import unquote

from lxml import etree

from quoth.lib.documents.archive import Element
from quoth.lib.documents.html import ANCHOR, drop_unseen, own_css, page_title, parse_markup, text_of
from quoth.lib.documents.html_source import FINISHED_PAGE
from quoth.lib.documents.writer import squash
from quoth.lib.sites.website_addresses import resolved
from quoth.lib.sites.website_frame import HEADINGS, LEAST_TEXT, drop_index, letters_in, own_content

# In letters and digits. A sign-in page says little else.
_MOST_TEXT_OF_SIGN_IN = 1000
# How far above its heading a section's id may be. DocBook wraps one in three more elements.
_MOST_WRAPPERS = 4
_LONGEST_ANCHOR = 300
# Those that the reader of HTML goes by.
_KEPT_ATTRIBUTES = {
    *("alt", "colspan", "rowspan", "start", "href", "class", "style", "role"),
    *("name", "value", "type", "checked", "selected", "disabled"),
}
_REFRESH = re.compile(r"\s*\d+\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)


@dataclass(frozen=True, slots=True)
class WebPage:
    title: str
    # As HTML, in UTF-8.
    content: bytes
    # Of its text and structure alone.
    digest: str
    links: list[str]
    # The values of its robots tags.
    directives: list[str]
    is_only: Literal["navigation", "needs_javascript", "sign_in"] | None


def take_apart(markup: str, address: str, agent: str) -> WebPage:
    root = parse_markup(markup)
    if root is None:
        return WebPage("", b"", "", [], [], "navigation")
    metas = {meta: (meta.get("name") or meta.get("http-equiv") or "").lower() for meta in root.iter("meta")}
    directives = [meta.get("content", "") for meta, name in metas.items() if name in ("robots", agent)]
    refreshes = (_REFRESH.match(meta.get("content", "")) for meta, name in metas.items() if name == "refresh")
    forwards = [match[1] for match in refreshes if match]
    links = _links(root, address, forwards)
    has_scripts = next(root.iter("script"), None) is not None
    asks_password = any(field.get("type", "").lower() == "password" for field in root.iter("input"))

    css, title = own_css(root), page_title(root)
    anchors = {heading: _take_anchor(heading) for heading in list(root.iter(*HEADINGS))}
    drop_unseen(root)
    etree.strip_elements(root, "head", with_tail=False)
    main = own_content(root)
    is_bare_index = drop_index(main)
    letters = sum(map(letters_in, main.itertext()))
    is_only: Literal["navigation", "needs_javascript", "sign_in"] | None = None
    if asks_password and letters < _MOST_TEXT_OF_SIGN_IN and main.xpath(".//input[@type='password']"):
        is_only = "sign_in"
    elif has_scripts and letters < LEAST_TEXT and not forwards and not main.xpath(".//h1 | .//p[text()]"):
        is_only = "needs_javascript"
    elif not letters or (forwards and letters < 5 * LEAST_TEXT) or is_bare_index:
        is_only = "navigation"
    if (first := next(main.iter("h1"), None)) is not None:
        # Its section is the whole page.
        anchors[first] = ""
        # A title alone often has the site's name added.
        if (heading := text_of(first)) and (main.tag != "body" or title.startswith(heading) or not title):
            title = heading
    return WebPage(title, _written(main, title, css, anchors), _digest(main), links, directives, is_only)


def _links(root: Element, address: str, forwards: list[str]) -> list[str]:
    base = resolved(address, next((each.get("href", "") for each in root.iter("base")), "")) or address
    written = [*forwards, *(frame.get("src", "") for frame in root.iter("frame"))]
    for link in root.iter("a", "area"):
        if "nofollow" not in link.get("rel", "").lower().split():
            written.append(link.get("href", "").partition("#")[0])
    return [found for each in dict.fromkeys(written) if each and (found := resolved(base, each))]


def _take_anchor(heading: Element) -> str:
    """What a link to its section ends in, or nothing. Its permalink, which is only a symbol, is taken out."""
    found = [heading.get("id")]
    for link in heading.xpath("a | */a"):
        found += (link.get("id"), link.get("name"))
        if link.get("href", "").startswith("#") and not any(map(letters_in, link.itertext())):
            found.append(unquote(link.get("href", "")[1:]))
            link.clear(keep_tail=True)
    element = heading
    for _ in range(_MOST_WRAPPERS):
        if (before := element.getprevious()) is not None:
            if not (len(before) or letters_in(before.text) or letters_in(before.tail)):
                found += (before.get("id"), before.get("name"))
            break
        if (parent := element.getparent()) is None or letters_in(parent.text):
            break
        found.append((element := parent).get("id"))
    return next((each for each in found if each and len(each) <= _LONGEST_ANCHOR and each.isprintable()), "")


def _written(main: Element, title: str, css: str, anchors: dict[Element, str]) -> bytes:
    for element in main.iter(etree.Element):
        # lxml reads names and values that it refuses to delete or to write.
        kept = [(name, squash(value)) for name, value in element.items() if name in _KEPT_ATTRIBUTES]
        element.attrib.clear()
        for name, value in kept:
            element.set(name, value if value.isprintable() else "".join(filter(str.isprintable, value)))
        # What is still here is a panel that a click shows, and its button may have gone with the frame.
        if element.get("style") and element.get("role") is None:
            element.set("role", "tabpanel")
        if anchor := anchors.get(element):
            element.set(ANCHOR, anchor)
    main.tag = "main"
    body = etree.tostring(main, method="html", encoding="unicode", with_tail=False)
    return f"{FINISHED_PAGE}<title>{escape(title)}</title><style>{css}</style><body>{body}</body>".encode()


def _digest(main: Element) -> str:
    digest = hashlib.sha256()
    for element in main.iter(etree.Element):
        tail = "" if element is main else element.tail or ""
        # Whatever was dropped left an empty element, which may differ between copies of one page.
        if words := " ".join([element.text or "", element.get("alt", ""), tail]).split():
            digest.update(repr((element.tag, words)).encode())
    return digest.hexdigest()
