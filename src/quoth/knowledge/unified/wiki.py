"""The wiki, as unified search sees it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from quoth.base.errors import Conflict, NotFound
from quoth.base.evidence import version_of
from quoth.base.lines import split_lines
from quoth.knowledge.unified.authorities import kind_of, sources_in_scope
from quoth.knowledge.unified.references import Address, Asking, Body, Candidates, Kind, reference_id
from quoth.knowledge.wiki import markup, reading, searching
from quoth.knowledge.wiki.pages import NAME, Head
from quoth.knowledge.wiki.reading import Page
from quoth.knowledge.wiki.views import PageCorpus, View
from quoth.knowledge.wiki.wikis import Wikis
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database


@dataclass
class WikiAuthority:
    database: Database
    wikis: Wikis
    kinds: tuple[Kind, ...] = ("wiki",)

    def search(self, asking: Asking) -> Candidates:
        with self.database.read() as db:
            ids = [source.id for source in sources_in_scope(db, asking)]
            view = self.wikis.views.view(db, asking.actor, "read", ids)
        if chosen := {source_id: paths for source_id, paths in (asking.documents or {}).items() if paths}:
            view = self._resting_on(view, chosen)
        # An outline matches whatever its file does, so beside originals the wiki gets fewer places.
        limit = asking.limit if asking.kinds == {"wiki"} else max(1, asking.limit // 12)
        found = self.wikis.searching.search(
            view,
            asking.query,
            asking.caller,
            limit=min(limit, searching.MAX_HITS),
            max_tokens=reading.MAX_TOKENS,
        )
        places = [
            (Address("wiki", h.id, "", h.start_line, h.end_line), _revision(h.id, h.page.number))
            for h in found.hits
        ]
        return Candidates(places, found.degraded)

    def open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        """A stale page opens only as a body that no reference matches, which makes reading it a conflict."""
        bodies = {}
        with self.database.read() as db:
            view = self.wikis.views.view(db, actor)
            for address in addresses:
                if view.is_stale(address.source_id):
                    bodies[address] = Body(address, "", NAME, "", "")
                elif head := view.head(address.source_id):
                    with suppress(NotFound, Conflict):
                        bodies[address] = _body(reading.read(db, view, head.id, locate=False), head, address)
        return bodies

    def _resting_on(self, view: View, chosen: dict[str, set[str]]) -> View:
        def is_within(head: Head) -> bool:
            return all(each.path in chosen.get(each.source_id, {each.path}) for each in head.dependencies)

        corpora = (
            PageCorpus(self.database, filter(is_within, s.corpus.heads.values())) for s in view.sections
        )
        return replace(
            view, sections=[replace(s, corpus=c) for s, c in zip(view.sections, corpora, strict=True)]
        )


def page_reference(page: Page) -> str:
    """For giving feedback on this version of a whole page."""
    whole = Address("wiki", page.id, "", 1, 1)
    return reference_id(whole, _revision(page.id, page.info.number), version_of(markup.readable(page.text)))


def _revision(page_id: str, number: int) -> str:
    return version_of(f"{page_id}:{number}")


def _body(page: Page, head: Head, address: Address) -> Body:
    """What the addressed lines cite comes first, as a list of dependencies is cut short."""
    lines = "\n".join(split_lines(page.text)[address.start_line - 1 : address.end_line])
    own = {found["target"] for found in markup.REFERENCE.finditer(lines) if found["scheme"] == "cite"}
    files = {lines[:2]: lines for lines in head.dependencies}
    cited = [
        files[each.source_id, each.path].lines(each.start_line, each.end_line)
        for each in sorted(page.citations, key=lambda each: str(each.marker) not in own)
    ]
    uncited = files.keys() - {each[:2] for each in cited}
    originals = (
        reference_id(
            Address(kind_of(d.path), d.source_id, d.path, d.start_line, d.end_line), d.key, d.version
        )
        for d in (*cited, *(files[place] for place in sorted(uncited)))
    )
    return Body(
        *(address, head.title, NAME, _revision(head.id, head.number), markup.readable(page.text)),
        assessment="disputed" if head.disagreements else "unassessed",
        dependencies=list(dict.fromkeys(originals)),
    )
