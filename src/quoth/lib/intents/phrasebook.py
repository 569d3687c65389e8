"""Telling what kind of question this is, by the example that it is nearest to."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from weakref import ref

from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.index.words import STOP_WORDS, word_terms
from quoth.lib.intents.details import SLOTS, Details, details_of, undressed

# The kind of those examples that only resemble the others.
OTHER = "other"
MAX_CHARACTERS = 300
# A name in plain words has this many at most, in a question that has this many. A Chinese character counts as one.
MAX_NAME_WORDS, MAX_WORDS = 5, 20
MAX_GUESSES = 3
# The share of their words that a question and an example must have in common, when only words are compared.
LEAST_OVERLAP = 0.75
SAME_WORDS = 2
# The embedder hardly tells "was added" from "is added", so shared words count for this much beside a cosine.
OVERLAP_WEIGHT = 0.05
# With enough of its words taken for a name, any question resembles some example.
LEAST_SIMILARITY_OF_GUESS = 0.96

_NAME = SLOTS["NAME"]
# What the embedder reads for each slot.
_STAND_INS = str.maketrans(
    dict(
        zip(SLOTS.values(), ("X", "line 10", "version 1.0", "commit abc123", "since last week"), strict=True)
    )
)
_WORD = re.compile(r"[\ue000-\ue004\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")
_ARTICLES = frozenset({"a", "an", "the", "our", "s"})


@dataclass(frozen=True, slots=True)
class Reading:
    """One thing that a question may ask. Whoever acts on it checks its names against the sources."""

    kind: str
    details: Details
    # The names of `details` and, in its place among them, `guess`.
    names: tuple[str, ...]
    # Plain words that stand where the example has a name.
    guess: str = ""


@dataclass(frozen=True, slots=True)
class _Phrase:
    text: str
    words: frozenset[str]
    # Without those that only hold a sentence together.
    content: frozenset[str]
    slots: str

    @classmethod
    def of(cls, text: str) -> "_Phrase":
        found = set(_WORD.findall(text.lower())) - _ARTICLES
        content = frozenset(map(_stem, found - STOP_WORDS - set(SLOTS.values())))
        slots = "".join(sorted(re.findall("[\ue000-\ue004]", text)))
        return cls(text, frozenset(found), content, slots)

    def overlap(self, other: "_Phrase") -> float:
        return 2 * len(self.words & other.words) / (len(self.words) + len(other.words))


class Phrasebook:
    """A TOML file that lists examples under each kind. They may hold the slots NAME, LINES, VERSION, COMMIT, WHEN."""

    def __init__(
        self, path: Path, least_similarity: float, least_overlap: float = LEAST_OVERLAP, remembered: int = 32
    ) -> None:
        self._path = path
        self._least_similarity = least_similarity
        self._least_overlap = least_overlap
        # Several parts of one answer ask about the same question.
        self._cached = lru_cache(maxsize=remembered)(self._read)

    def read(self, question: str, embedder: BuiltinEmbedder | None = None) -> list[Reading]:
        """What it may ask, the likeliest first. With no embedder it must have nearly an example's own words."""
        if len(question) > MAX_CHARACTERS:
            return []
        try:
            # Held weakly, or the cache would keep the model of every closed Quoth in memory.
            return self._cached(question, ref(embedder) if embedder else None, date.today())
        except Unavailable:
            return self._cached(question, None, date.today())

    @cached_property
    def _examples(self) -> list[tuple[str, _Phrase]]:
        slot = re.compile("|".join(SLOTS))
        return [
            (kind, _Phrase.of(slot.sub(lambda name: SLOTS[name[0]], text)))
            for kind, texts in tomllib.loads(self._path.read_text("utf-8")).items()
            for text in texts
        ]

    def _read(self, question: str, held: ref[BuiltinEmbedder] | None, today: date) -> list[Reading]:
        embedder = held() if held else None
        details = details_of(question, today)
        scored = []
        for guess, phrase in [(None, _Phrase.of(details.masked)), *self._guesses(details.masked)]:
            kind, score = self._nearest(phrase, guess is not None, embedder)
            if kind != OTHER:
                scored.append((score, _reading(kind, details, guess)))
            elif score == SAME_WORDS and guess is None:
                return []
        return [reading for _, reading in sorted(scored, key=lambda pair: -pair[0])]

    def _guesses(self, masked: str) -> list[tuple[slice, _Phrase]]:
        """The question with some plain words taken for a name, in the few ways that come nearest to an example."""
        slots = "".join(sorted(_Phrase.of(masked).slots + _NAME))
        if not (examples := [self._examples[number][1] for number in self._fitting(slots, is_guess=True)]):
            return []
        ways = [
            (span, _Phrase.of(f"{masked[: span.start]}{_NAME}{masked[span.stop :]}"))
            for span in _spans(masked)
        ]
        return sorted(ways, key=lambda way: -max(map(way[1].overlap, examples)))[:MAX_GUESSES]

    def _fitting(self, slots: str, *, is_guess: bool) -> list[int]:
        """The examples whose slots the question fills. One must have a use for every name, if a name is guessed."""
        return [
            number
            for number, (_, example) in enumerate(self._examples)
            if all(example.slots.count(slot) <= slots.count(slot) for slot in example.slots)
            and (
                example.slots.count(_NAME) == slots.count(_NAME) or (_NAME in example.slots and not is_guess)
            )
        ]

    def _nearest(
        self, phrase: _Phrase, is_guess: bool, embedder: BuiltinEmbedder | None
    ) -> tuple[str, float]:
        """The nearest example's kind and score, which is over 1 if their words alone decided."""
        overlaps = {
            n: phrase.overlap(self._examples[n][1]) for n in self._fitting(phrase.slots, is_guess=is_guess)
        }
        scores = {
            number: 1 + overlap
            for number, overlap in overlaps.items()
            if overlap >= self._least_overlap and self._examples[number][1].content == phrase.content
        }
        # Slots alone, as in "In 2024, …", mean nothing.
        has_words = not phrase.words <= set(SLOTS.values())
        if embedder and has_words and overlaps and max(overlaps.values()) < 1:
            vectors = embedder.embed_fixed(
                tuple(each.text.translate(_STAND_INS) for _, each in self._examples)
            )
            cosines = vectors @ embedder.embed([phrase.text.translate(_STAND_INS)])[0]
            least = LEAST_SIMILARITY_OF_GUESS if is_guess else self._least_similarity
            scores = {
                number: score
                for number, overlap in overlaps.items()
                if (score := cosines[number] + OVERLAP_WEIGHT * (overlap - 1)) >= least or number in scores
            }
        best = max(scores, key=scores.__getitem__, default=None)
        return (OTHER, 0) if best is None else (self._examples[best][0], scores[best])


