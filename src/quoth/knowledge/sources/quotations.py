"""An answer's text without what it quoted from passages that are erased."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from quoth.knowledge.sources.phrases import (
    BLOT,
    QUOTED_WORDS,
    Phrase,
    among,
    blotted,
    character_pairs_in,
    figures_in,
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
_SET_APART = (
    re.compile(r"`([^`\n]++)`"),
    re.compile(r'"([^"\n]++)"'),
    re.compile(r"[“«「『]([^“”«»「」『』\n]++)[”»」』]"),
    re.compile(r"^ *+>([^\n]++)", re.MULTILINE),
    re.compile(r"\|([^|\n]++)(?=\|)"),
)
_LIST_NUMBER = re.compile(r"^ *+\d+[.)] ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class StoredAnswer:
    """An answer, or a copy of one."""

    question: str
    text: str
    # Its citations that are erased, now or earlier, as this text's markers name them.
    erased_links: Collection[str]


@dataclass(frozen=True, slots=True)
class Erasure:
    """What is being erased from the answers of one conversation."""

    texts: Sequence[str]
    # The cited passages that stay. Words that are in these too, or in the question, were not learnt from the others.
    staying: Sequence[str]
    # Words that its answers repeated from erased files without citing them.
    repeated: set[Phrase]
    # Whether the answers are nothing but quotations, as they are with no model.
    is_all_quoted: bool

    def to_json(self) -> list[Any]:
        return [self.texts, self.staying, sorted(self.repeated), self.is_all_quoted]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Erasure":
        texts, staying, repeated, is_all_quoted = stored
        return cls(texts, staying, set(map(tuple, repeated)), is_all_quoted)

    def applied_to(self, answers: Sequence[StoredAnswer]) -> list[str]:
        """All answers at once, so that a long conversation's passages are gone through only once."""
        claims = [_claims(answer.text, answer.erased_links) for answer in answers]
        quoted = [quotations_in(answer.text) for answer in answers]
        facts = {words: facts_in(words) for each in claims for words, _, is_erased in each if is_erased}
        taken = among(set().union(*quoted, *facts.values()), self.texts) | self.repeated
        taken -= among(taken, self.staying)
        repeated, texts = self.repeated & taken, []
        for answer, pieces, quotations in zip(answers, claims, quoted, strict=True):
            if self.is_all_quoted and any(is_erased for _, _, is_erased in pieces):
                texts.append(_without_erased_claims(pieces))
                continue
            anywhere, text = (quotations & taken) | repeated, ""
            for words, markers, is_erased in pieces:
                erased = anywhere | (facts[words] & taken) if is_erased else anywhere
                text += blotted(words, erased - among(erased, [answer.question])) + markers
            texts.append(text)
        return texts


def quotations_in(answer: str) -> set[Phrase]:
    """What counts as taken from a text that holds it, cited or not: runs of words, figures and what is set apart."""
    return runs_in(answer) | figures_in(answer) | short_quotations(answer)


def facts_in(claim: str) -> set[Phrase]:
    """What a claim may have taken from the passage that it cites: quotations, long words and every figure."""
    figures = {(word,) for word in words_of(_LIST_NUMBER.sub("", claim)) if not word.isalpha()}
    return phrases_in(claim) | figures | character_pairs_in(claim) | short_quotations(claim)


def _without_erased_claims(claims: Sequence[tuple[str, str, bool]]) -> str:
    kept = (f"\n\n{BLOT} {markers}" if is_erased else words + markers for words, markers, is_erased in claims)
    return "".join(kept).strip()


def _claims(answer: str, erased_links: Collection[str]) -> list[tuple[str, str, bool]]:
    """The answer in pieces: some words, the markers after them, and whether any of those is erased."""
    claims, end, is_erased = [], 0, False
    for markers in _MARKERS.finditer(answer):
        is_erased = any(link in erased_links for link in _LINK.findall(markers[0]))
        claims.append((answer[end : markers.start()], markers[0], is_erased))
        end = markers.end()
    # Words after the last marker go with it.
    return [*claims, (answer[end:], "", is_erased and bool(words_of(answer[end:])))]


def short_quotations(text: str) -> set[Phrase]:
    """Phrases that are too short to be known as quotations but for how they are set."""
    pieces = [line for _, code in _FENCE.findall(text) for line in code.split("\n")]
    pieces += (piece for setting in _SET_APART for piece in setting.findall(text))
    phrases = set(map(words_of, pieces))
    return {each for each in phrases if len(each) < QUOTED_WORDS and not STOP_WORDS.issuperset(each)}
