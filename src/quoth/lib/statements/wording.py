"""Words to terms: one term for each meaning, with the names and the choices that the words hold."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from quoth.lib.index.words import STOP_WORDS, word_terms
from quoth.lib.statements import lexicon

# Stands between terms that are not neighbours in the text.
GAP = "/"

_UNSTEMMED = frozenset(lexicon.UNSTEMMED.split())
_TOKEN = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+|[.:;,(|：，。]")
_ASCII_TOKEN = re.compile(r"\w+|[.:;,(|]", re.ASCII)
_HAN_NAME = re.compile(
    r"([\u3400-\u9fff]{2})[”」\"]?(?:项目|公司|集团|科技|园区|校区|大学|医院|银行|分行|大桥)"
)
_LETTERED = re.compile(
    r"\b(?:([A-Za-z]{4,}) ([A-D]|I{2,3})\b(?![.'’])|([A-D])([区座栋类型组级])|(P|S|Sev|SEV|L)-?([0-5])\b)"
)


_MAY_BE_LETTERED = re.compile(r"[A-DILPSTV](?![a-zA-Z])|Sev")


class Wording(NamedTuple):
    terms: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    # "aspect:choice"
    choices: tuple[str, ...] = ()


class _Entry(NamedTuple):
    terms: tuple[str, ...]
    choices: tuple[str, ...] = ()
    # Whether a capital letter would make it a name.
    unknown: bool = False


class _Weights(dict[str, float]):
    def __missing__(self, term: str) -> float:
        # Pairs of Chinese characters overlap, so each says less than a word.
        return 1.0 if term.isascii() else 0.7


class _Dictionary:
    def __init__(self) -> None:
        self.entries: dict[str, _Entry] = {}
        self.weights = _Weights({GAP: 0})
        for word in lexicon.WEAK.split():
            self._add(word, _stem(word), 0.3)
        for table, weight in ((lexicon.SYNONYMS, 1.0), (lexicon.ATTRIBUTES, 1.4)):
            for words in map(str.split, table.strip().split("\n")):
                for word in words:
                    self._add(word, _stem(words[0]), weight)
        for bound, limits in (("max", lexicon.UPPER_LIMIT), ("min", lexicon.LOWER_LIMIT)):
            for word in limits.split():
                self._add(word, bound, 0.5)
        for line in lexicon.CONTRASTS.strip().split("\n"):
            aspect, choices = line.strip().split(":")
            for words in map(str.split, choices.split("|")):
                for word in words:
                    known = self.entries.get(_stem(word)) or _Entry(tuple(_stem(words[0]).split()))
                    self.entries[_stem(word)] = _Entry(known.terms, (*known.choices, f"{aspect}:{words[0]}"))
        self.ignored = STOP_WORDS | set(lexicon.IGNORED.split())
        self.phrase_starts = {key.split()[0] for key in self.entries if " " in key}
        han = [word for word in (*self.entries, *self.ignored) if not word.isascii()]
        self.han_lengths: dict[str, list[int]] = {}
        for first, length in sorted({(word[0], len(word)) for word in han}, reverse=True):
            self.han_lengths.setdefault(first, []).append(length)
        self.exclusive = {
            unit: {
                _stem(word): f"attribute:{words[0]}"
                for words in map(str.split, line.split("|"))
                for word in words
            }
            for unit, line in lexicon.EXCLUSIVE.items()
        }

    def _add(self, word: str, term: str, weight: float) -> None:
        self.entries[_stem(word)] = _Entry((term,))
        self.weights[term] = weight


dictionary = cache(_Dictionary)


def _stem(word: str) -> str:
    if not word.isascii() or word in _UNSTEMMED:
        return word
    return " ".join([word_terms(part)[-1] for part in word.split("_")])


def term(word: str) -> str:
    """The term for one English word."""
    return " ".join(_word(word)[1].terms)


def weight(term: str) -> float:
    return dictionary().weights[term]


def is_unknown(term: str) -> bool:
    """Whether it could be a name."""
    return term not in dictionary().weights


@lru_cache(maxsize=1 << 16)
def _word(word: str) -> tuple[str, _Entry]:
    """The word's stem, for phrases, and its entry."""
    known, lower = dictionary(), word.lower()
    if word == "US":
        return lower, known.entries["usa"]
    parts = word_terms(word) if word[0].isalnum() else ()
    if not parts or word.isdigit() or len(word) == 1:
        return lower, _Entry((GAP,))
    stem = lower if lower in _UNSTEMMED else parts[-1]
    if lower in known.ignored:
        return stem, _Entry((GAP,))
    if entry := known.entries.get(stem):
        return stem, entry
    if "_" in word:
        entries = [_word(part)[1] for part in word.split("_") if part]
        return stem, _Entry((*(t for entry in entries for t in entry.terms), stem), unknown=True)
    # The start of a long word is enough, and joins forms that the stemmer leaves apart.
    short = stem[:6] if stem.isalpha() and stem[:6] not in known.weights else stem
    return stem, _Entry((short,), unknown=True)


