"""The calendars that a spreadsheet's date format can ask for."""

import re
from datetime import datetime
from typing import Literal

Calendar = Literal["gregorian", "japanese", "taiwanese", "korean", "buddhist", "other"]

# [$-107041E] is digits 1, calendar 07 and language 041E. Newer files write [$-th-TH,107].
_NUMBERED = re.compile(
    r"\[\$[^\]-]*-(?:[0-9a-f]{0,2}?([0-9a-f]{1,2})[0-9a-f]{4}|[\w-]+,[0-9a-f]{0,2}?([0-9a-f]{1,2}))\]"
)
_NUMBERS: dict[int, Calendar] = {
    **dict.fromkeys((0, 1, 2, 9, 10, 11, 12), "gregorian"),
    3: "japanese",
    4: "taiwanese",
    5: "korean",
    7: "buddhist",
}
# LibreOffice's names.
_NAMED = re.compile(r"\[~(\w+)\]")
_NAMES: dict[str, Calendar] = {
    "gregorian": "gregorian",
    "gengou": "japanese",
    "roc": "taiwanese",
    "buddhist": "buddhist",
}
_ERAS = (
    (datetime(2019, 5, 1), "R", "令和"),
    (datetime(1989, 1, 8), "H", "平成"),
    (datetime(1926, 12, 25), "S", "昭和"),
    (datetime(1912, 7, 30), "T", "大正"),
    (datetime(1868, 1, 1), "M", "明治"),
)
_YEARS_AHEAD = {"taiwanese": -1911, "korean": 2333, "buddhist": 543}


def calendars_of(code: str) -> tuple[Calendar, Calendar]:
    """The calendar of a format's `y`, and that of its `e` and `g`. "other" has months of its own."""
    code = code.lower()
    calendar: Calendar = "gregorian"
    if numbered := _NUMBERED.search(code):
        calendar = _NUMBERS.get(int(numbered[1] or numbered[2], 16), "other")
    elif named := _NAMED.search(code):
        calendar = _NAMES.get(named[1], "other")
    elif re.match(r"(?:\[[^\]]*\])*b2", code):
        calendar = "other"
    if calendar == "gregorian" and re.search(r"404\]|zh-tw", code):
        return calendar, "taiwanese"
    if calendar == "gregorian" and re.search(r"411\]|ja-jp|ge(?!neral)", code):
        return calendar, "japanese"
    return calendar, calendar


def year_in(calendar: Calendar, moment: datetime) -> int:
    if calendar == "japanese":
        return moment.year - _era(moment)[0].year + 1
    return moment.year + _YEARS_AHEAD.get(calendar, 0)


def era_name(calendar: Calendar, moment: datetime, size: int) -> str:
    """For `g`, `gg` or `ggg`."""
    if calendar == "japanese":
        _, letter, name = _era(moment)
        return (letter, name[0], name)[size - 1]
    return ("民國", "民國", "中華民國")[size - 1] if calendar == "taiwanese" else ""


def _era(moment: datetime) -> tuple[datetime, str, str]:
    return next(era for era in _ERAS if era[0] <= moment)
