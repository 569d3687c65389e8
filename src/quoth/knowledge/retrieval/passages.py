"""Storing cited evidence, and the one function that opens it again."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, NotFound, Unavailable
from quoth.base.evidence import HISTORY_KINDS, Evidence, EvidenceKind, Provenance, Revision, is_excluded
from quoth.base.locator import Locator
from quoth.knowledge.guide.tree import GUIDE, NAME, guide_tree
from quoth.knowledge.retrieval.freshness import OUTDATED, Comparer, Freshness, Present
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.retrieval.wiki_citations import sources_behind
from quoth.knowledge.wiki.trees import NAME as WIKI
from quoth.knowledge.wiki.trees import Backing
from quoth.lib.index.filters import PathFilter
from quoth.platform.access.lookups import Right, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.tables.conversations import Citation
from quoth.platform.store.tables.sharing import ShareCitation
from quoth.platform.store.tables.sources import Passage, Source
from quoth.platform.store.tables.wiki import WikiDependency

# "source" with direct access to the source; "evidence" when only the passage may be seen.
Mode = Literal["source", "evidence", "guide", "wiki"]


@dataclass(frozen=True, slots=True)
class Opened:
    evidence: Evidence
    mode: Mode
    freshness: Freshness
    # In "wiki" mode: the lines that the cited part of the page cites in its turn.
    originals: Sequence["Opened"] = ()


def store_passage(db: Session, evidence: Evidence) -> Passage:
    fields = asdict(evidence) | {"locator": evidence.locator.to_json() if evidence.locator else None}
    del fields["source"]
    if evidence.kind in (GUIDE, "wiki"):
        fields["source_id"] = None
    if evidence.kind in HISTORY_KINDS:
        fields |= {"ref": None, "compared_with": ""}
    else:
        fields |= {"current_path": evidence.path, "compared_with": evidence.blob}
    db.add(passage := Passage(**fields, revision_id=evidence.revision.id))
    return passage


def store_backing(db: Session, passage: Passage, backing: Backing) -> None:
    """The originals are passages too, so they are pinned, rechecked and erased like any other."""
    db.add_all(WikiDependency(passage_id=passage.id, **each._asdict()) for each in backing.head.dependencies)
    for original in backing.originals:
        store_passage(db, original).parent_id = passage.id


def sources_of(db: Session, cited: Citation | ShareCitation) -> list[str]:
    if cited.source_id is not None:
        return [cited.source_id]
    return sorted(sources_behind(db, [cited.passage_id])[cited.passage_id]) if cited.passage_id else []


def evidence_of(passage: Passage, source_name: str) -> Evidence:
    revision = Revision(**passage.revision)
    return Evidence(
        kind=cast(EvidenceKind, passage.kind),
        source_id=passage.source_id or GUIDE,
        source=source_name,
        revision=revision,
        path=passage.path,
        version=passage.version,
        blob=passage.blob,
        start_line=passage.start_line,
        end_line=passage.end_line,
        text=passage.text,
        locator=Locator(**passage.locator) if passage.locator else None,
        table_header=passage.table_header,
        provenance=Provenance.from_json(passage.provenance) if passage.provenance else None,
        # A passage from before this was noted may have been read on any branch, so it stays with its own.
        ref=revision.ref if passage.ref is None and revision.kind == "commit" else passage.ref or "",
    )


def right_to_see(kind: str) -> Right:
    """What opening a passage of this kind takes."""
    return "read" if kind in HISTORY_KINDS else "ask"


def sources_showing(
    db: Session, actor: Actor, source_ids: Sequence[str], kinds: Collection[str]
) -> dict[str, dict[str | None, Source]]:
    """For each kind of passage, which of these sources the actor may see it from. One query for each right."""
    allowed: dict[Right, dict[str | None, Source]] = {
        right: {source.id: source for source in sources_for(db, actor, right, source_ids)}
        for right in set(map(right_to_see, kinds))
    }
    return {kind: allowed[right_to_see(kind)] for kind in kinds}


def open_passage(
    database: Database,
    trees: Trees,
    actor: Actor,
    cited: Citation | ShareCitation,
    *,
    evidence_only: bool = False,
) -> Opened:
    """The passage as it was cited, for someone who may see it now. It never falls forward to newer text."""
    with database.read() as db:
        passage = db.get(Passage, cited.passage_id) if cited.passage_id else None
        if passage is not None and passage.kind == GUIDE:
            return _todays_guide(passage)
        if passage is not None and passage.kind == "wiki":
            return _open_page(db, trees, actor, passage, sources_of(db, cited), evidence_only=evidence_only)
        if cited.source_id is None:
            raise NotFound("The source of this citation is gone: it was deleted.", code="source_deleted")
        sources = sources_for(
            db, actor, right_to_see(passage.kind if passage else "source"), [cited.source_id]
        )
        if not sources:
            raise Forbidden("You may no longer read this citation's source.", "Ask one of its managers.")
        allowed = PathFilter(exclude=sources[0].excludes)
        if passage is None or is_excluded(passage.path, passage.provenance, allowed.matches):
            raise NotFound("The cited file is gone: it was deleted or excluded.", code="target_unavailable")
        is_direct = not evidence_only and bool(sources_for(db, actor, "read", [cited.source_id]))
        [tree] = trees.current(db, sources)
    evidence = evidence_of(passage, tree.name)
    source_files = tree.source_files
    if (
        source_files.is_git
        and evidence.provenance is None
        and source_files.git.commit(evidence.revision.id) is None
    ):
        raise Unavailable(
            "The cited commit is missing from Quoth's copy of the repository.",
            "If the remote still has it, `quoth sync` brings it back.",
            code="revision_unavailable",
        )
    freshness = Present(trees, tree).freshness(evidence)
    if not is_direct:
        return Opened(evidence, "evidence", Freshness(freshness.state))
    return Opened(evidence, "source", freshness)


def _todays_guide(passage: Passage) -> Opened:
    """Old instructions would mislead, so this alone does fall forward. Its state is `same` only if its page is."""
    cited, tree = evidence_of(passage, NAME), guide_tree()
    freshness = Comparer(tree).compare(cited)
    page = tree.open(cited.path if cited.path in tree.contents.files else next(iter(tree.contents.files)))
    if freshness.start_line is None:
        return Opened(page.excerpt(1, len(page.lines)), GUIDE, Freshness(freshness.state))
    today = page.excerpt(freshness.start_line, freshness.start_line + cited.end_line - cited.start_line)
    return Opened(today, GUIDE, Freshness("same" if today.version == cited.version else "moved"))


def _open_page(
    db: Session, trees: Trees, actor: Actor, passage: Passage, source_ids: list[str], *, evidence_only: bool
) -> Opened:
    """It takes a right to every source that the page rests on. Its state is the worst of its originals'."""
    sources = sources_for(db, actor, "ask", source_ids)
    if not source_ids or len(sources) < len(source_ids):
        raise Forbidden("You may no longer read all that this page rests on.", "Ask its sources' managers.")
    presents = {tree.source_id: Present(trees, tree) for tree in trees.current(db, sources)}
    originals = []
    for row in db.scalars(
        select(Passage).filter_by(parent_id=passage.id).order_by(Passage.path, Passage.start_line)
    ):
        present = presents[str(row.source_id)]
        evidence = evidence_of(row, present.own.tree.name)
        originals.append(Opened(evidence, "source", present.freshness(evidence)))
    is_outdated = any(each.freshness.state in OUTDATED for each in originals)
    evidence, freshness = evidence_of(passage, WIKI), Freshness("changed" if is_outdated else "same")
    if evidence_only or len(sources_for(db, actor, "read", source_ids)) < len(source_ids):
        return Opened(evidence, "evidence", freshness)
    return Opened(evidence, "wiki", freshness, originals)
