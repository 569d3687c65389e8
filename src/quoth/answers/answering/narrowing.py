"""Choosing, from the lines that a bare marker cites, those that its claim needs. When unsure, it keeps more."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from operator import mul

from quoth.answers.answering.clues import Clue, Lines, Span
from quoth.base.errors import Unavailable
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.excerpts import ROUTINES
from quoth.lib.encoders.embedding import Embedder
from quoth.lib.index.outline import outline
from quoth.lib.index.results import NamedBlock
from quoth.lib.index.roles import is_prose

MOST_LINES = 60
# Evidence, or a definition, of this many lines is read at a glance, and is not cut.
FEW_LINES = 10
# What each further line of a citation must be worth, in the weights of clues.
LINE_COST = 0.35
# The first place must be worth this much for the claim to count as found, and each further one so much.
SURE = 2.0
WORTH_ADDING = 1.6
# Clues worth this much leave no doubt of the place, so the encoder is not asked.
PLAIN = 6.0
# Places this near to each other are cited as one.
GAP = 4
# A statement's neighbours often set it up, or use it.
LINES_AROUND = 2
MAX_PLACES = 8
# With more citations than this for one marker, the nearest are joined.
FEW_CITATIONS = 3
# A place worth this share of the best may as well be the one that is meant; so may a stretch this near in meaning.
AS_GOOD = 0.8
AS_NEAR = 0.02
STRETCH_LINES = 8

# The encoder reads about this much in a second, and no more for one answer.
MAX_ENCODED_CHARACTERS = 30_000
MAX_CLAIM_CHARACTERS = 4000
# A claim waits for the encoder. Past this size, it is asked only about a claim that is mostly in other words.
QUICKLY_ENCODED_CHARACTERS = 2000

_STANDS_ALONE = re.compile(r"\s*(?:[-*+] |\d+[.)] |\||#+ |$)")
_CLOSES = re.compile(r"\s*(?:[)\]}]|(?:else|elif|except|finally|end)\b)")


class Nearness:
    """How near texts are in meaning, for one answer. The embedder must be one that sends text nowhere."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Sequence[float]] = {}
        self._room = MAX_ENCODED_CHARACTERS

    def to(self, claim: str, texts: Sequence[str]) -> list[float]:
        """A score for each text, or none if that cannot be told."""
        new = list({claim, *texts} - self._vectors.keys())
        if self._embedder is None or (size := sum(map(len, new))) > self._room:
            return []
        self._room -= size
        try:
            self._vectors |= zip(new, self._embedder.embed(new), strict=True)
        except Unavailable:
            return []
        return [sum(map(mul, self._vectors[claim], self._vectors[text])) for text in texts]


