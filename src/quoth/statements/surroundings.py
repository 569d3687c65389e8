"""What a document's title, its headings and the lines that lead up to a statement say about it."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from quoth.statements.clauses import as_choices, without
from quoth.statements.sentences import Sentence
from quoth.statements.values import may_hold_value, values
from quoth.statements.wording import GAP, Wording, distinct, is_long_title, is_unknown, nearest, term, wording

# In bytes. All the words of a document this short bear on each of its statements.
SHORT = 1500

_MARKUP = re.compile(r"\]\([^()\s]*\)|https?://\S+|</?[a-z][^<>]*>|:[a-z]+:(?=`)|\[\^?[\d, –-]+\]|[*`]")
_HAS_MARKUP = re.compile(r"[]/<*`]")
_BULLET = re.compile(r"(?:[-+•>]|\d\d?[.)]|\d\d?\.\d\d?(?= [A-Z][a-z])|第.{1,3}条)\s|\d\d?、")
_LINE_BREAK = re.compile(r"\n\s*")
_HAN_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff，])\n *(?=[\u3000-\u9fff])")
# One character for one, so that positions hold.
_NARROW = dict(zip("０１２３４５６７８９％￥＄．／－\u00a0İ", "0123456789%¥$./- I", strict=True))
_WIDE = re.compile(f"[{''.join(_NARROW)}]")
_VENUE = re.compile(r"(?:Venue|Location|Where|地点)\W{0,2}[:：|]")
_MINUTES = re.compile(r"minutes|notes|newsletter|update|memo|纪要|记录|简报|通讯", re.I)


class Document(NamedTuple):
    name: str
    title: Wording
    # As a statement holds them.
    title_terms: str
    opening_terms: str
    entity: str
    # Whether its "Date:" is that of what it announces, and not its own.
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


def describe(path: str, opening: list[Sentence], start: str) -> Document:
    """From a document's path, its first sentences and the start of its text."""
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
    choices = nearest(part.choices for part in parts)
    if is_minutes := bool(_MINUTES.search(f"{heading} {name}")):
        # "March newsletter" says when it was written, not what it covers.
        choices = tuple(choice for choice in choices if not choice.startswith(("period:", "season:")))
    title = Wording(terms, distinct(chain(names, *(part.names for part in parts))), choices)
    words = plain(" . ".join(sentence.text for sentence in opening))[:200]
    gist = (
        wording(plain(start)).terms
        if len(start.encode(errors="replace")) <= SHORT and not is_long_title(parts[0].terms)
        else ()
    )
    # An entry about one thing opens by repeating its title.
    bare = re.split(r" ?[(（]", heading)[0]
    is_entry = len(bare) > 1 and 0 <= words.find(bare) < 8
    return Document(
        heading or name,
        title,
        " ".join((*parts[0].terms, GAP, *parts[1].terms)),
        " ".join((*distinct(wording(words).terms), GAP, *distinct(gist))),
        " ".join(filter(is_unknown, parts[0].terms)) if is_entry else "",
        bool(_VENUE.search(start, 0, 600)) and not is_minutes,
        bool(gist),
    )


@lru_cache(maxsize=1024)
def around(text: str) -> Wording:
    """The terms and the scope that a heading or a lead gives to what follows."""
    cased = narrow(plain(text))
    lower = cased.lower()
    found = values(lower, cased) if len(lower) == len(cased) and may_hold_value(lower) else []
    words = wording(without(cased, 0, len(cased), found))
    # A full date above a statement says when it was written, and a later note proves nothing.
    periods = [value for value in found if value.reading.written not in ("day", "either")]
    choices = [choice for value in periods if value.reading.unit != "version" for choice in as_choices(value)]
    names = [name for name in words.names if not name.isascii() or not name.isalpha()]
    return Wording(distinct(words.terms), tuple(names), (*words.choices, *choices))