def openings(text: str, most_words: int) -> list[str]:
    """Each run of words that the text starts with, the longest first."""
    return [text[: word.end()] for word in islice(_WORD.finditer(text), most_words)][::-1]


def _spans(masked: str) -> Iterator[slice]:
    """The runs of words that could be a name, the shortest first."""
    found = list(_WORD.finditer(masked))
    for length in range(1, MAX_NAME_WORDS + 1 if len(found) <= MAX_WORDS else 0):
        for first, last in zip(found, found[length - 1 :], strict=False):
            span = slice(first.start(), last.end())
            has_slot = any(slot in masked[span] for slot in SLOTS.values())
            if not (has_slot or {first[0].lower(), last[0].lower()} & STOP_WORDS):
                yield span
    # A description runs on to the end: "where is the code that…".
    for first in found[2 : min(MAX_NAME_WORDS + 1, max(0, len(found) - MAX_NAME_WORDS))]:
        if not any(slot in masked[first.start() :] for slot in SLOTS.values()):
            yield slice(first.start(), len(masked))


def _reading(kind: str, details: Details, guess: slice | None) -> Reading:
    if guess is None:
        return Reading(kind, details, details.names)
    words, before = undressed(details.masked[guess]), details.masked.count(_NAME, 0, guess.start)
    return Reading(kind, details, (*details.names[:before], words, *details.names[before:]), words)


def _stem(word: str) -> str:
    return next(iter(word_terms(word)), word) if word.isascii() else word
