"""A sentence cut into clauses, so that each value is named by the words that belong to it."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from quoth.lib.statements.values import Value
from quoth.lib.statements.wording import GAP, Wording, dictionary, nearest, substance, wording

_BREAK = re.compile(r"[;；，—]|,(?!\d)| (?:[-–] |\((?=[^()]*\d)|(?:but|while|whereas|which)\b)")
_JOIN = re.compile(r"\b(?:and|or|with|plus)\b|[、和及并(（]")
_DATED = re.compile(r"(?:\b(?:in|since|until|by|for|to|is|was|of|from|during)|[:：于在为是至到]) ?$")


# Where in a document something stands is no case of it.
_PLACES = frozenset(("part", "chapter", "section", "clause", "article", "appendix", "章", "节", "条"))
_USED = re.compile(
    r"\b(?:run|use|require|need)s?\b|running|upgrad|updat|升级|升到|更新|使用|运行|要求|需要|采用"
)
_IN_VERSION = re.compile(r"\W*(?:In|With|For|From|On|在|从|自|…)")


class Clause(NamedTuple):
    # Without its values.
    text: str
    values: list[Value]
    wording: Wording


def cut(text: str, found: list[Value], *, whole: bool) -> list[Clause]:
    """The sentence cut at its commas, and at an "and" that stands between two values."""
    cuts = set() if whole else {match.start() for match in _BREAK.finditer(text)}
    cuts = {at for at in cuts if not any(value.start <= at < value.end for value in found)}
    for first, second in pairwise(value for value in found if value.role == "stated"):
        if not any(first.end <= at < second.start for at in cuts) and (
            join := _JOIN.search(text, first.end, second.start)
        ):
            cuts.add(join.start())
    clauses = []
    for start, end in pairwise([0, *sorted(cuts - {0}), len(text)]):
        inside = [value for value in found if start <= value.start < end]
        words = without(text, start, end, inside)
        clauses.append(Clause(words, inside, wording(words, starts_sentence=start == 0)))
    return clauses


def without(text: str, start: int, end: int, found: list[Value]) -> str:
    if not found:
        return text[start:end]
    edges = [start, *chain(*((value.start, value.end) for value in found)), end]
    return " … ".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def named(clauses: list[Clause], number: int) -> tuple[Wording, str]:
    """The clause's words, with those of its neighbours when it has too few to name anything."""
    words, label = clauses[number].wording, clauses[number].text
    neighbours = [c for c in (*reversed(clauses[:number]), *clauses[number + 1 :]) if not c.values]
    for other in (*neighbours[:2], *clauses[:number][-1:]):
        if substance(words.terms) >= (0.9 if other.values else 1.5):
            break
        more = other.wording
        label = label if substance(words.terms) >= 0.9 else other.text
        words = Wording(
            (*more.terms, GAP, *words.terms),
            more.names + words.names,
            nearest([words.choices, more.choices]),
        )
    return words, label


def with_roles(text: str, clauses: list[Clause]) -> list[Clause]:
    """Tells "founded in 2009" from "revenue in 2009", and "needs version 2" from "version 2 ships in May"."""
    stated = [value for clause in clauses for value in clause.values if value.role == "stated"]
    if not any(value.reading.unit in ("day", "version") for value in stated):
        return clauses
    events = dictionary().exclusive["day"]
    scoping = set()
    for clause in clauses:
        for value in clause.values:
            unit, precision = value.reading.unit, value.reading.written
            others = [
                other
                for other in stated
                if other.reading.unit != unit or (unit == "day" and other is not value)
            ]
            near = [other for other in others if other in clause.values]
            if unit == "version":
                is_used = _USED.search(text, max(value.start - 40, 0), value.start)
                is_scope = bool(near or (others and _IN_VERSION.match(clause.text))) and not is_used
            elif unit == "day" and precision in ("year", "half", "quarter", "month"):
                is_event = any(t in events for t in clause.wording.terms)
                introduced = _DATED.search(text, max(value.start - 8, 0), value.start)
                if precision == "year" and not introduced and (text.isascii() or not is_event or near):
                    is_scope = True
                elif precision == "month" and not near and substance(clause.wording.terms) >= 1.4:
                    is_scope = False
                else:
                    is_scope = bool(others) and not (is_event and (introduced or not near))
            else:
                is_scope = False
            if is_scope and value.role == "stated":
                scoping.add(value.start)
    return [
        clause._replace(values=[v._replace(role="scope") if v.start in scoping else v for v in clause.values])
        for clause in clauses
    ]


def as_choices(value: Value) -> Iterator[str]:
    reading = value.reading
    if reading.unit == "day":
        year, month = divmod(int(reading.low) // 100, 100)
        if year:
            yield f"year:{year}"
        if reading.written != "year":
            yield f"period:{month}-{int(reading.high) // 100 % 100}"
    elif reading.unit == "version":
        yield f"version:{reading.written.split()[0].removesuffix('.0').removesuffix('.0')}"
    elif value.role == "scope" and value.noun.strip() not in _PLACES:
        yield f"{value.noun.strip()}:{reading.low:g}"
