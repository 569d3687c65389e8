"""What every answerer's draft goes through before it is published."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from quoth.answers.answering.destinations import has_links
from quoth.answers.answering.grounding import has_false_quotation
from quoth.answers.answering.markdown import fenced
from quoth.answers.answering.markers import SCHEME, join_claims, link_markers
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.answers.answering.research import Draft
from quoth.base.evidence import Evidence

WARNINGS = {
    "unknown_evidence": "The answer cites evidence that was never read; those markers are not linked.",
    "quotation_not_in_evidence": "The answer quotes text or code that is not in the evidence it cites.",
    "unsupported_claim": "The model said something that no passage supports; it was left out.",
    "disputed": "The sources disagree on this. Both sides are cited, and Quoth chooses neither.",
    "still_present": "It has not been removed, or not everywhere: the source still holds it.",
    "budget_spent": "The model ran short of context, calls or time, so the sources may still hold an answer.",
}


@dataclass(frozen=True, slots=True)
class Cited:
    id: str
    marker: int
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Verified:
    text: str
    citations: list[Cited]
    warnings: list[str]


@limited_parsing()
def verify(draft: Draft, evidence: Mapping[str, Evidence], new_id: Callable[[], str]) -> Verified:
    """Number the evidence in the order that it is first cited, and link its markers."""
    text = join_claims(draft.claims)
    warnings = dict.fromkeys(draft.warnings)
    cited: dict[str, Cited] = {}

    def link(evidence_id: str) -> str | None:
        if evidence_id not in evidence:
            warnings["unknown_evidence"] = None
            return None
        if evidence_id not in cited:
            cited[evidence_id] = Cited(new_id(), len(cited) + 1, evidence[evidence_id])
        return f"[{cited[evidence_id].marker}]({SCHEME}//{cited[evidence_id].id})"

    linked = link_markers(text, link)
    if has_links(linked, frozenset(f"{SCHEME}//{citation.id}" for citation in cited.values())):
        # Dropping a repeated marker can close up the pieces of a link.
        return Verified(fenced(text), [], list(warnings))
    if has_false_quotation(text, evidence):
        warnings["quotation_not_in_evidence"] = None
    return Verified(linked, list(cited.values()), list(warnings))
