"""Searching all knowledge at once, and reading, validating and tracing what was found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from quoth.base.errors import Conflict, InvalidInput, NotFound
from quoth.knowledge.unified.references import (
    ID_DIGITS,
    KINDS,
    VERSION,
    Address,
    Asking,
    Assessment,
    Authority,
    Body,
    Cited,
    Kind,
    Ownership,
    Reference,
    parse_id,
)
from quoth.lib.index.fusion import fuse
from quoth.lib.index.words import query_terms, terms
from quoth.lib.llm.sizing import text_size
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Caller

STRATEGY = "scoped-rrf-v1"
DEFAULT_HITS, MAX_HITS = 8, 50
DEFAULT_TOKENS, MAX_TOKENS = 5000, 20_000
MAX_QUERY_CHARACTERS = 4000
MAX_DOCUMENTS = 100
MAX_HITS_OF_DOCUMENT = 2
MAX_DEPENDENCIES = 20
PREVIEW_CHARACTERS = 800
PAGE_CHARACTERS = 2400
# For a hit's field names and hashes.
HIT_TOKENS = 120

Fault = Literal["unavailable", "revision_changed", "hash_mismatch", "quotation_not_found"]


@dataclass(frozen=True, slots=True)
class Item:
    reference: Reference
    # With a source's id in front of its path, this narrows a search to it.
    document_id: str | None
    title: str
    source: str
    path: str
    start_line: int
    end_line: int
    assessment: Assessment
    # False for generated text and for a person's own assertions.
    is_original: bool
    dependencies: list[str]
    total_dependencies: int


@dataclass(frozen=True, slots=True)
class KnowledgeHit(Item):
    preview: str


@dataclass(frozen=True, slots=True)
class Reading(Item):
    text: str
    # In characters.
    offset: int
    next_offset: int | None
    length: int


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
class KnowledgeResults:
    version: str
    hits: list[KnowledgeHit]
    manifest: SearchReport


@dataclass(frozen=True, slots=True)
class Validation:
    """It does not say that a conclusion follows from the quotation."""

    valid: bool
    fault: Fault | None
    assessment: Assessment | None


@dataclass(frozen=True, slots=True)
class Trace:
    item: KnowledgeHit
    originals: list[KnowledgeHit]
    omitted: int


class Knowledge:
    def __init__(self, embeddings: Embeddings, authorities: Sequence[Authority]) -> None:
        """Of hits with the same rank, an earlier authority's comes first."""
        self._embeddings = embeddings
        self._authorities = authorities

    def search(
        self,
        actor: Actor,
        query: str,
        *,
        scope: Ownership = "all",
        kinds: Sequence[Kind] | None = None,
        document_ids: Sequence[str] | None = None,
        limit: int = DEFAULT_HITS,
        max_tokens: int = DEFAULT_TOKENS,
    ) -> KnowledgeResults:
        _check(query, scope, limit, max_tokens)
        wanted = _kinds(kinds, scope, is_narrowed=document_ids is not None)
        asking = Asking(
            actor, Caller.waiting(actor), query, scope, wanted, _documents(document_ids), 3 * limit
        )
        searched = [each.search(asking) for each in self._authorities if wanted.intersection(each.kinds)]
        ranked = fuse(candidates.found for candidates in searched)
        spread = _spread(ranked)[: limit + limit // 2]
        bodies = self._open(actor, [address for address, _ in spread])
        fresh = [bodies[at] for at, revision in spread if at in bodies and bodies[at].revision == revision]
        hits, tokens = [], 0
        for hit in (_hit(body, query) for body in fresh[:limit]):
            cost = HIT_TOKENS + text_size(" ".join((hit.reference.id, hit.preview, *hit.dependencies))).tokens
            if tokens + cost <= max_tokens:
                hits.append(hit)
                tokens += cost
        stale = len(spread) - len(fresh)
        manifest = SearchReport(
            strategy=STRATEGY,
            index_spec=self._embeddings.digest,
            candidates=dict(Counter(address.kind for address, _ in ranked)),
            omitted=len(ranked) - len(hits) - stale,
            stale=stale,
            hit_budget=limit,
            token_budget=max_tokens,
            tokens=tokens,
            degraded=list(dict.fromkeys(code for candidates in searched for code in candidates.degraded)),
        )
        return KnowledgeResults(VERSION, hits, manifest)

    def read(self, actor: Actor, reference_id: str, offset: int | None = None) -> Reading:
        """One page of the whole text. Without an offset it starts at the lines that were found."""
        body = self.current(actor, reference_id)
        offset = body.span[0] if offset is None else offset
        if not 0 <= offset <= len(body.text):
            raise InvalidInput(f"The text has {len(body.text):,} characters.", "Use an offset within it.")
        end = offset + PAGE_CHARACTERS
        next_offset = end if end < len(body.text) else None
        return Reading(*_item(body), body.text[offset:end], offset, next_offset, len(body.text))

    def validate(self, actor: Actor, reference_id: str, quotation: str | None = None) -> Validation:
        cited = parse_id(reference_id)
        if quotation is not None and not quotation.strip():
            raise InvalidInput("The quotation is empty.", "Leave it out to check only the reference.")
        if (body := self._open(actor, [cited.address]).get(cited.address)) is None:
            return Validation(False, "unavailable", None)
        fault = _fault(cited, body)
        if fault is None and quotation is not None and _lf(quotation) not in _lf(body.text):
            fault = "quotation_not_found"
        return Validation(fault is None, fault, body.assessment)

    def trace(self, actor: Actor, reference_id: str) -> Trace:
        """The originals behind it, each checked again. An original leads to itself, and a memory to none."""
        body = self.current(actor, reference_id)
        item = _hit(body)
        needed = [parse_id(dependency) for dependency in item.dependencies]
        bodies = self._open(actor, [cited.address for cited in needed])
        originals = [_hit(_unchanged(cited, bodies.get(cited.address))) for cited in needed]
        return Trace(item, [item] if item.is_original else originals, item.total_dependencies - len(needed))

    def current(self, actor: Actor, reference_id: str) -> Body:
        """Raises unless the actor may read it now, and it is still as it was found."""
        cited = parse_id(reference_id)
        return _unchanged(cited, self._open(actor, [cited.address]).get(cited.address))

    def _open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        bodies: dict[Address, Body] = {}
        for authority in self._authorities:
            if own := [address for address in addresses if address.kind in authority.kinds]:
                bodies |= authority.open(actor, own)
        return bodies


def _check(query: str, scope: Ownership, limit: int, max_tokens: int) -> None:
    if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
        raise InvalidInput(f"A query has 1 to {MAX_QUERY_CHARACTERS:,} characters.", "Give a few words.")
    if scope not in get_args(Ownership):
        raise InvalidInput(f"There is no scope {scope!r}.", f"Choose {', '.join(get_args(Ownership))}.")
    if not (1 <= limit <= MAX_HITS and 1 <= max_tokens <= MAX_TOKENS):
        raise InvalidInput(
            f"A search gives 1 to {MAX_HITS} hits in at most {MAX_TOKENS:,} tokens.", "Ask for less."
        )


def _kinds(kinds: Sequence[Kind] | None, scope: Ownership, *, is_narrowed: bool) -> frozenset[Kind]:
    allowed = frozenset(KINDS) - (
        {"memory", "guide"} if is_narrowed else {"memory"} if scope == "team" else set()
    )
    for kind in kinds or ():
        if kind not in KINDS:
            raise InvalidInput(f"There is no kind {kind!r}.", f"Choose from {', '.join(KINDS)}.")
        if kind not in allowed:
            where = "chosen documents" if is_narrowed else "the team's knowledge"
            raise InvalidInput(f"A search of {where} cannot include {kind}.", "Search for that separately.")
    return frozenset(kinds) if kinds else allowed


def _documents(ids: Sequence[str] | None) -> dict[str, set[str] | None] | None:
    if ids is None:
        return None
    if len(ids) > MAX_DOCUMENTS:
        raise InvalidInput(
            f"At most {MAX_DOCUMENTS} documents can be chosen.", "Choose their source instead."
        )
    chosen: dict[str, set[str] | None] = {}
    for source_id, _, path in (document_id.partition("/") for document_id in ids):
        paths = chosen.get(source_id, set())
        chosen[source_id] = paths | {path} if path and paths is not None else None
    return chosen


def _spread(ranked: Sequence[tuple[Address, str]]) -> list[tuple[Address, str]]:
    """One long document must not crowd out the rest, so its further hits go last."""
    seen: Counter[tuple[str, str]] = Counter()

    def is_surplus(candidate: tuple[Address, str]) -> bool:
        seen[document := (candidate[0].source_id, candidate[0].path)] += 1
        return seen[document] > MAX_HITS_OF_DOCUMENT

    return sorted(ranked, key=is_surplus)


def _fault(cited: Cited, body: Body) -> Fault | None:
    if body.revision[:ID_DIGITS] != cited.revision:
        return "revision_changed"
    return None if body.reference.content_hash[:ID_DIGITS] == cited.content_hash else "hash_mismatch"


def _unchanged(cited: Cited, body: Body | None) -> Body:
    if body is None:
        raise NotFound("That is gone, or you may not read it.", "Search again.")
    if _fault(cited, body):
        raise Conflict("That has changed since it was found.", "Search again.", code="superseded")
    return body


def _item(
    body: Body,
) -> tuple[Reference, str | None, str, str, str, int, int, Assessment, bool, list[str], int]:
    at = body.address
    document_id = f"{at.source_id}/{at.path}" if at.kind in ("code", "document") else None
    is_original = at.kind not in ("wiki", "memory")
    dependencies = list(body.dependencies[:MAX_DEPENDENCIES])
    place = (body.title, body.source, at.path, at.start_line, at.end_line)
    return (
        body.reference,
        document_id,
        *place,
        body.assessment,
        is_original,
        dependencies,
        len(body.dependencies),
    )


def _hit(body: Body, query: str = "") -> KnowledgeHit:
    start, end = body.span
    text, size = body.text[start:end], PREVIEW_CHARACTERS
    if len(text) > size and body.address.kind != "memory":
        wanted = set(query_terms(query))
        starts = range(0, min(len(text), 20 * size) - size // 2, size // 2)
        best = max(starts, key=lambda at: len(wanted.intersection(terms(text[at : at + size]))))
        text = f"{'…' * (best > 0)}{text[best : best + size]}{'…' * (best + size < len(text))}"
    return KnowledgeHit(*_item(body), text)


def _lf(text: str) -> str:
    return text.replace("\r\n", "\n")
