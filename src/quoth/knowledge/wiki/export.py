"""The wiki as Markdown files whose links work with no server."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from quoth.base.errors import Conflict, NotFound
from quoth.base.files import write_atomically
from quoth.base.lines import split_lines
from quoth.knowledge.wiki import markup, reading
from quoth.knowledge.wiki.markup import plain
from quoth.knowledge.wiki.pages import LEXICON, PageHead, digest, passage_id
from quoth.knowledge.wiki.reading import WikiCitation, WikiPageText
from quoth.knowledge.wiki.uses import Uses
from quoth.knowledge.wiki.views import View
from quoth.platform.store.database import Database

RECORD = ".quoth-wiki.json"

_STALE = "> **Stale.** A file that this page rests on has changed since."
_WRITTEN_BY = {
    "compiler": "Compiled from the sources.",
    "model": "Written by a model: check the citations.",
    "person": "Edited by a person.",
}
_GROUPS = {
    "Tours": ("tour",),
    "Overviews": ("overview",),
    "Topics and decisions": ("topic", "decision", "digest", "coverage"),
    "Subjects": ("subject",),
    "Lexicon": LEXICON,
}


class Export:
    def __init__(self, database: Database, view: View, uses: Uses) -> None:
        self._database = database
        self._view = view
        self._uses = uses
        listed = {head.id: head for head in view.listed()}
        # With those that a cross-source page covers, if something links to them.
        linked = (view.readable(page) for head in listed.values() for page in head.links)
        self._heads = listed | {head.id: head for head in linked if head}
        used = (lines for head in self._heads.values() for lines in head.dependencies)
        files = dict.fromkeys(lines[:2] for lines in used if not lines.is_only_seen)
        # The files whose passages can be linked to, by the start of those passages' ids.
        self._files = {_file_part(passage_id(*file, 0)): file for file in files if self._exists(*file)}
        self._spans: dict[str, list[tuple[int, int]]] = {}

    def files(self) -> Iterator[tuple[str, str]]:
        """Each path with its text. A path has only letters, digits and hyphens, and never comes from a source."""
        for name in list(self._files):
            yield self._text_of(name)
        written = []
        for head in self._heads.values():
            try:
                with self._database.read() as db:
                    page = reading.read(db, self._view, head.id, head.number)
            except NotFound:
                continue
            uses = self._uses.of(self._view, head)
            written.append(head)
            yield self._path(head), self._page(head, page, uses)
        yield "index.md", self._index(written)

    def _exists(self, source_id: str, path: str) -> bool:
        return path in self._view.contents[source_id].files

    def _folder(self, source_id: str | None) -> str:
        name = self._view.sources[source_id].name if source_id else ""
        return f"{markup.slug(name, 30)}-{source_id[-6:]}" if source_id else "across-sources"

    def _path(self, head: PageHead) -> str:
        return f"{self._folder(head.source_id)}/{head.path}"

    def _text_path(self, name: str) -> str:
        source_id, path = self._files[name]
        return f"{self._folder(source_id)}/text/{markup.slug(path)}-{digest(path)[:10]}.md"

    def _text_of(self, name: str) -> tuple[str, str]:
        source_id, path = self._files[name]
        contents = self._view.contents[source_id]
        entry = contents.manifest.entries[path]
        document = contents.source_files.document(path, entry)
        lines = split_lines(document.text)
        self._spans[name] = spans = reading.spans_of(path, document.text)
        blocks = [f"# {plain(path)}", f"The original text, from {plain(self._view.sources[source_id].name)}."]
        for first, last in spans:
            where = plain(str(document.locate(first, last) or "")) if entry.is_converted else ""
            blocks += [f"## Lines {first}-{last}", where, reading.quoted(path, lines[first - 1 : last])]
        return self._text_path(name), "\n\n".join(filter(None, blocks)) + "\n"

    def _address(self, page_id: str | None, start: str) -> str | None:
        if page_id in self._heads:
            return _relative(self._path(self._heads[page_id]), start)
        name, _, line = (page_id or "").rpartition("_")
        if not (spans := self._spans.get(name)) or not line.isdecimal():
            return None
        first, last = spans[reading.span_at(spans, int(line))]
        return f"{_relative(self._text_path(name), start)}#lines-{first}-{last}"

    def _page(self, head: PageHead, page: WikiPageText, uses: Sequence[WikiCitation]) -> str:
        here = posixpath.dirname(self._path(head))
        cited = {str(each.marker): each.passage_id for each in page.citations}

        def address(scheme: str, target: str) -> str | None:
            return self._address(cited.get(target) if scheme == "cite" else target, here)

        def place(each: WikiCitation) -> str:
            where = f" ({each.locator})" if each.locator else ""
            label = plain(f"{each.source}: {each.path}, lines {each.start_line}-{each.end_line}{where}")
            if each.passage_id is None:
                return f"{label}, since changed"
            return f"[{label}]({link})" if (link := self._address(each.passage_id, here)) else label

        text = _without_html(page.text) if page.own_lines else page.text
        # First, where nothing that a person wrote can swallow it.
        blocks = [_STALE * page.info.is_stale, markup.relinked(text, address).rstrip()]
        if uses:
            blocks += ["## Used in", "\n".join(f"- {place(each)}" for each in uses)]
        if page.citations:
            blocks += ["## Citations", "\n".join(f"{each.marker}. {place(each)}" for each in page.citations)]
        woven = " With people's edits." * (page.info.is_held and page.info.written_by != "person")
        blocks.append(
            f"{_WRITTEN_BY[page.info.written_by]}{woven} Version {head.number}. [Index](../../index.md)"
        )
        return "\n\n".join(filter(None, blocks)) + "\n"

    def _index(self, heads: Sequence[PageHead]) -> str:
        groups = {title: [h for h in heads if h.kind in kinds] for title, kinds in _GROUPS.items()}
        groups = {
            "Tours": [],
            "Overviews": [],
            "Disagreements": [h for h in heads if h.disagreements],
        } | groups
        groups["Edited"] = [head for head in heads if head.is_held]
        blocks = ["# Wiki"]
        for title, members in groups.items():
            ordered = sorted(members, key=lambda head: head.title.casefold())
            items = [f"- [{plain(head.title)}]({_relative(self._path(head), '.')})" for head in ordered]
            blocks += [f"## {title}", "\n".join(items)] if items else []
        return "\n\n".join(blocks) + "\n"


def write_to(folder: Path, files: Iterable[tuple[str, str]]) -> int:
    """Into a new or empty folder, or over an earlier export, of which only the files that it wrote are touched."""
    record = folder / RECORD
    if folder.exists() and not record.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise Conflict(
            f"{folder} is in use, and is not an export of a wiki.", "Choose a new or empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    root, earlier, written = folder.resolve(), _recorded(record), list[str]()

    def inside(name: str) -> Path | None:
        # A server's zip gives the names too, and an absolute one would replace the root.
        file = root / name
        return (
            file if file.resolve() == file and file.is_relative_to(root) and ".." not in file.parts else None
        )

    try:
        for name, text in files:
            if (file := inside(name)) is None:
                raise Conflict(f"{root / name} leads through a link.", "Choose a new or empty folder.")
            file.parent.mkdir(parents=True, exist_ok=True)
            written.append(name)
            file.write_bytes(text.encode(errors="replace"))
        for name in earlier.difference(written):
            if (file := inside(name)) and file.suffix == ".md":
                file.unlink(missing_ok=True)
        earlier = set()
    finally:
        write_atomically(record, json.dumps(sorted(earlier.union(written))).encode(), durable=False)
    return len(written)


def _without_html(text: str) -> str:
    """The web app shows a person's HTML and images as text, and so must whatever opens the export."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    types = {each.type for token in tokens for each in (token, *(token.children or ()))}
    if types.isdisjoint(("html_block", "html_inline", "image")):
        return text
    return text.replace("<", "&lt;").replace("![", "&#33;[")


def _recorded(record: Path) -> set[str]:
    try:
        return set(map(str, json.loads(record.read_bytes())))
    except (OSError, ValueError, TypeError):
        return set()


def _file_part(passage: str) -> str:
    return passage.rpartition("_")[0]


def _relative(path: str, start: str) -> str:
    return quote(posixpath.relpath(f"/{path}", f"/{start}"))
