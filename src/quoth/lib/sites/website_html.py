"""A web page taken apart: its own content without the site's frame, its links, and what it asks of crawlers."""

import hashlib
import re
from dataclasses import dataclass
from html import escape
from typing import Literal

from lxml import etree

from quoth.lib.documents.archive import Element
from quoth.lib.documents.html import drop_unseen, own_css, page_title, parse_markup, text_of
from quoth.lib.sites.website_addresses import resolved

# In letters and digits. With fewer, a page that has scripts is taken to be a shell for them.
_LEAST_TEXT = 40
# A page with so many links, which make up so much of its text, is an index.
_INDEX_LINKS, _INDEX_SHARE = 20, 0.8
# A sign-in page says little else.
_MOST_TEXT_OF_SIGN_IN = 1000

_FRAME = etree.XPath(
    ".//*[self::footer or self::aside or self::header[not(.//h1)]][not(ancestor::article or ancestor::section)]"
    " | .//*[@role='banner' or @role='contentinfo' or @role='complementary']"
)
# What sites that have no landmarks call their frame.
_FRAME_NAME = re.compile(
    r"(?:(?:site|page|main|top)[-_]?)?(?:nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer)|nav(?:header|footer)",
    re.I,
)
# Those that the reader of HTML goes by. Others, such as a framework's, would make it take the page for a template.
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

    css = own_css(root)
    drop_unseen(root)
    main = _own_content(root)
    is_bare_index = _is_index(main) and not _keep_introduction(main)
    letters = _letters(main)
    is_only: Literal["navigation", "needs_javascript", "sign_in"] | None = None
    if asks_password and letters < _MOST_TEXT_OF_SIGN_IN and main.xpath(".//input[@type='password']"):
        is_only = "sign_in"
    elif has_scripts and letters < _LEAST_TEXT and not forwards and not main.xpath(".//h1 | .//p[text()]"):
        is_only = "needs_javascript"
    elif not letters or (forwards and letters < 5 * _LEAST_TEXT) or is_bare_index:
        is_only = "navigation"
    title = _title(root, main)
    return WebPage(title, _written(main, title, css), _digest(main), links, directives, is_only)


def _links(root: Element, address: str, forwards: list[str]) -> list[str]:
    base = resolved(address, next((each.get("href", "") for each in root.iter("base")), "")) or address
    written = [*forwards, *(frame.get("src", "") for frame in root.iter("frame"))]
    for link in root.iter("a", "area"):
        if "nofollow" not in link.get("rel", "").lower().split():
            written.append(link.get("href", "").partition("#")[0])
    return [found for each in dict.fromkeys(written) if each and (found := resolved(base, each))]


def _own_content(root: Element) -> Element:
    """The part that the page marks as its own, or else its body without what looks like the frame."""
    marked = [each for each in root.xpath("//main | //*[@role='main']") if _letters(each)]
    outermost = [each for each in marked if not any(above in marked for above in each.iterancestors())]
    main: Element = outermost[0] if len(outermost) == 1 else next(root.iter("body"), root)
    frame: list[Element] = _FRAME(main)
    if main in outermost:
        # Here, an aside is a footnote or a remark, unless it is made of links.
        frame = [each for each in frame if each.tag == "footer" or _link_share(each) > _INDEX_SHARE]
    frame += [each for each in main.iterdescendants(etree.Element) if _is_named_frame(each)]
    frame += [each for each in main.iter("ul", "ol") if _is_table_of_contents(each)]
    for element in frame:
        element.clear(keep_tail=True)
    return main


def _is_named_frame(element: Element) -> bool:
    names = [element.get("id", ""), *element.get("class", "").split()]
    # A section about menus may have such a name too, but is not made of links.
    return any(map(_FRAME_NAME.fullmatch, names)) and _link_share(element) > 0.5


def _is_table_of_contents(items: Element) -> bool:
    targets = [link.get("href", "") for link in items.iter("a")]
    return len(targets) > 2 and all(each.startswith("#") for each in targets) and _link_share(items) > 0.95


def _is_index(main: Element) -> bool:
    links = list(main.iter("a"))
    return len(links) >= _INDEX_LINKS and sum(map(_letters, links)) > _INDEX_SHARE * _letters(main)


def _keep_introduction(index: Element) -> bool:
    """Drop an index's lists of links. Returns whether it has a paragraph of its own besides."""
    for element in list(index.iter("ul", "ol", "table")):
        if _link_share(element) > _INDEX_SHARE:
            element.clear(keep_tail=True)
    return any(_letters(each) * (1 - _link_share(each)) > _LEAST_TEXT for each in index.iter("p"))


def _link_share(element: Element) -> float:
    linked = sum(_letters(link) for link in element.iter("a") if link.get("href"))
    return linked / max(1, _letters(element))


def _letters(element: Element) -> int:
    return sum(map(str.isalnum, etree.tostring(element, method="text", encoding="unicode", with_tail=False)))


def _title(root: Element, main: Element) -> str:
    """Its first heading, if its title repeats that. A title alone often has the site's name added."""
    title = page_title(root)
    headings = [" ".join(text_of(each).split()) for each in main.iter("h1")]
    is_its_own = bool(headings) and (main.tag != "body" or title.startswith(headings[0]) or not title)
    return (headings[0] if is_its_own else "") or title


def _written(main: Element, title: str, css: str) -> bytes:
    for element in main.iter(etree.Element):
        for name in set(element.attrib) - _KEPT_ATTRIBUTES:
            del element.attrib[name]
        # What is still here is a panel that a click shows, and its button may have gone with the frame.
        if element.get("style") and element.get("role") is None:
            element.set("role", "tabpanel")
    main.tag = "main"
    etree.strip_elements(main, "head", with_tail=False)
    body = etree.tostring(main, method="html", encoding="unicode", with_tail=False)
    top = f"<title>{escape(title)}</title><style>{css}</style>"
    return f"<!doctype html><html><head>{top}</head><body>{body}</body></html>".encode()


def _digest(main: Element) -> str:
    digest = hashlib.sha256()
    for element in main.iter(etree.Element):
        tail = "" if element is main else element.tail or ""
        # Whatever was dropped left an empty element, which may differ between copies of one page.
        if words := " ".join([element.text or "", element.get("alt", ""), tail]).split():
            digest.update(repr((element.tag, words)).encode())
    return digest.hexdigest()