class Narrower:
    """Narrows one piece of evidence. Within it, lines are counted from 0."""

    def __init__(self, evidence: Evidence, nearness: Nearness) -> None:
        self._evidence = evidence
        self._nearness = nearness
        self._lines = evidence.text.split("\n")
        self._is_prose = is_prose(evidence.path)

    def needed_by(self, claim: str) -> list[Span]:
        """The ranges of lines that the claim needs, as they are numbered in the file."""
        if len(self._lines) <= FEW_LINES or len(claim) > MAX_CLAIM_CHARACTERS:
            return [(self._evidence.start_line, self._evidence.end_line)]
        lines = Lines(self._lines)
        clues = lines.clues(claim)
        is_short = len(self._evidence.text) <= QUICKLY_ENCODED_CHARACTERS
        if _best_place(clues)[0] < PLAIN and (is_short or lines.lack_most_words_of(claim)):
            clues += self._meaning(claim)
        places = [self._with_function(place) for place in self._places(clues)] or [(0, len(self._lines) - 1)]
        start = self._evidence.start_line
        return [(start + a, start + b) for a, b in _joined(places + self._definitions_meant(clues))]

    def _places(self, clues: Sequence[Clue]) -> list[Span]:
        """The place that holds most of the claim, any as good, and those that hold the rest. None, if unsure."""
        most, best = _best_place(clues)
        if most < SURE:
            return []
        places = [self._around(best)]
        while len(places) <= MAX_PLACES:
            elsewhere = [replace(clue, places=_outside(clue.places, places)) for clue in clues]
            rival_worth, rival = _best_place(elsewhere)
            missing = [clue for clue in clues if not any(_stands_in(clue, place) for place in places)]
            worth, best = _best_place(missing)
            if worth >= WORTH_ADDING:
                places.append(self._around(best))
            elif rival_worth >= AS_GOOD * most:
                places.append(self._around(rival))
            else:
                return places
        return []

    def _around(self, place: Span) -> Span:
        return self._paragraph(*place) if self._is_prose else self._statements(*place)

    def _definitions_meant(self, clues: list[Clue]) -> list[Span]:
        """The definitions that the claim names. It may speak of any of their lines, in none of their own words."""
        names = {clue.text for clue in clues if clue.kind == "name"}
        return [
            (first, last)
            for block, (first, last) in self._definitions
            if block.name in names and last - first < MOST_LINES
        ]

    def _with_function(self, place: Span) -> Span:
        """The place with the functions that it touches, as far as they fit: a claim rests on steps it does not name."""
        touched = [place, *((a, b) for a, b in self._functions if a <= place[1] and place[0] <= b)]
        first, last = min(first for first, _ in touched), max(last for _, last in touched)
        if last - first < MOST_LINES:
            return first, last
        spare = max(0, MOST_LINES - 1 - (place[1] - place[0])) // 2
        return max(first, place[0] - spare), min(last, place[1] + spare)

    @cached_property
    def _functions(self) -> list[Span]:
        spans = [span for block, span in self._definitions if block.kind in ROUTINES]
        opens_at = min((first for first, _ in spans), default=len(self._lines))
        # Evidence often starts in the middle of one.
        starts_inside = not self._is_prose and opens_at and _indent(next(filter(str.strip, self._lines), ""))
        return [(0, opens_at - 1), *spans] if starts_inside else spans

    @cached_property
    def _definitions(self) -> list[tuple[NamedBlock, Span]]:
        blocks = [] if self._is_prose else outline(self._evidence.path, self._evidence.text)
        last = len(self._lines) - 1
        return [(block, (block.start_line - 1, min(last, block.end_line - 1))) for block in blocks]

    def _meaning(self, claim: str) -> list[Clue]:
        """The stretches of lines that are nearest to the claim in meaning."""
        stretches: list[Span] = []
        for at, line in enumerate(self._lines):
            if (
                stretches
                and line.strip()
                and at - stretches[-1][0] < STRETCH_LINES
                and stretches[-1][1] == at - 1
            ):
                stretches[-1] = stretches[-1][0], at
            elif line.strip():
                stretches.append((at, at))
        scores = self._nearness.to(
            claim, ["\n".join(self._lines[first : last + 1]) for first, last in stretches]
        )
        least = max(scores, default=0) - AS_NEAR
        return [
            Clue.at("meaning", "", [each])
            for each, score in zip(stretches, scores, strict=False)
            if score >= least
        ]

    def _paragraph(self, first: int, last: int) -> Span:
        """These lines with the rest of their paragraph, and with what a heading or a colon introduces."""
        lines = self._lines
        top, bottom = max(0, first - FEW_LINES), min(len(lines) - 1, last + FEW_LINES)
        while first > top and lines[first - 1].strip() and not _STANDS_ALONE.match(lines[first]):
            first -= 1
        while last < bottom and not _STANDS_ALONE.match(lines[last + 1]):
            last += 1
        if lines[last].startswith("#") or lines[last].rstrip().endswith((":", "：", "==", "--", "~~")):
            last = min(bottom, last + 2)
            while last < bottom and lines[last + 1].strip():
                last += 1
        return first, last

    def _statements(self, first: int, last: int) -> Span:
        """These lines, from the start of their statement to the end of the block that they open."""
        lines = self._lines
        top, bottom = max(0, first - LINES_AROUND), min(len(lines) - 1, last + FEW_LINES)
        while first > top and lines[first - 1].strip() and _indent(lines[first - 1]) <= _indent(lines[first]):
            first -= 1
        end = last
        depth = min(_indent(line) for line in lines[first : last + 1] if line.strip())
        for at in range(last + 1, bottom + 1):
            if lines[at].strip():
                indent = _indent(lines[at])
                goes_on = at == last + 1 and at <= end + LINES_AROUND
                if indent < depth or (indent == depth and not (goes_on or _CLOSES.match(lines[at]))):
                    break
                last = at
        return first, last


def _best_place(clues: Sequence[Clue]) -> tuple[float, Span]:
    """The run of lines whose clues are worth most, less the cost of its length."""
    found = sorted((place, number) for number, clue in enumerate(clues) for place in clue.places)
    best = (0.0, (0, 0))
    for start, ((first, last), _) in enumerate(found):
        if start and found[start - 1][0][0] == first:
            continue
        seen, worth = set(), 0.0
        for (begins, ends), number in map(found.__getitem__, range(start, len(found))):
            if begins - first >= MOST_LINES // 2:
                break
            if number not in seen:
                seen.add(number)
                worth, last = worth + clues[number].weight, max(last, ends)
                if (net := worth - LINE_COST * (last - first)) > best[0]:
                    best = net, (first, last)
    return best


def _stands_in(clue: Clue, span: Span) -> bool:
    return any(span[0] <= first and last <= span[1] for first, last in clue.places)


def _outside(spans: Sequence[Span], places: Sequence[Span]) -> list[Span]:
    return [(first, last) for first, last in spans if not any(a <= first <= b for a, b in places)]


def _joined(places: Sequence[Span]) -> list[Span]:
    """The places in order, with those as one that overlap or are near, as far as they stay short."""
    joined: list[Span] = []
    for first, last in sorted(places):
        if not joined or first > joined[-1][1]:
            joined.append((first, last))
        elif last - joined[-1][0] < MOST_LINES:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        elif last > joined[-1][1]:
            joined.append((joined[-1][1] + 1, last))
    while gaps := [(b[0] - a[1], n) for n, (a, b) in enumerate(pairwise(joined)) if b[1] - a[0] < MOST_LINES]:
        gap, n = min(gaps)
        if gap > GAP and len(joined) <= FEW_CITATIONS:
            break
        joined[n : n + 2] = [(joined[n][0], joined[n + 1][1])]
    return joined


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
