"""The claims of two parts, set against each other, with the signals that a pair is about one thing."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from math import exp, fsum, log, log1p, sqrt
from typing import NamedTuple

from quoth.lib.statements import distinctions
from quoth.lib.statements.agreement import agree, comparable, distance, is_as_exact
from quoth.lib.statements.claims import Claim
from quoth.lib.statements.partners import Collection, Part
from quoth.lib.statements.reading import claims
from quoth.lib.statements.statement import Reading
from quoth.lib.statements.surroundings import Document
from quoth.lib.statements.wording import dictionary

# That two values are equal is itself a sign that they are of the same thing.
_AGREEMENT_BONUS = 0.25
# A pair is dropped if either claim has a counterpart that is this much more alike.
_OUTDONE = 0.2
# A rival that trails by this much counts for about a third.
_CLOSE = 0.15


class Side:
    """A part of a document, once it has been read."""

    def __init__(self, part: Part, document: Document) -> None:
        self.claims = claims(part.statements, document)
        self.is_whole = part.is_whole
        self.terms = set(part.terms).union(*(claim.terms for claim in self.claims))
        self.by_unit: dict[str, list[Claim]] = {}
        for claim in self.claims:
            self.by_unit.setdefault(claim.reading.unit, []).append(claim)

    @cached_property
    def length(self) -> float:
        return _weigh(self.terms)

    def repeats(self, reading: Reading) -> bool:
        """Whether it has this value, as exactly, anywhere."""
        known = (claim.reading for claim in self.by_unit.get(reading.unit, ()))
        return any(agree(reading, other) and is_as_exact(reading, other) for other in known)


class Match(NamedTuple):
    a: Claim
    b: Claim
    agrees: bool
    signals: Mapping[str, float]


class _Pair(NamedTuple):
    a: Claim
    b: Claim
    agrees: bool
    strength: float


def matches(x: Side, y: Side, collection: Collection) -> Iterator[Match]:
    """The pairs of one unit in which neither claim has a much better counterpart."""
    pairs = list(_pairs(x, y))
    best = _best(pairs)
    # A value that the other side confirms is no longer open to dispute.
    confirmed = [p for p in pairs if p.agrees and p.strength >= min(best[p.a], best[p.b])]
    settled = {claim for pair in confirmed for claim in (pair.a, pair.b) if pair.strength >= best[claim]}
    unsettled = [pair for pair in pairs if not pair.agrees and settled.isdisjoint(pair[:2])]
    if not (confirmed or unsettled):
        return
    rivals: dict[Claim, list[float]] = {}
    for pair in unsettled:
        for claim in (pair.a, pair.b):
            rivals.setdefault(claim, []).append(pair.strength)
    sides = _of_sides(x, y, collection)
    for a, b, agrees, strength in confirmed + unsettled:
        ahead = [[0.0] if agrees else [other - strength for other in rivals[claim]] for claim in (a, b)]
        if max(map(max, ahead)) <= _OUTDONE:
            aligned = {
                "close_rivals": sum(log(fsum(exp(lead / _CLOSE) for lead in leads)) for leads in ahead),
                "repeated": 0 if agrees else y.repeats(a.reading) + x.repeats(b.reading),
            }
            yield Match(a, b, agrees, sides | aligned | _of_words(a, b, x, y, collection) | _of_values(a, b))


def _pairs(x: Side, y: Side) -> Iterator[_Pair]:
    for a in x.claims:
        for b in y.by_unit.get(a.reading.unit, ()):
            agrees = agree(a.reading, b.reading)
            if (agrees or comparable(a.reading, b.reading)) and _may_be_one(a, b, x, y):
                bonus = _AGREEMENT_BONUS * (agrees and is_as_exact(a.reading, b.reading))
                yield _Pair(a, b, agrees, _likeness(a, b) + bonus)


def _best(pairs: Iterable[_Pair]) -> dict[Claim, float]:
    best: dict[Claim, float] = {}
    for pair in pairs:
        for claim in (pair.a, pair.b):
            best[claim] = max(best.get(claim, 0), pair.strength)
    return best


def _may_be_one(a: Claim, b: Claim, x: Side, y: Side) -> bool:
    return not (
        any(not aspect.startswith(("with-", "position")) for aspect in distinctions.other_scope(a, b))
        or distinctions.other_row(a, b)
        or distinctions.other_entity(a, b)
        or distinctions.other_entity(b, a)
        or distinctions.same_form(a, b, x.terms, y.terms)
    )


def _likeness(a: Claim, b: Claim) -> float:
    """From 0 to 1: how much of each one's clause is in the other's, or near it."""
    both = _weigh(a.terms & b.terms)
    low, high = sorted(
        (0.3 * both + 0.7 * _weigh(one.terms & other.nearby)) / (_weigh(one.terms) or 1)
        for one, other in ((a, b), (b, a))
    )
    return 0.6 * high + 0.4 * low


def _of_sides(x: Side, y: Side, collection: Collection) -> dict[str, float]:
    shared = collection.tell(x.terms & y.terms)
    return {
        "base": 1,
        "documents_alike": sqrt(min(shared / sqrt(x.length * y.length or 1), 0.4)),
        "two_sections": not (x.is_whole or y.is_whole),
    }


def _of_words(a: Claim, b: Claim, x: Side, y: Side, collection: Collection) -> dict[str, float]:
    tell = collection.tell
    shared = (a.terms & b.nearby) | (b.terms & a.nearby)
    echoes = [tell(c.terms & other.terms) / (_weigh(c.terms) + 0.5) for c, other in ((a, y), (b, x))]
    return {
        "shared_words": log1p(tell(shared)),
        "shared_surroundings": log1p(tell(a.nearby & b.nearby)),
        "shared_name": min(tell((a.names & y.terms) | (b.names & x.terms)), 1),
        "clauses_echoed": min(echoes),
        "unechoed_names": bool(a.names - y.terms) + bool(b.names - x.terms),
        "other_names": distinctions.other_names(a, b),
        "other_noun": distinctions.other_noun(a, b),
        "other_modifier": distinctions.other_modifier(a, b),
        "other_condition": bool(distinctions.other_scope(a, b)),
    }


def _of_values(a: Claim, b: Claim) -> dict[str, float]:
    first, second = a.reading, b.reading
    is_count = first.unit == "count"
    return {
        "distance": distance(first, second),
        "both_limits": bool(first.bound and second.bound),
        "count": is_count,
        "small_count": is_count and min(first.high, second.high) < 5,
    }


def _weigh(terms: Iterable[str]) -> float:
    # An exact sum, because sets have no order and the result must not depend on one.
    return fsum(map(dictionary().weights.__getitem__, terms))
