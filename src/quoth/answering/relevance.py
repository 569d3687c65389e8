"""Which pieces of the passages found answer a question, and whether any does."""

import math
import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

from quoth.answering.sentences import Piece, pieces
from quoth.answering.workbench import Place
from quoth.search.results import Match, TermWeights
from quoth.search.roles import is_prose, suffix
from quoth.search.words import query_terms, terms

# What a piece's score is made of, each as a share of the question's weight.
IN_PIECE = 1.0
IN_PIECE_BEFORE = 0.25
IN_PIECE_AFTER = 0.1
IN_PASSAGE = 0.5
SEARCH_SCORE = 0.6
HAS_ASKED_NUMBER = 0.15

# Below this much of the question's weight in one place, there is no answer.
LEAST_FIT = 0.4
# How much more a word counts against a fit when the sources never use it.
UNKNOWN_WORD = 1.0
MAX_QUESTION_TERMS = 200

_ASKS_FOR_NUMBER = re.compile(
    r"\bhow (?:many|much|long|old|often|far|big|large)\b|^when\b|\bwh(?:at|ich) (?:year|date|percent\w*)\b|多少|几|哪一?年",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred)\b", re.IGNORECASE
)
_ASKING = re.compile(r"\bhow (?:many|much|long|old|often|far|big|large)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Passage:
    place: Place
    start_line: int
    text: str
    score: float
    # The path and the enclosing definition or heading, which say what every piece is about.
    subject: str
    pieces: list[Piece]

    @classmethod
    def of(cls, place: Place, match: Match) -> "Passage":
        text = match.text
        # Delimited files and templates that keep their own lines are quoted by the line.
        keeps_lines = suffix(match.path) in ("csv", "tsv", "html", "htm") and not re.search(
            r"^[|#]|[.。]$", text, re.M
        )
        found = pieces(text, is_prose=is_prose(match.path) and not keeps_lines)
        subject = f"{match.path} {match.scope.name if match.scope else ''}"
        return cls(place, match.start_line, text, match.score, subject, found)


@dataclass(frozen=True, slots=True)
class Candidate:
    passage: Passage
    number: int
    terms: frozenset[str]
    score: float
    fit: float


def rank_pieces(
    question: str, passages: Sequence[Passage], count: Callable[[Iterable[str]], TermWeights]
) -> list[Candidate]:
    """Every piece, best first; none if nothing fits the question well enough."""
    asked = list(dict.fromkeys(query_terms(_ASKING.sub(" ", question))))[-MAX_QUESTION_TERMS:]
    if not asked or not passages:
        return []
    weights = _weigh(asked, count(asked))
    total = sum(weights.values())
    wants_number = _ASKS_FOR_NUMBER.search(question) is not None
    best_search = max(passage.score for passage in passages) or 1

    def share(held: Set[str]) -> float:
        return sum(weights[term] for term in weights.keys() & held) / total

    candidates = []
    for passage in passages:
        texts = [passage.text[piece.start : piece.end] for piece in passage.pieces]
        held = [frozenset(terms(text)) for text in texts]
        subject = frozenset(terms(passage.subject))
        in_passage = share(subject.union(*held))
        for number, own in enumerate(held):
            before = held[number - 1] if number else frozenset()
            after = held[number + 1] if number + 1 < len(held) else frozenset()
            score = IN_PIECE * share(own) + IN_PIECE_BEFORE * share(before) + IN_PIECE_AFTER * share(after)
            score += HAS_ASKED_NUMBER * (wants_number and _NUMBER.search(texts[number]) is not None)
            score += IN_PASSAGE * in_passage + SEARCH_SCORE * passage.score / best_search
            fit = (share(own | before | after | subject) + in_passage) / 2
            candidates.append(Candidate(passage, number, own, score, fit))
    if not any(candidate.fit >= LEAST_FIT for candidate in candidates):
        return []
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _weigh(asked: Sequence[str], counts: TermWeights) -> dict[str, float]:
    def weight(frequency: int) -> float:
        rarity = math.log(1 + (counts.documents + 1) / (frequency + 0.5))
        return rarity if frequency else rarity * UNKNOWN_WORD

    return {term: weight(counts.frequency.get(term, 0)) for term in asked}
