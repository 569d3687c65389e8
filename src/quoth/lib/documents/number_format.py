"""A spreadsheet's numbers and dates as their format codes show them (ECMA-376 part 1, 18.8.30–31)."""

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from quoth.lib.documents.calendars import Calendar, calendars_of, era_name, year_in

# Formats 14 and 22, and the East Asian and Thai dates, follow the viewer's region. ISO order is unambiguous.
BUILT_IN_FORMATS = {
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 55), 57, 58, *range(71, 75), 81), "yyyy-mm-dd"),
    **dict.fromkeys((21, 33, 35, 56, 76), "h:mm:ss"),
    **dict.fromkeys((20, 32, 34, 55, 75), "h:mm"),
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: "yyyy-mm-dd h:mm",
    77: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}

_TOKENS = re.compile(
    r'"(?P<quoted>[^"]*)"?|[\\!](?P<escaped>.)|(?P<space>_.)|(?P<fill>\*.)'
    r"|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[(?P<condition>[<>=]{1,2}\s*-?\d*\.?\d+)\]"
    r"|(?P<date>\[(?:h+|m+|s+)\]|am/pm|a/p|上午/下午|y+|m+|d+|h+|s+|aaa+"
    r"|e{1,2}(?![+-])|g{1,3}(?=[ey](?!neral))|bb(?:bb)?)|(?P<colour>\[[^\]]*\]|b[12](?=[dmy]))"
    r"|(?P<general>general|@)|(?P<exponent>e[+-])|(?P<digit>[0#?])|(?P<sign>[.,%/;])|(?P<text>.)",
    re.IGNORECASE | re.DOTALL,
)
_LITERALS = ("quoted", "escaped", "currency", "text")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_LONGEST_CODE = 255

Token = tuple[str, str]
_POINT, _COMMA, _SLASH, _PERCENT = (("sign", sign) for sign in ".,/%")


def format_number(stored: str, code: str) -> str:
    return formatter(code)(stored)


@lru_cache(maxsize=1024)
def formatter(code: str, from_1904: bool = False) -> Callable[[str], str]:
    """A function from a number as the file stores it to the text that its cell shows."""
    sections = _sections(code if len(code) <= _LONGEST_CODE else "General")
    is_general = [[kind for kind, _ in tokens] for _, tokens in sections] == [["general"]]
    calendars = calendars_of(code[:_LONGEST_CODE])

    @lru_cache(maxsize=512)
    def show(stored: str) -> str:
        try:
            value = float(stored)
        except ValueError:
            return " ".join(stored.split())
        if is_general or not math.isfinite(value):
            return _general(value)
        tokens, signed = _choose(sections, value)
        if any(kind == "date" for kind, _ in tokens):
            text = _date(tokens, value, from_1904, calendars)
        else:
            text = _number(tokens, abs(value))
            if signed and value < 0 and any(digit in text for digit in "123456789"):
                text = "-" + text.lstrip()
        return " ".join(text.split())

    return show


def _general(value: float) -> str:
    # A cell shows ten digits. Larger numbers keep their units and cents, being identifiers or sums.
    text = f"{value + 0:.10g}" if abs(value) < 1e8 else f"{round(value, 2):.15g}"
    return format(Decimal(text), "f") if "e" in text and 1e-9 <= abs(value) < 1 else text.upper()


def _sections(code: str) -> list[tuple[str, list[Token]]]:
    """The parts between semicolons, each with its condition."""
    sections: list[tuple[str, list[Token]]] = [("", [])]
    for match in _TOKENS.finditer(code or "General"):
        kind = match.lastgroup or "text"
        if match[0] == ";":
            sections.append(("", []))
        elif kind == "condition":
            sections[-1] = (match[kind], sections[-1][1])
        elif kind not in ("fill", "colour"):
            text = " " if kind == "space" else match[kind]
            sections[-1][1].append(("text" if kind in (*_LITERALS, "space") else kind, text))
    # A last section with @ in it is for text.
    if len(sections) > 1 and ("general", "@") in sections[-1][1]:
        sections.pop()
    return sections[:3]


