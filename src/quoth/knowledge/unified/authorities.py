"""Sources, memory and the guide, each as unified search sees it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound, Unavailable
from quoth.base.evidence import version_of
from quoth.knowledge.guide.pages import shipped_guide
from quoth.knowledge.guide.tree import GUIDE, guide_tree, search_guide
from quoth.knowledge.memory import facts
from quoth.knowledge.memory.recall import Memories
from quoth.knowledge.retrieval.finding import Finder, Query
from quoth.knowledge.retrieval.tree import File, Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.unified.references import Address, Asking, Body, Candidates, Kind
from quoth.knowledge.wiki.disputes import disputes
from quoth.knowledge.wiki.wikis import Wikis
from quoth.lib.index.fusion import fuse
from quoth.lib.index.results import Match
from quoth.lib.index.roles import PROSE_SUFFIXES, is_prose
from quoth.platform.access.lookups import knowledge_bases_for, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.tables.memory import Memory
from quoth.platform.store.tables.sources import Source, SourceShare

# Globs are case-sensitive, and file names are not.
_PROSE_GLOBS = [
    "".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in name)
    for name in (
        *(f"*.{suffix}" for suffix in sorted(PROSE_SUFFIXES)),
        "readme",
        "license",
        "licence",
        "notice",
    )
]


def sources_in_scope(db: Session, asking: Asking) -> list[Source]:
    """With direct access only: being allowed to ask about a source gives nothing here."""
    ids = None if asking.documents is None else list(asking.documents)
    sources = sources_for(db, asking.actor, "read", ids)
    if asking.scope == "all":
        return sources
    bases = knowledge_bases_for(db, asking.actor, "viewer")
    wanted = [base.id for base in bases if (base.personal_to is not None) == (asking.scope == "personal")]
    shared = set(db.scalars(select(SourceShare.source_id).where(SourceShare.knowledge_base_id.in_(wanted))))
    return [source for source in sources if source.knowledge_base_id in wanted or source.id in shared]


def kind_of(path: str) -> Kind:
    return "document" if is_prose(path) else "code"


def file_body(file: File, address: Address) -> Body:
    last = min(address.end_line, len(file.lines))
    locator = file.document.locate(address.start_line, last) if address.start_line <= last else None
    return Body(address, file.path, file.tree.name, str(file.entry.key), file.document.text, locator)


@dataclass
class SourceAuthority:
    database: Database
    trees: Trees
    finder: Finder
    wikis: Wikis
    kinds: tuple[Kind, ...] = ("code", "document")

    def search(self, asking: Asking) -> Candidates:
        with self.database.read() as db:
            trees = self.trees.current(db, sources_in_scope(db, asking))
        rankings, degraded = [], []
        for group, query in self._queries(trees, asking):
            results = self.finder.find(group, query, asking.caller).results
            found = (_candidate(kind_of(m.path), group[m.target], m) for m in results.matches)
            rankings.append([each for each in found if _is_wanted(each[0], asking)])
            degraded += results.degraded
        return Candidates(fuse(rankings), degraded)

    def open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        with self.database.read() as db:
            sources = sources_for(db, actor, "read", list({address.source_id for address in addresses}))
            trees = {tree.source_id: tree for tree in self.trees.current(db, sources)}
            view = self.wikis.views.view(db, actor)
            disputed = {
                at
                for at in (addresses if view.sections else ())
                for each in disputes(db, view, at.source_id, at.path, at.start_line, at.end_line)
                if each.verdict != "equivalent"
            }
        bodies = {}
        for address in addresses:
            if address.source_id in trees and address.kind == kind_of(address.path):
                with suppress(NotFound, Unavailable):
                    body = file_body(trees[address.source_id].open(address.path), address)
                    bodies[address] = replace(body, assessment="disputed") if address in disputed else body
        return bodies

    def _queries(self, trees: list[Tree], asking: Asking) -> Iterator[tuple[list[Tree], Query]]:
        """Code and documents are ranked together, since their scores compare."""
        query, chosen = Query(asking.query, limit=asking.limit), asking.documents or {}
        if "document" not in asking.kinds:
            query = replace(query, exclude=_PROSE_GLOBS)
        if whole := [tree for tree in trees if chosen.get(tree.source_id) is None]:
            yield whole, query if "code" in asking.kinds else replace(query, globs=_PROSE_GLOBS)
        for tree in trees:
            if paths := chosen.get(tree.source_id):
                yield (
                    [tree],
                    replace(query, globs=["/" + re.sub(r"[][*?{}\\]", r"\\\g<0>", p) for p in paths]),
                )


@dataclass
class MemoryAuthority:
    database: Database
    memories: Memories
    kinds: tuple[Kind, ...] = ("memory",)

    def search(self, asking: Asking) -> Candidates:
        recalled = self.memories.recall(asking.actor, asking.query, asking.caller, asking.limit)
        found = [(Address("memory", m.id, "", 1, 1), version_of(m.id)) for m in recalled.memories]
        return Candidates(found, recalled.degraded)

    def open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        """A corrected memory opens as its newest version, which its old reference then conflicts with."""
        own = select(Memory).filter_by(person_id=actor.person_id)
        with self.database.read() as db:
            named = db.scalars(own.where(Memory.id.in_([address.source_id for address in addresses]))).all()
            latest = db.scalars(
                own.where(Memory.chain.in_([m.chain for m in named]), facts.is_current())
            ).all()
            opposed = facts.conflicts_of(db, [memory.id for memory in latest])
        newest = {old.id: new for old in named for new in latest if new.chain == old.chain}
        return {
            address: Body(
                *(address, "Memory", "Your memory", version_of(memory.id), memory.text),
                assessment="disputed" if opposed[memory.id] else "unassessed",
            )
            for address in addresses
            if (memory := newest.get(address.source_id))
        }


class GuideAuthority:
    kinds: tuple[Kind, ...] = (GUIDE,)

    def search(self, asking: Asking) -> Candidates:
        matches = search_guide(asking.query, asking.limit)
        return Candidates([_candidate(GUIDE, guide_tree(), match) for match in matches])

    def open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        pages = shipped_guide().pages
        return {
            address: replace(
                file_body(guide_tree().open(address.path), address), title=pages[address.path].title
            )
            for address in addresses
            if address.source_id == GUIDE and address.path in pages
        }


def _candidate(kind: Kind, tree: Tree, match: Match) -> tuple[Address, str]:
    address = Address(kind, tree.source_id, match.path, max(1, match.start_line), max(1, match.end_line))
    return address, tree.contents.files[match.path]


def _is_wanted(address: Address, asking: Asking) -> bool:
    paths = (asking.documents or {}).get(address.source_id)
    return address.kind in asking.kinds and (paths is None or address.path in paths)
