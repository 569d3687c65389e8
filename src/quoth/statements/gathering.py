"""Statements of many documents, gathered by subject."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Generic, NamedTuple, TypeVar

from quoth.statements.agreement import agree, comparable, is_as_exact
from quoth.statements.candidates import candidates
from quoth.statements.claims import Claim, Topic
from quoth.statements.likeness import Judge
from quoth.statements.statement import Statement
from quoth.statements.wording import GAP, substance, weight, wording

Key = TypeVar("Key")

# That two values are equal is itself a sign that they are of the same thing.
_AGREEMENT_BONUS = 0.25
_FEW_STATEMENTS, _PARTNERS = 15, 3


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
    topics = [Topic(documents[key]) for key in keys]
    claims = [Claim(n, topics[n], statement) for n, key in enumerate(keys) for statement in documents[key]]
    subjects = []
    taken: Counter[str] = Counter()
    for links in _connected(_links(claims, Judge(topics))):
        members = sorted({position for link in links for position in (link.first, link.second)})
        places = {position: place for place, position in enumerate(members)}
        group = [claims[position] for position in members]
        identity = _identity(group)
        taken[identity] += 1
        subjects.append(
            Subject(
                sha256(f"{identity} {taken[identity]}".encode(errors="replace")).hexdigest()[:16],
                _title(group),
                [(keys[claim.document], claim.statement) for claim in group],
                [(places[link.first], places[link.second]) for link in links if not link.agrees],
            )
        )
    return sorted(subjects, key=lambda subject: subject.key)


def _links(claims: list[Claim], judge: Judge) -> list[_Link]:
    """The best matches first. Each statement takes only its best in each other document."""
    matches = []
    for first, second in _widened(candidates(claims, judge.frequency), claims, judge):
        a, b = claims[first], claims[second]
        score, needed = judge.likeness(a, b)
        if not score:
            continue
        x, y = a.statement.reading, b.statement.reading
        agrees = agree(x, y)
        if agrees or (score >= needed and comparable(x, y)):
            matches.append(
                (
                    score + _AGREEMENT_BONUS * (agrees and is_as_exact(x, y)),
                    score >= needed,
                    _Link(first, second, agrees),
                )
            )
    taken: dict[tuple[int, int], float] = {}
    links = []
    for strength, is_sure, link in sorted(matches, reverse=True):
        sides = (link.first, claims[link.second].document), (link.second, claims[link.first].document)
        if all(taken.get(side, 0) <= strength for side in sides):
            taken.update(dict.fromkeys(sides, strength))
            if is_sure:
                links.append(link)
    return sorted(links)


def _widened(pairs: list[tuple[int, int]], claims: list[Claim], judge: Judge) -> set[tuple[int, int]]:
    """With every pair of one unit from each short document and its few closest."""
    held: dict[int, list[int]] = {}
    for position, claim in enumerate(claims):
        held.setdefault(claim.document, []).append(position)
    short = {document: claims[own[0]].topic for document, own in held.items() if len(own) <= _FEW_STATEMENTS}
    met = {(claims[first].document, claims[second].document) for first, second in pairs}
    close = sorted(
        ((judge.closeness(short[x], short[y]), x, y) for x, y in met if x in short and y in short),
        reverse=True,
    )
    partners: Counter[int] = Counter()
    widened = set(pairs)
    for closeness, x, y in close:
        if closeness >= 0.08 and max(partners[x], partners[y]) < _PARTNERS:
            partners.update((x, y))
            widened.update(
                (a, b)
                for a in held[x]
                for b in held[y]
                if claims[a].statement.reading.unit == claims[b].statement.reading.unit
            )
    return widened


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
    scope = set.intersection(*(set(claim.statement.scope.split()) for claim in group))
    choices = sorted(choice for choice in scope if not choice.startswith("with-"))
    return " ".join([group[0].statement.reading.unit, *sorted(t for t in terms if weight(t) > 0.5), *choices])


def _title(group: list[Claim]) -> str:
    """The plainest wording that any of them has, under its heading if it needs one."""
    usage = Counter(term for claim in group for term in claim.nearby)

    def plainness(claim: Claim) -> tuple[float, int]:
        typical = sum(weight(term) * (usage[term] / len(group) - 0.7) for term in claim.terms)
        return round(typical, 6), -len(claim.statement.label)

    claim = max(group, key=plainness)
    words = re.sub(r"[|:：]", " ", claim.statement.label).split()
    while words and set(wording(words[-1]).terms) <= {GAP}:
        words.pop()
    while words and set(wording(words[0]).terms) <= {GAP}:
        words.pop(0)
    label = re.sub(r"(?:定于|将于|[为是于在约])+$", "", " ".join(words).strip(" ,.;，。；("))
    heading = claim.statement.heading
    is_plain = 0 < len(heading) <= 40 and not re.search("[:：?？]", heading)
    if (
        is_plain
        and substance(wording(heading).terms) > 0.6
        and len(claim.terms) < 3
        and heading.lower() not in label.lower()
    ):
        label = f"{heading}: {label}" if label else heading
    label = label or claim.statement.value
    return label[0].upper() + label[1:] if len(label) <= 80 else label[:79].rstrip() + "…"
