"""Days, months, quarters, years, times of day and recurring days. Text is in lower case."""

import re

from quoth.lib.statements.numerals import han_number
from quoth.lib.statements.statement import Reading

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
ORDINALS = {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
ORDINALS |= {f"twenty-{word}": 20 + n for word, n in ORDINALS.items() if n < 10} | {
    "thirtieth": 30,
    "thirty-first": 31,
}

MONTH_NAME = "|".join([*MONTHS, "sept", *_MONTH_NUMBERS])
_MONTH = rf"(?P<month>{MONTH_NAME})\b\.?"
_ORDINAL = "|".join(ORDINALS)
_DAY = rf"(?P<day>\d\d?|{_ORDINAL})(?:st|nd|rd|th)?\b(?![:%]|[.,]\d{{1,3}}\b)"
_UNTIL = r"(?:(?: ?[-–] ?| to | and | through )(?P<until>\d\d?)(?:st|nd|rd|th)?\b)?"
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)(?!\d)"
_HAN = r"[\d一二三四五六七八九十]{1,3}"
_HAN_YEAR = r"(?P<year>[12]\d{3}|[一二][〇零一二三四五六七八九]{3}) ?(?:年度?|财年) ?"
_PART_OF_DAY = "上午|早上|凌晨|中午|下午|晚上|傍晚|晚|早"

_FROM_DIGIT = [
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\.?\d)",
    r"(?P<either>\d\d?)(?P<mark>[-/.])(?P<or>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d|(?<=/)\d\d)(?!\.?\d)",
    r"(?P<either>0\d|\d\d(?=/0)|(?:[1-9]|1[012])(?=/(?:1[3-9]|2\d|3[01]))|"
    r"(?:(?<=on )|(?<=by )|(?<=due )|(?<=day )|(?<=until ))\d\d?)/(?P<or>\d\d?)(?![\d/])",
    rf"{_YEAR}[-/](?P<month>0\d|1[012])(?![\d-])",
    rf"(?P<month>\d\d?)/{_YEAR}",
    rf"{_YEAR}[ -]?(?:q(?P<quarter>[1-4])|h(?P<half>[12]))(?![a-z\d])",
]
_DAY_FIRST = [
    rf"{_DAY}{_UNTIL}(?: day)?(?: of)?[ -]{_MONTH}(?:,?[ -]{_YEAR})?",
    rf"(?P<monthly>\d\d?(?=st|nd|rd|th)|{_ORDINAL})(?:st|nd|rd|th)?(?: day)? of (?:each|every"
    rf"|the)(?: following| next)? month",
    rf"(?:(?P<quarter>first|second|third|fourth)[ -]quarter|(?P<half>first"
    rf"|second) half(?= of \d))(?:(?: of)? {_YEAR})?",
]
_FROM_LETTER = [
    rf"{_MONTH} (?:the )?{_DAY}{_UNTIL}(?:,? {_YEAR})?",
    rf"{_MONTH}(?:,| of)? {_YEAR}",
    r"(?:(?<=in )|(?<=of )|(?<=by )|(?<=mid-)|(?<=until )|(?<=early )|(?<=late )|(?<=for )|(?<=: ))" + _MONTH,
    rf"(?:q(?P<quarter>[1-4])|h(?P<half>[12])(?= \d))(?![a-z\d])(?:(?: of)? (?:fy ?)?{_YEAR})?",
    r"fy ?(?P<year>(?:20)?\d\d)\b",
    rf"(?:(?<=every )|(?<=each )|(?=[a-z]+days))(?P<weekday>{'|'.join(WEEKDAYS)})s?",
]
_CHINESE = [
    rf"(?:{_HAN_YEAR})?(?P<month>{_HAN}) ?月份?(?: ?(?P<day>{_HAN}) ?(?:[日号]|(?=[-–至到]))"
    rf"(?: ?[-–至到] ?(?P<until>{_HAN}) ?[日号])?)?",
    rf"(?:{_HAN_YEAR})?(?:第?(?P<quarter>[1-4一二三四])季度|q(?P<q>[1-4])|(?P<half>[上下])半年)",
    rf"(?:(?<=每月)|(?<=每月 )|(?<=次月)|(?<=次月 )|(?<=每个月))(?P<monthly>{_HAN}) ?[日号]",
    r"(?<=每周)(?P<weekday>[一二三四五六日])(?![次班趟回天个])",
    _HAN_YEAR,
]
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?(?!\d)|(?:\.(?P<dotted>\d\d))?(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?|(?P<noon>noon|midnight)"
)
_HAN_CLOCK = re.compile(rf"(?P<hour>{_HAN}|两) ?(?:点|时(?![间长]))(?:(?P<thirty>半)|(?P<minute>{_HAN})分)?")
_BEFORE_CLOCK = re.compile(rf"({_PART_OF_DAY}) ?$")
_BARE_YEAR = re.compile(rf"{_YEAR}(?![.,]\d|%)")
_STARTS_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?/\d|\d{4}(?:[-/]\d|[ -]?[qh]\d)")
_DAY_THEN_WORD = re.compile(
    rf"\d\d?(?:st|nd|rd|th|(?:\D{{1,9}}\d\d?(?:th)?)?(?: of)?[ -](?:{'|'.join(_MONTH_NUMBERS)}))|[a-z]"
)
_NUMERIC, _DAYS_FIRST, _WORDED, _HAN_DATES = (
    [re.compile(pattern) for pattern in patterns]
    for patterns in (_FROM_DIGIT, _DAY_FIRST, _FROM_LETTER, _CHINESE)
)


