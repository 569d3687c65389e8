"""Where a claim's quotations, names and words stand in the evidence that it cites."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from quoth.lib.index.words import query_terms, terms, words

WEIGHTS = {"quotation": 6.0, "name": 3.0, "meaning": 2.5, "word": 1.0}
# Fewer words in a row are the same by chance.
SHORTEST_RUN = 5
MAX_PLACES = 30

_MARKED = re.compile(r'`([^`\n]+)`|"([^"]+)"|“([^“”]+)”|「([^「」]+)」|«([^«»]+)»|^ *> (.+)', re.MULTILINE)
_FENCED = re.compile(r"^ *+(?:```|~~~).*\n((?:(?! *+(?:```|~~~)).*\n)*+)", re.MULTILINE)
_LOOKS_LIKE_A_NAME = re.compile(r"_|[a-z][A-Z]|\d")

Kind = Literal["quotation", "name", "meaning", "word"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Clue:
    kind: Kind
    text: str
    # Each place where it stands, as the positions of its first and last line.
    places: Sequence[Span]
    weight: float

    @classmethod
    def at(cls, kind: Kind, text: str, places: Sequence[Span]) -> "Clue":
        """What stands in many places says little about which of them is meant, and in very many, nothing."""
        telling = places if len(places) <= MAX_PLACES else ()
        return cls(kind, text, telling, WEIGHTS[kind] / math.sqrt(len(places) or 1))


class Lines:
    """One piece of evidence, prepared for looking things up in."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._words = [(word.casefold(), at) for at, line in enumerate(lines) for word in words(line)]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, (word, _) in enumerate(self._words):
            self._positions[word].append(position)
        self._terms: dict[str, list[Span]] = defaultdict(list)
        for at, line in enumerate(lines):
            for term in set(terms(line)):
                self._terms[term].append((at, at))

    def clues(self, claim: str) -> list[Clue]:
        """What of the claim stands somewhere in these lines."""
        marked = ["".join(groups) for groups in _MARKED.findall(claim)]
        marked += [line for code in _FENCED.findall(claim) for line in code.split("\n")]
        said = words(claim)
        runs = (said[start : start + SHORTEST_RUN] for start in range(len(said) - SHORTEST_RUN + 1))
        quoted = [each for each in map(words, marked) if len(each) > 1]
        names = [word for text in marked for word in words(text)]
        names += filter(_LOOKS_LIKE_A_NAME.search, said)
        found = [
            *(Clue.at("quotation", " ".join(each), list(self._places(each))) for each in (*quoted, *runs)),
            *(Clue.at("name", name, list(self._places([name]))) for name in names),
            *(Clue.at("word", term, self._terms.get(term, [])) for term in query_terms(claim)),
        ]
        return list({(clue.kind, clue.text): clue for clue in found if clue.places}.values())

    def lack_most_words_of(self, claim: str) -> bool:
        """As with a paraphrase or a translation."""
        said = set(query_terms(claim))
        return len(said & self._terms.keys()) < len(said) / 2

    def _places(self, phrase: Sequence[str]) -> Iterator[Span]:
        wanted = [word.casefold() for word in phrase]
        for start in self._positions.get(wanted[0], ()):
            here = self._words[start : start + len(wanted)]
            if [word for word, _ in here] == wanted:
                yield here[0][1], here[-1][1]