def _choose(sections: list[tuple[str, list[Token]]], value: float) -> tuple[list[Token], bool]:
    """The section for this value, and whether a minus sign is still to be shown."""
    defaults = ([""], [">=0", ""], [">0", "<0", ""])[len(sections) - 1]
    has_conditions = any(condition for condition, _ in sections)
    for index, ((condition, tokens), default) in enumerate(zip(sections, defaults, strict=True)):
        condition = condition or default
        bound = condition.lstrip("<>=")
        compare = _COMPARISONS.get(condition[: len(condition) - len(bound)])
        if compare is None or compare(value, float(bound)):
            only_negatives = condition.startswith("<") and compare is not operator.ne and float(bound) <= 0
            return tokens, not (only_negatives or (index == 1 and not has_conditions))
    return [("general", "")], True


def _number(tokens: list[Token], value: float) -> str:
    kinds = [kind for kind, _ in tokens]
    if "digit" not in kinds or "general" in kinds:
        return "".join(_general(value) if kind == "general" else text for kind, text in tokens)
    number = Decimal(f"{value:.15g}").scaleb(2 * tokens.count(_PERCENT))
    if "exponent" in kinds:
        return _scientific(tokens, kinds.index("exponent"), number)
    if _SLASH in tokens[1:] and kinds[tokens.index(_SLASH) - 1] == "digit" and _POINT not in tokens:
        return _fraction(tokens, number)
    return _decimal(tokens, number)


def _decimal(tokens: list[Token], number: Decimal) -> str:
    point = tokens.index(_POINT) if _POINT in tokens else len(tokens)
    places = [index for index, (kind, _) in enumerate(tokens) if kind == "digit"]
    kept: tuple[list[Token], list[Token]] = ([], [])
    grouped = False
    for index, token in enumerate(tokens):
        if token != _COMMA or not places or index < places[0]:
            kept[index >= point].append(token)
        elif any(index < place < point for place in places):
            grouped = True
        else:
            # A comma after the digits shows thousands.
            number = number.scaleb(-3)
    decimals = sum(place > point for place in places)
    whole, _, fraction = f"{_round(number, decimals):f}".partition(".")
    digits = iter(fraction.rstrip("0"))
    after = "".join(next(digits, "0" * (text == "0")) if kind == "digit" else text for kind, text in kept[1])
    return _whole(kept[0], whole, grouped) + after


def _round(number: Decimal, decimals: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-decimals), context=_EXACT)


def _whole(tokens: list[Token], digits: str, grouped: bool = False) -> str:
    """Digits fill their places from the right, and the first place takes all that are left over."""
    places = [index for index, (kind, _) in enumerate(tokens) if kind == "digit"]
    pattern = "".join(tokens[place][1] for place in places)
    digits = digits.lstrip("0").zfill(len(pattern.lstrip("#?")))
    pieces = [
        digit + "," * (grouped and position > 0 and position % 3 == 0)
        for position, digit in enumerate(reversed(digits))
    ]
    shown = ["" if kind == "digit" else text for kind, text in tokens] + [""]
    for position, piece in enumerate(pieces):
        place = places[max(len(places) - 1 - position, 0)] if places else -1
        shown[place] = piece + shown[place]
    return "".join(shown)


def _scientific(tokens: list[Token], split: int, number: Decimal) -> str:
    mantissa = tokens[:split]
    point = mantissa.index(_POINT) if _POINT in mantissa else split
    step = max(1, sum(kind == "digit" for kind, _ in mantissa[:point]))
    decimals = sum(kind == "digit" for kind, _ in mantissa[point:])
    exponent = number.adjusted() // step * step if number else 0
    if _round(number.scaleb(-exponent), decimals) >= 10**step:
        exponent += step
    letter, plus = tokens[split][1][0], tokens[split][1][1]
    sign = "-" if exponent < 0 else plus.strip("-")
    power = _whole(tokens[split + 1 :], str(abs(exponent)))
    return _decimal(mantissa, number.scaleb(-exponent)) + letter + sign + power


