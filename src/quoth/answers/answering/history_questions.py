"""Recognising, without a model, a question that asks about history. English and Chinese."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from quoth.answers.answering.periods import period_in
from quoth.base.sequences import distinct

MAX_CHARACTERS = 300
# Stands for the newest tag.
LATEST_RELEASE = "latest release"

Event = Literal["added", "removed", "changed", "range"]

_VERBS: dict[Event, str] = {
    "added": "add(?:ed)?|introduced?|implement(?:ed)?|appear(?:ed)?|start(?:ed)? (?:using|supporting)"
    "|添加|加入|引入|新增|增加",
    "removed": "removed?|deleted?|drop(?:ped)?|disappear(?:ed)?|g[eo]t rid of|(?:take|taken|took|rip|ripped) out"
    "|stop(?:ped)? (?:using|supporting)|删除|移除|去掉|删掉",
    "changed": "changed?|modify|modified|edit(?:ed)?|touch(?:ed)?|updated?|renamed?|work(?:ed|ing)? on"
    "|bump(?:ed)?|refactor(?:ed)?|修改|改动|更新",
}
# These are said of much besides code.
_EVERYDAY_VERBS: dict[Event, str] = {
    "added": "created?|write|wrote|written|author(?:ed)?|land(?:ed)?|shows? up|showed up|c[ao]me (?:in|from)"
    "|(?:switch|move)(?:e?d)? to|put in|exist(?:ed)?|been (?:there|around)"
    "|创建|加|写",
    "removed": "go(?:ne)?(?: away)?|kill(?:ed)?|vanish(?:ed)?|删",
    "changed": "(?:rais|lower|increas|decreas|reduc|mov)ed?|fix(?:ed)?|rewrit(?:e|ten)|rewrote|evolved?|改",
}
_VERB = f"(?P<verb>{'|'.join([*_VERBS.values(), *_EVERYDAY_VERBS.values()])})"
_POLITENESS = re.compile(
    r"^(?:(?:hey|hi|so|ok|please|(?:can|could) you|(?:do you|does anyone|anyone) (?:know|remember)|any idea"
    r"|i(?: want| need| would like|'d like) to know|i wonder|find out|(?:tell|show|give|remind) me),? |请问)+"
    r"|,? please$| (?:exactly|actually|originally|ever|again)\b| in the first place",
    re.IGNORECASE,
)
_ASKS = (
    r"(?:when(?:'s| is| was) the (?:first|last) time|when|why|how come|how long(?: ago)?|since when"
    r"|(?:(?:in|with) )?(?:which|what) (?:commit|version|release|pr))(?: and (?:why|when|by whom))?"
)
_WHO = r"(?:who(?: was the (?:first|last) (?:one |person )?to|'s| has| had)?|(?:which|what) (?:commit|version|release|pr))"
_WE = "(?:we|you|they|i|someone|somebody|anyone)"
_ADVERB = r"(?:(?:been|first|last|recently|most recently) )*"
_TAIL = (
    r"(?: (?:to|from|in|into) (?P<place>.+?))?(?: (?:last|first|recently|lately|over time|most recently))?"
    r"(?:,? (?:and|or) (?:why|when|by whom|who)\b.*)?"
)
_ABOUT_A_THING = tuple(
    re.compile(pattern + _TAIL, re.IGNORECASE)
    for pattern in (
        rf"{_ASKS}(?: did| have)? {_WE} {_ADVERB}{_VERB} (?P<subject>.+?)",
        rf"{_ASKS} (?:was|were|did|has|have) (?P<subject>.+?) (?:get )?{_ADVERB}{_VERB}",
        rf"{_ASKS} (?P<subject>.+?) (?:was|were|got) {_ADVERB}{_VERB}",
        rf"{_WHO} {_ADVERB}{_VERB} (?P<subject>.+?)",
        rf"what(?: has|'s)? {_ADVERB}(?P<verb>changed) (?:recently |lately )?in (?P<subject>.+?)",
        r"(?:(?:what(?:'s| is| was| are| were)|list|show) )?(?:the )?(?:last|latest|(?:most )?recent) "
        r"(?P<verb>change|edit|commit)s? (?:made )?(?:to|in|on|for) (?P<subject>.+?)",
        r"(?:(?:what(?:'s| is)|show) )?(?:the )?(?:git|commit) (?P<verb>history|log|blame)(?: of| for)? (?P<subject>.+?)",
        rf"(?P<subject>.+?)\s*是?(?:什么时候|啥时候|何时|为什么|为啥|谁|在?哪个(?:提交|版本))(?:最后|被)*{_VERB}的?了?",
        rf"(?:什么时候|何时|为什么|是?谁)(?:最后|最近)?{_VERB}[了的过]?\s*(?P<subject>.+)",
    )
)
_EVERYDAY_FORMS: tuple[tuple[Event, str], ...] = (
    ("removed", r"what(?:ever)? happened to (?P<subject>.+)"),
    ("removed", r"where(?: did| has|'s) (?P<subject>.+) go(?:ne)?"),
    ("removed", r"why(?: is| are|'s) (?P<subject>.+) gone"),
    ("added", r"where did (?P<subject>.+) come from"),
    ("added", r"(?:since when|how long) (?:do we have|have we had) (?P<subject>.+)"),
    ("changed", r"(?:(?:what(?:'s| is)|show) )?(?:the )?history (?:of|for) (?P<subject>.+)"),
    (
        "changed",
        r"how (?:has|have|did) (?P<subject>.+) (?:changed?|evolved?)(?: over time| recently| lately)?",
    ),
)
_CHANGES = re.compile(
    r"\b(?:what|whats|which|list|show|summar\w+|any\w*)\b.*"
    r"\b(?:changed?|changes|new|happened|commits|differen\w+|added|landed|merged|shipped)\b"
    r"|\bhow (?:did|has|have)\b.*\bchanged?\b|^(?:the |a )?(?:diff|compare|changes|changelog|commits)\b"
    r"|^what(?:'s| is| was| went) in(?:to)? (?:the (?:last|latest) release|v\d\S*)$"
    r"|变化|变更|改动|改了|区别|更新|提交",
    re.IGNORECASE,
)
# A period alone is weak evidence: "Which customers are new this month?" is not about commits.
_ABOUT_COMMITS = re.compile(
    r"\b(?:changed?|changes|commits"
    r"|(?:what\S*|anything)(?: is| was| has| got)?(?: been)? (?:new|happened|added|landed|merged|shipped))\b"
    r"|变化|变更|改动|改了|提交",
    re.IGNORECASE,
)
_HOW_TO = re.compile(r"(?:how|where) (?:do|does|can|should|to)\b", re.IGNORECASE)
_NAME = (
    r"(?:(?:the )?(?:version|release|tag|branch|commit)(?:e?s)? )?[`'\"]?"
    r"(?P<{}>[A-Za-z0-9](?:[A-Za-z0-9_/+-]|\.(?!\.))*)[`'\"]?"
)
_FIRST, _LAST = _NAME.format("first"), _NAME.format("last")
_RANGES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:between|from|compare) {_FIRST} (?:and|to|until|with) {_LAST}",
        rf"{_FIRST}\s*(?:和|与|到|至|\.\.\.?|->|→| vs\.? )\s*{_LAST}",
        rf"\bin {_LAST} (?:compared (?:to|with)|since) {_FIRST}",
        rf"(?:\b(?:since|after) |自从?\s*){_FIRST}",
        rf"\b(?:in|for) {_LAST}(?: release)?$",
    )
)
_ONE_COMMIT = re.compile(
    r"(?:what|explain|describe|summari[sz]e|show|who)\b.*?\b(?P<last>(?=[a-f]*\d)[0-9a-f]{7,64})"
    r"`?(?: (?:do|change|about))?",
    re.IGNORECASE,
)
_LATEST = re.compile(
    r"\b(?:the )?(?:last|latest|most recent|newest) (release|tag|version|commit)\b", re.IGNORECASE
)
_RECENT = re.compile(
    r"what(?:'s| has)? (?:been )?(?:changed|happened|landed) (?:recently|lately)"
    r"|(?:(?:what are|what were|list|show|any) )?(?:the )?(?:recent|latest|last(?: few)?) (?:changes|commits)"
    r"|最近(?:有什么|有哪些|改了什么|改了啥)(?:改动|变化|提交)?",
    re.IGNORECASE,
)
_BY = re.compile(
    r"what (?:did|has|have) (?!we\b)(?P<author>[\w.' -]{1,40}?) (?:been )?"
    r"(?:work(?:ed|ing)? on|changed?|commit(?:ted)?)\b.*",
    re.IGNORECASE,
)
_WITHIN = re.compile(
    r"\b(?:in|to|under) (?:the )?`?([\w./-]+)`?(?: module| folder| package)? "
    r"(?:between|from|since|after|in|last|this|today|yesterday|over|during)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Asked:
    event: Event
    subject: str = ""
    # Words that may name a file or folder.
    place: str = ""
    # For a range. With only `last`, it is what that release or commit brought; with neither, the latest commits.
    first: str | None = None
    last: str | None = None
    author: str = ""
    # Worded as people also ask about the world ("Who wrote Hamlet?"), so it takes a file or a name from code.
    is_everyday: bool = False


def readings_of(question: str, today: date) -> list[Asked]:
    """What it may ask, the likeliest first. The present tense ("when is it removed?") asks about behaviour."""
    if len(question) > MAX_CHARACTERS or _HOW_TO.match(question):
        return []
    text = " ".join(question.replace("’", "'").split()).rstrip("?？.。! ")
    # What comes before the question itself only sets the scene.
    text = _POLITENESS.sub("", re.split(r"(?<=[.!]) (?=Wh|How)", text)[-1])
    things = (
        asked
        for asked in _about_a_thing(text)
        if not re.fullmatch(f"{_WE}|it|this|that", asked.subject, re.IGNORECASE)
    )
    return distinct([*_ranges(text, today), *things])


def _ranges(text: str, today: date) -> Iterator[Asked]:
    place, by = _WITHIN.search(text), _BY.fullmatch(text)
    asked = Asked("range", place=place[1] if place else "")
    if match := _ONE_COMMIT.fullmatch(text):
        if not any(pattern.search(text) for pattern in _RANGES[:-1]):
            yield replace(asked, last=match["last"])
    elif (latest := _LATEST.search(text)) and latest[1].lower() == "commit" and latest.end() >= len(text) - 7:
        yield replace(asked, last="HEAD")
    if not (_CHANGES.search(text) or by or _RECENT.fullmatch(text)):
        return
    asked = replace(asked, author=by["author"] if by else "")
    period = period_in(text, today) if by or _ABOUT_COMMITS.search(text) else None
    ends = next(filter(None, (pattern.search(text) for pattern in _RANGES)), None)
    # "Since 1 May" starts with something that could be a tag.
    if ends and not (period and ends.re in _RANGES[-2:]):
        yield replace(asked, first=ends.groupdict().get("first"), last=ends.groupdict().get("last"))
    if (latest := _LATEST.search(text)) and latest[1].lower() != "commit":
        is_since = text[: latest.start()].lower().endswith(("since ", "after "))
        yield replace(asked, first=LATEST_RELEASE) if is_since else replace(asked, last=LATEST_RELEASE)
    elif period:
        yield replace(asked, first=str(period.first), last=str(period.last) if period.last else None)
    elif (by and not ends) or _RECENT.fullmatch(text):
        yield asked


def _about_a_thing(text: str) -> Iterator[Asked]:
    for match in filter(None, (pattern.fullmatch(text) for pattern in _ABOUT_A_THING)):
        plain, everyday = (_event(verbs, match["verb"]) for verbs in (_VERBS, _EVERYDAY_VERBS))
        event = plain or everyday or "changed"
        yield Asked(event, match["subject"], match["place"] or "", is_everyday=everyday is not None)
    for event, form in _EVERYDAY_FORMS:
        if found := re.fullmatch(form, text, re.IGNORECASE):
            yield Asked(event, found["subject"], is_everyday=True)


def _event(verbs: dict[Event, str], verb: str) -> Event | None:
    return next((event for event, forms in verbs.items() if re.fullmatch(forms, verb, re.IGNORECASE)), None)
