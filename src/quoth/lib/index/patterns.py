"""Exact and regex patterns, matched line by line as `git grep` does."""

import re
from collections.abc import Iterator
from typing import Any, AnyStr, NamedTuple

import re2

from quoth.base.errors import InvalidInput
from quoth.lib.index.corpus import to_bytes, to_text
from quoth.lib.index.literals import AnyOf, Need, required_literals

MAX_PATTERN_LENGTH = 10_000
_TEXT_ANCHOR = re.compile(r"\\Q.*?(?:\\E|$)|\\.", re.DOTALL)


class Line(NamedTuple):
    number: int
    text: str


class Pattern:
    """A pattern of several lines matches where any of them does, as in grep."""

    def __init__(self, pattern: str, *, regex: bool, ignore_case: bool) -> None:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise InvalidInput(
                f"The pattern is longer than {MAX_PATTERN_LENGTH:,} characters.", "Search for a part of it."
            )
        parts = [part for part in pattern.split("\n") if part]
        if not parts:
            raise InvalidInput("The pattern is empty.", "Give some text to search for.")
        self.ignore_case = ignore_case
        self._literal = parts[0] if len(parts) == 1 and not regex and not ignore_case else None
        self._regex = None if self._literal else _compile(parts, regex, ignore_case)
        self.need: Need = AnyOf(tuple(map(required_literals, parts) if regex else parts))

    def lines(self, text: str) -> Iterator[Line]:
        if self._literal:
            for number, start, end in self._spans(text, "\n"):
                yield Line(number, text[start:end])
        else:
            data = to_bytes(text)
            for number, start, end in self._spans(data, b"\n"):
                yield Line(number, to_text(data[start:end]))

    def _spans(self, text: AnyStr, newline: AnyStr) -> Iterator[tuple[int, int, int]]:
        number, position = 1, 0
        while position < len(text) and (found := self._find(text, position)) >= 0:
            start = text.rfind(newline, 0, found) + 1
            if start == len(text):
                return
            end = text.find(newline, found)
            end = len(text) if end < 0 else end
            number += text.count(newline, position, start)
            yield number, start, end
            number, position = number + 1, end + 1

    def _find(self, text: str | bytes, position: int) -> int:
        if isinstance(text, str):
            return text.find(self._literal or "", position)
        assert self._regex is not None
        while found := self._regex.search(text, position):
            position = int(found.start())
            # RE2 tries empty patterns such as \B between the bytes of one character.
            if position == len(text) or text[position] & 0xC0 != 0x80:
                return position
            position += 1
        return -1


def _compile(parts: list[str], regex: bool, ignore_case: bool) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.never_capture = True
    options.case_sensitive = not ignore_case
    try:
        if regex:
            for part in parts:
                # Alone first, so that the message quotes what was typed.
                re2.compile(to_bytes(part), options)
        sources = [to_bytes(_for_lines(part)) if regex else re2.escape(to_bytes(part)) for part in parts]
        return re2.compile(b"|".join(b"(?m:%s)" % source for source in sources), options)
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise InvalidInput(
            f"The regular expression is not valid: {reason[:200]}.",
            "Use RE2 syntax, which has no backreferences or lookaround, or search for exact text.",
        ) from error


def _for_lines(pattern: str) -> str:
    """A whole file is searched at once, yet each line is the subject."""

    def rewrite(found: re.Match[str]) -> str:
        escape = found[0]
        if escape.startswith("\\Q") and not escape.endswith("\\E"):
            return escape + "\\E"
        return {"\\A": "^", "\\z": "$", "\\C": "."}.get(escape, escape)

    return _TEXT_ANCHOR.sub(rewrite, pattern)
