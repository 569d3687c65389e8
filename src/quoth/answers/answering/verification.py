"""What every answerer's draft goes through before it is published."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quoth.answers.answering.citing import Citer
from quoth.answers.answering.claims import claims_of
from quoth.answers.answering.destinations import has_links
from quoth.answers.answering.grounding import has_false_quotation
from quoth.answers.answering.markers import (
    SCHEME,
    Marker,
    find_markers,
    has_content,
    join_claims,
    link_markers,
)
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.answers.answering.research import Draft
from quoth.base.code_blocks import fenced
from quoth.base.evidence import Evidence
from quoth.base.sequences import distinct

WARNINGS = {
    "unknown_evidence": "The answer cites evidence that was never read; those markers are not linked.",
    "quotation_not_in_evidence": "The answer quotes text or code that is not in the evidence it cites.",
    "unsupported_claim": "The model said something that no passage supports; it was left out.",
    "disputed": "The sources disagree on this. Both sides are cited, and Quoth chooses neither.",
    "still_present": "It has not been removed, or not everywhere: the source still holds it.",
    "lines_ignored": "The line that you gave could not be looked up in these sources.",
    "path_ignored": "This is not from the path that you named: it is missing, or holds no answer.",
    "release_ignored": "The release that you named could not be looked up in these sources.",
    "period_ignored": "Nothing could be tied to the period or range that you named.",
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


def verify(draft: Draft, citer: Citer, new_id: Callable[[], str]) -> Verified:
    """Number the cited lines in the order that they are first cited, and link their markers.

    A draft that says nothing gives no text.
    """
    warnings = list(draft.warnings)
    with limited_parsing():
        text = join_claims(draft.claims)
        if not has_content(text):
            return Verified("", [], distinct(warnings))
        markers = find_markers(text)
    cited: dict[Evidence, NumberedCitation] = {}

    def links(marker: Marker, claim: str) -> Iterator[str]:
        for reference in marker.references:
            if not (parts := citer.cite(reference, claim)):
                warnings.append("unknown_evidence")
                yield str(reference)
            for part in parts:
                if part not in cited:
                    cited[part] = NumberedCitation(new_id(), len(cited) + 1, part)
                yield f"[{cited[part].marker}]({SCHEME}//{cited[part].id})"

    claims = zip(markers, claims_of(text, markers), strict=True)
    linked = link_markers(text, [(marker, list(links(marker, claim))) for marker, claim in claims])
    citations = list(cited.values())
    with limited_parsing():
        if has_links(linked, allowed=frozenset(f"{SCHEME}//{citation.id}" for citation in citations)):
            # Dropping a repeated marker can close up the pieces of a link. As code, it does nothing.
            linked, citations = fenced(text), []
        elif has_false_quotation(text, citer.shown):
            warnings.append("quotation_not_in_evidence")
    return Verified(linked, citations, distinct(warnings))
