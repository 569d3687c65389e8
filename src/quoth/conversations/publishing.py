"""Writing an attempt's result. Each runs inside the fenced transaction that ends it."""

from typing import Any

from sqlalchemy.orm import Session

from quoth.answering.verification import Cited
from quoth.answering.workbench import Draft, Workbench
from quoth.knowledge.guide import GUIDE
from quoth.knowledge.passages import store_passage
from quoth.store.tables.conversations import Citation


def store_citations(db: Session, attempt_id: str, citations: list[Cited]) -> None:
    passages = [store_passage(db, cited.evidence) for cited in citations]
    db.flush()
    db.add_all(
        Citation(id=c.id, attempt_id=attempt_id, marker=c.marker, source_id=p.source_id, passage_id=p.id)
        for c, p in zip(citations, passages, strict=True)
    )


def sources_read(bench: Workbench) -> set[str]:
    return {evidence.source_id for evidence in bench.evidence.issued.values()} - {GUIDE}


def sources_shown(bench: Workbench) -> set[str]:
    """An answer can repeat a search preview or a file's name without citing it."""
    places = (*bench.files.issued.values(), *bench.directories.issued.values())
    return sources_read(bench) | {bench.trees[place.root].source_id for place in places} - {GUIDE}


def branch_proposal(bench: Workbench, draft: Draft) -> dict[str, Any] | None:
    if draft.switch_to is None:
        return None
    target = bench.trees[draft.switch_to]
    current = next(tree for tree in bench.roots.trees if tree.source_id == target.source_id)
    return {
        "source_id": target.source_id,
        "source": target.name,
        "current": current.revision.ref_name,
        "target": target.revision.ref_name,
    }
