"""An answer's text without what it quoted from passages that are erased."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from quoth.knowledge.sources.phrases import (
    BLOT,
    QUOTED_WORDS,
    Phrase,
    among,
    blotted,
    phrases_in,
    runs_in,
    words_of,
)
from quoth.lib.index.words import STOP_WORDS

# A stored answer links its markers to citations, and a shared copy to evidence.
_LINK = re.compile(r"\[\d+\]\(quoth-\w+://(\w+)\)")
_MARKERS = re.compile(rf"(?:{_LINK.pattern} ?)+")
_FENCE = re.compile(r"^ *+(`{3,}+|~{3,}+)[^\n]*+(.*?)(?:^ *+\1|\Z)", re.MULTILINE | re.DOTALL)
# What stands in code, in quotation marks, in a block quote or in a table's cell.
_SET_APART = re.compile(r"""[`"“«「|]([^`"“”«»「」|\n]++)(?=[`"”»」|])|^ *+>([^\n]++)""", re.MULTILINE)
_LIST_NUMBER = re.compile(r"^ *+\d+[.)] ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Erasure:
    """What is being erased from the answers of one conversation."""

    texts: Sequence[str]
    # The questions and the passages that stay. Words that are in these too were not learnt from the others.
    staying: Sequence[str]
    # Words that its answers repeated from erased files without citing them.
    repeated: set[Phrase]
    # Whether the answers are nothing but quotations, as they are with no model.
    is_all_quoted: bool

    def applied_to(self, answer: str, erased_links: Collection[str]) -> str:
        """`erased_links` names the erased citations as this text's markers do."""
        claims = _claims(answer, erased_links)
        if self.is_all_quoted and any(is_erased for _, _, is_erased in claims):
            kept = (
                f"\n\n{BLOT} {markers}" if is_erased else words + markers
                for words, markers, is_erased in claims
            )
            return "".join(kept).strip()
        anywhere = self._taken(runs_in(answer) | _short_quotations(answer)) | self.repeated
        if not anywhere and not any(is_erased for _, _, is_erased in claims):
            return answer
        return "".join(
            blotted(words, anywhere | self._taken(facts_in(words)) if is_erased else anywhere) + markers
            for words, markers, is_erased in claims
        )

    def _taken(self, phrases: set[Phrase]) -> set[Phrase]:
        found = among(phrases, self.texts)
        return found - among(found, self.staying)


def facts_in(claim: str) -> set[Phrase]:
    """What a claim may have taken from the passage that it cites: runs of words, long words and every figure."""
    figures = {(word,) for word in words_of(_LIST_NUMBER.sub("", claim)) if not word.isalpha()}
    return phrases_in(claim) | figures | _short_quotations(claim)


def _claims(answer: str, erased_links: Collection[str]) -> list[tuple[str, str, bool]]:
    """The answer in pieces: some words, the markers after them, and whether any of those is erased."""
    claims, end, is_erased = [], 0, False
    for markers in _MARKERS.finditer(answer):
        is_erased = any(link in erased_links for link in _LINK.findall(markers[0]))
        claims.append((answer[end : markers.start()], markers[0], is_erased))
        end = markers.end()
    # Words after the last marker go with it.
    return [*claims, (answer[end:], "", is_erased and bool(words_of(answer[end:])))]


def _short_quotations(text: str) -> set[Phrase]:
    """Phrases that are too short to be known as quotations but for how they are set."""
    pieces = [line for _, code in _FENCE.findall(text) for line in code.split("\n")]
    pieces += map("".join, _SET_APART.findall(text))
    phrases = set(map(words_of, pieces))
    return {each for each in phrases if len(each) < QUOTED_WORDS and not STOP_WORDS.issuperset(each)}
