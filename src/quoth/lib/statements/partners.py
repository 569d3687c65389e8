"""The few parts of documents that are worth comparing, found in time that grows with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, groupby
from math import fsum, log
from typing import NamedTuple

import numpy as np

from quoth.lib.statements.statement import Statement
from quoth.lib.statements.wording import is_unknown, vocabulary, weight

# A document within these is one part. In any other each section is, and in a long section each statement.
_WHOLE_BYTES, _WHOLE_PIECES, _SECTION_PIECES = 3000, 40, 16
# A term that no more documents hold than this tells their subject as well as any can.
_RARE = 12
# Between partners, so does one that no greater share of all documents hold.
_RARE_SHARE = 0.02
# Among the parts that hold a commoner term than this, only neighbours meet.
_COMMON, _NEIGHBOURS = 30, 2
_PARTNERS = 5
# The share of their words that partners have in common: any two, and two works with titles of their own.
_LEAST_SHARED, _LEAST_SHARED_BY_WORK = 0.06, 0.2


class Part(NamedTuple):
    document: int
    statements: Sequence[Statement]
    terms: Set[str]
    is_whole: bool


class Collection:
    def __init__(self, documents: Sequence[Sequence[Statement]]) -> None:
        self.parts: list[Part] = []
        self._titles = [_title_of_work(statements[0]) for statements in documents]
        frequency: Counter[str] = Counter()
        for number, statements in enumerate(documents):
            parts = list(_parts(number, statements))
            frequency.update(parts[0].terms if len(parts) == 1 else set().union(*(p.terms for p in parts)))
            self.parts += parts
        self._frequency = frequency
        rare = max(_RARE, len(documents) * _RARE_SHARE)
        self._telling = {term: _discounted(term, count / rare) for term, count in frequency.items()}

    def tell(self, terms: Iterable[str]) -> float:
        """How much these terms say about a subject. One that many documents hold says little."""
        return fsum([self._telling.get(term) or weight(term) for term in terms])

    def partners(self) -> list[tuple[int, int]]:
        """The position of each part, with the few of other documents that share most of its words."""
        taken: Counter[int] = Counter()
        pairs = []
        for share, first, second in self._overlaps():
            x, y = (self._titles[self.parts[part].document] for part in (first, second))
            if x and y and len(x & y) * 2 < min(len(x), len(y)) and share < _LEAST_SHARED_BY_WORK:
                continue
            if min(taken[first], taken[second]) < _PARTNERS:
                taken.update((first, second))
                pairs.append((first, second))
        return pairs

    def _overlaps(self) -> Iterable[tuple[float, int, int]]:
        """The share of their words that two parts have in common, and their positions. The greatest first."""
        count = len(self.parts)
        known = sorted(self._telling)
        numbers = {term: number for number, term in enumerate(known)}
        held = chain.from_iterable(part.terms for part in self.parts)
        terms = np.fromiter(map(numbers.__getitem__, held), np.int64)
        parts = np.repeat(np.arange(count), [len(part.terms) for part in self.parts])
        terms, parts = np.divmod(np.sort(terms * count + parts), max(count, 1))
        lengths = np.bincount(parts, np.array(list(map(weight, known)))[terms], count)
        telling = np.array([_discounted(term, self._frequency[term] / _RARE) for term in known])
        documents = np.array([part.document for part in self.parts], np.int64)
        sizes = np.bincount(terms)[terms]
        pairs, weights = [], []
        for step in range(1, _COMMON):
            kept = (sizes > step) & ((sizes <= _COMMON) | (step <= _NEIGHBOURS))
            terms, parts, sizes = terms[kept], parts[kept], sizes[kept]
            a, b = parts[:-step], parts[step:]
            met = (terms[:-step] == terms[step:]) & (documents[a] != documents[b])
            pairs.append((a * count + b)[met])
            weights.append(telling[terms[step:][met]])
        distinct, places = np.unique(np.concatenate(pairs), return_inverse=True)
        first, second = np.divmod(distinct, max(count, 1))
        shares = np.bincount(places, np.concatenate(weights)) / np.sqrt(lengths[first] * lengths[second])
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _LEAST_SHARED)]
        return zip(shares[order].tolist(), first[order].tolist(), second[order].tolist(), strict=True)


def _discounted(term: str, commonness: float) -> float:
    return weight(term) / (1 + log(commonness)) if commonness > 1 else weight(term)


def _parts(number: int, statements: Sequence[Statement]) -> Iterator[Part]:
    first = statements[0]
    name = first.path.rpartition("/")[2].rpartition(".")[0]
    if first.size <= _WHOLE_BYTES and sum(s.pieces for s in statements) <= _WHOLE_PIECES:
        last_line = first.opening.count("\n")
        later = (statement.text for statement in statements if statement.end_line > last_line)
        yield Part(number, statements, vocabulary(" ".join([name, first.opening, *later])), is_whole=True)
        return
    for headings, group in groupby(statements, lambda statement: statement.headings):
        section = list(group)
        is_long = sum(s.pieces for s in section) > _SECTION_PIECES
        for run in [[each] for each in section] if is_long else [section]:
            said = (text for s in run for text in (s.lead, s.text, *(column for column, _ in s.cells)))
            yield Part(number, run, vocabulary(" ".join([name, *headings, *said])), is_whole=False)


def _title_of_work(first: Statement) -> set[str]:
    """The terms of a title like that of a paper, with four words that the lexicon lacks. A work has its own figures."""
    line = first.opening.lstrip().partition("\n")[0]
    terms = {term for term in vocabulary(line[:250]) if term.isascii() and is_unknown(term)}
    return terms if len(terms) >= 4 and len(line) <= 250 else set()
