"""What unified search found, under the names that Python, HTTP and `--json` all give."""

from dataclasses import dataclass
from typing import Literal

from quoth.base.location import ShownLocator
from quoth.knowledge.unified.opening import Mismatch, Referenced
from quoth.knowledge.unified.references import FILE_KINDS, ContentKind
from quoth.lib.index.words import query_terms, terms

VERSION = "knowledge-evidence-v1"
MAX_DEPENDENCIES = 20
PREVIEW_CHARACTERS = 800
# How far into long lines the best preview is looked for.
PREVIEWED_CHARACTERS = 20 * PREVIEW_CHARACTERS

Assessment = Literal["unassessed", "disputed"]


@dataclass(frozen=True)
class Reference:
    # All of the rest but the locator, as the one string that requests take.
    id: str
    kind: ContentKind
    source_id: str
    source_revision: str
    fragment_id: str
    content_hash: str
    locator: ShownLocator | None


@dataclass(frozen=True)
class KnowledgeItem:
    reference: Reference
    # For a file. It narrows a search to that file.
    document_id: str | None
    title: str
    source: str
    path: str
    start_line: int
    end_line: int
    assessment: Assessment
    is_original: bool
    dependencies: list[str]
    total_dependencies: int
    # If its file's encoding is ambiguous: the guess.
    guessed_encoding: str | None


@dataclass(frozen=True)
class KnowledgeHit(KnowledgeItem):
    preview: str


@dataclass(frozen=True)
class KnowledgeText(KnowledgeItem):
    text: str
    # In characters.
    offset: int
    next_offset: int | None
    length: int


@dataclass(frozen=True)
class SearchReport:
    strategy: str
    # The embedder's spec, or None when only words are searched.
    index_spec: str | None
    candidates: dict[str, int]
    # Left out for the budgets; and dropped because they had changed, or could no longer be read.
    omitted: int
    stale: int
    hit_budget: int
    token_budget: int
    tokens: int
    degraded: list[str]
    # The names of the damaged sources that it did without.
    left_out: list[str]


@dataclass(frozen=True)
class KnowledgeResults:
    version: str
    hits: list[KnowledgeHit]
    manifest: SearchReport


@dataclass(frozen=True)
class Validation:
    """It does not say that a conclusion follows from the quotation."""

    valid: bool
    fault: Literal["unavailable", Mismatch, "quotation_not_found"] | None
    assessment: Assessment | None


@dataclass(frozen=True)
class KnowledgeTrace:
    item: KnowledgeHit
    originals: list[KnowledgeHit]
    omitted: int


@dataclass(frozen=True)
class Submitted:
    id: str


def assessment_of(referenced: Referenced) -> Assessment:
    return "disputed" if referenced.is_disputed else "unassessed"


def item_of(referenced: Referenced) -> KnowledgeItem:
    at, evidence = referenced.id, referenced.evidence
    locator = evidence.locator if evidence and at.is_original else None
    return KnowledgeItem(
        reference=Reference(
            str(at), at.kind, at.source_id, at.revision, at.fragment, at.content_hash, locator
        ),
        document_id=f"{at.source_id}/{at.path}" if at.kind in FILE_KINDS else None,
        title=referenced.title,
        source=evidence.source if evidence else "Your memory",
        path=at.path,
        start_line=at.start_line,
        end_line=at.end_line,
        assessment=assessment_of(referenced),
        is_original=at.is_original,
        dependencies=[str(each) for each in referenced.dependencies[:MAX_DEPENDENCIES]],
        total_dependencies=len(referenced.dependencies),
        guessed_encoding=evidence.guessed_encoding if evidence else None,
    )


def hit_of(referenced: Referenced, query: str = "") -> KnowledgeHit:
    preview = _preview(referenced.evidence.text, query) if referenced.evidence else referenced.whole_text
    return KnowledgeHit(**vars(item_of(referenced)), preview=preview)


def _preview(text: str, query: str) -> str:
    """The text, or the stretch of it that holds the most of the query's words."""
    size = PREVIEW_CHARACTERS
    if len(text) <= size:
        return text
    wanted = set(query_terms(query))
    starts = range(0, min(len(text), PREVIEWED_CHARACTERS) - size // 2, size // 2)
    start = max(starts, key=lambda at: len(wanted.intersection(terms(text[at : at + size]))))
    before = "…" if start > 0 else ""
    after = "…" if start + size < len(text) else ""
    return before + text[start : start + size] + after
