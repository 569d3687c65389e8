"""Reading pages, their earlier versions and the passages that they cite, within limits."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from pydantic import with_config
from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.code_blocks import fenced
from quoth.base.errors import Conflict, InvalidInput, NotFound
from quoth.base.evidence import version_of
from quoth.base.lines import split_lines
from quoth.base.location import ShownLocator
from quoth.knowledge.wiki import markup, wording
from quoth.knowledge.wiki.notes import dependencies_of
from quoth.knowledge.wiki.pages import Author, Dependency, PageHead, PageKind, digest, page_id, passage_id
from quoth.knowledge.wiki.views import View
from quoth.knowledge.wiki.wording import Language
from quoth.lib.index import roles
from quoth.lib.index.chunks import chunks
from quoth.lib.index.outline import outline
from quoth.lib.llm.sizing import text_size
from quoth.platform.store.tables.wiki import WikiVersion

READ_TOKENS = 4000
MAX_TOKENS = 200_000
MAX_LINKS = 50
# For a file that is too large to be cut into chunks.
_PASSAGE_LINES = 40
_PASSAGE_CHARACTERS = 100_000
_PASSAGE_ID = re.compile(r"(src_[0-9a-f]{16})_([0-9a-f]{16})_([0-9]{1,9})")


@dataclass(frozen=True, slots=True)
class WikiPageInfo:
    id: str
    kind: PageKind
    title: str
    # None for a cross-source page.
    source_id: str | None
    sources: list[str]
    number: int
    written_by: Author
    is_held: bool
    is_stale: bool
    disagreements: int


@dataclass(frozen=True, slots=True)
class WikiCitation:
    marker: int
    source_id: str
    source: str
    path: str
    version: str
    start_line: int
    end_line: int
    locator: ShownLocator | None
    # The page that shows these lines. None once the file has changed.
    passage_id: str | None


@with_config(json_schema_serialization_defaults_required=True)
@dataclass(frozen=True, slots=True)
class WikiPageText:
    id: str
    info: WikiPageInfo
    # Markdown. `[label](wiki:ID)` links to a page, and `[N](cite:N)` is a citation.
    text: str
    version: str
    citations: list[WikiCitation]
    created_at: datetime | None = None
    start_line: int = 1
    # Where to carry on, if the token limit cut the text short.
    next_line: int | None = None
    links: list[WikiPageInfo] = field(default_factory=list)
    backlinks: list[WikiPageInfo] = field(default_factory=list)
    # For a page of the lexicon: where its name occurs now.
    uses: list[WikiCitation] = field(default_factory=list)
    may_edit: bool = False
    may_manage: bool = False
    # The numbers of the lines that people wrote. The others are the compiler's or a model's.
    own_lines: list[int] = field(default_factory=list)
    # For feedback on this version. A passage has none.
    reference: str | None = None


@dataclass(frozen=True, slots=True)
class WikiFollowed:
    pages: list[WikiPageText]
    truncated: bool


def no_such_page() -> NotFound:
    return NotFound("There is no such wiki page.", "It may have gone with a change to its source.")


def info_of(view: View, head: PageHead) -> WikiPageInfo:
    names = [view.sources[each].name for each in dict.fromkeys(d.source_id for d in head.dependencies)]
    return WikiPageInfo(
        id=head.id,
        kind=head.kind,
        title=head.title,
        source_id=head.source_id,
        sources=names,
        number=head.number,
        written_by=head.written_by,
        is_held=head.is_held,
        is_stale=view.is_stale(head.id),
        disagreements=head.disagreements,
    )


def read(
    db: Session, view: View, page: str, number: int | None = None, *, locate: bool = True
) -> WikiPageText:
    """A whole page, or with `number` one of its versions."""
    if passage := _PASSAGE_ID.fullmatch(page):
        return _passage(view, passage[1], passage[2], int(passage[3]))
    if (head := view.head(page)) is None:
        raise no_such_page()
    if number is None and not view.readable(page):
        raise Conflict(
            "This page is stale: a file that it rests on has changed.",
            "It returns when the wiki has been built again.",
            code="wiki_stale",
        )
    row = db.scalar(
        select(WikiVersion).filter_by(page_id=page, number=head.number if number is None else number)
    )
    used = dependencies_of(db, [row.id]).get(row.id) if row else None
    if row is None or not used or not view.may_see(used):
        raise no_such_page()
    citations = [
        citation(view, marker, used[position].lines(first, last), locate=locate)
        for marker, (position, first, last) in enumerate(row.citations["lines"], 1)
    ]
    shown = replace(head, title=row.title, number=row.number, dependencies=tuple(used))
    info = replace(
        info_of(view, shown),
        written_by=row.written_by,  # type: ignore[arg-type]
        is_stale=view.is_stale(page) if row.number == head.number else not all(map(view.is_current, used)),
    )
    links = [info_of(view, linked) for linked in map(view.readable, row.links) if linked]
    own = [position + 1 for position in row.citations.get("own", ())]
    return WikiPageText(
        page, info, row.text, row.version, citations, row.created_at, links=links, own_lines=own
    )


def citation(view: View, marker: int, lines: Dependency, *, locate: bool = True) -> WikiCitation:
    source_id, path, first, last = lines.source_id, lines.path, lines.start_line, lines.end_line
    locator = passage = None
    if view.is_current(lines):
        contents, passage = view.contents[source_id], passage_id(source_id, path, first)
        if locate and (entry := contents.manifest.entries[path]).is_converted:
            locator = contents.source_files.document(path, entry).locate(first, last)
    name = view.sources[source_id].name
    return WikiCitation(marker, source_id, name, path, lines.version, first, last, locator, passage)


def backlinks(view: View, page: str) -> list[WikiPageInfo]:
    linking = sorted(
        (h for h in view.listed() if page in h.links), key=lambda h: (h.kind != "folder", h.title)
    )
    return [info_of(view, head) for head in linking[:MAX_LINKS]]


def translated(page: WikiPageText, language: Language) -> WikiPageText:
    """With the compiler's headings and other fixed words in this language."""
    text = wording.page_in(language, page.text, [number - 1 for number in page.own_lines])
    title = page.info.title
    if page.info.kind in ("tour", "coverage") and 1 not in page.own_lines:
        title = wording.line_in(language, f"# {title}").removeprefix("# ")
    return replace(page, text=text, info=replace(page.info, title=title))


