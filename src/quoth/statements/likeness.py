"""How surely two statements speak of the same thing, whatever their values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log

from quoth.statements.agreement import agree
from quoth.statements.claims import BRIEF, Claim, Topic
from quoth.statements.distinctions import other_case
from quoth.statements.wording import is_unknown, weight

# A term that no more documents hold than this tells their subject as well as any can.
_RARE = 12
# The share of their words that two statements must have in common: in unrelated documents, and in related ones.
_NEEDED_APART, _NEEDED_TOGETHER = 0.8, 0.33
_NEVER = 2.0


# Most text has no reason to mention these, so it says nothing that only one statement does.
_INCIDENTAL = ("with-", "position", "currency", "attribute", "product", "year", "zone", "version")


class Judge:
    def __init__(self, topics: Sequence[Topic]) -> None:
        self.frequency = Counter(term for topic in topics for term in topic.vocabulary)
        self._weights = {term: weight(term) for term in self.frequency}
        self._telling = {
            term: self._weights[term] / (1 + log(count / _RARE)) if count > _RARE else self._weights[term]
            for term, count in self.frequency.items()
        }
        self._kinship: dict[tuple[int, int], tuple[float, float, int]] = {}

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
        if a.topic.is_brief and b.topic.is_brief:
            # Prose wraps a fact in other words, so how much is shared counts as well as what part.
            around = self._tell(a.nearby & b.nearby) - self._tell(in_a | in_b)
            score += (1 - score) * min(0.5, 0.12 * max(0, self._tell(in_a | in_b) - 1.4) + 0.07 * around)
        if score < 0.15 or other_case(a, b):
            return 0, _NEVER
        return score * self._doubts(a, b), self._needed(a, b, in_a | in_b)

    def closeness(self, x: Topic, y: Topic) -> float:
        """The part of their words that two brief documents share; 0 for others."""
        if not (x.is_brief and y.is_brief):
            return 0
        return float(
            self._tell(x.vocabulary & y.vocabulary) / (len(x.vocabulary) * len(y.vocabulary) + 1) ** 0.5
        )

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
        rivals = len(a.topic.readings[first.unit]) * len(b.topic.readings[first.unit])
        if kinship >= 0.6 and rivals <= 6 and brief:
            needed *= 0.6 if rivals == 1 else 0.8
        if not brief:
            needed += 0.1
        if only_names:
            needed = needed + 0.1 if rivals <= 2 else _NEVER
        same_noun = brief and not set(a.statement.noun.split()).isdisjoint(b.statement.noun.split())
        if first.unit == "count" and not same_noun and not all(map(self._counts_something_known, (a, b))):
            # Prose counts all kinds of things in passing.
            needed += 0.25 if max(first.high, second.high) < 10 or not brief else 0.08
        if brief and not agree(first, second) and (b.topic.repeats(first) or a.topic.repeats(second)):
            # The other document has this value too, probably for the same thing in other words.
            needed = max(needed, 0.8)
        low, high = sorted((first.high, second.high))
        if a.statement.kind == "amount" and first.per == second.per and high > low * 8:
            needed += 0.4 if high > low * 20 else 0.25
        if (a.row and a.row.isdisjoint(b.known)) or (b.row and b.row.isdisjoint(a.known)):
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
        if (pair := (a.document, b.document)) not in self._kinship:
            self._kinship[pair] = self._in_common(x, y)
        titles, words, figures = self._kinship[pair]
        size = (len(x.vocabulary) * len(y.vocabulary)) ** 0.5
        overlap = (words - self._tell(shared)) / (size * (x.lightness + y.lightness) / 2)
        # A title that the other statement repeats: "Refunds", and a sentence about refunds.
        titles = max(titles, self._part(x.title, b.nearby), self._part(y.title, a.nearby))
        if x.is_long_titled or y.is_long_titled:
            return min(1, max(titles * 1.2, (overlap - 0.03) * 4))
        name = max((self._telling[name] for name in (a.names | b.names) & a.nearby & b.nearby), default=0)
        untitled = not (x.is_titled and y.is_titled) and self._tell(shared) >= 0.7 * self._weigh(shared)
        signs = (
            titles * (2 if size < 150 else 1.2),
            (overlap - 0.03) * 7,
            0.8 if name >= 0.7 else 0,
            0.65 if untitled else 0,
        )
        return min(1, max(signs) + (0.15 * figures if max(signs) >= 0.25 else 0))

    def _in_common(self, x: Topic, y: Topic) -> tuple[float, float, int]:
        """How much of either title the other document has, the weight of their shared words, and their equal values."""
        titles = max(self._part(x.title, y.front), self._part(y.title, x.front))
        if not (x.is_brief and y.is_brief):
            small = max(len(x.vocabulary), len(y.vocabulary)) < BRIEF
            return titles, self._tell(x.vocabulary & y.vocabulary) if small else 0, 0
        titles = max(titles, 0.7 * self._part(x.title, y.vocabulary), 0.7 * self._part(y.title, x.vocabulary))
        return titles, self._tell(x.vocabulary & y.vocabulary), min(2, len(x.figures & y.figures))

    def _part(self, title: frozenset[str], terms: frozenset[str]) -> float:
        return self._tell(title & terms) / max(self._weigh(title), 1)

    # Sums are rounded because sets have no order, and the result must not depend on one.
    def _weigh(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._weights.__getitem__, terms)), 6)

    def _tell(self, terms: Iterable[str]) -> float:
        return round(sum(map(self._telling.__getitem__, terms)), 6)
