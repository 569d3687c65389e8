"""Statements of many documents, gathered by subject."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from quoth.lib.statements.alignment import Match, Side, matches
from quoth.lib.statements.claims import Claim
from quoth.lib.statements.partners import Collection
from quoth.lib.statements.statement import Statement
from quoth.lib.statements.surroundings import Document, describe
from quoth.lib.statements.weights import score
from quoth.lib.statements.wording import GAP, substance, weight, wording

Key = TypeVar("Key")

# The weights are fitted on values that differ. Equal ones are likelier to be of one thing, and raise no alarm.
_EQUAL = 1.0


@dataclass(frozen=True)
class Subject(Generic[Key]):
    # The same for as long as its statements have the same words in common, whatever their values.
    key: str
    title: str
    # From at least two documents.
    statements: list[tuple[Key, Statement]]
    # Pairs of positions in `statements`, from different documents; empty if all agree.
    disagreements: list[tuple[int, int]]


class _Link(NamedTuple):
    first: int
    second: int
    agrees: bool


def gather(documents: Mapping[Key, Sequence[Statement]]) -> list[Subject[Key]]:
    """The subjects that two or more documents speak of, by key. The order of `documents` makes no difference."""
    keys = sorted((key for key in documents if documents[key]), key=repr)
    linked = [
        (first, second, match)
        for first, second, found in compared([documents[key] for key in keys])
        for match in _one_to_one(found)
    ]
    owners = {claim: owner for x, y, match in linked for owner, claim in ((x, match.a), (y, match.b))}
    claims = sorted(owners, key=lambda claim: (owners[claim], claim.statement.start_line))
    positions = {claim: position for position, claim in enumerate(claims)}
    subjects = []
    taken: Counter[str] = Counter()
    for links in _connected(sorted(_Link(positions[m.a], positions[m.b], m.agrees) for *_, m in linked)):
        members = sorted({position for link in links for position in (link.first, link.second)})
        places = {position: place for place, position in enumerate(members)}
        group = [claims[position] for position in members]
        identity = _identity(group)
        taken[identity] += 1
        subjects.append(
            Subject(
                sha256(f"{identity} {taken[identity]}".encode(errors="replace")).hexdigest()[:16],
                _title(group),
                [(keys[owners[claim]], replace(claim.statement, value=claim.value)) for claim in group],
                [(places[link.first], places[link.second]) for link in links if not link.agrees],
            )
        )
    return sorted(subjects, key=lambda subject: subject.key)


def compared(documents: Sequence[Sequence[Statement]]) -> Iterator[tuple[int, int, list[Match]]]:
    """The positions of two documents, and their possible matches. Only a part with a partner is read."""
    collection = Collection(documents)

    @cache
    def document(number: int) -> Document:
        return describe(documents[number][0])

    @cache
    def side(position: int) -> Side:
        part = collection.parts[position]
        return Side(part, document(part.document))

    met: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for one, other in collection.partners():
        met.setdefault((collection.parts[one].document, collection.parts[other].document), []).append(
            (one, other)
        )
    for (first, second), parts in sorted(met.items()):
        found = (matches(side(one), side(other), collection) for one, other in parts if side(one).claims)
        yield first, second, list(chain.from_iterable(found))


def _one_to_one(found: list[Match]) -> Iterator[Match]:
    """The sure matches of two documents. Each claim takes only its best."""
    taken: set[Claim] = set()
    sure = [
        (points, match) for match in found if (points := score(match.signals) + _EQUAL * match.agrees) > 0
    ]
    for _, match in sorted(sure, key=lambda item: -item[0]):
        if taken.isdisjoint((match.a, match.b)):
            taken |= {match.a, match.b}
            yield match


def _connected(links: list[_Link]) -> list[list[_Link]]:
    parents: dict[int, int] = {}

    def root(position: int) -> int:
        while (parent := parents.setdefault(position, position)) != position:
            parents[position] = parents[parent]
            position = parent
        return position

    for link in links:
        parents[root(link.second)] = root(link.first)
    groups: dict[int, list[_Link]] = {}
    for link in links:
        groups.setdefault(root(link.first), []).append(link)
    return list(groups.values())


def _identity(group: list[Claim]) -> str:
    terms = frozenset.intersection(*(claim.nearby for claim in group))
    scope = set.intersection(*(set(claim.choices) for claim in group))
    choices = sorted(choice for choice in scope if not choice.startswith("with-"))
    return " ".join([group[0].reading.unit, *sorted(t for t in terms if weight(t) > 0.5), *choices])


def _title(group: list[Claim]) -> str:
    """The plainest wording that any of them has, under its heading if it needs one."""
    usage = Counter(term for claim in group for term in claim.nearby)

    def plainness(claim: Claim) -> tuple[float, int]:
        typical = sum(weight(term) * (usage[term] / len(group) - 0.7) for term in claim.terms)
        return round(typical, 6), -len(claim.label)

    claim = max(group, key=plainness)
    words = re.sub(r"[|:：]", " ", claim.label).split()
    while words and set(wording(words[-1]).terms) <= {GAP}:
        words.pop()
    while words and set(wording(words[0]).terms) <= {GAP}:
        words.pop(0)
    label = re.sub(r"(?:定于|将于|[为是于在约])+$", "", " ".join(words).strip(" ,.;，。；("))
    heading = claim.statement.headings[-1] if claim.statement.headings else claim.document.name
    is_plain = 0 < len(heading) <= 40 and not re.search("[:：?？]", heading)
    if (
        is_plain
        and substance(wording(heading).terms) > 0.6
        and len(claim.terms) < 3
        and heading.lower() not in label.lower()
    ):
        label = f"{heading}: {label}" if label else heading
    label = label or claim.value
    return label[0].upper() + label[1:] if len(label) <= 80 else label[:79].rstrip() + "…"
