"""Which pieces of the passages found answer a question, and how well they fit it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from quoth.answers.answering.pieces import Piece, pieces
from quoth.answers.answering.research import Place, Research
from quoth.answers.context.follow_ups import Topic, own_words
from quoth.base.evidence import Evidence
from quoth.base.sequences import distinct
from quoth.knowledge.retrieval.finding import Query
from quoth.lib.index.results import Match
from quoth.lib.index.roles import Role, is_prose, role_of, suffix
from quoth.lib.index.words import query_terms, query_words, terms

PASSAGES = 20
# How many of the best pieces show how well a set of roots fits the question.
CONSIDERED = 10
MAX_QUESTION_TERMS = 200

# What a piece's score is made of. The first four multiply a share of the question's weight.
IN_PIECE = 3.8
# As IN_PIECE, with each term divided among the pieces of the passage that hold it.
PECULIAR_TO_PIECE = 5.0
IN_PIECE_BEFORE = 1.1
IN_PASSAGE = 2.7
# Divided by the passage's place in the search results.
SEARCH_RANK = 3.1
HAS_ASKED_NUMBER = 1.6
DEFINES_ASKED_NAME = 4.0
# Code that comes with words, as against a bare statement.
EXPLAINS = 1.0
# Imports, tests and change logs name many things and explain few.
ONLY_MENTIONS = -2.0

# As if the sources had this many more passages, so that a word is not "rare" for missing from a single file.
SMOOTHING_PASSAGES = 20

_AMOUNT = r"\bhow (?:many|much|long|old|often|far|big|large)\b"
_ASKS_FOR_NUMBER = re.compile(
    rf"{_AMOUNT}|^when\b|\bwh(?:at|ich) (?:year|date|percent\w*|port|(?:status|exit) code)\b"
    r"|\bwhat is the (?:default )?(?:value|maximum|minimum|limit|port|timeout)\b|多少|几|哪一?年",
    re.IGNORECASE,
)
# Not the digits of a name or of a release.
_NUMBER = re.compile(
    r"(?<![A-Za-z\d_.])(?<!:: )\d++(?!\.\d+\.\d)"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred)\b",
    re.IGNORECASE,
)
# Words that belong to the asking, and that an answer has no reason to repeat.
_ASKING = re.compile(
    rf"{_AMOUNT}|^(?:please )?(?:explain|describe|tell me|show me)\b|\bwhat(?:'s| happens)\b|\bvalue of\b"
    r"|\b(?:defined|implemented|located|work|mean|last|take)(?=(?: by default)?\W*$)",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")
_IMPORT = re.compile(r"(?:from \S+ )?import |use \S+;|#include ")
_RUNNING_TEXT = re.compile(r"(?: [a-z]++){5}")
_TABLE_RULE = re.compile(r"\s*\n\|[ :]*-")
_TITLES = ("heading", "definition")


@dataclass(frozen=True, eq=False)
class FoundPassage:
    """A search match, cut into the pieces that can be quoted."""

    place: Place
    start_line: int
    text: str
    # The path, the enclosing definition or heading and any table's header: what every piece is about.
    subject: str
    pieces: list[Piece]


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive pieces of one passage."""

    passage: FoundPassage
    first: int
    last: int

    @property
    def start(self) -> int:
        return self.passage.pieces[self.first].start

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.passage.pieces[self.last].end]

    @property
    def start_line(self) -> int:
        return self.passage.start_line + self.passage.text.count("\n", 0, self.start)

    def evidence(self, research: Research) -> Evidence:
        end_line = self.start_line + self.text.rstrip("\n").count("\n")
        return research.open(self.passage.place).excerpt(self.start_line, end_line)


@dataclass(frozen=True, slots=True)
class Candidate:
    """One piece of a passage, with how well it answers the question."""

    passage: FoundPassage
    # Its position among the passage's pieces.
    number: int
    # The heading or definition above it, where that holds a part of the question that the piece lacks.
    title: int | None
    terms: frozenset[str]
    # False for a row or a bare statement.
    explains: bool
    score: float
    # The share of the question's weight in the piece, its neighbours and its subject.
    fit: float


def rank_pieces(
    research: Research, topic: Topic, roots: Sequence[str] | None = None, globs: Sequence[str] = ()
) -> list[Candidate]:
    """Search, and rank every piece of the passages found, best first."""
    roots = roots or research.first_roots
    matches = research.search(roots, Query(topic.query, globs=globs or topic.globs, limit=PASSAGES)).matches
    if topic.globs and not globs and not matches:
        matches = research.search(roots, Query(topic.query, limit=PASSAGES)).matches
    if not matches:
        return []
    groups = [_weigh(research, roots, group[:MAX_QUESTION_TERMS]) for group in _term_groups(topic) if group]
    candidates: list[Candidate] = []
    for rank, match in enumerate(matches, 1):
        passage = _passage(research, Place(roots[match.target], match.path), match)
        candidates += _score(passage, rank, topic, groups)
    return sorted(candidates, key=lambda candidate: -candidate.score)


def best_fit(candidates: Sequence[Candidate]) -> float:
    return max((candidate.fit for candidate in candidates[:CONSIDERED]), default=0)


