"""The days that words such as "last week" or "in March 2024" stand for."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366, "天": 1, "周": 7, "个月": 31, "年": 366}
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3, "couple of": 2, "两": 2, "三": 3}
_MONTHS = [name.lower() for name in calendar.month_name]
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_CHINESE = {
    "今天": "today",
    "昨天": "yesterday",
    "本周": "this week",
    "这周": "this week",
    "上周": "last week",
}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_LATELY = re.compile(
    rf"(?:\b(?:last|past) |最近|过去) ?一?(?:{_COUNT} ?)?(?P<unit>{'|'.join(_DAYS)})s?(?![a-z])"
)
_NAMED = re.compile(
    r"\b(?:in|on|during|since|after) (?:last )?(?:(?P<before>\d\d?)(?:st|nd|rd|th)? )?"
    rf"(?P<name>{'|'.join(_MONTHS[1:] + _WEEKDAYS)})\b(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>\d{{4}}))?"
)


class Period(NamedTuple):
    first: date
    # None when it runs to the present.
    last: date | None = None


def period_in(text: str, today: date) -> Period | None:
    """Last week is taken as the past seven days, which is what people who ask about changes mostly mean."""
    text = re.sub("|".join(_CHINESE), lambda word: f" {_CHINESE[word[0]]} ", text.lower())
    if match := _LATELY.search(text):
        count = match["count"] or "1"
        return Period(today - timedelta((_COUNTS.get(count) or int(count)) * _DAYS[match["unit"]]))
    yesterday = today - timedelta(1)
    periods = {
        "yesterday": Period(yesterday, yesterday),
        "today": Period(today),
        "this week": Period(today - timedelta(today.weekday())),
        "this month": Period(today.replace(day=1)),
        "this year": Period(today.replace(month=1, day=1)),
    }
    found = _named(text, today) or next((p for words, p in periods.items() if words in text), None)
    return Period(found.first) if found and re.search(r"\b(?:since|after)\b|以来", text) else found


def _named(text: str, today: date) -> Period | None:
    """Without a year, the latest such weekday or month."""
    if not (match := _NAMED.search(text)):
        return None
    if match["name"] in _WEEKDAYS:
        weekday = today - timedelta((today.weekday() - _WEEKDAYS.index(match["name"])) % 7)
        return Period(weekday, weekday)
    month, day = _MONTHS.index(match["name"]), int(match["before"] or match["after"] or 0)
    year = int(match["year"] or today.year - ((month, day) > (today.month, today.day)))
    try:
        return Period(
            date(year, month, day or 1), date(year, month, day or calendar.monthrange(year, month)[1])
        )
    except ValueError:
        return None
