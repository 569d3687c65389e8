"""Telling a web page's own content from the site's frame around it: menus, sidebars, footers and lists of links."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lxml import etree

from quoth.lib.documents.archive import Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# In letters and digits: what a sentence has at least.
LEAST_TEXT = 40
# A page with so many links, which make up so much of its text, is an index.
_INDEX_LINKS, _INDEX_SHARE = 20, 0.8
_LISTS = ("ul", "ol")
# What sites that have no landmarks call their frame.
_FRAME_NAME = re.compile(
    r"(?:(?:site|page|main|top)[-_]?)?(?:nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer)", re.I
)
# DocBook and Doxygen name theirs so, and put titles in it besides links.
_GENERATED_FRAMES = {"navheader", "navfooter", "navpath", "titlearea"}


class _Size(NamedTuple):
    letters: int
    linked_letters: int
    links: int
    links_to_other_pages: int
    headings: int

    @property
    def link_share(self) -> float:
        return self.linked_letters / max(1, self.letters)


def own_content(root: Element) -> Element:
    """The part that the page marks as its own, or else its body, emptied of what looks like the frame."""
    marked = [each for each, size in _measured(root, _is_main, outermost=True) if size.letters]
    is_marked = len(marked) == 1
    main = marked[0] if is_marked else next(root.iter("body"), root)
    frame = [each for each, size in _measured(main) if each is not main and _is_frame(each, size, is_marked)]
    for element in frame:
        element.clear(keep_tail=True)
    return main


def drop_index(main: Element) -> bool:
    """If it is an index, drop its lists of links. Returns whether it is one, and has no paragraph of its own."""
    *parts, (_, whole) = _measured(main, lambda each: each is main or each.tag in (*_LISTS, "table"))
    if whole.links < _INDEX_LINKS or whole.link_share <= _INDEX_SHARE:
        return False
    for element, size in parts:
        if size.link_share > _INDEX_SHARE:
            element.clear(keep_tail=True)
    paragraphs = _measured(main, lambda each: each.tag == "p")
    return not any(size.letters - size.linked_letters > LEAST_TEXT for _, size in paragraphs)


def letters_in(text: str | None) -> int:
    return sum(map(str.isalnum, text or ""))


def _is_main(element: Element) -> bool:
    return element.tag == "main" or element.get("role") == "main"


def _is_frame(element: Element, size: _Size, is_in_main: bool) -> bool:
    names = [element.get("id", ""), *element.get("class", "").split()]
    if _GENERATED_FRAMES.intersection(names):
        return True
    # A section about menus may have such a name too, but is not made of links.
    if size.link_share > 0.5 and any(map(_FRAME_NAME.fullmatch, names)):
        return True
    if element.tag in _LISTS:
        # The page's table of contents.
        return size.links > 2 and not size.links_to_other_pages and size.link_share > 0.95
    if element.get("role") in ("banner", "contentinfo", "complementary"):
        return not is_in_main or size.link_share > _INDEX_SHARE
    if element.tag not in ("header", "aside", "footer"):
        return False
    if next(element.iterancestors("article", "section", "blockquote", "figure"), None) is not None:
        return False
    if element.tag == "aside":
        # Unless it is made of links, it is a warning, a footnote or a remark.
        return size.link_share > (_INDEX_SHARE if is_in_main else 0.5)
    is_banner = not size.headings and (not is_in_main or size.link_share > _INDEX_SHARE)
    return element.tag == "footer" or is_banner


def _measured(
    top: Element, is_wanted: Callable[[Element], bool] = lambda _: True, *, outermost: bool = False
) -> Iterator[tuple[Element, _Size]]:
    """Elements with what each holds, the inner ones first. It takes one pass, however deeply they are nested."""
    letters = linked = links = outward = headings = open_links = 0
    opened: list[tuple[Element, tuple[int, ...]]] = []
    for event, element in etree.iterwalk(top, events=("start", "end")):
        target = element.get("href") if element.tag == "a" else None
        if event == "start":
            if is_wanted(element) and not (outermost and opened):
                opened.append((element, (letters, linked, links, outward, headings)))
            if target:
                links, open_links = links + 1, open_links + 1
                outward += not target.startswith("#")
            headings += element.tag in HEADINGS
            count = letters_in(element.text)
        else:
            if opened and opened[-1][0] is element:
                totals = zip((letters, linked, links, outward, headings), opened.pop()[1], strict=True)
                yield element, _Size(*(now - before for now, before in totals))
            open_links -= bool(target)
            count = letters_in(element.tail)
        letters += count
        linked += count if open_links else 0