def limited(page: WikiPageText, start_line: int, max_tokens: int) -> WikiPageText:
    """As many whole lines as fit. Only a first line that is too long alone is cut."""
    lines, room = split_lines(page.text), checked_tokens(max_tokens)
    if not 1 <= start_line <= len(lines):
        raise InvalidInput(f"The page has {len(lines)} lines.", code="range_outside_file")
    taken: list[str] = []
    for line in lines[start_line - 1 :]:
        if (room := room - tokens_of(f"{line}\n")) < 0:
            # No character counts as more than three tokens.
            taken = taken or [line[: max(0, max_tokens // 3 - 1)]]
            break
        taken.append(line)
    end = start_line + len(taken)
    text = "".join(f"{line}\n" for line in taken)
    return replace(page, text=text, start_line=start_line, next_line=end if end <= len(lines) else None)


def follow(db: Session, view: View, start: str, depth: int, max_pages: int, max_tokens: int) -> WikiFollowed:
    """The fresh pages that a page links to, nearest first, each with an even share of the tokens."""
    if not (1 <= depth <= 3 and 1 <= max_pages <= MAX_LINKS):
        raise InvalidInput(f"Links are followed 1 to 3 steps deep, to 1 to {MAX_LINKS} pages.")
    frontier = [link.id for link in read(db, view, start).links]
    found: dict[str, None] = {}
    for _ in range(depth):
        heads = (view.head(page) for page in frontier if page != start and page not in found)
        fresh = [head for head in heads if head and not view.is_stale(head.id)]
        found |= dict.fromkeys(head.id for head in fresh)
        frontier = [] if len(found) > max_pages else [page for head in fresh for page in head.links]
    chosen = list(found)[: min(max_pages, checked_tokens(max_tokens) // 20)]
    pages = [limited(read(db, view, page), 1, max_tokens // len(chosen)) for page in chosen]
    return WikiFollowed(pages, len(found) > len(chosen) or any(page.next_line for page in pages))


def tokens_of(text: str) -> int:
    return text_size(text).tokens


def checked_tokens(max_tokens: int) -> int:
    if not 20 <= max_tokens <= MAX_TOKENS:
        raise InvalidInput(f"The token limit is 20 to {MAX_TOKENS:,}.")
    return max_tokens


def spans_of(path: str, text: str) -> list[tuple[int, int]]:
    if cut := chunks(path, text, outline(path, text)):
        return [(chunk.start_line, chunk.end_line) for chunk in cut]
    count = len(split_lines(text))
    return [(line, min(count, line + _PASSAGE_LINES - 1)) for line in range(1, count + 1, _PASSAGE_LINES)]


def span_at(spans: Sequence[tuple[int, int]], line: int) -> int:
    return max(0, bisect_right(spans, line, key=lambda span: span[0]) - 1)


def quoted(path: str, lines: Iterable[str]) -> str:
    suffix = roles.suffix(path)
    language = suffix if suffix.isalnum() and suffix != "mermaid" and not roles.is_prose(path) else ""
    return fenced("\n".join(lines)[:_PASSAGE_CHARACTERS], language)


def _passage(view: View, source_id: str, path_digest: str, line: int) -> WikiPageText:
    contents = view.contents.get(source_id)
    path = next((path for path in contents.files if digest(path) == path_digest), None) if contents else None
    if contents is None or path is None:
        raise no_such_page()
    entry = contents.manifest.entries[path]
    text = contents.source_files.text(entry)
    lines, spans = split_lines(text), spans_of(path, text)
    if not spans or line > len(lines):
        raise no_such_page()
    position = span_at(spans, line)
    first, last = spans[position]
    cited = citation(
        view, 1, Dependency(source_id, path, str(entry.key), entry.blob, version_of(text), first, last)
    )
    title = markup.one_line(f"{path}, lines {first}\u2013{last}")
    file = view.readable(page_id(source_id, "file", path))
    steps = [
        markup.link(label, passage_id(source_id, path, spans[position + step][0]))
        for label, step in (("Previous", -1), ("Next", 1))
        if 0 <= position + step < len(spans)
    ]
    steps += [markup.link("Outline", file.id)] if file else []
    where = markup.plain(str(cited.locator or "")) or "The original text"
    blocks = [f"# {markup.plain(title)}", f"{where} [1](cite:1)", quoted(path, lines[first - 1 : last])]
    written = "\n\n".join([*blocks, " · ".join(steps)]).rstrip() + "\n"
    info = WikiPageInfo(
        id=passage_id(source_id, path, first),
        kind="passage",
        title=title,
        source_id=source_id,
        sources=[cited.source],
        number=1,
        written_by="compiler",
        is_held=False,
        is_stale=False,
        disagreements=0,
    )
    return WikiPageText(
        info.id, info, written, version_of(written), [cited], links=[info_of(view, file)] if file else []
    )
