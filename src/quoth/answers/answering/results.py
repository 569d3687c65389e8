"""A tool's result: JSON, cut to the room that it is given."""

import json
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from quoth.lib.llm.sizing import Size, text_size

MAX_NAVIGATION_BYTES = 32 * 1024

Json = dict[str, Any]


def to_json(result: Json) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def error_result(code: str, hint: str) -> Json:
    return {"error": code, "hint": hint[:300]}


NO_ROOM = error_result("batch_too_large", "There is no room for these results. Make fewer calls, or answer.")
DUPLICATE = error_result("duplicate_action", "You already have this result. Change the call, or answer.")


def largest(render: Callable[[int], Json], available: int, room: Size) -> Json | None:
    """The result with the most items that fits."""

    def is_too_large(shown: int) -> bool:
        text = to_json(render(shown))
        return len(text.encode()) > MAX_NAVIGATION_BYTES or not text_size(text).fits(room)

    shown = (
        bisect_left(range(available), True, key=is_too_large) - 1 if is_too_large(available) else available
    )
    return render(shown) if shown >= min(1, available) else None
