"""Whether two values of one unit can both be true."""

from quoth.lib.statements.statement import Reading

NEAR_FACTOR, NEAR_MONTHS, NEAR_MINUTES = 3, 9, 180


def agree(a: Reading, b: Reading) -> bool:
    if a.unit == "version":
        return _versions_agree(a, b)
    if a.unit == "day":
        return _days_agree(a, b)
    if a.per and b.per and a.per != b.per:
        ratio = a.per / b.per
        b = b._replace(
            low=b.low * ratio, high=b.high * ratio, other=0, slack=max(b.slack, b.high * 0.02) * ratio
        )
    slack = max(a.slack, b.slack, abs(a.high) * 1e-9)
    # One must hold the other: "3 to 5 days" and "5 to 7 days" only touch.
    if _holds(a, b, slack) or _holds(b, a, slack):
        return True
    if a.written != b.written and any(abs(x - y) <= slack for x in _meanings(a) for y in _meanings(b)):
        return True
    return _leaves_room(a, b) or _leaves_room(b, a)


def comparable(a: Reading, b: Reading) -> bool:
    """Whether a difference between them would mean anything."""
    if {a.bound, b.bound} in ({"min", "max"}, {"over", "under"}):
        return False
    currencies = {a.written, b.written} - {"", "cent"}
    if a.unit == "money" and len(currencies) > 1:
        return False
    # A year's subscription need not cost twelve months'.
    return not (a.per and b.per and a.per != b.per and a.unit != "count")


def is_as_exact(a: Reading, b: Reading) -> bool:
    """Whether two values that agree are the same, and one does not merely hold the other."""
    if a.unit == "version":
        return a.written == b.written
    return abs((a.high - a.low) - (b.high - b.low)) <= (31 if a.unit == "day" else max(a.slack, b.slack))


def is_near_miss(a: Reading, b: Reading) -> bool:
    """Whether they are as close as two accounts of one thing mostly are."""
    if a.unit == "version":
        first, second = (int(reading.written.split()[0].split(".")[0]) for reading in (a, b))
        return abs(first - second) <= 2
    if a.unit == "day":
        modulus = 10**8 if min(a.low, b.low) > 10**4 else 10**4
        x, y = (day // 10**4 * 12 + day // 100 % 100 for day in (a.low % modulus, b.low % modulus))
        return abs(x - y) <= NEAR_MONTHS
    if a.unit in ("clock", "weekday", "monthday"):
        return abs(a.low - b.low) <= NEAR_MINUTES
    low, high = sorted((a.high, b.high * (a.per / b.per if a.per and b.per else 1)))
    return high <= NEAR_FACTOR * low


def _meanings(reading: Reading) -> list[float]:
    """What a single figure may stand for; nothing for a range."""
    return [reading.high, reading.other or reading.high] if reading.low == reading.high else []


def _holds(a: Reading, b: Reading, slack: float) -> bool:
    return a.low - slack <= b.low and b.high <= a.high + slack


def _leaves_room(a: Reading, b: Reading) -> bool:
    """ "Over 500" and "520". Two thresholds must be the same, and so must a threshold and a limit."""
    if b.bound:
        return False
    return (a.bound == "over" and a.low <= b.low <= a.low * 2) or (
        a.bound == "under" and a.low / 2 <= b.high <= a.low
    )


def _days_agree(a: Reading, b: Reading) -> bool:
    modulus = 10**8 if min(a.low, b.low) > 10**4 else 10**4
    return any(
        low % modulus <= other_high % modulus and other_low % modulus <= high % modulus
        for low, high in _spans(a)
        for other_low, other_high in _spans(b)
    )


def _spans(day: Reading) -> list[tuple[float, float]]:
    return [(day.low, day.high), (day.other, day.other)] if day.other else [(day.low, day.high)]


def _versions_agree(a: Reading, b: Reading) -> bool:
    first, second = (
        [tuple(map(int, filter(str.isdecimal, v.split(".")))) for v in r.written.split()] for r in (a, b)
    )
    if a.bound == b.bound == "min":
        first, second = [min(first)], [min(second)]
    elif (a.bound == "min" and min(second) >= min(first)) or (b.bound == "min" and min(first) >= min(second)):
        return True
    # 3.11 holds 3.11.4, and a list holds what lies between its ends.
    return any(
        min(known)[: len(version)] <= version[: len(min(known))]
        and version[: len(max(known))] <= max(known)[: len(version)]
        for known, versions in ((first, second), (second, first))
        for version in versions
    )
