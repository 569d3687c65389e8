"""What a document's title, its headings and the lines that lead up to a statement say about it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from quoth.lib.statements.clauses import as_choices, without
from quoth.lib.statements.dates import MONTH_NAME
from quoth.lib.statements.extraction import SHORT
from quoth.lib.statements.sentences import Sentence, sentences
from quoth.lib.statements.statement import Statement
from quoth.lib.statements.values import Value, may_hold_value, values
from quoth.lib.statements.wording import Wording, distinct, is_unknown, nearest, term, weight, wording

_MARKUP = re.compile(r"\]\([^()\s]*\)|https?://\S+|</?[a-z][^<>]*>|:[a-z]+:(?=`)|\[\^?[\d, –-]+\]|[*`]")
_HAS_MARKUP = re.compile(r"[]/<*`]")
_BULLET = re.compile(
    r"(?:(?:- )?\[[ xX]\]|[-+•>]|\d\d?[.)]|\d\d?\.\d\d?(?= [A-Z][a-z ])|第.{1,3}条)\s|\d\d?、"
)
_LINE_BREAK = re.compile(r"\n\s*")
_HAN_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff，])\n *(?=[\u3000-\u9fff])")
# One character for one, so that positions hold.
_NARROW = dict(zip("０１２３４５６７８９％￥＄．／－\u00a0İ", "0123456789%¥$./- I", strict=True))
_WIDE = re.compile(f"[{''.join(_NARROW)}]")
_VENUE = re.compile(r"(?:Venue|Location|Where|地点)\W{0,2}[:：|]")
_SERIAL = re.compile(
    r"([a-z]{2,}|[\u3400-\u9fff]{2})[ #-]{0,2}(\d+(?:\.\d+)*)"
    rf"(?![\d./-]*\d|st|nd|rd|th| ?(?:[年月日版]|{MONTH_NAME}))"
)
_DATED_OR_DRAFT = re.compile(rf"version|rev|revision|draft|版本|of|on|for|chapter|part|{MONTH_NAME}")
_DEFINED = re.compile(r"[\u3400-\u9fff·{}-]{3,20}?(?=（|，又名|[是为][^\d一二两三四五六七八九十]|是一)")
_INCIDENT = re.compile(r"post-?mortem|incident|outage|故障|事故", re.I)
_MINUTES = re.compile(r"minutes|notes|newsletter|update|memo|纪要|记录|简报|通讯", re.I)


class Document(NamedTuple):
    name: str
    # With the words of its file's name.
    title: Wording
    # The terms of its title and its first sentences.
    front: frozenset[str]
    # Those of its title, if the document is an entry about one thing.
    entity: frozenset[str]
    # The names in its first lines, which tell whose it is.
    owners: frozenset[str]
    # Whether its "Date:" is that of what it tells of, and not its own.
    announces_event: bool
    is_short: bool


def plain(text: str) -> str:
    """On one line, without markup."""
    if _HAS_MARKUP.search(text):
        text = _MARKUP.sub("", text)
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    if "\n" in text:
        text = _LINE_BREAK.sub(" ", text if text.isascii() else _HAN_LINE_BREAK.sub("", text))
    return text


def narrow(text: str) -> str:
    return text if text.isascii() else _WIDE.sub(lambda wide: _NARROW[wide[0]], text)


def describe(statement: Statement) -> Document:
    """From a document's first statement."""
    path, start = statement.path, statement.opening
    opening = list(islice(sentences(start), 3)) or [Sentence(1, 1, "", statement.headings, "")]
    name = re.sub(r"[-_.]+", " ", re.sub(r"\.\w{1,5}$", "", path.rpartition("/")[2]))
    first = opening[0]
    heading = first.headings[0] if first.headings else ""
    # A first sentence that stands alone serves as a title.
    stands_alone = len(opening) > 1 and opening[1].start_line > first.end_line + 1
    parts = [around(heading or (first.text if stands_alone else "")), around(name.lower())]
    terms = distinct(chain(*(part.terms for part in parts)))
    # A title has capitals anyway. Its names are the words that the text never writes without one.
    names = [
        term(word)
        for word in re.findall(r"[A-Z][A-Za-z\d]+", f"{heading} {name.title()}")[:12]
        if word.lower() not in start
        and (start.count(word) > 1 or f"Project {word}" in heading or not word.isalpha())
        and is_unknown(term(word))
    ]
    choices = nearest([*(part.choices for part in parts), tuple(_serials(heading))])
    if is_minutes := bool(_MINUTES.search(f"{heading} {name}")):
        # "March newsletter" says when it was written, not what it covers.
        choices = tuple(choice for choice in choices if not choice.startswith(("period:", "season:")))
    title = Wording(terms, distinct(chain(names, *(part.names for part in parts))), choices)
    words = plain(" . ".join(sentence.text for sentence in opening))[:200]
    first_words = _read(words)[0]
    # An entry about one thing opens by repeating its title.
    bare = re.split(r" ?[(（]", heading)[0]
    is_entry = len(bare) > 1 and (0 <= words.find(bare) < 8 or _respells(bare, words))
    return Document(
        heading or name,
        title,
        frozenset(distinct(terms + first_words.terms)),
        frozenset(filter(is_unknown, parts[0].terms) if is_entry else ()),
        frozenset(first_words.names + tuple(filter(is_unknown, parts[0].terms if len(terms) < 4 else ()))),
        bool(_INCIDENT.search(heading) or (_VENUE.search(start, 0, 600) and not is_minutes)),
        statement.size <= SHORT,
    )


def _serials(title: str) -> Iterator[str]:
    """Which of a series it is: "Invoice 4017", "pytest 3.7.4". A later draft or meeting is no other case."""
    for word, number in _SERIAL.findall(title.lower()):
        if not _DATED_OR_DRAFT.fullmatch(word) and weight(term(word)) > 0.5:
            yield f"serial-{word}:{number}"


def _respells(title: str, words: str) -> bool:
    """Whether Chinese text opens by defining its title, in a slightly other form."""
    subject = _DEFINED.match(words)
    return subject is not None and len(set(title) & set(subject[0])) >= 0.6 * len(title)


def _read(text: str) -> tuple[Wording, list[Value]]:
    """Its values, and the words that are left."""
    cased = narrow(plain(text))
    lower = cased.lower()
    found = values(lower, cased) if len(lower) == len(cased) and may_hold_value(lower) else []
    return wording(without(cased, 0, len(cased), found)), found


@lru_cache(maxsize=1024)
def around(text: str) -> Wording:
    """The terms and the scope that a heading or a lead gives to what follows."""
    words, found = _read(text)
    # A full date above a statement says when it was written, and a later note proves nothing.
    periods = [value for value in found if value.reading.written not in ("day", "either")]
    choices = [choice for value in periods if value.reading.unit != "version" for choice in as_choices(value)]
    names = [name for name in words.names if not name.isascii() or not name.isalpha()]
    return Wording(distinct(words.terms), tuple(names), (*words.choices, *choices))
