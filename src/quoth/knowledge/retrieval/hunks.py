"""Cutting a patch into hunks that are small enough to cite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from quoth.base.lines import split_lines

MAX_HUNK_BYTES = 2000
MAX_LINE_BYTES = 1500

_HEADER = re.compile(r"^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@(.*)\n", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Hunk:
    # With its own @@ line.
    text: str
    # In the file afterwards; if none of its lines are left there, in the file before.
    start_line: int
    end_line: int


def counts(patch: str) -> tuple[int, int]:
    """Lines added and removed."""
    return patch.count("\n+"), patch.count("\n-")


def hunks(patch: str) -> Iterator[Hunk]:
    parts = _HEADER.split(patch)
    # After the file's own header, each hunk is six parts: the five groups of its @@ line, and its body.
    for at in range(1, len(parts), 6):
        old_start, old_count, new_start, new_count, scope, body = parts[at : at + 6]
        # An empty side is numbered by the line before it.
        old, new = int(old_start) + (old_count == ",0"), int(new_start) + (new_count == ",0")
        for lines in _pieces(body):
            before = sum(not line.startswith("+") for line in lines)
            after = sum(not line.startswith("-") for line in lines)
            if any(line[0] != " " for line in lines):
                header = f"@@ -{_range(old, before)} +{_range(new, after)} @@{scope.rstrip()}"
                first, count = (new, after) if after else (old, before)
                yield Hunk("\n".join([header, *lines]), first, first + count - 1)
            old, new = old + before, new + after


def shortened(line: str, most: int = MAX_LINE_BYTES) -> str:
    data = line.encode()
    return line if len(data) <= most else f"{data[:most].decode(errors='ignore')}…"


def _range(start: int, count: int) -> str:
    return f"{start if count else start - 1},{count}"


def _pieces(body: str) -> Iterator[list[str]]:
    """A hunk's lines, in runs of at most MAX_HUNK_BYTES."""
    lines: list[str] = []
    size = 0
    for whole in split_lines(body):
        if whole.startswith((" ", "+", "-")):
            line = shortened(whole.removesuffix("\r"))
            if size + len(line.encode()) > MAX_HUNK_BYTES:
                yield lines
                lines, size = [], 0
            lines.append(line)
            size += len(line.encode()) + 1
    yield lines