def _term_groups(topic: Topic) -> list[list[str]]:
    """A question's terms; or for a follow-up, its own and those of its subject, which count half each."""
    if not topic.subject:
        return [distinct(query_terms(_ASKING.sub(" ", topic.asked)) or query_terms(topic.asked))]
    subject = distinct(query_terms(" ".join((_ASKING.sub(" ", topic.subject), *topic.names))))
    own = ["test"] if topic.wants_tests else query_terms(" ".join(own_words(_ASKING.sub(" ", topic.asked))))
    return [[term for term in distinct(own) if term not in subject], subject]


def _passage(research: Research, place: Place, match: Match) -> FoundPassage:
    text = match.text
    # Delimited files and templates that keep their own lines are quoted by the line.
    keeps_lines = suffix(match.path) in ("csv", "tsv", "html", "htm") and not re.search(
        r"^[|#]|[.。]$", text, re.MULTILINE
    )
    found = pieces(text, is_prose=is_prose(match.path) and not keeps_lines)
    has_rows = any(piece.kind == "row" for piece in found)
    header = research.open(place).document.table_header(match.end_line) if has_rows else None
    subject = f"{match.path} {match.scope.name if match.scope else ''} {header or ''}"
    return FoundPassage(place, match.start_line, text, subject, found)


def _weigh(research: Research, roots: Sequence[str], asked: Sequence[str]) -> dict[str, float]:
    """Each term's share of the question, by its rarity in the sources."""
    counts = research.roots.term_weights([research.trees[root] for root in roots], asked)
    passages = counts.documents + SMOOTHING_PASSAGES
    rarity = {term: math.log(1 + passages / (counts.frequency.get(term, 0) + 1)) for term in asked}
    total = sum(rarity.values())
    return {term: weight / total for term, weight in rarity.items()}


def _score(
    passage: FoundPassage, rank: int, topic: Topic, groups: Sequence[Mapping[str, float]]
) -> Iterator[Candidate]:
    """Score each piece of the passage that came at this rank. `groups` weighs the question's terms."""
    weights = {term: weight / len(groups) for group in groups for term, weight in group.items()}

    def share(held: Set[str]) -> float:
        return math.fsum(weights[term] for term in weights.keys() & held)

    wants_number = _ASKS_FOR_NUMBER.search(topic.asked) is not None
    names = {word for word in query_words(topic.query) if _IDENTIFIER.search(word) or len(weights) == 1}
    texts = [passage.text[piece.start : piece.end] for piece in passage.pieces]
    held = [frozenset(terms(text)) for text in texts]
    holders = Counter(term for own in held for term in weights.keys() & own)
    subject = frozenset(terms(passage.subject))
    shared = IN_PASSAGE * share(subject.union(*held)) + SEARCH_RANK / rank
    is_test_or_example = role_of(passage.place.path) >= Role.TEST and not topic.wants_tests
    title = None
    for number, (piece, text, own) in enumerate(zip(passage.pieces, texts, held, strict=True)):
        if title is not None and _ends_definition(texts[title], passage.pieces[title], text):
            title = None
        if _is_header(passage, piece) and any(holders[term] for term in weights.keys() - own):
            # The row that holds the rest of the question is the answer, and brings its header along.
            continue
        title = number if piece.kind in _TITLES else title
        above = held[title] if title is not None else frozenset()
        # One row says nothing about the next.
        near = [] if piece.kind == "row" else held[max(0, number - 1) : number + 2]
        score = shared + IN_PIECE * share(own | above)
        score += PECULIAR_TO_PIECE * math.fsum(weights[t] / holders[t] for t in holders.keys() & own)
        if near and number > 0:
            score += IN_PIECE_BEFORE * share(near[0])
        if wants_number and _NUMBER.search(text):
            score += HAS_ASKED_NUMBER
        if title is not None and passage.pieces[title].name in names:
            score += DEFINES_ASKED_NAME
        explains = piece.kind == "sentence" or (
            piece.kind != "row" and _RUNNING_TEXT.search(text) is not None
        )
        if explains or piece.kind != "code":
            score += EXPLAINS
        if is_test_or_example or _IMPORT.match(text):
            score += ONLY_MENTIONS
        around = weights.keys() & subject.union(own, above, *near)
        # One word in common is a coincidence, unless it is nearly all that was asked.
        is_coincidence = len(around) <= 1 and len(weights) > 2
        # A follow-up is answered neither by the last answer again, nor by something off its subject.
        touches_each_group = all(around & group.keys() for group in groups)
        fit = share(around) if touches_each_group and not is_coincidence else 0
        needs_title = piece.kind != "row" and share(above - own) > 0
        yield Candidate(passage, number, title if needs_title else None, own, explains, score, fit)


def _is_header(passage: FoundPassage, piece: Piece) -> bool:
    return piece.kind == "row" and _TABLE_RULE.match(passage.text, piece.end) is not None


def _ends_definition(title: str, piece: Piece, text: str) -> bool:
    is_outdented = len(text) - len(text.lstrip()) <= len(title) - len(title.lstrip())
    return piece.kind == "definition" and is_outdented and not text.lstrip().startswith((")", "{"))
