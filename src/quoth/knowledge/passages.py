"""Storing cited evidence, and the one function that opens it again."""

from dataclasses import asdict, dataclass
from typing import Literal, cast

from sqlalchemy.orm import Session

from quoth.access.lookups import sources_for
from quoth.access.predicate import Actor
from quoth.errors import Forbidden, NotFound, QuothError, Unavailable
from quoth.evidence import MAX_EVIDENCE_BYTES, Evidence, EvidenceKind, Revision
from quoth.knowledge.guide import GUIDE, NAME, guide_tree
from quoth.knowledge.tree import File, Tree
from quoth.knowledge.trees import Trees
from quoth.locator import Locator
from quoth.progress import silent
from quoth.store.database import Database
from quoth.store.tables.conversations import Citation
from quoth.store.tables.sharing import ShareCitation
from quoth.store.tables.sources import Passage, Source

State = Literal["same", "moved", "changed", "gone"]
# "source" with direct access to the source; "evidence" when only the passage may be seen.
Mode = Literal["source", "evidence", "guide"]


@dataclass(frozen=True, slots=True)
class Freshness:
    state: State
    # Where the same lines stand now.
    path: str | None = None
    start_line: int | None = None
    # The file as it is now, if the lines are no longer in it.
    changed_file: File | None = None


@dataclass(frozen=True, slots=True)
class Opened:
    evidence: Evidence
    mode: Mode
    freshness: Freshness


def store_passage(db: Session, evidence: Evidence) -> Passage:
    fields = asdict(evidence) | {"locator": evidence.locator.to_json() if evidence.locator else None}
    del fields["source"]
    if evidence.kind == GUIDE:
        fields["source_id"] = None
    db.add(passage := Passage(**fields, revision_id=evidence.revision.id))
    return passage


def evidence_of(passage: Passage, source_name: str) -> Evidence:
    return Evidence(
        kind=cast(EvidenceKind, passage.kind),
        source_id=passage.source_id or GUIDE,
        source=source_name,
        revision=Revision(**passage.revision),
        path=passage.path,
        version=passage.version,
        blob=passage.blob,
        start_line=passage.start_line,
        end_line=passage.end_line,
        text=passage.text,
        locator=Locator(**passage.locator) if passage.locator else None,
        table_header=passage.table_header,
    )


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
            return _todays_guide(evidence_of(passage, NAME))
        if cited.source_id is None:
            raise NotFound("The source of this citation is gone: it was deleted.", code="source_deleted")
        sources = sources_for(db, actor, "ask", [cited.source_id])
        if not sources:
            raise Forbidden("You may no longer read this citation's source.", "Ask one of its managers.")
        if passage is None:
            raise NotFound("The cited file is gone: it was deleted or excluded.", code="target_unavailable")
        is_direct = not evidence_only and bool(sources_for(db, actor, "read", [cited.source_id]))
        [tree] = trees.current(db, sources)
    evidence = evidence_of(passage, tree.name)
    shelf = tree.shelf
    if shelf.is_git and shelf.git.commit(evidence.revision.id) is None:
        raise Unavailable(
            "The cited commit is missing from Quoth's copy of the repository.",
            "If the remote still has it, `quoth sync` brings it back.",
            code="revision_unavailable",
        )
    freshness = _freshness(evidence, _present_tree(trees, tree, sources[0], evidence.revision))
    if not is_direct:
        return Opened(evidence, "evidence", Freshness(freshness.state))
    return Opened(evidence, "source", freshness)


def _todays_guide(cited: Evidence) -> Opened:
    """Old instructions would mislead, so this alone does fall forward. Its state is `same` only if its page is."""
    tree = guide_tree()
    freshness = _freshness(cited, tree)
    page = tree.open(cited.path if cited.path in tree.contents.files else next(iter(tree.contents.files)))
    if freshness.start_line is None:
        return Opened(page.excerpt(1, len(page.lines)), GUIDE, Freshness(freshness.state))
    today = page.excerpt(freshness.start_line, freshness.start_line + cited.end_line - cited.start_line)
    return Opened(today, GUIDE, Freshness("same" if today.version == cited.version else "moved"))


def _present_tree(trees: Trees, tree: Tree, source: Source, cited: Revision) -> Tree:
    """Lines read on another branch or a tag are compared with that, while it exists."""
    if cited.ref_name is None or cited.ref_kind is None or cited.ref_name == tree.revision.ref_name:
        return tree
    revision = trees.resolve(tree, cited.ref_kind, cited.ref_name) if cited.kind == "commit" else None
    try:
        return trees.at(tree, source.subfolder, revision, silent) if revision else tree
    except QuothError:
        return tree


def _freshness(evidence: Evidence, tree: Tree) -> Freshness:
    entries = tree.contents.manifest.entries
    path: str | None = evidence.path
    if evidence.path not in tree.contents.files:
        path = next((p for p, entry in entries.items() if entry.blob == evidence.blob and entry.key), None)
    if path is None:
        return Freshness("gone")
    file = tree.open(path)
    # The same bytes are the same document, even if a newer reader words it differently.
    is_same_file = file.entry.blob == evidence.blob or file.version == evidence.version
    line = evidence.start_line if is_same_file else _find_lines(file, evidence)
    if line is None:
        return Freshness("changed", changed_file=file)
    return Freshness("same" if (path, line) == (evidence.path, evidence.start_line) else "moved", path, line)


def _find_lines(file: File, evidence: Evidence) -> int | None:
    """The line nearest the cited one at which the cited lines now start. Line endings do not count."""
    cited = [line.removesuffix("\r") for line in evidence.text.split("\n")]
    lines = [line.removesuffix("\r") for line in file.lines]
    if len(cited) == 1:
        lines = [line.encode()[:MAX_EVIDENCE_BYTES].decode(errors="ignore") for line in lines]
    starts = (n for n, line in enumerate(lines) if line == cited[0] and lines[n : n + len(cited)] == cited)
    return min((n + 1 for n in starts), key=lambda n: abs(n - evidence.start_line), default=None)
