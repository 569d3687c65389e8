"""The days that words such as "last week" or "in March 2024" stand for."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366, "天": 1, "周": 7, "个月": 31, "年": 366}
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3, "couple of": 2, "两": 2, "三": 3}
_MONTHS = [name.lower() for name in calendar.month_name]
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_CHINESE = {"今天": "today", "昨天": "yesterday", "本周": "this week", "这周": "this week"}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_PERIOD = re.compile(
    r"(?:\b(?:in|on|during|over|from|(?P<since>since|after)) (?:the )?)?"
    rf"(?:(?:\b(?:last|past) |最近|过去|上) ?一?(?:{_COUNT} ?)?(?P<unit>{'|'.join(_DAYS)})s?(?![a-z])"
    rf"|(?P<near>\b(?:yesterday|today|this (?:week|month|year))\b|{'|'.join(_CHINESE)})"
    r"|(?<=\w )(?:last )?(?:(?P<before>\d\d?)(?:st|nd|rd|th)? )?"
    rf"(?P<name>{'|'.join(_MONTHS[1:] + _WEEKDAYS)})\b(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>\d{{4}}))?"
    r")(?P<onwards>以来)?",
    re.IGNORECASE | re.ASCII,
)


class Period(NamedTuple):
    # As it was written.
    words: str
    first: date
    # None when it runs to the present.
    last: date | None = None
    # False for "on Friday", "in March" and "this year", which may as well lie ahead or come round again.
    is_definite: bool = False


def period_in(text: str, today: date) -> Period | None:
    """Last week is taken as the past seven days, which is what people who ask about changes mostly mean."""
    for match in _PERIOD.finditer(text):
        if days := _days(match, today):
            first, last = days
            is_open = match["since"] or match["onwards"]
            return Period(match[0], first, None if is_open else last, bool(match["unit"] or match["year"]))
    return None


def _days(match: re.Match[str], today: date) -> tuple[date, date | None] | None:
    if match["unit"]:
        count = (match["count"] or "1").lower()
        return today - timedelta((_COUNTS.get(count) or int(count)) * _DAYS[match["unit"].lower()]), None
    if match["name"]:
        # Alone, "may" and "march" are other words.
        return None if match[0] == match["name"] else _named(match, today)
    yesterday = today - timedelta(1)
    near: dict[str, tuple[date, date | None]] = {
        "yesterday": (yesterday, yesterday),
        "today": (today, None),
        "this week": (today - timedelta(today.weekday()), None),
        "this month": (today.replace(day=1), None),
        "this year": (today.replace(month=1, day=1), None),
    }
    return near[_CHINESE.get(match["near"], match["near"].lower())]


def _named(match: re.Match[str], today: date) -> tuple[date, date] | None:
    """Without a year, the latest such weekday or month."""
    name = match["name"].lower()
    if name in _WEEKDAYS:
        weekday = today - timedelta((today.weekday() - _WEEKDAYS.index(name)) % 7)
        return weekday, weekday
    month, day = _MONTHS.index(name), int(match["before"] or match["after"] or 0)
    year = int(match["year"] or today.year - ((month, day) > (today.month, today.day)))
    try:
        return date(year, month, day or 1), date(year, month, day or calendar.monthrange(year, month)[1])
    except ValueError:
        return None
