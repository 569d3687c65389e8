"""A stored citation of the wiki: a passage with no source of its own, which rests on several."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.knowledge.retrieval.freshness import OUTDATED
from quoth.platform.store.tables.sources import Passage
from quoth.platform.store.tables.wiki import WikiDependency


def sources_behind(db: Session, passage_ids: Collection[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    pairs = select(WikiDependency.passage_id, WikiDependency.source_id).distinct()
    for passage_id, source_id in db.execute(pairs.where(WikiDependency.passage_id.in_(passage_ids))):
        found[str(passage_id)].add(source_id)
    return found


def with_outdated_originals(db: Session, passage_ids: Collection[str]) -> set[str | None]:
    return set(
        db.scalars(
            select(Passage.parent_id).where(Passage.parent_id.in_(passage_ids), Passage.state.in_(OUTDATED))
        )
    )
