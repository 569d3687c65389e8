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
from quoth.base.sequences import distinct

WARNINGS = {
    "unknown_evidence": "The answer cites evidence that was never read; those markers are not linked.",
    "quotation_not_in_evidence": "The answer quotes text or code that is not in the evidence it cites.",
    "unsupported_claim": "The model said something that no passage supports; it was left out.",
    "disputed": "The sources disagree on this. Both sides are cited, and Quoth chooses neither.",
    "still_present": "It has not been removed, or not everywhere: the source still holds it.",
    "budget_spent": "The model ran short of context, calls or time, so the sources may still hold an answer.",
}


@dataclass(frozen=True, slots=True)
class NumberedCitation:
    id: str
    marker: int
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Verified:
    text: str
    citations: list[NumberedCitation]
    warnings: list[str]


@limited_parsing()
def verify(draft: Draft, evidence: Mapping[str, Evidence], new_id: Callable[[], str]) -> Verified:
    """Number the evidence in the order that it is first cited, and link its markers."""
    text = join_claims(draft.claims)
    warnings = list(draft.warnings)
    cited: dict[str, NumberedCitation] = {}

    def link(evidence_id: str) -> str | None:
        if evidence_id not in evidence:
            warnings.append("unknown_evidence")
            return None
        if evidence_id not in cited:
            cited[evidence_id] = NumberedCitation(new_id(), len(cited) + 1, evidence[evidence_id])
        return f"[{cited[evidence_id].marker}]({SCHEME}//{cited[evidence_id].id})"

    linked = link_markers(text, link)
    citations = list(cited.values())
    if has_links(linked, allowed=frozenset(f"{SCHEME}//{citation.id}" for citation in citations)):
        # Dropping a repeated marker can close up the pieces of a link. As code, it does nothing.
        linked, citations = fenced(text), []
    elif has_false_quotation(text, evidence):
        warnings.append("quotation_not_in_evidence")
    return Verified(linked, citations, distinct(warnings))
