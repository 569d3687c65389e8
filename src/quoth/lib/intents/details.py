"""The names, lines, versions and dates in a question, told by their form, and the question with slots in their place."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date

from quoth.lib.intents.periods import period_in

# Stands for the newest tag.
LATEST_RELEASE = "latest release"
# Private-use characters, so that no word of a question is taken for a slot.
SLOTS = {"NAME": "\ue000", "LINES": "\ue001", "VERSION": "\ue002", "COMMIT": "\ue003", "WHEN": "\ue004"}


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.ASCII)


_POINT = (
    r"(?:(?:the )?(?:version|release|tag|branch|commit)(?:e?s)? )?[`'\"]?"
    r"(?P<{}>[a-z0-9](?:[\w/+-]|\.(?=\w))*)[`'\"]?"
)
_FIRST, _LAST = _POINT.format("first"), _POINT.format("last")
_LATEST = r"(?:the )?(?:last|latest|most recent|newest) (?:release|tag|version)\b"
_DAY = r"(?:19|20)\d\d(?:[-/]\d\d?){0,2}"
_RANGES = (
    _pattern(rf"\b(?:between|from(?= \S*\d)|(?<=compare )) ?{_FIRST} (?:and|to|until|with) {_LAST}"),
    _pattern(rf"(?<![\w./-]){_FIRST}\.\.\.?{_LAST}"),
    _pattern(rf"(?<![\w./-])(?=[\w.-]*\d){_FIRST} ?(?:和|与|到|至|->|→|vs\.?) ?{_LAST}(?: ?之间)?"),
    _pattern(rf"\bin (?=\S*\d){_LAST} (?:compared (?:to|with)|since) {_FIRST}"),
    _pattern(rf"\b(?:since|after) (?P<latest>{_LATEST})"),
    _pattern(rf"(?:\b(?:since|after) |自从? ?)(?=(?:\w+ )?\S*\d|\S+$){_FIRST}(?: ?以来)?"),
    _pattern(rf"\b(?:in|on|during) (?P<first>(?P<last>{_DAY}))(?![\w./-])"),
    _pattern(rf"\b(?:before|until) (?P<last>{_DAY})(?![\w./-])"),
)
_LINES = _pattern(
    r"(?:\b(?:lines?|zeile|l[ií]nea|ligne) ?|(?<=[a-z])(?::|#L)|第 ?(?=[\d -]+行))"
    r"(\d{1,7})(?: ?(?:-|–|to|through) ?L?(\d{1,7}))?(?: ?行)?"
)
# A host and its port look like a file and its line.
_HAS_PORT = re.compile(
    r"(?:://[\w.-]+|(?<![\w./-])[a-z][\w-]*|\.(?:com|org|net|io|dev|local|internal)):\d+", re.ASCII
)
_VERSION = _pattern(
    r"(?:\b(?:version|release|tag) )?`?(?<![\w./$-])"
    r"(?P<number>v?\d+(?:\.\d+)+(?:-?(?:a|b|rc|alpha|beta|dev)\.?\d*)?|v\d+|(?<=version )\d+|(?<=release )\d+)"
    rf"(?![\w/%-]|\.\w)`?(?: release\b| ?版本?)?|\b{_LATEST}"
)
_COMMIT = _pattern(
    r"(?:\bcommit )?`?\b(?P<id>(?=[a-f]*\d)[0-9a-f]{7,64})\b`?|\b(?:the )?(?:last|latest|most recent|newest) commit$"
)
# A word for what kind of thing a name is, which says nothing of what is asked about it.
_SORT = (
    "function|func|method|class|struct|interface|type|enum|trait|constant|variable|decorator|option|setting|flag"
    "|file|folder|directory|module|package|feature|support"
)
_NAME = re.compile(
    rf"(?:\b(?:{_SORT}) )?(?:`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)"
    r"|(--\w[\w-]+|(?<![\w./-])(?:[\w./:-]*(?:\w(?:[_./]|::)\w|[a-z][A-Z])[\w./-]*|[_.]\w[\w./-]+|\w+/|\w+(?=\(\))))"
    rf"(?:\(\))?)(?: (?:{_SORT})\b)?",
    re.ASCII,
)
_DRESSING = _pattern(rf"^(?:(?:the|a|an|our|support for|{_SORT}) )+| (?:{_SORT})$")
_COURTESY = _pattern(
    r"^(?:(?:hey|hi|so|ok|please|(?:can|could) you|(?:do you|does anyone|anyone) (?:know|remember)|any idea"
    r"|i(?: want| need| would like|'d like) to know|i wonder|find out|(?:tell|remind) me),? |请问)+|,? please$"
)


@dataclass(frozen=True, slots=True)
class Details:
    # The question, with a character of SLOTS for each detail.
    masked: str
    # What stands in quotes, or looks like a path or a name from code, in order.
    names: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None
    version: str | None = None
    commit: str | None = None
    # A stretch of history as it was written, and its ends: each a date, or what may be a tag, branch or commit.
    when: str = ""
    first: str | None = None
    last: str | None = None
    # False if `when` is a period that may as well lie ahead.
    is_definite: bool = True

    @property
    def is_dated(self) -> bool:
        """Whether `when` surely speaks of history. "Between GET and POST" and "after 90 days" only have its form."""
        ends = (self.first or "", self.last or "")
        return any(re.search(rf"(?:19|20)\d\d|\d\.\d|^v\d|{LATEST_RELEASE}", end) for end in ends)


def details_of(question: str, today: date) -> Details:
    """For a question of a few hundred characters at most."""
    text = " ".join(re.sub("[\ue000-\ue004]", " ", question).replace("’", "'").split()).rstrip("?？.。! ")
    text = _COURTESY.sub("", text)

    def take(
        pattern: re.Pattern[str], slot: str, unless_ending_at: Container[int] = ()
    ) -> re.Match[str] | None:
        nonlocal text
        if found := next(
            (each for each in pattern.finditer(text) if each.end() not in unless_ending_at), None
        ):
            text = f"{text[: found.start()]} {SLOTS[slot]} {text[found.end() :]}".strip()
        return found

    lines = take(_LINES, "LINES", [address.end() for address in _HAS_PORT.finditer(text)])
    when, first, last = "", None, None
    if period := period_in(text, today):
        when, first, last = period.words, str(period.first), str(period.last) if period.last else None
        text = text.replace(when, f" {SLOTS['WHEN']} ", 1)
    elif ends := next(filter(None, (take(pattern, "WHEN") for pattern in _RANGES)), None):
        named = ends.groupdict()
        when, last = ends[0], named.get("last")
        first = LATEST_RELEASE if "latest" in named else named.get("first")
    version, commit = take(_VERSION, "VERSION"), take(_COMMIT, "COMMIT")
    names = tuple("".join(groups).removesuffix("()") for groups in _NAME.findall(text))
    return Details(
        masked=" ".join(_NAME.sub(f" {SLOTS['NAME']} ", text).split()),
        names=names,
        lines=(int(lines[1]), int(lines[2] or lines[1])) if lines else None,
        version=(version["number"] or LATEST_RELEASE) if version else None,
        commit=(commit["id"] or "HEAD") if commit else None,
        when=when,
        first=first,
        last=last,
        is_definite=period is None or period.is_definite,
    )


def undressed(words: str) -> str:
    """ "Cart" for "the Cart class"."""
    return _DRESSING.sub("", words)
