"""Writing an attempt's result. Each runs inside the fenced transaction that ends it."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.answers.answering.research import Draft, Research
from quoth.answers.answering.verification import Cited
from quoth.knowledge.retrieval.passages import store_passage
from quoth.knowledge.sources.rechecks import queue_recheck
from quoth.knowledge.wiki.cited import Backing, store_backing
from quoth.platform.store.tables.conversations import Citation
from quoth.platform.store.tables.sources import Source


def store_citations(
    db: Session, attempt_id: str, citations: list[Cited], backings: Mapping[str, Backing]
) -> None:
    passages = [store_passage(db, cited.evidence) for cited in citations]
    db.flush()
    for cited, passage in zip(citations, passages, strict=True):
        if cited.id in backings:
            store_backing(db, passage, backings[cited.id])
    db.add_all(
        Citation(id=c.id, attempt_id=attempt_id, marker=c.marker, source_id=p.source_id, passage_id=p.id)
        for c, p in zip(citations, passages, strict=True)
    )
    # A sync may have come and gone while the answer was being written.
    read = {(p.source_id, p.revision_id) for p in passages if p.kind == "source"}
    present = select(Source.id, Source.revision).where(Source.id.in_({source_id for source_id, _ in read}))
    for source_id, revision in db.execute(present).all() if read else ():
        if any(cited == source_id and at != (revision or {}).get("id") for cited, at in read):
            queue_recheck(db, source_id)


def backings_of(research: Research, citations: list[Cited]) -> dict[str, Backing]:
    """By citation id. This one reads files, so it comes before that transaction."""
    return {c.id: research.roots.wiki.backing(c.evidence) for c in citations if c.evidence.kind == "wiki"}


def sources_read(research: Research) -> set[str]:
    return _sources_among(research, {evidence.source_id for evidence in research.evidence.issued.values()})


def sources_shown(research: Research) -> set[str]:
    """An answer can repeat a search preview or a file's name without citing it."""
    places = (*research.files.issued.values(), *research.directories.issued.values())
    named = _sources_among(research, {research.trees[place.root].source_id for place in places})
    return sources_read(research) | named | research.roots.histories_shown


def _sources_among(research: Research, tree_ids: set[str]) -> set[str]:
    wiki = research.roots.wiki
    behind = (tree.source_ids for tree in wiki.trees if tree.source_id in tree_ids)
    return (tree_ids & {tree.source_id for tree in research.roots.trees}).union(*behind)


def branch_proposal(research: Research, draft: Draft) -> dict[str, Any] | None:
    if draft.switch_to is None:
        return None
    target = research.trees[draft.switch_to]
    current = next(tree for tree in research.roots.trees if tree.source_id == target.source_id)
    return {
        "source_id": target.source_id,
        "source": target.name,
        "current": current.revision.ref_name,
        "target": target.revision.ref_name,
    }
