"""The contents tree that stands beside a page: its source's tour, guides, topics, folders and files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.knowledge.wiki import reading
from quoth.knowledge.wiki.pages import LEXICON, PageHead, PageKind, page_id
from quoth.knowledge.wiki.tour import chapters
from quoth.knowledge.wiki.views import View

# Under one folder, and of topics. Those left out are listed on the folder's page and the wiki's home.
MAX_SIBLINGS = 100

_TOPICS = ("topic", "decision", "digest")
_ELSEWHERE = ("tour", "chapter", "folder", "file", "subject", "coverage", *_TOPICS, *LEXICON)


@dataclass(frozen=True, slots=True)
class ContentsEntry:
    id: str
    kind: PageKind
    # For a folder or a file, its path within the folder above.
    title: str
    depth: int
    # Whether it is a chapter with a section that is out of date.
    is_outdated: bool


@dataclass(frozen=True, slots=True)
class WikiContents:
    """Each list is in reading order. Only the folders on the way to the page are opened."""

    tour: list[ContentsEntry]
    guides: list[ContentsEntry]
    topics: list[ContentsEntry]
    files: list[ContentsEntry]


def contents_of(db: Session, view: View, page: str) -> WikiContents:
    """A cross-source page has the contents of its first source."""
    if (here := view.head(page)) is None:
        [cited] = reading.read(db, view, page, locate=False).citations
        source_id, path = cited.source_id, cited.path
    else:
        source_id = here.source_id or here.dependencies[0].source_id
        path = here.title if here.kind in ("folder", "file") else ""
    heads = [
        head
        for head in view.listed()
        if head.source_id == source_id
        or (head.source_id is None and any(each.source_id == source_id for each in head.dependencies))
    ]
    heads.sort(key=lambda head: (head.kind != "overview", head.title.casefold()))

    front = view.readable(page_id(source_id, "tour", ""))
    tour = [_entry(front)] if front else []
    for chapter in chapters.load(db, source_id).chapters if front else ():
        if head := view.readable(chapter.page_id):
            tour.append(ContentsEntry(head.id, head.kind, head.title, 1, bool(chapter.outdated)))
    guides = [_entry(head) for head in heads if head.kind not in _ELSEWHERE]
    topics = [_entry(head) for head in _some([head for head in heads if head.kind in _TOPICS], page)]
    places = sorted((head for head in heads if head.kind in ("folder", "file")), key=lambda head: head.title)
    return WikiContents(tour, guides, topics, list(_below(places, "", path, 0)))


def _entry(head: PageHead) -> ContentsEntry:
    return ContentsEntry(head.id, head.kind, head.title, 0, False)


def _some(heads: Sequence[PageHead], *wanted: str) -> list[PageHead]:
    return [head for position, head in enumerate(heads) if position < MAX_SIBLINGS or head.id in wanted]


def _below(places: Sequence[PageHead], folder: str, path: str, depth: int) -> Iterator[ContentsEntry]:
    """`places` are all within the folder, by title. A folder's title ends in a slash, so its own follow it."""
    children: list[PageHead] = []
    for head in places:
        if not (children and children[-1].kind == "folder" and head.title.startswith(children[-1].title)):
            children.append(head)
    children.sort(key=lambda head: (head.kind != "folder", head.title.casefold()))
    on_the_way = [
        head.id
        for head in children
        if path == head.title or (head.kind == "folder" and path.startswith(head.title))
    ]
    for head in _some(children, *on_the_way):
        yield ContentsEntry(head.id, head.kind, head.title.removeprefix(folder), depth, False)
        if head.kind == "folder" and head.id in on_the_way:
            inside = [each for each in places if each is not head and each.title.startswith(head.title)]
            yield from _below(inside, head.title, path, depth + 1)
