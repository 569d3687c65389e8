"""Whether a passage supports a claim, judged by the words, names and numbers that they share."""

import re
from collections.abc import Mapping

from quoth.base.evidence import Evidence
from quoth.lib.index.words import is_unspaced, query_terms, terms

LEAST_SUPPORT = 0.5
# The passage that the model named stands unless another is clearly better.
BENEFIT_OF_DOUBT = 0.1

_FIRST_AFTER_LATIN = "\u0370"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_VERDICT = re.compile(r"^(?:yes|no)[,.]", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z0-9]*(?:_[A-Za-z0-9]|[a-z][A-Z])\w*", re.ASCII)


def supporting_passage(claim: str, named: str, passages: Mapping[str, Evidence], question: str) -> str | None:
    """The id of the passage that supports the claim, if any does. `named` is the one that the model gave."""
    scores = {evidence_id: support(claim, evidence, question) for evidence_id, evidence in passages.items()}
    best = max(scores, key=lambda evidence_id: scores[evidence_id])
    if scores.get(named, 0) >= max(LEAST_SUPPORT, scores[best] - BENEFIT_OF_DOUBT):
        return named
    return best if scores[best] >= LEAST_SUPPORT else None


def support(claim: str, evidence: Evidence, question: str) -> float:
    """How well the evidence supports the claim, from 0 to 1. A number or name that was never given makes it 0."""
    passage = f"{evidence.path}\n{evidence.locator or ''}\n{evidence.table_header or ''}\n{evidence.text}"
    given = f"{passage}\n{question}"
    if not _numbers(claim) <= _numbers(given):
        return 0
    if any(name.casefold() not in given.casefold() for name in _NAME.findall(claim)):
        return 0
    # Small models often hand the question back.
    if claim.rstrip().endswith(("?", "？")) or terms(claim) == terms(question):
        return 0
    held, asked = set(terms(passage)), set(terms(question))
    # A claim in another script than its passage can be compared only by what it leaves untranslated.
    scripts = {_script(term) for term in held}
    said = {term for term in query_terms(_VERDICT.sub("", claim)) if _script(term) in scripts}
    # What a claim adds to the question is what needs support.
    weights = {term: 0.3 if term in asked else 1 for term in said}
    return sum(weights[term] for term in said & held) / sum(weights.values()) if said else LEAST_SUPPORT


def _numbers(text: str) -> set[str]:
    """The numbers in the text, without leading zeros or separators of thousands."""
    numbers: set[str] = set()
    for number in _NUMBER.findall(re.sub(r"(?<=\d)_(?=\d)", "", text)):
        # Any other comma stands between two numbers.
        listed = re.sub(r",(?=\d{3}\b)", "", number).split(",")
        numbers.update(each.lstrip("0") for each in listed)
    return numbers


def _script(term: str) -> str:
    if is_unspaced(term):
        return "unspaced"
    return "latin" if term[0] < _FIRST_AFTER_LATIN else "other"
