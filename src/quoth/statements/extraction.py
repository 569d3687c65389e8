"""Text to statements: each value, with the words and the scope that say what it is the value of."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

from quoth.statements.sentences import CHANGE_LOG, Sentence, sentences
from quoth.statements.statement import Reading, Statement
from quoth.statements.values import Value, in_unit_of, may_hold_value, period, values
from quoth.statements.wording import GAP, Wording, dictionary, term, weight, wording

# Past these, a document is a data set. They bound the time spent on one.
MAX_STATEMENTS = 2000
MAX_SENTENCES_WITH_VALUES = 5000

_DATE_UNITS = ("day", "clock", "weekday", "monthday")
_MARKUP = re.compile(
    r"\]\([^()\s]*\)|https?://\S+|</?[a-z][^<>]*>|:[a-z]+:(?=`)|\[\^?[\d, –-]+\]|[*`]|^\s*(?:[-+•>]|\d\d?[.)])\s"
)
_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff，])\n *(?=[\u3000-\u9fff])|(\n\s*)")
# One character for one, so that positions hold.
_NARROW = str.maketrans("０１２３４５６７８９％￥＄．／－\u00a0İ", "0123456789%¥$./- I")
_HYPOTHETICAL = re.compile(
    r"for (?:example|instance)|e\.g\.|\bsuppose|\bimagine|let's say|例如|比如|假设|举例"
)
_ABOUT_THE_DOCUMENT = re.compile(
    r"\W*(?:(?:last )?(?:updated|modified|revised|reviewed|edited)|date|sent|posted|published|created|written|generated"
    r"|(?:document |doc )?(?:version|revision)|(?:meeting|report) date|time|attendees|present"
    r"|(?:最后|最近)?(?:更新|修订|编制|会议|记录|发文)(?:日期|时间|于)?|日期|时间|(?:文档)?版本号?)\W*$|.*(?:copyright|©|\(c\))"
)
_VERSION_HISTORY = re.compile(
    r"(?:new|added|changed|introduced|deprecated|removed|fixed) in|since|prior to|before|older|earlier"
)
_BREAK = re.compile(r"[;；，]|,(?!\d)| [-–—] |—| \((?=[^()]*\d)|\b(?:but|while|whereas|which)\b")
_JOIN = re.compile(r"\b(?:and|or|with|plus)\b|[、和及并(（]")
_CONDITION = re.compile(r"\W*(?:if|when|for|after|with|如果|若|当)|.*(?:满|以上|以下)")
_DATED = re.compile(r"(?:\b(?:in|since|until|by|for|to|is|was|of|from|during)|[:：于在为是至到]) ?$")


class _Surroundings(NamedTuple):
    """What a heading, a title or a lead tells the statements below it."""

    terms: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


class _Document(NamedTuple):
    name: str
    title: _Surroundings
    title_terms: str
    opening_terms: str


class _Clause(NamedTuple):
    # Without its values.
    text: str
    values: list[Value]
    wording: Wording


def extract(text: str, title: str = "") -> list[Statement]:
    """The amounts, dates and versions that a text states. `title` is its file's name."""
    if CHANGE_LOG.search(title[-300:]):
        return []
    rest = sentences(text)
    opening = list(islice(rest, 3))
    document = None
    found: list[Statement] = []
    candidates = (sentence for sentence in chain(opening, rest) if may_hold_value(sentence.text))
    for sentence in islice(candidates, MAX_SENTENCES_WITH_VALUES):
        for written, aside in _readable(sentence):
            cased = written if written.isascii() else written.translate(_NARROW)
            lower = cased.lower()
            stated = values(lower, cased) if len(lower) == len(cased) else []
            if any(value.role == "stated" for value in stated) and not _HYPOTHETICAL.search(lower):
                document = document or _document(title[-300:], opening, text[:4000])
                found += _statements(sentence, written, cased, stated, aside, document)
        if len(found) >= MAX_STATEMENTS:
            break
    return found[:MAX_STATEMENTS]


