"""Which pages a person may see now, and which of those are fresh. Every read starts here."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.sequences import in_groups
from quoth.knowledge.sources.manifest import WITHHELD
from quoth.knowledge.sources.storage import Contents, Storage
from quoth.knowledge.wiki import markup, weaving
from quoth.knowledge.wiki.notes import DEPENDENCY
from quoth.knowledge.wiki.pages import Author, Dependency, PageHead, PageKind, digest, path_of
from quoth.knowledge.wiki.publishing import IS_PRESENT
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.wiki import Wiki, WikiDependency, WikiPage, WikiVersion

CACHED = 1024

Value = TypeVar("Value")


class PageCorpus:
    """Pages in the shape that the search library takes. A page's text is loaded only when it is asked for."""

    def __init__(self, database: Database, heads: Iterable[PageHead]) -> None:
        self._database = database
        self.heads = {head.path: head for head in heads}
        self.files = {path: head.key for path, head in self.heads.items()}

    @cached_property
    def identity(self) -> str:
        return digest(sorted(self.files.items()))

    @property
    def source_ids(self) -> frozenset[str]:
        """The sources that the pages were made from."""
        return frozenset(lines.source_id for head in self.heads.values() for lines in head.dependencies)

    def only(self, is_wanted: Callable[[PageHead], bool]) -> "PageCorpus":
        return PageCorpus(self._database, filter(is_wanted, self.heads.values()))

    def markdown(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        for group in in_groups(list(paths)):
            wanted = WikiVersion.id.in_([self.heads[path].version_id for path in group])
            with self._database.read() as db:
                texts = dict(db.execute(select(WikiVersion.id, WikiVersion.text).where(wanted)).all())
            for path in group:
                if (text := texts.get(self.heads[path].version_id)) is None:
                    # A sync erases pages at once. With this code, a running answer goes on from its sources.
                    raise Unavailable(
                        "A wiki page went stale meanwhile.",
                        "Ask again, or use the sources.",
                        code="target_unavailable",
                    )
                yield path, self.heads[path].usable(text)

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Line for line the same, without the links and escapes that a search should not match."""
        return ((path, markup.readable(text)) for path, text in self.markdown(paths))


@dataclass(frozen=True)
class VisibleWiki:
    """One knowledge base's pages, for someone with these of its sources."""

    knowledge_base_id: str
    # All whose sources they may see, stale or not.
    heads: Mapping[str, PageHead]
    stale: frozenset[str]
    # The fresh pages, less each source's own page on a subject that a cross-source page covers.
    # And the lines that still hold on the stale ones that outlast changes.
    corpus: PageCorpus


@dataclass(frozen=True)
class View:
    """The wiki as one person may see it at one moment. Whoever holds one has been authorised for it."""

    actor: Actor
    sources: Mapping[str, Source]
    contents: Mapping[str, Contents]
    wikis: Sequence[VisibleWiki]

    def listed(self) -> list[PageHead]:
        """The pages to browse and export: those that searches see, and released edits that no compile has replaced."""
        stale = (wiki.heads[page] for wiki in self.wikis for page in wiki.stale)
        released = [head for head in stale if head.written_by == "person" and not head.is_held]
        return [*(head for wiki in self.wikis for head in wiki.corpus.heads.values()), *released]

    def head(self, page_id: str) -> PageHead | None:
        return next((wiki.heads[page_id] for wiki in self.wikis if page_id in wiki.heads), None)

    def is_stale(self, page_id: str) -> bool:
        return any(page_id in wiki.stale for wiki in self.wikis)

    def outlasts_changes(self, page_id: str) -> bool:
        return (head := self.head(page_id)) is not None and head.outlasts_changes

    def readable(self, page_id: str) -> PageHead | None:
        head = self.head(page_id)
        return (
            head
            if head and (head.outlasts_changes or head.written_by == "person" or not self.is_stale(page_id))
            else None
        )

    def may_see(self, dependencies: Iterable[Dependency]) -> bool:
        return all(_may_see(self.contents, each) for each in dependencies)

    def is_current(self, lines: Dependency) -> bool:
        return _is_current(self.contents, lines)


class Views:
    """Makes each person's `View`, and keeps what it loads until a wiki or a source changes."""

    def __init__(self, database: Database, storage: Storage) -> None:
        self._database = database
        self._storage = storage
        self._lock = threading.Lock()
        self._cache: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()

    def view(self, db: Session, actor: Actor) -> View:
        """The pages whose every source the actor may read. With nothing changed since last time, two queries."""
        return self.view_of(db, actor, sources_for(db, actor, "read"))

    def view_of(self, db: Session, actor: Actor, authorised: Iterable[Source]) -> View:
        """The pages that rest on these sources alone.

        They count as fresh by these rows' manifests, even if the sources have moved on since.
        """
        sources = {source.id: source for source in authorised if source.manifest is not None}
        contents = {s.id: self._contents(s) for s in sources.values()}
        of_sources = Wiki.knowledge_base_id.in_({source.knowledge_base_id for source in sources.values()})
        generations = (
            select(Wiki.knowledge_base_id, Wiki.generation).where(of_sources).order_by(Wiki.knowledge_base_id)
        )
        wikis = []
        for base_id, generation in db.execute(generations).all():
            own = {s.id: contents[s.id] for s in sources.values() if s.knowledge_base_id == base_id}
            wikis.append(self._visible_wiki(db, base_id, generation, own))
        return View(actor, sources, contents, wikis)

    def whole(self, db: Session, base_id: str, *, embeddable: bool = False) -> PageCorpus:
        """For the index, which is only ever consulted through someone's view."""
        generation = db.scalar(select(Wiki.generation).filter_by(knowledge_base_id=base_id)) or 0
        sources = db.scalars(
            select(Source).filter_by(knowledge_base_id=base_id).where(Source.manifest.is_not(None))
        )
        contents = {s.id: self._contents(s) for s in sources if s.embed or not embeddable}
        wiki = self._visible_wiki(db, base_id, generation, contents)
        return PageCorpus(
            self._database, (h for h in wiki.heads.values() if h.is_held or h.id not in wiki.stale)
        )

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()

    def _contents(self, source: Source) -> Contents:
        return Contents(self._storage.files_of(source.id, source.kind), str(source.manifest))

    def _visible_wiki(
        self, db: Session, base_id: str, generation: int, contents: Mapping[str, Contents]
    ) -> VisibleWiki:
        def build() -> VisibleWiki:
            every = self._cached(base_id, generation, lambda: _load_heads(db, base_id))
            heads = {h.id: h for h in every if all(_may_see(contents, each) for each in h.dependencies)}
            stale = {
                h.id for h in heads.values() if not all(_is_current(contents, d) for d in h.dependencies)
            }
            # An edit that was released is no longer meant to stand for its page.
            stale |= {h.id for h in heads.values() if h.written_by == "person" and not h.is_held}
            fresh = [head for head in heads.values() if head.id not in stale]
            lasting = [head for head in heads.values() if head.outlasts_changes and head.id in stale]
            noted = _down_to_usable_lines(db, lasting, contents)
            heads |= {head.id: head for head in noted}
            covered = {head.topic for head in fresh if head.source_id is None}
            shown = (h for h in fresh if h.source_id is None or h.is_held or h.topic not in covered)
            return VisibleWiki(base_id, heads, frozenset(stale), PageCorpus(self._database, [*shown, *noted]))

        state = (generation, *(each.identity for each in contents.values()))
        return self._cached((base_id, *contents), state, build)

    def _cached(self, key: Hashable, state: Hashable, build: Callable[[], Value]) -> Value:
        with self._lock:
            entry = self._cache.get(key)
        if entry is None or entry[0] != state:
            entry = state, build()
        with self._lock:
            self._cache[key] = entry
            self._cache.move_to_end(key)
            while len(self._cache) > CACHED:
                self._cache.popitem(last=False)
        return cast(Value, entry[1])


def _may_see(contents: Mapping[str, Contents], lines: Dependency) -> bool:
    if lines.source_id not in contents:
        return False
    entry = contents[lines.source_id].manifest.entries.get(lines.path)
    return entry is None or entry.skipped not in WITHHELD


def _is_current(contents: Mapping[str, Contents], lines: Dependency) -> bool:
    return lines.is_only_seen or contents[lines.source_id].files.get(lines.path) == lines.key


def _down_to_usable_lines(
    db: Session, heads: Sequence[PageHead], contents: Mapping[str, Contents]
) -> list[PageHead]:
    """Stale pages, each with what searches may still use of it.

    That is its title and what people wrote, and in a chapter also what cites no file that has changed.
    """
    found = []
    for group in in_groups(heads):
        by_version = {head.version_id: head for head in group}
        rows = select(WikiVersion.id, WikiVersion.text, WikiVersion.citations)
        for version_id, text, citations in db.execute(rows.where(WikiVersion.id.in_(by_version))):
            head, pieces = by_version[version_id], weaving.pieces_of(text, citations.get("own", ()))
            usable = [piece for piece in pieces if piece.is_own or piece.is_title]
            if head.kind == "chapter":
                changed = {
                    str(marker)
                    for marker, (position, _, _) in enumerate(citations["lines"], 1)
                    if not _is_current(contents, head.dependencies[position])
                }
                usable += _citing_none(changed, pieces)
            positions = frozenset(position for piece in usable for position in piece.positions)
            found.append(replace(head, usable_lines=None if weaving.is_all_own(pieces) else positions))
    return found


def _citing_none(markers: set[str], pieces: Sequence[weaving.Piece]) -> Iterator[weaving.Piece]:
    for piece, following in zip(pieces, [*pieces[1:], pieces[-1]], strict=True):
        # A diagram's citations are in the line under it.
        citing = following if piece.text.startswith("```") else piece
        if markers.isdisjoint(markup.markers_in(citing.text)):
            yield piece


def _load_heads(db: Session, base_id: str) -> list[PageHead]:
    page, version = WikiPage, WikiVersion
    # One statement, since on PostgreSQL a second could see a page without its dependencies.
    columns = (page.id, page.source_id, page.kind, page.topic, page.is_held, version.id, version.title)
    more = (version.number, version.version, version.written_by, version.disagreements)
    query = (
        select(*columns, *more, *DEPENDENCY).select_from(page).join(version, IS_PRESENT).join(WikiDependency)
    )
    rows = db.connection().execute(query.where(page.knowledge_base_id == base_id).order_by(WikiDependency.id))
    found: dict[tuple[Any, ...], list[Dependency]] = {}
    width = len(columns) + len(more)
    for row in rows:
        found.setdefault(tuple(row[:width]), []).append(Dependency._make(row[width:]))
    linking = (
        select(version.id, version.links).join(page, IS_PRESENT).where(page.knowledge_base_id == base_id)
    )
    links = dict(db.execute(linking).all())
    return [
        PageHead(
            id=page_id,
            knowledge_base_id=base_id,
            source_id=source_id,
            kind=cast(PageKind, kind),
            topic=topic,
            title=title,
            path=path_of(page_id, kind, title),
            number=number,
            version=text_hash,
            version_id=version_id,
            written_by=cast(Author, author),
            is_held=is_held,
            disagreements=count,
            links=links.get(version_id, []),
            dependencies=tuple(used),
        )
        for (
            page_id,
            source_id,
            kind,
            topic,
            is_held,
            version_id,
            title,
            number,
            text_hash,
            author,
            count,
        ), used in found.items()
    ]