def wording(text: str, *, starts_sentence: bool = True) -> Wording:
    known = dictionary()
    terms: list[str] = []
    names: list[str] = []
    choices: list[str] = []
    previous, previous_size = "", 0
    initial = starts_sentence
    plain = text.isascii()
    for token in (_ASCII_TOKEN if plain else _TOKEN).findall(text):
        if not plain and "\u3400" <= token[0] <= "\u9fff":
            _read_han(token, terms, choices)
            previous, initial = "", False
            continue
        stem, entry = _word(token)
        if previous in known.phrase_starts and (phrase := known.entries.get(f"{previous} {stem}")):
            del terms[len(terms) - previous_size :]
            entry = phrase
        elif (
            entry.unknown
            and not token.islower()
            and not (initial and token.isalpha() and (token.istitle() or len(token) > 5))
        ):
            names.append(entry.terms[-1])
        terms += entry.terms
        choices += entry.choices
        previous, previous_size, initial = stem, len(entry.terms), token in ".:|"
    if not plain:
        names += [name for name in _HAN_NAME.findall(text) if name in terms and name not in known.weights]
    if _MAY_BE_LETTERED.search(text):
        for match in _LETTERED.finditer(text):
            first, second = filter(None, match.groups())
            choices.append(f"{second}:{first}" if match[3] else f"{first.lower()}:{second}")
    return Wording(tuple(terms), tuple(names), tuple(choices))


class _Terms(dict[bytes, str]):
    def __missing__(self, word: bytes) -> str:
        if len(self) > 1 << 17:
            self.clear()
        self[word] = found = _word.__wrapped__(word.decode())[1].terms[-1]
        return found


_TERMS = _Terms()
_ONLY_WORDS = bytes(ord(c.lower()) if c.isascii() and c.isalnum() else 32 for c in map(chr, range(256)))
_HAN_RUN = re.compile(r"[\u3400-\u9fff]+")


def vocabulary(text: str) -> set[str]:
    """The terms of its single words. Much quicker than `wording`, since it seeks no phrases or names."""
    terms = set(map(_TERMS.__getitem__, text.encode("ascii", "replace").translate(_ONLY_WORDS).split()))
    if not text.isascii():
        han: list[str] = []
        for run in _HAN_RUN.findall(text):
            _read_han(run, han, [])
        terms.update(han)
    terms.discard(GAP)
    return terms


def _read_han(run: str, terms: list[str], choices: list[str]) -> None:
    """Known words, longest first; what lies between them becomes pairs of characters."""
    known = dictionary()
    start = at = 0
    while at < len(run):
        for length in known.han_lengths.get(run[at], ()):
            word = run[at : at + length]
            if (entry := known.entries.get(word)) or word in known.ignored:
                terms += _pairs(run[start:at])
                terms += entry.terms if entry else (GAP,)
                choices += entry.choices if entry else ()
                start = at = at + len(word)
                break
        else:
            at += 1
    terms += _pairs(run[start:])


def _pairs(run: str) -> list[str]:
    if len(run) == 1:
        return [term("people") if run == "人" else GAP]
    return [first + second for first, second in pairwise(run)]


def nearest(levels: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """For each aspect, the choices of the first level that has any."""
    kept: list[str] = []
    for level in levels:
        if level:
            settled = {choice.partition(":")[0] for choice in kept}
            kept += [choice for choice in level if choice.partition(":")[0] not in settled]
    return tuple(dict.fromkeys(kept))


def distinct(terms: Iterable[str]) -> tuple[str, ...]:
    found = dict.fromkeys(terms)
    found.pop(GAP, None)
    return tuple(found)


def substance(terms: Iterable[str]) -> float:
    return sum(map(dictionary().weights.__getitem__, terms))
