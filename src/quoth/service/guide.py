"""Reading Quoth's own guide, which needs no data folder."""

from dataclasses import dataclass

from quoth.base.errors import NotFound
from quoth.knowledge.guide.pages import MERGED_INTO, GuidePage, shipped_guide


@dataclass(frozen=True, slots=True)
class Guide:
    edition: str
    pages: list[GuidePage]


def read_guide() -> Guide:
    shipped = shipped_guide()
    return Guide(shipped.edition, list(shipped.pages.values()))


def read_guide_page(name: str) -> GuidePage:
    """`name` is the page's path, in any letter case, with or without its .md."""
    path = name.lower().removesuffix(".md") + ".md"
    page = shipped_guide().pages.get(MERGED_INTO.get(path, path))
    if page is None:
        raise NotFound(f"The guide has no page {name!r}.", "`quoth guide` lists them.")
    return page
