"""Statements to claims: each value, with the words and the scope that say what it is the value of."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from quoth.lib.statements.claims import Claim
from quoth.lib.statements.clauses import Clause, as_choices, cut, named, with_roles
from quoth.lib.statements.statement import MAX_COLUMNS, Reading, Statement
from quoth.lib.statements.surroundings import Document, around, narrow, plain
from quoth.lib.statements.values import Value, in_unit_of, may_hold_value, period, values
from quoth.lib.statements.wording import GAP, Wording, dictionary, distinct, nearest, substance, term, wording

_KINDS = {"day": "date", "clock": "date", "weekday": "date", "monthday": "date", "version": "version"}
_INTRODUCES = (":", "：", "?", "？", ":**", "?**")
_REFERS_BACK = ("It ", "Its ", "This ", "They ", "它", "该", "其")
_HYPOTHETICAL = (
    "for example",
    "for instance",
    "this example",
    "e.g.",
    "suppose ",
    "imagine",
    "let's say",
    "例如",
    "比如",
    "假设",
    "举例",
)
# A date or a version that is the document's own.
_STAMP = re.compile(
    r"\W*(?:(?:last )?(?:updated|modified|revised|reviewed|edited)|sent|posted|published|created|written"
    r"|generated|issued|(?:document |doc )?(?:version|revision)|(?:meeting|report) date"
    r"|(?P<when>date|time|when|日期|时间)|(?:最后|最近)?(?:更新|修订|编制|会议|记录|发文)(?:日期|时间|于)?"
    r"|(?:文档)?版本号?)?(?: on)?\W*$|.*(?:copyright|©)"
)
# Manuals name many past versions. One counts if it is said to be in use, needed or current.
_VERSION_IN_USE = re.compile(
    r"requir|need|\brun|\bus(?:e|ing)|\bon\b|support|current|latest|minimum|at least|version|firmware|ship|deploy"
    r"|install|upgrad|pinned|standard|target|built|compatible|\bis\b|[:=]|[^\x00-\x7f…]"
)
_VERSION_HISTORY = re.compile(
    r"(?:new|added|introduced|deprecated|removed|fixed) in|changed|since|as of|starting|prior to|before|older"
    r"|earlier|last version|n't|release notes"
)
_CONDITION = re.compile(r"\W*(?:if|when|for|after|with|如果|若|当)|.*(?:满|以上|以下)")


class _Setting(NamedTuple):
    """What the values of one clause have in common."""

    label: str
    terms: tuple[str, ...]
    context: frozenset[str]
    names: frozenset[str]
    choices: list[str]
    # Nearest first.
    outer_choices: list[tuple[str, ...]]


def claims(statements: Sequence[Statement], document: Document) -> list[Claim]:
    """The values that these statements of one document give."""
    readable = ((statement, *part) for statement in statements for part in _readable(statement))
    found: list[Claim] = []
    for sentence, written, other_cells in readable:
        cased = narrow(written)
        lower = cased.lower()
        held = values(lower, cased) if len(lower) == len(cased) else []
        if sentence.cells:
            # A value in the name of a row or a column says which case the cell is.
            cell = written.find(": ", written.find(" | "))
            held = [value._replace(role="scope") if value.start < cell else value for value in held]
        if any(value.role == "stated" for value in held) and not any(map(lower.__contains__, _HYPOTHETICAL)):
            clauses = cut(cased, held, whole=bool(sentence.cells))
            found += _claims(sentence, written, with_roles(lower, clauses), other_cells, document)
    return found


def _readable(sentence: Statement) -> Iterator[tuple[str, str]]:
    """A sentence without markup, or each cell of a row as "row column: cell"; and other words that bear on it."""
    if not sentence.cells:
        if not sentence.text.rstrip("*").endswith(("?", "？")):
            yield plain(sentence.text), ""
        return
    cells = [(plain(column), plain(cell)) for column, cell in sentence.cells[:MAX_COLUMNS]]
    if re.fullmatch(r"#|no\.?|id|序号|编号", cells[0][0], re.I) and len(cells) > 2:
        del cells[0]
    others = " | ".join(cell for _, cell in cells[1:] if len(cell) < 40 and not may_hold_value(cell))
    for column, cell in cells[1:]:
        if may_hold_value(cell):
            yield f"{cells[0][1]} | {column}".replace(",", " ") + f": {cell}", others


def _claims(
    sentence: Statement, written: str, clauses: list[Clause], other_cells: str, document: Document
) -> Iterator[Claim]:
    conditions: list[Value] = []
    for number, clause in enumerate(clauses):
        stated = [value for value in clause.values if value.role == "stated"]
        if not stated:
            continue
        lower = clause.text.lower()
        setting = _setting(sentence, clauses, number, other_cells, document)
        for value in stated:
            with_it = [other for other in (*stated, *conditions) if other is not value]
            terms = setting.terms
            value = _completed(value, lower, terms)
            kind = _KINDS.get(value.reading.unit, "amount")
            if kind == "date":
                terms = _with_end(written.lower(), value, terms)
            if (
                kind != "amount"
                and (number == 0 or not document.is_short)
                and (stamp := _STAMP.match(setting.label.lower()))
            ):
                if not (stamp["when"] and document.announces_event):
                    continue
                terms = (*terms, term("held"))
            is_in_manual = kind == "version" and not document.is_short
            if is_in_manual and (_VERSION_HISTORY.search(lower) or not _VERSION_IN_USE.search(lower)):
                continue
            choices = [*setting.choices, *_own_choices(value, terms, with_it)]
            yield Claim(
                sentence,
                document,
                written[value.start : value.end].strip(),
                value.reading,
                setting.label.strip()[:120],
                terms,
                setting.context,
                setting.names,
                frozenset(distinct(wording(value.noun).terms)) if value.noun else frozenset(),
                nearest([choices, *setting.outer_choices]),
            )
        if clause is not clauses[-1] and _CONDITION.match(lower):
            conditions += stated


def _setting(
    sentence: Statement, clauses: list[Clause], number: int, other_cells: str, document: Document
) -> _Setting:
    clause = clauses[number]
    words, label = named(clauses, number)
    terms, said = words.terms, substance(words.terms)
    above = [around(heading) for heading in sentence.headings[:-4:-1] if heading != document.name]
    beside = around(other_cells)
    # A short sentence, an item or a row leans on what came before it.
    introduced = sentence.lead.endswith(_INTRODUCES)
    leans = introduced or document.is_short or said < 2.5 or sentence.text.startswith(_REFERS_BACK)
    lead = around(sentence.lead) if leans else Wording()
    if said < 0.9:
        terms += (GAP, *(lead.terms[:8] or (above[0] if above else document.title).terms))
    others = (other.wording.terms for other in clauses if other is not clause)
    context = chain(*others, beside.terms, lead.terms[:12], *(heading.terms for heading in above))
    earlier = [other.wording for other in reversed(clauses[:number])]
    names = words.names or tuple(chain(*(other.names for other in earlier)))
    framing = [v for other in clauses for v in other.values if v.role == "scope"]
    outer = [*earlier, beside, *([lead] if introduced else []), *above, document.title]
    return _Setting(
        label,
        terms,
        frozenset(context) - {GAP},
        frozenset(names + document.title.names),
        [*words.choices, *(choice for v in framing if v in clause.values for choice in as_choices(v))],
        [tuple(choice for v in framing for choice in as_choices(v)), *(level.choices for level in outer)],
    )


def _with_end(text: str, date: Value, terms: tuple[str, ...]) -> tuple[str, ...]:
    """With the word that a date is an end, however that is put: "by 3 May", "expires on 3 May", "至5月3日止"."""
    events = dictionary().exclusive["day"]
    said = {events[t] for t in terms if t in events}
    is_end = text.endswith(("by ", "until ", "before ", "至"), 0, date.start) or text.startswith(
        ("前", "止", "之前"), date.end
    )
    if text.endswith(("until ", "through ", "至"), 0, date.start) and len(said) == 1:
        # "Starts on 1 May and runs until 3 May."
        terms, said = tuple(t for t in terms if t != "start"), said - {"attribute:start"}
    is_implied = "end" not in terms and (said == {"attribute:end"} or (is_end and not said))
    return (*terms, GAP, "end") if is_implied else terms


def _completed(value: Value, clause: str, terms: tuple[str, ...]) -> Value:
    """With what the whole clause says about the value: its unit, its period, and whether it is a limit."""
    if value.reading.unit in _KINDS and value.reading.unit != "version":
        return value
    if value.reading.unit == "count" and not value.noun:
        value = in_unit_of(clause, value)
    reading = value.reading
    if reading.unit == "count" and not value.noun and (reading.low > 30 or "version" in terms):
        if "version" in terms and 0 <= reading.low < 10**4:
            reading = Reading("version", written=f"{reading.low:g}", bound=reading.bound)
        elif any(t in dictionary().exclusive["money"] or t == "price" for t in terms):
            reading = reading._replace(unit="money")
    limits = [t for t in terms if t in ("max", "min")]
    bound = limits[-1] if limits and reading.bound not in ("max", "min") else reading.bound
    per = 0 if reading.unit in ("version", "percent") else period(clause)
    return value._replace(reading=reading._replace(bound=bound, per=per))


def _own_choices(value: Value, terms: tuple[str, ...], with_it: list[Value]) -> Iterator[str]:
    reading = value.reading
    exclusive = dictionary().exclusive.get(reading.unit, {})
    yield from (exclusive[t] for t in terms if t in exclusive)
    if reading.unit == "money" and reading.written not in ("", "cent"):
        yield f"currency:{reading.written}"
    if reading.unit == "version" and value.noun:
        yield f"product:{term(value.noun.removesuffix('.js').strip('.') or value.noun).replace(' ', '')}"
    for other in with_it:
        # "20 days after 5 years" and "25 days after 10 years" are two cases.
        if other.reading.unit not in ("clock", "version") and not (
            reading.unit == "clock" and other.reading.unit != "day"
        ):
            figure = other.reading.low % 10000 if other.reading.unit == "day" else other.reading.low
            yield f"with-{other.reading.unit}:{figure:.3g}"
        if other.reading.unit == reading.unit:
            yield f"position:{'first' if value.start < other.start else 'later'}"
