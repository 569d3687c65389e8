"""How surely two statements speak of the same thing, whatever their values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import log

from quoth.statements.statement import Statement
from quoth.statements.wording import GAP, is_unknown, weight, wording

# A term that no more documents hold than this tells their subject as well as any can.
_RARE = 12
# The share of their words that two statements must have in common: in unrelated documents, and in related ones.
_NEEDED_APART, _NEEDED_TOGETHER = 0.8, 0.36
_NEVER = 2.0
# In words that the lexicon lacks.
_LONG_TITLE = 5
# Most text has no reason to mention these, so it says nothing that only one statement does.
_INCIDENTAL = ("with-", "position", "currency", "attribute", "product", "year", "zone", "version")


class Topic:
    """What a document is about, as far as its statements tell."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.title = frozenset(statements[0].title.split())
        self.entity = frozenset(statements[0].entity.split())
        self.is_titled = any(weight(term) > 0.5 for term in self.title)
        self.is_long_titled = sum(term.isascii() and is_unknown(term) for term in self.title) >= _LONG_TITLE
        self.units = Counter(statement.reading.unit for statement in statements)
        self.front = self.title.union(statements[0].opening.split())
        self.vocabulary = self.front.union(" ".join(f"{s.terms} {s.context}" for s in statements).split()) - {
            GAP
        }
        self.is_brief = len(self.title) <= 10 and not self.is_long_titled and len(self.vocabulary) < 300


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
    def known(self) -> frozenset[str]:
        return self.nearby | self.topic.front

    @cached_property
    def row(self) -> frozenset[str]:
        """The terms of its row's first cell, if it is in a table."""
        name, bar, _ = self.statement.label.partition(" | ")
        return frozenset(t for t in wording(name).terms if weight(t) > 0.5) if bar else frozenset()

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
        self._kinship: dict[tuple[int, int], tuple[float, float]] = {}

    def likeness(self, a: Claim, b: Claim) -> tuple[float, float]:
        """How alike they are, from 0 to 1, and how alike they must be for a difference to count."""
        if self._strangers(a.topic, b.topic):
            return 0, _NEVER
        direct = a.terms & b.terms
        in_b, in_a = a.terms & b.nearby, b.terms & a.nearby
        shared = self._weigh(in_a | in_b)
        if shared < 0.65:
            return 0, _NEVER
        both = self._weigh(direct)
        shares = [
            (both + 0.8 * (self._weigh(found) - both)) / (self._weigh(claim.terms) or 1)
            for claim, found in ((a, in_b), (b, in_a))
        ]
        score = 0.6 * max(shares) + 0.4 * min(shares)
        if score < 0.15 or _other_case(a, b):
            return 0, _NEVER
        return score * self._doubts(a, b), self._needed(a, b, in_a | in_b)

    def _strangers(self, x: Topic, y: Topic) -> bool:
        """Two works with long titles of their own, such as papers, report each its own figures."""
        return (
            x.is_long_titled
            and y.is_long_titled
            and len(x.title & y.title) * 2 < min(len(x.title), len(y.title))
        )

    def _needed(self, a: Claim, b: Claim, shared: frozenset[str]) -> float:
        kinship = self._kin(a, b, shared)
        telling = self._tell(shared)
        first, second = a.statement.reading, b.statement.reading
        # A name says whose value it is, but not what it measures.
        only_names = a.statement.kind != "version" and self._weigh(shared - a.names - b.names) < 0.6
        brief = a.topic.is_brief and b.topic.is_brief
        if kinship < 0.3:
            # Nothing else relates the documents, so the words themselves must name a subject.
            direct = a.terms & b.terms
            rare = self._tell(direct) >= 2
            if only_names or not (rare or (self._weigh(direct) >= 3 and max(map(weight, direct)) > 1)):
                return _NEVER
            needed = (
                0.55 if rare and brief else 0.95 if a.topic.is_long_titled or b.topic.is_long_titled else 0.85
            )
        elif self._tell(a.nearby & b.nearby) < 0.65:
            return _NEVER
        else:
            needed = _NEEDED_APART - (_NEEDED_APART - _NEEDED_TOGETHER) * kinship
            needed = min(needed, 0.55) if telling >= 2.3 else needed
        # The fewer values of this unit that related documents have, the less there is to mistake one for.
        rivals = a.topic.units[first.unit] * b.topic.units[first.unit]
        if kinship >= 0.6 and rivals <= 6 and brief:
            needed *= 0.6 if rivals == 1 else 0.8
        if not brief:
            needed += 0.1
        if only_names:
            needed = needed + 0.1 if rivals <= 2 else _NEVER
        if first.unit == "count" and not all(self._counts_something_known(claim) for claim in (a, b)):
            # Prose counts all kinds of things in passing.
            needed += 0.25 if max(first.high, second.high) < 10 else 0.08
        low, high = sorted((first.high, second.high))
        if a.statement.kind == "amount" and first.per == second.per and high > low * 8:
            needed += 0.25
        return needed

    def _counts_something_known(self, claim: Claim) -> bool:
        return any(
            not is_unknown(term) and weight(term) >= 1 for term in claim.statement.noun.split() or claim.terms
        )

    def _doubts(self, a: Claim, b: Claim) -> float:
        factor = 1.0
        for aspect in a.scope.keys() ^ b.scope.keys():
            factor *= 1 if aspect.startswith(_INCIDENTAL) else 0.88
        only_a, only_b = a.terms - b.known, b.terms - a.known
        for head in a.modifiers.keys() & b.modifiers.keys():
            first, second = a.modifiers[head], b.modifiers[head]
            if (
                first in only_a
                and second in only_b
                and min(self._weights[first], self._weights[second]) > 0.5
            ):
                # "Audit logs" and "debug logs". Where little else differs, it is not a paraphrase.
                plain = self._weigh(only_a | only_b) <= 3.5 or (first in a.names and second in b.names)
                return factor * (0.3 if plain else 0.75)
        return factor

    def _kin(self, a: Claim, b: Claim, shared: frozenset[str]) -> float:
        """How related their documents are, from 0 to 1, apart from the words that the two statements share."""
        x, y = a.topic, b.topic
        size = (len(x.vocabulary) * len(y.vocabulary)) ** 0.5
        if (pair := (a.document, b.document)) not in self._kinship:
            titles = max(
                self._tell(p.title & q.front) / max(self._weigh(p.title), 1) for p, q in ((x, y), (y, x))
            )
            small = max(len(x.vocabulary), len(y.vocabulary)) < 300
            self._kinship[pair] = titles, self._tell(x.vocabulary & y.vocabulary) if small else 0
        titles, in_common = self._kinship[pair]
        # A title that the other statement repeats: "Refunds", and a sentence about refunds.
        repeated = max(
            self._tell(p.title & q.nearby) / max(self._weigh(p.title), 1) for p, q in ((x, b), (y, a))
        )
        name = max((self._telling[name] for name in (a.names | b.names) & a.nearby & b.nearby), default=0)
        brief = not (x.is_long_titled or y.is_long_titled)
        untitled = not (x.is_titled and y.is_titled) and self._tell(shared) >= 0.7 * self._weigh(shared)
        signs = (
            max(titles, repeated) * (2 if brief and size < 150 else 1.2),
            ((in_common - self._tell(shared)) / size - 0.04) * 5,
            0.8 if name >= 0.7 and brief else 0,
            0.65 if untitled and brief else 0,
        )
        return min(1, max(signs))

    # Sums are rounded because sets have no order, and the result must not depend on one.
    def _weigh(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._weights.__getitem__, terms)), 6)

    def _tell(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._telling.__getitem__, terms)), 6)


