# ruff: noqa: E501
"""Terms, abbreviations and names that a text defines or mentions, in English and Chinese."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quoth.knowledge.wiki.code import Quotation
from quoth.knowledge.wiki.markup import first_sentence, one_line, title_of
from quoth.lib.index.words import STOP_WORDS

MAX_TERMS = 200
MAX_NAMES = 40

_HAN = "\u4e00-\u9fff"
_ABBREVIATED = re.compile(r"[(（]([A-Z][A-Za-z0-9]{0,6}[A-Z0-9])s?[)）]")
_SPELT_OUT = re.compile(r"\b([A-Z]{2,8}) \(([A-Za-z][\w -]{6,80})\)")
_ABBREVIATION_FIRST = re.compile(r" \((?<=[A-Z]{2} \()")
_HAN_BEFORE = re.compile(rf"[{_HAN}] ?$")
_MEANS = r"(?:means|shall mean|refers to|is defined as|stands for)\b"
_DEFINITIONS = tuple(
    (cues, re.compile(pattern))
    for cues, pattern in (
        (("means", "shall mean", "refers", "defined", "stands"), rf"[\"“]([\w][\w /-]{{1,50}})[\"”],? {_MEANS}"),
        (("*",), rf"(?<![\w*])\*\*?(\w[\w /-]{{1,50}})\*\*? (?:{_MEANS}|(?:is|are) (?:an?|the)\b)"),
        (("defined as", "stands for"), r"(?:^|\. )(?:An? |The )?(\w[\w-]+(?: [\w-]+){0,3}) (?:is defined as|stands for) "),
        (("called", "known", "referred"), r"(?:called|known as|referred to as) (?:an? |the )?(?:[\"“]|\*\*?)([A-Za-z][\w -]{1,50})[.,]?[\"”*]"),
        (("(the", "(herein"), r"\((?:the|hereinafter,?(?: the)?) [\"“]([\w -]{2,50})[\"”]\)"),
        (("指", "定义"), rf"(?:^|[。；，“「]|所称|所谓)((?:(?!所称|所谓)[{_HAN}A-Za-z]){{2,12}}?)[”」]?，?(?:是指|指的是|定义为)"),
        (("简称",), rf"简称为?[：:]?[“「]?([{_HAN}A-Za-z]{{2,12}})[”」）)，。]"),
    )
)  # fmt: skip
_GLOSSARY = re.compile(r"glossary|definitions|terminology|abbreviations|术语|名词解释|词汇", re.I)
_GLOSSARY_ENTRY = re.compile(r"(?:[-*+] |\| )?\**(\w[\w /()-]{0,50}?)\**(?:[:：]\**| [-–—|]) ?(?=\S.{5})")
_NAME = re.compile(r"[A-Z](?<=[a-z,] .)[a-z]+(?: (?:of )?[A-Z][a-z]+){1,4}\b")
_ORGANISATION = re.compile(r"\b(?:Inc|Ltd|Corp|Corporation|University|Institute|Foundation|Agency|Bank)\b")
_HAN_NAME = re.compile(
    rf"(?:^|(?<=[^{_HAN}])|(?<=[由与和在于是为向的过]))"
    rf"(?:(?![由与和在于是为向的该本过]|通过|存放)[{_HAN}]){{2,10}}(?:有限公司|集团|大学|研究院|研究所|委员会|银行)"
)
_SENTENCE_START = re.compile(r"[.!?。！？](?:(?<=[。！？])| (?=[A-Z]))")
_NOT_TERMS = frozenset(
    {"it", "this", "that", "there", "which", "note", "term", "what", "here", "these", "not"}
)


class Term(NamedTuple):
    name: str
    # "term", "abbreviation", "class", or "name" for an entity that is only mentioned.
    kind: str
    text: str
    start_line: int
    end_line: int
    stands_for: str = ""


def is_glossary(heading: str) -> bool:
    return _GLOSSARY.search(heading) is not None


def is_organisation(name: str) -> bool:
    return not name.isascii() or _ORGANISATION.search(name) is not None


def glossary_entry(said: Quotation) -> Term | None:
    entry = _GLOSSARY_ENTRY.match(said.text)
    if entry is None or entry[1].lower() in _NOT_TERMS or len(entry[1].split()) > 5:
        return None
    text = f"{entry[1]}: {said.text[entry.end() :].strip('| ')}"
    return Term(title_of(entry[1]), "term", one_line(text, 400), said.start_line, said.end_line)


def terms_in(said: Quotation) -> Iterator[Term]:
    text = said.text

    def term(name: str, kind: str, position: int, stands_for: str = "") -> Term:
        floor = max(0, position - 300)
        start = max((end.end() for end in _SENTENCE_START.finditer(text, floor, position + 1)), default=floor)
        is_cut = start == floor > 0
        start = max(start, text.find(" ", start, position) + 1) if is_cut else start
        sentence = "…" * is_cut + first_sentence(text[start : start + 700], 500)
        return Term(title_of(name), kind, sentence, said.start_line, said.end_line, title_of(stands_for))

    for cues, pattern in _DEFINITIONS:
        if any(map(text.__contains__, cues)):
            for found in pattern.finditer(text):
                if found[1].split()[0].lower() not in _NOT_TERMS:
                    yield term(found[1], "term", found.start(1))
    for found in _ABBREVIATED.finditer(text):
        before = text[max(0, found.start() - 100) : found.start()]
        long_form = _long_form(found[1], before)
        # A word that is only repeated in brackets is not explained by that.
        if long_form.casefold() == found[1].casefold():
            continue
        if long_form or (found[1].isupper() and _HAN_BEFORE.search(before)):
            yield term(found[1], "abbreviation", found.start(), long_form)
    if _ABBREVIATION_FIRST.search(text):
        for found in _SPELT_OUT.finditer(text):
            if (long_form := _long_form(found[1], found[2])) and long_form.casefold() != found[1].casefold():
                yield term(found[1], "abbreviation", found.start(), long_form)
    for pattern in (_NAME,) if text.isascii() else (_NAME, _HAN_NAME):
        for found in pattern.finditer(text):
            if _is_whole_name(text, found):
                yield term(found[0], "name", found.start())


def _is_whole_name(text: str, found: re.Match[str]) -> bool:
    """Not the end of a longer run of capitals, and not part of a link's label, which is most often a title."""
    before = text[max(0, found.start() - 100) : found.start()]
    previous = "".join(before.split()[-1:])
    is_continued = (
        found[0].isascii()
        and previous[:1].isupper()
        and previous.isalpha()
        and previous.lower() not in STOP_WORDS
    )
    is_label = before.rfind("[") > before.rfind("]") or before.count("`") % 2 == 1
    return not (is_continued or is_label or found[0].split()[0].lower() in STOP_WORDS)


def _long_form(short: str, before: str) -> str:
    """The fewest last words in which its letters occur in order, the first at the start of a word."""
    letters = short.lower()
    words = " ".join(before.split()[-min(len(short) + 5, 2 * len(short)) :])
    lowered, position = words.lower(), len(words)
    for letter in reversed(letters[1:]):
        if (position := lowered.rfind(letter, 0, position)) < 0:
            return ""
    starts = [found.start() for found in re.finditer(rf"\b{letters[0]}", lowered[:position])]
    # Where the initials themselves spell it, a shorter match inside the words is an accident.
    initials = words.split()[-len(letters) :]
    if "".join(word[0] for word in initials).lower() == letters:
        return " ".join(initials)
    return words[starts[-1] :] if starts else ""
