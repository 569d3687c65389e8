"""A ranked query, taken apart."""

import re
from collections import Counter
from itertools import islice, pairwise

from quoth.lib.index.words import asked_terms, is_unspaced, query_terms, query_words, symbol, word_terms

# Of a pasted log or traceback, the beginning and the end say most.
MAX_CHARACTERS = 8000
MAX_NAMES = 48
# A part of an identifier says less than a word that was typed alone, and a repeat less than a new word.
PART_WEIGHT = 0.7
REPEAT_EXPONENT = 0.6
MAX_REPEATS = 4
# In a question this short, a word like "code" or "method" is as likely its subject: a dress code, a payment method.
MAX_EVERYDAY_WORDS = 6

_COMPOUND = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_IN_CODE = re.compile(r"(?:`|\w\.|::|->)(\w+)|\b(\w+)(?=[(`]|\.\w|::|->)")
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s)\W{0,5}(\w+)")
_CODE_WORDS = re.compile(
    r"\b(?:class(?:es)?|methods?|functions?|modules?|implement\w*|code(?:base)?|decorators?|attributes?)\b"
)


class Query:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            text = f"{text[: MAX_CHARACTERS // 2]} {text[-MAX_CHARACTERS // 2 :]}"
        self.words = query_words(text)
        self.terms = frozenset(query_terms(text))
        self.weights = _term_weights(self.words)
        distinct = list(dict.fromkeys(word for word in self.words if not is_unspaced(word)))
        in_code = {before or after for before, after in _IN_CODE.findall(text)}
        identifiers = [word for word in distinct if word in in_code or _COMPOUND.search(word)]
        sentence_starts = set(_SENTENCE_START.findall(text))
        capitalised = [word for word in distinct if word[0].isupper() and word not in sentence_starts]
        named = self.words if len(self.words) == 1 else identifiers + capitalised
        self.names = list(islice(dict.fromkeys(filter(None, map(symbol, named))), MAX_NAMES))
        """What looks like the name of a definition."""
        self.compound_names = [symbol(word) for word in identifiers[:MAX_NAMES]]
        """Identifiers if the sources define them, and otherwise perhaps brands, like PayPal."""
        self.is_about_code = any(word in in_code or "_" in word for word in identifiers) or (
            len(self.words) > MAX_EVERYDAY_WORDS and _CODE_WORDS.search(text) is not None
        )

    @property
    def abbreviations(self) -> list[str]:
        """Beginnings of its words, as file names use them: `auth`, `config`."""
        plain = [word.lower() for word in self.words[:MAX_NAMES] if word.isascii() and word.isalpha()]
        starts = {word[:length] for word in plain for length in range(3, min(len(word) - 1, 8))}
        return sorted({word_terms(start)[0] for start in starts}.difference(self.weights))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The terms of neighbouring words, or of neighbouring parts of an identifier."""
        spaced = (asked_terms(word) for word in self.words if not is_unspaced(word))
        return list(dict.fromkeys(pairwise(part for terms in spaced for part in terms[:-1] or terms)))

    @property
    def unspaced_share(self) -> float:
        return sum(map(is_unspaced, self.weights)) / max(len(self.weights), 1)


def _term_weights(typed: list[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    times: Counter[str] = Counter()
    for word in typed:
        terms = asked_terms(word)
        times.update(terms)
        for position, term in enumerate(terms, 1):
            is_part = len(term) < min(len(word), 2) if is_unspaced(word) else position < len(terms)
            weights[term] = max(weights.get(term, 0), PART_WEIGHT if is_part else 1)
    return {
        term: weight * min(times[term], MAX_REPEATS) ** REPEAT_EXPONENT for term, weight in weights.items()
    }