def _other_case(a: Claim, b: Claim) -> bool:
    """Whether something shows them to be about different things."""
    return (
        any(a.scope[aspect].isdisjoint(b.scope[aspect]) for aspect in a.scope.keys() & b.scope.keys())
        or _other_names(a, b)
        or _other_entity(a, b)
        or _other_entity(b, a)
        or _other_noun(a, b)
        or _same_form(a, b)
        or bool(a.row and b.row and (a.row.isdisjoint(b.terms) or b.row.isdisjoint(a.terms)))
    )


def _other_names(a: Claim, b: Claim) -> bool:
    if not (a.names - b.known and b.names - a.known):
        return False
    return (
        a.names.isdisjoint(b.known) or b.names.isdisjoint(a.known) or a.terms - a.names == b.terms - b.names
    )


def _other_entity(a: Claim, b: Claim) -> bool:
    """Whether `a` is in an entry about something that `b` does not speak of."""
    entity = a.topic.entity
    return bool(entity - b.nearby) if b.topic.entity else len(entity & b.known) * 2 < len(entity)


def _other_noun(a: Claim, b: Claim) -> bool:
    first, second = a.statement.noun.split(), b.statement.noun.split()
    counted = a.statement.kind == "amount" and bool(first and second)
    return counted and b.terms.isdisjoint(first) and a.terms.isdisjoint(second)


def _same_form(a: Claim, b: Claim) -> bool:
    """One form filled in for two things, as under the titles "Atlas plan" and "Borealis plan"."""
    x, y = a.topic, b.topic
    only_x, only_y = x.title - y.title, y.title - x.title
    if not x.title & y.title or max(len(only_x), len(only_y)) > 3 or a.terms - only_x != b.terms - only_y:
        return False
    return all(
        any(weight(t) > 0.5 for t in only - other.vocabulary) for only, other in ((only_x, y), (only_y, x))
    )
