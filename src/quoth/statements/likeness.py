"""How surely two statements speak of the same thing, whatever their values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import log

from quoth.statements.statement import Statement
from quoth.statements.wording import GAP, weight

# A term that no more documents hold than this tells their subject as well as any can.
_RARE = 12
# The share of their words that two statements must have in common: in unrelated documents, and in related ones.
_NEEDED_APART, _NEEDED_TOGETHER = 0.8, 0.36
# Most text has no reason to mention these, so it says nothing that only one statement does.
_INCIDENTAL = ("with-", "position", "currency", "attribute", "product", "year", "zone", "version")


class Topic:
    """What a document is about, as far as its statements tell."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.title = frozenset(statements[0].title.split())
        self.front = self.title.union(statements[0].opening.split())
        self.vocabulary = self.front.union(" ".join(f"{s.terms} {s.context}" for s in statements).split()) - {
            GAP
        }


class Claim:
    """A statement made ready for comparing."""

    def __init__(self, document: int, topic: Topic, statement: Statement) -> None:
        self.document, self.topic, self.statement = document, topic, statement
        self.terms = frozenset(statement.terms.split()) - {GAP}
        self.nearby = self.terms.union(statement.context.split(), topic.title)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.statement.names.split())

    @cached_property
    def scope(self) -> dict[str, set[str]]:
        scope: dict[str, set[str]] = {}
        for choice in self.statement.scope.split():
            aspect, _, name = choice.partition(":")
            scope.setdefault(aspect, set()).add(name)
        return scope

    @cached_property
    def modifiers(self) -> dict[str, str]:
        return {
            head: word for word, head in pairwise(self.statement.terms.split()) if GAP not in (word, head)
        }


class Judge:
    def __init__(self, topics: Sequence[Topic]) -> None:
        self.frequency = Counter(term for topic in topics for term in topic.vocabulary)
        self._weights = {term: weight(term) for term in self.frequency}
        self._telling = {
            term: self._weights[term] / (1 + log(count / _RARE)) if count > _RARE else self._weights[term]
            for term, count in self.frequency.items()
        }
        self._kinship: dict[tuple[int, int], float] = {}

    def likeness(self, a: Claim, b: Claim) -> tuple[float, float]:
        """How alike they are, from 0 to 1, and how alike they must be for a difference to count."""
        direct = a.terms & b.terms
        in_b, in_a = a.terms & b.nearby, b.terms & a.nearby
        shared = self._weigh(in_a | in_b)
        if shared < 0.65:
            return 0, 1
        both = self._weigh(direct)
        shares = [
            (both + 0.8 * (self._weigh(found) - both)) / (self._weigh(claim.terms) or 1)
            for claim, found in ((a, in_b), (b, in_a))
        ]
        score = 0.6 * max(shares) + 0.4 * min(shares)
        if score < 0.2 or _other_case(a, b):
            return 0, 1
        # A name says whose value it is, but not what it measures.
        measured = (in_a | in_b) - a.names - b.names if a.statement.kind != "version" else in_a | in_b
        if self._weigh(measured) < 0.6:
            return score, 1.1
        score *= self._doubts(a, b)
        kinship = self._kin(a, b)
        common = a.nearby & b.nearby
        telling = self._tell(common)
        if any(self._telling[name] >= 0.7 for name in (a.names | b.names) & common):
            kinship = max(kinship, 0.6)
        if telling < 1.3 or (kinship < 0.3 and telling < 2):
            return score, 1.1
        kinship = min(1, kinship + max(0, self._tell(in_a | in_b) - 2) / 4)
        return score, _NEEDED_APART - (_NEEDED_APART - _NEEDED_TOGETHER) * kinship

    def _doubts(self, a: Claim, b: Claim) -> float:
        factor = 1.0
        for aspect in a.scope.keys() ^ b.scope.keys():
            factor *= 1 if aspect.startswith(_INCIDENTAL) else 0.88
        only_a, only_b = a.terms - b.nearby - b.topic.front, b.terms - a.nearby - a.topic.front
        for head in a.modifiers.keys() & b.modifiers.keys():
            first, second = a.modifiers[head], b.modifiers[head]
            if (
                first in only_a
                and second in only_b
                and min(self._weights[first], self._weights[second]) > 0.5
            ):
                # "Audit logs" and "debug logs". Where little else differs, it is not a paraphrase.
                return factor * (0.3 if self._weigh(only_a | only_b) <= 3.5 else 0.75)
        return factor

    def _kin(self, a: Claim, b: Claim) -> float:
        """How related their documents are, from 0 to 1."""
        pair = a.document, b.document
        if pair not in self._kinship:
            x, y = a.topic, b.topic
            titles = max(
                self._tell(p.title & q.front) / max(self._weigh(p.title), 1) for p, q in ((x, y), (y, x))
            )
            sizes = len(x.vocabulary), len(y.vocabulary)
            overlap = (
                self._tell(x.vocabulary & y.vocabulary) / (sizes[0] * sizes[1]) ** 0.5
                if max(sizes) < 400
                else 0
            )
            self._kinship[pair] = min(1, max(titles * 1.6, (overlap - 0.05) * 4))
        return self._kinship[pair]

    # Sums are rounded because sets have no order, and the result must not depend on one.
    def _weigh(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._weights.__getitem__, terms)), 6)

    def _tell(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._telling.__getitem__, terms)), 6)


def _other_case(a: Claim, b: Claim) -> bool:
    """Whether something shows them to be about different things."""
    if any(a.scope[aspect].isdisjoint(b.scope[aspect]) for aspect in a.scope.keys() & b.scope.keys()):
        return True
    if a.names - b.nearby - b.topic.front and b.names - a.nearby - a.topic.front:
        if (
            a.names.isdisjoint(b.nearby)
            or b.names.isdisjoint(a.nearby)
            or a.terms - a.names == b.terms - b.names
        ):
            return True
    first, second = a.statement.noun.split(), b.statement.noun.split()
    if (
        a.statement.kind == "amount"
        and first
        and second
        and b.terms.isdisjoint(first)
        and a.terms.isdisjoint(second)
    ):
        return True
    # "Atlas plan" and "Borealis plan": one form, filled in for two things.
    x, y = a.topic, b.topic
    only_x, only_y = x.title - y.title, y.title - x.title
    if (
        x.title & y.title
        and 0 < len(only_x) <= 3
        and 0 < len(only_y) <= 3
        and a.terms - only_x == b.terms - only_y
    ):
        return all(
            any(weight(t) > 0.5 and t not in other.vocabulary for t in only)
            for only, other in ((only_x, y), (only_y, x))
        )
    return False
