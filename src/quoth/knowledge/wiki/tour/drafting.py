"""A tour's pages: its table of contents, and one for each chapter."""

from collections.abc import Iterator

from quoth.knowledge.wiki.markup import link, plain
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.pages import PageDraft
from quoth.knowledge.wiki.tour.chapters import Chapter, Tour

OUTDATED = (
    "> **Out of date.** Lines that this section cites have changed. "
    "What rested on them is left out until a model rewrites it."
)
PARTLY_ERASED = "A file that this tour was made from has been erased, so chapters may be missing."


def drafts(material: Material, tour: Tour) -> Iterator[PageDraft]:
    if tour.chapters:
        yield _contents(material, tour)
        yield from map(_chapter, tour.chapters)


def coverage(tour: Tour) -> list[str]:
    """What the coverage page says of the tour."""
    if not (tour.plan or tour.chapters):
        return []
    files = {cited.lines.path for chapter in tour.chapters for cited in chapter.cited() if cited.holds}
    counts = {
        "Chapters of the tour": len(tour.chapters),
        "Files that it cites": len(files),
        "Chapters planned but not written": len(tour.unwritten),
        "Sections out of date": tour.outdated_sections,
        "Sentences and boxes of diagrams that failed verification": sum(c.dropped for c in tour.chapters),
    }
    return ["\n".join(f"- {name}: {count:,}" for name, count in counts.items() if count)]


def _contents(material: Material, tour: Tour) -> PageDraft:
    page = PageDraft(material.source_id, "tour", "", f"A tour of {material.name}")
    items = []
    for chapter in tour.chapters:
        page.has_seen(chapter.note().lines)
        items.append(f"- {link(plain(chapter.title), chapter.page_id)}")
        items += [
            f"  - {plain(section.heading)}{' *(out of date)*' * section.is_outdated}"
            for section in chapter.sections
            if section.heading
        ]
    page.add("\n".join(items))
    if tour.plan is None:
        page.add(PARTLY_ERASED)
    elif tour.unwritten:
        page.has_seen(tour.plan.seen)
        page.section("Not written yet", "\n".join(f"- {plain(each.title)}" for each in tour.unwritten))
    return page


def _chapter(chapter: Chapter) -> PageDraft:
    page = PageDraft(chapter.source_id, "chapter", chapter.key, chapter.title, "model")
    page.has_seen(chapter.note().lines)
    for section in chapter.sections:
        page.add(section.heading and f"## {plain(section.heading)}", OUTDATED * section.is_outdated)
        for block in section.blocks:
            if block.holds:
                page.add(block.with_markers(lambda cited: page.cite(cited.lines)))
    return page
