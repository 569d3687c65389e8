"""A tool's result: JSON, cut to the room that it is given."""

import json
import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from quoth.base.errors import LimitExceeded
from quoth.base.evidence import Evidence
from quoth.base.locator import Locator
from quoth.lib.llm.sizing import Size, text_size

Json = dict[str, Any]

_UNLIMITED = Size(sys.maxsize, sys.maxsize)
# A reader could take any of these for the end of a line.
_LINE_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class NumberedLines(str):
    """Source text in which every line starts with its number."""


class NoRoom(LimitExceeded):
    """Not even the smallest useful result fits."""

    code = "batch_too_large"

    def __init__(self) -> None:
        super().__init__("There is no room for these results.", "Make fewer calls, or answer.")


@dataclass(frozen=True, slots=True)
class Room:
    """How large a result may be: as part of a model's request, or in characters."""

    size: Size = _UNLIMITED
    characters: int = sys.maxsize

    def holds(self, result: Any) -> bool:
        sent = with_evidence_ids(result, lambda evidence: "E00000")
        return len(to_json(sent)) <= self.characters and text_size(to_text(sent)).fits(self.size)

    @property
    def rough_characters(self) -> int:
        """About how much source text it holds."""
        return min(self.characters, self.size.bytes, self.size.tokens * 5 // 2)

    def scaled(self, share: float) -> "Room":
        return Room(self.size.scaled(share), int(self.characters * share))

    def at_most(self, max_bytes: int) -> "Room":
        return replace(self, size=self.size.capped(replace(_UNLIMITED, bytes=max_bytes)))

    def most(self, render: Callable[[int], Any], available: int) -> int:
        """The largest number, from 0 to `available`, for which `render` gives something that fits."""
        if self.holds(render(available)):
            return available
        return bisect_left(range(1, available), True, key=lambda number: not self.holds(render(number)))

    def fit(self, render: Callable[[int], Json], available: int) -> Json:
        """The largest result that fits. If anything is available, it shows some of it or raises NoRoom."""
        result = render(shown := self.most(render, available))
        if not shown and (available or not self.holds(result)):
            raise NoRoom
        return result

    def first(self, items: Iterable[Any]) -> list[Any]:
        """As many of these items as fit."""
        listed = list(items)
        return listed[: self.most(lambda shown: listed[:shown], len(listed))]

    def page(self, head: Json, key: str, items: Sequence[Any], offset: int, *, has_more: bool) -> Json:
        """`head`, as many of the items as fit, and where to go on. The items start at `offset`."""

        def render(shown: int) -> Json:
            page = head | {key: items[:shown]}
            if has_more or shown < len(items):
                page |= {"truncated": True, "next_offset": offset + shown}
            return page

        return self.fit(render, len(items))


def with_evidence_ids(value: Any, id_of: Callable[[Evidence], str | None]) -> Any:
    """A result as it is sent: each piece of evidence is its id, and fields that are None are left out."""
    if isinstance(value, Evidence):
        return id_of(value)
    if isinstance(value, list):
        return [with_evidence_ids(each, id_of) for each in value]
    if isinstance(value, dict):
        fields = {name: with_evidence_ids(each, id_of) for name, each in value.items()}
        return {name: each for name, each in fields.items() if each is not None}
    return value


def to_json(result: Any) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def to_text(result: Any) -> str:
    """A result as the model gets it: JSON, except that numbered lines stand bare, which saves escaping them.

    No other line starts with a digit, so a source cannot pass its text off as anything else.
    """
    if isinstance(result, NumberedLines):
        return f"\n{_escape_breaks(result)}\n"
    if isinstance(result, list):
        return f"[{','.join(map(to_text, result))}]"
    if isinstance(result, dict):
        return f"{{{','.join(f'{to_json(name)}:{to_text(each)}' for name, each in result.items())}}}"
    return _escape_breaks(to_json(result))


def _escape_breaks(text: str) -> str:
    return _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def numbered(lines: Iterable[str], first: int) -> NumberedLines:
    """The lines as one text, each after its number."""
    bare = (line.strip("\r\f") for line in lines)
    return NumberedLines("\n".join(f"{number}: {line}" for number, line in enumerate(bare, first)))


def describe_lines(start_line: int, end_line: int, locator: Locator | None) -> Json:
    """A range of lines, with the page, slide or heading that it stands on."""
    where = shortened(str(locator), 200) if locator else None
    lines = {"start_line": start_line or None, "end_line": end_line or None}
    return lines | {"where": where or None, "link": locator and locator.url}


def describe_page(locator: Locator | None) -> Json:
    """For a connected site's page: its title, what it stands under, and the day of its last edit."""
    if locator is None or not locator.title:
        return {}
    under = shortened(" › ".join(locator.ancestors or ()), 400)
    return {"title": shortened(locator.title, 200), "under": under or None, "edited": locator.edited_on}
