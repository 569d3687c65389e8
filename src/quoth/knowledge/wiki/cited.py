"""A stored citation of the wiki: a passage with no source of its own, which rests on several."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.freshness import OUTDATED, Freshness
from quoth.knowledge.retrieval.passages import evidence_of, store_passage
from quoth.knowledge.retrieval.present import Present
from quoth.knowledge.retrieval.providers import Opened
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.wiki.pages import NAME, PageHead
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import Passage
from quoth.platform.store.tables.wiki import WikiDependency


@dataclass(frozen=True, slots=True)
class Backing:
    """What cited lines of a page rest on: all the page's files, and the very lines that they cite."""

    head: PageHead
    originals: list[Evidence]


def store_backing(db: Session, passage: Passage, backing: Backing) -> None:
    """Store what a passage rests on. Its originals are passages too: pinned, rechecked and erased as any other."""
    db.add_all(WikiDependency(passage_id=passage.id, **each._asdict()) for each in backing.head.dependencies)
    for original in backing.originals:
        store_passage(db, original).parent_id = passage.id


def sources_behind(db: Session, passage_ids: Collection[str]) -> dict[str, set[str]]:
    """For each of these passages, the ids of the sources that its page rested on."""
    found: dict[str, set[str]] = defaultdict(set)
    pairs = select(WikiDependency.passage_id, WikiDependency.source_id).distinct()
    for passage_id, source_id in db.execute(pairs.where(WikiDependency.passage_id.in_(passage_ids))):
        found[str(passage_id)].add(source_id)
    return found


def with_outdated_originals(db: Session, passage_ids: Collection[str]) -> set[str | None]:
    """Those of these passages that cite lines which have changed or gone."""
    outdated = select(Passage.parent_id).where(Passage.state.in_(OUTDATED))
    return set(db.scalars(outdated.where(Passage.parent_id.in_(passage_ids))))


def open_cited(db: Session, trees: Trees, actor: Actor, passage: Passage, *, evidence_only: bool) -> Opened:
    """Open the passage for someone with a right to every source behind it. It has changed if any original has."""
    source_ids = list(sources_behind(db, [passage.id])[passage.id])
    sources = sources_for(db, actor, "ask", source_ids)
    if not source_ids or len(sources) < len(source_ids):
        raise Forbidden("You may no longer read all that this page rests on.", "Ask its sources' managers.")
    presents = {tree.source_id: Present(trees, tree) for tree in trees.current(db, sources)}
    originals = []
    for row in db.scalars(
        select(Passage).filter_by(parent_id=passage.id).order_by(Passage.path, Passage.start_line)
    ):
        present = presents[str(row.source_id)]
        evidence = evidence_of(row, present.tree.name)
        originals.append(Opened(evidence, "source", present.freshness(evidence)))
    is_outdated = any(each.freshness.state in OUTDATED for each in originals)
    evidence, freshness = evidence_of(passage, NAME), Freshness("changed" if is_outdated else "same")
    if evidence_only or len(sources_for(db, actor, "read", source_ids)) < len(source_ids):
        return Opened(evidence, "evidence", freshness)
    return Opened(evidence, "wiki", freshness, originals)