def _plain(text: str) -> str:
    text = _MARKUP.sub("", text)
    return _LINE_BREAK.sub(lambda match: " " if match[1] else "", text) if "\n" in text else text


def _readable(sentence: Sentence) -> Iterator[tuple[str, str]]:
    """A sentence without markup, or each cell of a row as "row column: cell"; and other words that bear on it."""
    if not sentence.cells:
        if not sentence.text.rstrip("*").endswith(("?", "？")):
            yield _plain(sentence.text), ""
        return
    cells = [(_plain(column), _plain(cell)) for column, cell in sentence.cells[:16]]
    if re.fullmatch(r"#|no\.?|id|序号|编号", cells[0][0], re.I) and len(cells) > 2:
        del cells[0]
    others = " | ".join(cell for _, cell in cells[1:] if len(cell) < 40 and not may_hold_value(cell))
    for column, cell in cells[1:]:
        if may_hold_value(cell):
            yield f"{cells[0][1]} | {column}".replace(",", " ") + f": {cell}", others


def _document(path: str, opening: list[Sentence], start: str) -> _Document:
    name = re.sub(r"[-_.]+", " ", re.sub(r"\.\w{1,5}$", "", path.rpartition("/")[2]))
    heading = opening[0].headings[0] if opening[0].headings else ""
    parts = [_surroundings(heading), _surroundings(name.lower())]
    terms = _distinct(chain(*(part.terms for part in parts)))
    first = wording(_plain(" . ".join(sentence.text for sentence in opening))[:240])
    # A title has capitals anyway. Its names are the words that the text also writes with one.
    names = [
        term(word)
        for word in re.findall(r"[A-Z]\w+", f"{heading} {name.title()}")[:12]
        if wording(word, starts_sentence=False).names
        and word.lower() not in start
        and (start.count(word) > 1 or f"Project {word}" in heading or not word.isalpha())
    ]
    names += [found for part in parts for found in part.names]
    title = _Surroundings(terms, _distinct(names), _nearest(part.choices for part in parts))
    return _Document(heading or name, title, " ".join(terms), " ".join(_distinct(first.terms)))


@lru_cache(maxsize=1024)
def _surroundings(text: str) -> _Surroundings:
    cased = _plain(text).translate(_NARROW)
    lower = cased.lower()
    found = values(lower, cased) if len(lower) == len(cased) and may_hold_value(lower) else []
    words = wording(_without(cased, 0, len(cased), found))
    # A full date above a statement says when it was written, and a later note proves nothing.
    periods = [value for value in found if value.reading.written not in ("day", "either")]
    choices = [
        choice for value in periods if value.reading.unit != "version" for choice in _as_choices(value)
    ]
    names = [name for name in words.names if not name.isascii() or not name.isalpha()]
    return _Surroundings(_distinct(words.terms), tuple(names), (*words.choices, *choices))