def date_at(text: str, at: int) -> tuple[int, Reading] | None:
    """The date or time that starts here, with its end. A year on its own is for `year_at`."""
    patterns = [
        *(_NUMERIC if _STARTS_DATE.match(text, at) else ()),
        *(_DAYS_FIRST if _DAY_THEN_WORD.match(text, at) else ()),
        *(_WORDED if "a" <= text[at] <= "z" else ()),
        *(() if text.isascii() else _HAN_DATES),
    ]
    for pattern in patterns:
        if (match := pattern.match(text, at)) and (reading := _reading(match.groupdict())):
            return match.end(), reading
    return _clock_at(text, at)


def year_at(text: str, at: int) -> Reading | None:
    return _reading(match.groupdict()) if (match := _BARE_YEAR.match(text, at)) else None


def _clock_at(text: str, at: int) -> tuple[int, Reading] | None:
    before = None if text.isascii() else _BEFORE_CLOCK.search(text, max(at - 3, 0), at)
    match = _CLOCK.match(text, at)
    if not match and not text.isascii() and (before or text[at].isdigit()):
        match = _HAN_CLOCK.match(text, at)
    if not match:
        return None
    parts = match.groupdict()
    hour = _number(parts["hour"]) if parts["hour"] else 12 * (parts["noon"] == "noon")
    minute = 30 if parts.get("thirty") else _number(parts["minute"] or parts.get("dotted"))
    if hour > 24 or minute > 59:
        return None
    half = parts.get("half") or (before and ("p" if before[1][0] in "下晚傍" else "a" if hour < 12 else ""))
    hour = hour % 12 + 12 * (half == "p") if half else hour % 24
    minutes = hour * 60 + minute
    # "3:00" may be in the afternoon; "03:00" is not.
    unsure = not half and 0 < hour < 12 and text[at] != "0"
    return match.end(), Reading(
        "clock", minutes, minutes, "" if unsure else "24h", minutes + 720 if unsure else 0
    )


def _number(text: str | None) -> int:
    if not text:
        return 0
    named = _MONTH_NUMBERS.get(text[:3]) or ORDINALS.get(text) or {"上": 1, "下": 2}.get(text)
    return named or int(han_number(text))


def _reading(parts: dict[str, str | None]) -> Reading | None:
    if weekday := parts.get("weekday"):
        day = WEEKDAYS.index(weekday) if weekday.isascii() else "一二三四五六日".index(weekday)
        return Reading("weekday", day, day)
    year, month, day, until, quarter, half, monthly, either, second = (
        _number(parts.get(name))
        for name in ("year", "month", "day", "until", "quarter", "half", "monthly", "either", "or")
    )
    if monthly:
        return Reading("monthday", monthly, monthly)
    base = (year + 2000 if 0 < year < 100 else year) * 10000
    other = 0
    if either:
        month, day = (second, either) if either > 12 or parts.get("mark") == "." else (either, second)
        other = base + day * 100 + month if 0 < day <= 12 else 0
    if month > 12 or day > 31 or (day and not month):
        return None
    if quarter := quarter or _number(parts.get("q")):
        return Reading("day", base + quarter * 300 - 199, base + quarter * 300 + 31, "quarter")
    if half:
        return Reading("day", base + half * 600 - 499, base + half * 600 + 31, "half")
    if not month:
        return Reading("day", base + 101, base + 1231, "year") if year else None
    base += month * 100
    if not day:
        return Reading("day", base + 1, base + 31, "month")
    return Reading("day", base + day, base + max(day, until), "either" if other else "day", other)
