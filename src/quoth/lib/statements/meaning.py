"""Whether two claims are about one thing, as the built-in encoders judge it."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf, log2
from statistics import fmean
from typing import Any

from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.statements.agreement import agree, is_near_miss
from quoth.lib.statements.claims import GAP, Claim, content

# Cosines, of which even unrelated texts have 0.7. The least for the sentences, and for what they stand in.
LEAST_ALIKE = 0.82
# The least for the mean of four. It rises with each doubling of the pairs of values that two documents offer,
# since each is a chance to sound alike by accident.
SURE, SURE_IF_UNCOVERED, PER_DOUBLING, BEYOND_DOUBT = 0.83, 0.875, 0.012, 0.91
# In a long document the section stands in for the whole. Its sisters share its style, so it takes more: for the
# mean, for what the two stand in, and at most this many pairs of values in the two sections.
SURE_IN_SECTION, SECTIONS_ALIKE, MAX_SECTION_CHANCES = 0.875, 0.855, 12
# Where the cross-encoder cannot give a second opinion.
SURE_ALONE = 0.86
# The cross-encoder's score, from -11 to 10, for the terser claim as a question to the other.
UNRELATED, ANSWERS = -10.5, 3.0
# The share of each one's terms that must be found around the other. Chinese has pairs of characters for terms.
LEAST_COVERED, LEAST_COVERED_UNSPACED = 0.2, 0.08
# The share of their terms that two sentences have in common when one restates the other.
RESTATED = 0.5
FEW = 10
TOPIC_TERMS = 4
SETTING_CHARACTERS = 400
KEPT_VECTORS = 20_000

_NOUN = re.compile(r"(?:^|\b(?:an?|the|for|of|in|on) )(?!an? |the )(\w+)", re.I)


@dataclass(frozen=True)
class Encoders:
    embedder: BuiltinEmbedder
    reranker: BuiltinReranker
    # By a hash of the text, which is not kept. A compile after a sync finds most of them here.
    _vectors: dict[int, Any] = field(default_factory=dict, compare=False, repr=False)

    def cosine(self, one: str, other: str) -> float:
        return 1.0 if one == other else float(self._vector(one) @ self._vector(other))

    def relevance(self, asked: Claim, claim: Claim) -> float | None:
        """How well a claim fills the gap in another. None unless they are in English."""
        if not self.reranker.can_read(f"{asked.text} {claim.text}"):
            return None
        said = claim.clause.replace(GAP, claim.value, 1) if len(content(claim.clause)) > 2 else claim.text
        return self.reranker.score(asked.clause, [f"{claim.heading}: {said}"])[0]

    def _vector(self, text: str) -> Any:
        import numpy as np

        if (vector := self._vectors.get(hash(text))) is None:
            if len(self._vectors) >= KEPT_VECTORS:
                self._vectors.clear()
            vector = self._vectors[hash(text)] = np.array(self.embedder.embed([text])[0], np.float32)
        return vector


def sureness(a: Claim, b: Claim, encoders: Encoders | None) -> float:
    """How alike two claims are, up to 1, or 0 unless they are surely about one thing. Cheap checks come first.

    Without encoders, only the same words are sure.
    """
    if _is_incidental(a) and _is_incidental(b):
        return 0
    if a.text == b.text and len(a.own_terms) > 1:
        return 1
    if encoders is None:
        return float(a.own_terms == b.own_terms and len(a.own_terms) > 1)
    terse, other = sorted((a, b), key=lambda claim: (len(claim.own_terms), claim.text))
    needed, may_answer, by_sections = _needed(a, b), _may_answer(other, terse), _sections_may_tell(a, b)
    if not (needed <= 1 or may_answer or by_sections) or encoders.cosine(a.text, b.text) < LEAST_ALIKE:
        return 0
    settings = encoders.cosine(a.setting[:SETTING_CHARACTERS], b.setting[:SETTING_CHARACTERS])
    forms = ((a.text, b.text), (a.frame, b.frame), (a.clause, b.clause))
    alike = fmean([settings, *(encoders.cosine(*pair) for pair in forms)])
    if by_sections and settings >= SECTIONS_ALIKE:
        needed = min(needed, SURE_IN_SECTION)
    is_alike = settings >= LEAST_ALIKE and alike >= needed
    if not (is_alike or (may_answer and alike >= SURE)):
        return 0
    if (relevance := encoders.relevance(terse, other)) is None:
        return alike if is_alike and alike >= SURE_ALONE else 0
    if is_alike and relevance < UNRELATED:
        relevance = encoders.relevance(other, terse) or 0
    return alike if relevance >= (UNRELATED if is_alike else ANSWERS) else 0


def _needed(a: Claim, b: Claim) -> float:
    """The mean cosine that would show them to be about one thing. Infinite if none would."""
    covered = _is_covered(a, b) + _is_covered(b, a)
    in_common = len(a.own_terms & b.own_terms) / max(len(a.own_terms | b.own_terms), 1)
    chances = a.rivals * b.rivals
    are_short = a.document.is_short and b.document.is_short
    if (
        (covered == 2 or (covered and chances <= 4))
        and are_short
        and not _is_doubtful(a, b)
        and _are_near(a, b)
    ):
        least = SURE if covered == 2 else SURE_IF_UNCOVERED
        return min(least + PER_DOUBLING * log2(max(chances / 4, 1)), BEYOND_DOUBT)
    return BEYOND_DOUBT if in_common >= RESTATED else inf


def _sections_may_tell(a: Claim, b: Claim) -> bool:
    """Whether their sections could show a paraphrase, as two short documents can."""
    return (
        not (a.document.is_short and b.document.is_short)
        and all(map(_is_under_a_topic, (a, b)))
        and len(a.neighbours) * len(b.neighbours) <= MAX_SECTION_CHANCES
        and all(_is_covered(one, other) and _shares_topic(one, other) for one, other in ((a, b), (b, a)))
        and _are_near(a, b)
        and not _is_doubtful(a, b)
    )


def _is_under_a_topic(claim: Claim) -> bool:
    """The body of an article, under a long title or none, is no section."""
    is_topic = claim.heading != claim.document.title or len(content(claim.heading)) <= TOPIC_TERMS
    return claim.document.is_short or (bool(claim.statement.headings) and is_topic)


def _shares_topic(one: Claim, other: Claim) -> bool:
    """Whether what a sentence repeats from its heading is found around the other. "Unpaid leave" is not "leave"."""
    words = [content(word) & one.own_terms for word in one.heading.rpartition(" / ")[2].split()]
    if any(kind and thing and kind.isdisjoint(other.nearby) for kind, thing in pairwise(words)):
        return False
    return not any(words) or any(word & other.nearby for word in words)


def _may_answer(other: Claim, terse: Claim) -> bool:
    """Whether all but a word of the terser claim is found in the other, or in what that stands in."""
    missing = terse.own_terms - other.nearby
    if len(terse.own_terms & other.own_terms) < 2 or _is_doubtful(terse, other):
        return False
    # A missing verb may be a synonym. A missing noun, as in "for a desk", is another case.
    is_noun = not missing.isdisjoint(content(" ".join(_NOUN.findall(terse.frame))))
    if not _are_near(terse, other):
        return not missing and terse.reading.unit != "count"
    return not missing or (len(missing) == 1 and not is_noun)


def _are_near(a: Claim, b: Claim) -> bool:
    return agree(a.reading, b.reading) or is_near_miss(a.reading, b.reading)


def _is_doubtful(a: Claim, b: Claim) -> bool:
    """Whether it takes a restatement, and not merely a paraphrase, to show that they are about one thing."""
    x, y = a.reading, b.reading
    if a.code - b.nearby or b.code - a.nearby:
        return True
    if a.document.entry and b.document.entry and a.document.entry != b.document.entry:
        return True
    if x.unit == "count":
        is_one_noun = _head(a) & b.own_terms or _head(b) & a.own_terms or bool(a.noun) != bool(b.noun)
        is_bare = min(len(content(claim.clause)) for claim in (a, b)) < 2
        return min(x.high, y.high) <= FEW or is_bare or not is_one_noun
    if x.unit == "version":
        if any(not claim.noun and f"`{claim.value}`" in claim.statement.text for claim in (a, b)):
            # Written as code and of no product, it shows what a version looks like.
            return True
        # A manual names many versions, mostly as history. The least that it requires is a claim.
        return not (a.document.is_short and b.document.is_short) and not (x.bound and y.bound)
    # Years and months are how a story tells one event from the next.
    return x.unit == "day" and not {"year", "month"}.isdisjoint((x.written, y.written))


def _head(claim: Claim) -> frozenset[str]:
    """What is counted: the last word of its noun."""
    return content(claim.noun.rpartition(" ")[2])


def _is_incidental(claim: Claim) -> bool:
    """A long text counts its steps, numbers its examples and mentions its releases in passing."""
    if claim.reading.unit not in ("count", "version") or claim.reading.bound:
        return False
    is_few = claim.reading.unit == "count" and claim.reading.high <= FEW
    return len(claim.own_terms) < 2 if claim.document.is_short else is_few or not claim.noun


def _is_covered(one: Claim, other: Claim) -> bool:
    least = LEAST_COVERED if "".join(one.own_terms).isascii() else LEAST_COVERED_UNSPACED
    return len(one.own_terms & other.nearby) >= least * len(one.own_terms) > 0
