"""Recognising, without a model, a question that asks about history. English and Chinese."""

import re
from dataclasses import dataclass
from typing import Literal

MAX_CHARACTERS = 300

Event = Literal["added", "removed", "changed", "range"]

_VERBS: dict[Event, str] = {
    "added": "add|added|introduce|introduced|implement|implemented|appear|添加|加入|引入|新增|增加",
    "removed": "remove|removed|delete|deleted|drop|dropped|disappear|删除|移除|去掉|删掉",
    "changed": "change|changed|modify|modified|edit|edited|touch|touched|update|updated|rename|renamed"
    "|work on|worked on|修改|改动|更新",
}
_VERB = f"(?P<verb>{'|'.join(_VERBS.values())})"
_ASKS = r"(?:when|why|(?:in|with) (?:which|what) (?:commit|version|release))(?: and (?:why|when|by whom))?"
_ADVERB = r"(?:(?:first|last|originally|recently|most recently) )?"
_PLACE = r"(?: (?:to|from|in|into) (?P<place>.+?))?(?:,? and (?:why|when|by whom))?"
_ABOUT_A_THING = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_ASKS} (?:was|were|did) (?P<subject>.+?) (?:get )?{_ADVERB}{_VERB}"
        rf"(?: (?:to|from|in|into) (?P<place>.+?))?(?: last)?(?:,? and (?:why|when|by whom))?",
        rf"{_ASKS} did (?:we|you|they|i|someone) {_ADVERB}{_VERB} (?P<subject>.+?){_PLACE}",
        rf"(?:who|(?:which|what) commit) {_ADVERB}{_VERB} (?P<subject>.+?)(?: last)?{_PLACE}",
        rf"what(?: has|'s)? {_ADVERB}(?P<verb>changed) (?:recently |lately )?in (?P<subject>.+?)(?: recently| lately)?",
        rf"(?P<subject>.+?)\s*是?(?:什么时候|何时|为什么|谁|在?哪个提交)(?:最后|被)*{_VERB}的?了?",
        rf"(?:什么时候|何时|为什么|是?谁)(?:最后)?{_VERB}[了的过]?\s*(?P<subject>.+)",
    )
)
_WHAT_CHANGED = re.compile(
    r"\b(?:what|which|list|show|summari[sz]e)\b.*\b(?:changed?|changes|new|happened|commits|differen\w+|added)\b"
    r"|\bhow (?:did|has|have)\b.*\bchanged?\b|变化|变更|改动|改了|区别|更新",
    re.IGNORECASE,
)
_NAME = r"(?:(?:the )?(?:version|release|tag|branch|commit)s? )?[`'\"]?(?P<{}>[A-Za-z0-9][A-Za-z0-9_./+-]*)[`'\"]?"
_FIRST, _LAST = _NAME.format("first"), _NAME.format("last")
_RANGES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:between|from) {_FIRST} (?:and|to|until) {_LAST}",
        rf"{_FIRST}\s*(?:和|与|到|至)\s*{_LAST}",
        rf"(?:\b(?:since|after) |自从?\s*){_FIRST}",
        rf"\bin {_LAST}$",
    )
)
_WITHIN = re.compile(r"\b(?:in|to|under) `?([\w./-]+)`? (?:between|from|since|after|in)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Asked:
    event: Event
    subject: str = ""
    # Words that may name a file or folder.
    place: str = ""
    # For a range. With only `last`, it is what that release or commit brought.
    first: str | None = None
    last: str | None = None


def readings_of(question: str) -> list[Asked]:
    """What it may ask, the likeliest first. The present tense ("when is it removed?") asks about behaviour."""
    if len(question) > MAX_CHARACTERS:
        return []
    text = " ".join(question.replace("’", "'").split()).rstrip("?？.。! ")
    found = []
    if _WHAT_CHANGED.search(text) and (ends := next(filter(None, (r.search(text) for r in _RANGES)), None)):
        place, named = _WITHIN.search(text), ends.groupdict()
        found.append(Asked("range", "", place[1] if place else "", named.get("first"), named.get("last")))
    for match in filter(None, (pattern.fullmatch(text) for pattern in _ABOUT_A_THING)):
        event = next(event for event, verbs in _VERBS.items() if match["verb"].lower() in verbs.split("|"))
        if match["subject"].lower() not in ("we", "you", "they", "i", "someone", "it", "this", "that"):
            found.append(Asked(event, match["subject"], match.groupdict().get("place") or ""))
    return found
