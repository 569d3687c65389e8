"""Text to terms: identifiers split and kept whole, stems, and character pairs for scripts without spaces."""

import re
import threading
import unicodedata
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import pairwise

import Stemmer

from quoth.base.look_alikes import folded, in_one_script

# Anything longer is encoded data, not a word.
MAX_WORD_LENGTH = 160

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"  # kana
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
    "\uac00-\ud7a3"  # Hangul, whose particles attach to the word before
)
# \w leaves out combining marks, which would cut Arabic, Hebrew and Indic words apart.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ASCII_SEPARATORS = "".join(c if c.isalnum() or c == "_" else " " for c in map(chr, range(128)))
# NUL stands in for the dots of a version or an address while the other dots become spaces.
_ASCII_SEPARATORS = "." + _ASCII_SEPARATORS[1:]
_INNER_DOT = re.compile(r"\.(?<=[0-9]\.)(?=[0-9])")
_DOTTED_NUMBER = re.compile(r"(?<![0-9])[0-9]+(?:\.[0-9]+)+")
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[{_MARKS}]|{_INNER_DOT.pattern})+")
_STARTS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_MARKED_PART = re.compile(r"[^_]+")
_stemmers = threading.local()

_STOP_WORDS = """
    a about after also am an and any are as at be because been before being between both but by can could
    did do does doing during each for from had has have having he her here him his how i if in into is it its
    itself me might my of on or our rather s shall she should so some such t than that the their them then
    there these they this those through to us versus via was we were what when where whether which while who
    whom whose why will with within would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_QUESTION_WORDS = re.compile(
    "为什么|為什麼|什么|什麼|怎么样|怎么|怎麼|怎样|如何|哪些|哪个|哪里|多少|[哪谁誰吗嗎呢]"
)


def words(text: str) -> list[str]:
    """Identifiers, words, dotted numbers and unbroken runs of unspaced script, as written."""
    if text.isascii():
        return _INNER_DOT.sub("\0", text.replace("\0", " ")).translate(_ASCII_SEPARATORS).split()
    return _WORD.findall(unicodedata.normalize("NFKC", folded(text)))


def terms(text: str) -> list[str]:
    """What the index holds for this text, in order."""
    return [term for word in words(text) for term in word_terms(word)]


def query_words(text: str) -> list[str]:
    """The words that carry meaning; all of them if none does."""
    kept = [word for word in words(_QUESTION_WORDS.sub(" ", text)) if word.lower() not in STOP_WORDS]
    return kept or words(text)


def query_terms(text: str) -> list[str]:
    """Like `terms`, without stop words, and without the single characters of longer unspaced runs."""
    return [
        term
        for word in query_words(text)
        for term in asked_terms(word)
        if len(term) > 1 or len(word) == 1 or not is_unspaced(word)
    ]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _STARTS_UNSPACED.match(word) is not None


def word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii() and is_unspaced(word):
        return (*(term for first, second in pairwise(word) for term in (first, first + second)), word[-1])
    return _spaced_terms(word) if len(word) <= MAX_WORD_LENGTH else ()


def asked_terms(word: str) -> tuple[str, ...]:
    """Like `word_terms`, but a dotted number is asked for whole: 1.2 finds 1.2.3, and 1.2.3 does not find 1.2.4."""
    if "." not in word or len(word) > MAX_WORD_LENGTH:
        return word_terms(word)
    rest = _DOTTED_NUMBER.sub(" ", word).replace(".", " ").split()
    return (*(term for part in rest for term in word_terms(part)), *_DOTTED_NUMBER.findall(word))


def symbol(name: str) -> str:
    """A name without case or separators, so that `get_db` and `GetDB` are one."""
    letters = name if name.isascii() and name.isidentifier() else "".join(words(name))
    return letters.replace("_", "").casefold()


@lru_cache(maxsize=1 << 16)
def _spaced_terms(word: str) -> tuple[str, ...]:
    if "." in word:
        numbers = [number.split(".") for number in _DOTTED_NUMBER.findall(word)]
        # A name keeps its own terms, as `vec3` must in `vec3.0`.
        rest = [part for part in word.split(".") if not part.isdigit()]
        return (
            *(term for part in rest for term in _spaced_terms(part)),
            *(".".join(parts[:size]) for parts in numbers for size in range(2, len(parts) + 1)),
        )
    if word.startswith(("0x", "0X")):
        return (word.lower(),)
    if not word.isascii():
        word = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)))
        word = in_one_script(word)
    parts = (_PART if word.replace("_", "").isalnum() else _MARKED_PART).findall(word)
    stems = tuple(map(_cached_stem, parts))
    # Most compounds are seen once, and would push the common parts out of the cache.
    return (*stems, _stem("".join(parts))) if len(parts) > 1 else stems


def _stem(part: str) -> str:
    part = part.casefold()
    language = "russian" if "а" <= part[0] <= "я" else "english"
    # A stemmer must not be shared between threads.
    stemmer = getattr(_stemmers, language, None)
    if stemmer is None:
        stemmer = Stemmer.Stemmer(language, 0)
        setattr(_stemmers, language, stemmer)
    return str(stemmer.stemWord(part))


_cached_stem = lru_cache(maxsize=1 << 16)(_stem)


def telling_line(lines: Sequence[str], wanted: Set[str]) -> int:
    """The position of the first line that holds most of the wanted terms."""
    return max(range(len(lines)), key=lambda n: len(wanted & set(terms(lines[n][:2000]))))