def _statements(
    sentence: Sentence, written: str, cased: str, found: list[Value], aside: str, document: _Document
) -> Iterator[Statement]:
    clauses = _clauses(cased, found, whole=bool(sentence.cells))
    found = _with_roles(cased.lower(), clauses, found)
    above = [_surroundings(heading) for heading in sentence.headings[:-4:-1] if heading != document.name]
    beside = _surroundings(aside)
    for number, clause in enumerate(clauses):
        own = [value for value in found if any(value.start == v.start for v in clause.values)]
        if not any(value.role == "stated" for value in own):
            continue
        words, label = _named(clauses, number)
        terms = list(words.terms)
        # A short sentence, an item or a row leans on what came before it.
        leans = (
            _substance(terms) < 2.5
            or sentence.lead.endswith((":", "：", "?", "？"))
            or re.match(r"(?:It|This|They)\b|[它该其]", cased)
        )
        lead = _surroundings(sentence.lead) if leans else _Surroundings()
        if _substance(terms) < 0.9:
            terms += (GAP, *(lead.terms[:8] or (above[0] if above else document.title).terms))
        others = [other.wording for other in clauses if other is not clause]
        context = chain(
            *(other.terms for other in others), beside.terms, lead.terms[:12], *(a.terms for a in above)
        )
        context_terms = " ".join(t for t in _distinct(context) if t not in terms)
        names = (
            words.names
            or _distinct(chain(*(c.wording.names for c in clauses[:number])))
            or document.title.names
        )
        earlier = [other.wording.choices for other in reversed(clauses[:number])]
        introduced = lead.choices if sentence.lead.endswith((":", "：", "?", "？")) else ()
        outer = [*earlier, beside.choices, introduced, *(a.choices for a in above), document.title.choices]
        conditions = [
            v for c in clauses[:number] if c.values and _CONDITION.match(c.text.lower()) for v in c.values
        ]
        narrowing = [choice for value in own if value.role == "scope" for choice in _as_choices(value)]
        framing = [
            choice for value in reversed(found) if value.role == "scope" for choice in _as_choices(value)
        ]
        for value in own:
            if value.role != "stated":
                continue
            value = _completed(value, clause.text.lower(), terms)
            reading = value.reading
            kind = (
                "date"
                if reading.unit in _DATE_UNITS
                else "version"
                if reading.unit == "version"
                else "amount"
            )
            if (
                kind != "amount"
                and _ABOUT_THE_DOCUMENT.match(clause.text.lower())
                and not (above and kind == "date" and label != clause.text)
            ):
                continue
            if kind == "version" and _VERSION_HISTORY.search(clause.text.lower()):
                continue
            with_it = [v for v in (*own, *conditions) if v.start != value.start and v.role == "stated"]
            choices = [*words.choices, *narrowing, *_own_choices(value, terms, with_it)]
            noun = " ".join(_distinct(wording(value.noun).terms))
            yield Statement(
                sentence.start_line,
                sentence.end_line,
                sentence.text,
                kind,
                written[value.start : value.end].strip(),
                reading,
                label.strip()[:120],
                (sentence.headings[-1] if sentence.headings else document.name)[:80],
                " ".join(terms),
                context_terms,
                document.title_terms,
                document.opening_terms,
                " ".join(names),
                noun,
                " ".join(_nearest([choices, framing, *outer])),
            )


def _clauses(text: str, found: list[Value], *, whole: bool) -> list[_Clause]:
    """The sentence cut at its commas, and at an "and" that stands between two values."""
    cuts = set() if whole else {match.start() for match in _BREAK.finditer(text)}
    cuts = {cut for cut in cuts if not any(value.start <= cut < value.end for value in found)}
    for first, second in pairwise(value for value in found if value.role == "stated"):
        if not any(first.end <= cut < second.start for cut in cuts) and (
            join := _JOIN.search(text, first.end, second.start)
        ):
            cuts.add(join.start())
    clauses = []
    for start, end in pairwise([0, *sorted(cuts - {0}), len(text)]):
        inside = [value for value in found if start <= value.start < end]
        words = _without(text, start, end, inside)
        clauses.append(_Clause(words, inside, wording(words, starts_sentence=start == 0)))
    return clauses


def _without(text: str, start: int, end: int, found: list[Value]) -> str:
    edges = [start, *chain(*((value.start, value.end) for value in found)), end]
    return " … ".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _named(clauses: list[_Clause], number: int) -> tuple[Wording, str]:
    """The clause's words, with those of its neighbours when it has too few to name anything."""
    words, label = clauses[number].wording, clauses[number].text
    neighbours = [c for c in (*reversed(clauses[:number]), *clauses[number + 1 :]) if not c.values]
    for other in (*neighbours[:2], *clauses[:number][-1:]):
        if _substance(words.terms) >= (0.9 if other.values else 1.5):
            break
        more = other.wording
        label = label if _substance(words.terms) >= 0.9 else other.text
        words = Wording(
            (*more.terms, GAP, *words.terms),
            more.names + words.names,
            _nearest([words.choices, more.choices]),
        )
    return words, label