def _fraction(tokens: list[Token], number: Decimal) -> str:
    slash = start = tokens.index(_SLASH)
    while start and tokens[start - 1][0] == "digit":
        start -= 1
    rest = "".join(text for _, text in tokens[slash + 1 :])
    suffix = rest.lstrip("0123456789#?")
    below = rest[: len(rest) - len(suffix)]
    if below.isdigit() and int(below):
        denominator = int(below)
        numerator = int(_round(number * denominator, 0))
    else:
        numerator, denominator = (
            Fraction(number).limit_denominator(10 ** max(len(below), 1) - 1).as_integer_ratio()
        )
    has_whole = any(kind == "digit" for kind, _ in tokens[:start])
    whole, numerator = divmod(numerator, denominator) if has_whole else (0, numerator)
    if has_whole and not numerator:
        return (_whole(tokens[:start], str(whole)) if whole else "0") + suffix
    return f"{_whole(tokens[:start], str(whole))}{numerator}/{denominator}{suffix}"


def _date(tokens: list[Token], value: float, from_1904: bool, calendars: tuple[Calendar, Calendar]) -> str:
    codes = [(index, text.lower()) for index, (kind, text) in enumerate(tokens) if kind == "date"]
    is_duration = any(code.startswith("[") for _, code in codes)
    if value < 0 and not is_duration:
        return _general(value)
    decimals = sum(token == ("digit", "0") for token in tokens)
    # Spreadsheets believe in 29 February 1900, so the dates before it start a day later.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (value < 60))
    try:
        seconds, fraction = divmod(round(abs(value) * 86400 * 10**decimals), 10**decimals)
        moment = epoch + timedelta(seconds=seconds)
    except OverflowError:
        return _general(value)
    if calendars[0] == "other" and any(code[0] in "yde" for _, code in codes):
        # Its days and months are not worked out, and Gregorian ones in its pattern would pass for them.
        return (
            f"{moment:%Y-%m-%d %H:%M}" if any(code[0] == "h" for _, code in codes) else f"{moment:%Y-%m-%d}"
        )
    twelve_hours = any("/" in code for _, code in codes)
    digits = iter(f"{fraction:0{decimals}}")
    shown = [next(digits) if token == ("digit", "0") else token[1] for token in tokens]
    units = ["", *(code.strip("[")[0] for _, code in codes), ""]
    for position, (index, code) in enumerate(codes):
        if code.startswith("["):
            shown[index] = str(seconds // {"h": 3600, "m": 60, "s": 1}[code[1]]).zfill(len(code) - 2)
        elif code in ("m", "mm") and (units[position] == "h" or units[position + 2] == "s"):
            shown[index] = str(moment.minute).zfill(len(code))
        elif code[0] in "yegb":
            shown[index] = _year(code, moment, calendars)
        else:
            shown[index] = _date_part(code, moment, twelve_hours)
    return "-" * (value < 0) + "".join(shown)


def _year(code: str, moment: datetime, calendars: tuple[Calendar, Calendar]) -> str:
    calendar = "buddhist" if code[0] == "b" else calendars[code[0] != "y"]
    if code[0] == "g":
        return era_name(calendar, moment, len(code))
    year = year_in(calendar, moment)
    if code[0] == "e" or calendar in ("japanese", "taiwanese"):
        return str(year).zfill(2 if code == "ee" else 1)
    return f"{year % 100:02}" if len(code) <= 2 else str(year)


def _date_part(code: str, moment: datetime, twelve_hours: bool) -> str:
    size = len(code)
    if "/" in code:
        return code.upper().split("/")[moment.hour >= 12]
    match code[0]:
        case "m" if size > 2:
            return f"{moment:%B}"[: {3: 3, 5: 1}.get(size)]
        case "d" | "a" if size > 2:
            return f"{moment:%A}"[: {3: 3}.get(size)]
    hour = (moment.hour + 11) % 12 + 1 if twelve_hours else moment.hour
    return str({"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[code[0]]).zfill(
        min(size, 2)
    )