def _with_roles(text: str, clauses: list[_Clause], found: list[Value]) -> list[Value]:
    """Tells "founded in 2009" from "revenue in 2009", and "needs version 2" from "version 2 ships in May"."""
    events = dictionary().exclusive["day"]
    stated = [value for value in found if value.role == "stated"]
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
                is_scope = bool(near or (others and _substance(clause.wording.terms) < 1.5))
            elif unit == "day" and precision in ("year", "half", "quarter", "month"):
                is_event = any(t in events for t in clause.wording.terms)
                introduced = _DATED.search(text, max(value.start - 8, 0), value.start)
                if precision == "year" and not introduced and (text.isascii() or not is_event or near):
                    is_scope = True
                else:
                    is_scope = bool(others) and not (is_event and (introduced or not near))
            else:
                is_scope = False
            if is_scope and value.role == "stated":
                scoping.add(value.start)
    return [value._replace(role="scope") if value.start in scoping else value for value in found]


def _completed(value: Value, clause: str, terms: list[str]) -> Value:
    """With what the whole clause says about the value: its unit, its period, and whether it is a limit."""
    if value.reading.unit in _DATE_UNITS:
        return value
    if value.reading.unit == "count" and not value.noun:
        value = in_unit_of(clause, value)
    reading = value.reading
    if reading.unit == "count" and not value.noun:
        if "version" in terms:
            reading = Reading("version", written=f"{reading.low:g}", bound=reading.bound)
        elif any(t in dictionary().exclusive["money"] or t == "price" for t in terms):
            reading = reading._replace(unit="money")
    limits = [t for t in terms if t in ("max", "min")]
    bound = limits[-1] if limits and reading.bound not in ("max", "min") else reading.bound
    per = 0 if reading.unit in ("version", "percent") else period(clause)
    return value._replace(reading=reading._replace(bound=bound, per=per))


def _own_choices(value: Value, terms: list[str], with_it: list[Value]) -> Iterator[str]:
    reading = value.reading
    exclusive = dictionary().exclusive.get(reading.unit, {})
    yield from (exclusive[t] for t in terms if t in exclusive)
    if reading.unit == "money" and reading.written:
        yield f"currency:{'usd' if reading.written == 'cent' else reading.written}"
    if reading.unit == "version" and value.noun:
        yield f"product:{term(value.noun.removesuffix('.js').strip('.') or value.noun).replace(' ', '')}"
    for other in with_it:
        # "20 days after 5 years" and "25 days after 10 years" are two cases.
        if other.reading.unit != "clock" and not (reading.unit == "clock" and other.reading.unit != "day"):
            yield f"with-{other.reading.unit}:{other.reading.low % 10000 if other.reading.unit == 'day' else other.reading.low:.2g}"
        if other.reading.unit == reading.unit:
            yield f"position:{'first' if value.start < other.start else 'later'}"


def _as_choices(value: Value) -> Iterator[str]:
    reading = value.reading
    if reading.unit == "day":
        year, month = divmod(int(reading.low) // 100, 100)
        if year:
            yield f"year:{year}"
        if reading.written != "year":
            yield f"period:{month}-{int(reading.high) // 100 % 100}"
    elif reading.unit == "version":
        yield f"version:{reading.written.split()[0].removesuffix('.0').removesuffix('.0')}"
    elif value.role == "scope":
        yield f"{value.noun.strip()}:{reading.low:g}"


def _nearest(levels: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """For each aspect, the choices of the first level that has any."""
    kept: list[str] = []
    for level in levels:
        if level:
            settled = {choice.partition(":")[0] for choice in kept}
            kept += [choice for choice in level if choice.partition(":")[0] not in settled]
    return tuple(dict.fromkeys(kept))


def _distinct(terms: Iterable[str]) -> tuple[str, ...]:
    found = dict.fromkeys(terms)
    found.pop(GAP, None)
    return tuple(found)


def _substance(terms: Iterable[str]) -> float:
    return sum(map(weight, terms))
