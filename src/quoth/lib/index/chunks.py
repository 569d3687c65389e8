"""Files cut into the passages that ranked search returns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from quoth.base.lines import split_lines
from quoth.lib.index import roles
from quoth.lib.index.outline import nesting
from quoth.lib.index.results import NamedBlock

# Part of the index and vector formats: change it when outlines or chunks come out differently.
CHUNKING = 2

MIN_CHARACTERS = 500
MAX_CHARACTERS = 1500
MAX_TABLE_CHARACTERS = 8000

_PREAMBLE = ("#", "//", "/*", "*", "@", "--", "[", "template", ";;")


@dataclass(frozen=True, slots=True)
class Chunk:
    start_line: int
    end_line: int
    start: int
    end: int
    defined: tuple[NamedBlock, ...] = ()
    """Scopes that are named in this chunk."""
    around: tuple[NamedBlock, ...] = ()
    """Scopes that began earlier and reach into it, outermost first."""


def is_ranked(path: str, text: str) -> bool:
    """Others are found by exact search and by name only. Huge code was generated; a huge log may be wanted."""
    if len(text) <= roles.MAX_CODE_CHARACTERS:
        return True
    is_bundle = not roles.is_prose(path) and roles.is_minified(text)
    return not (is_bundle or roles.why_unranked(path, len(text)))


def chunks(path: str, text: str, scopes: Sequence[NamedBlock]) -> list[Chunk]:
    if not is_ranked(path, text):
        return []
    lines = split_lines(text)
    offsets = [0, *accumulate([len(line) + 1 for line in lines])]
    spans = list(_Cutter(lines, offsets, scopes, roles.is_prose(path)).spans())
    named = sorted(scopes, key=lambda scope: scope.name_line)
    name_lines = [scope.name_line for scope in named]
    return [
        Chunk(
            first + 1,
            stop,
            offsets[first],
            offsets[stop] - 1,
            tuple(named[bisect_right(name_lines, first) : bisect_right(name_lines, stop)]),
            tuple(scope for scope in around if scope.name_line <= first),
        )
        for (first, stop), around in zip(spans, nesting(scopes, (span[0] + 1 for span in spans)), strict=True)
    ]


class _Cutter:
    """Works in line indexes from zero; a cut at `n` falls before line `n`."""

    def __init__(
        self, lines: list[str], offsets: list[int], scopes: Sequence[NamedBlock], prose: bool
    ) -> None:
        self.lines, self.offsets, self.prose = lines, offsets, prose
        self.headings = {scope.start_line - 1 for scope in scopes if scope.kind == "heading"}
        self.pages = [number for number, line in enumerate(lines) if line[:1] == "\f"] + [len(lines)]
        self.starts = sorted(self.headings) if prose else self._definition_starts(scopes)

    def spans(self) -> Iterator[tuple[int, int]]:
        first = 0
        while first < len(self.lines):
            if not self.lines[first].strip():
                first += 1
                continue
            cut = stop = self._cut(first)
            while not self.lines[stop - 1].strip():
                stop -= 1
            yield first, stop
            first = cut

    def _definition_starts(self, scopes: Sequence[NamedBlock]) -> list[int]:
        starts = set()
        floor = function_end = 0
        for scope in scopes:
            # A local function is part of the function around it, unless that is too long to keep whole.
            if scope.start_line > function_end:
                start = scope.start_line - 1
                while start > floor and self.lines[start - 1].lstrip().startswith(_PREAMBLE):
                    start -= 1
                starts.add(start)
                if self.offsets[scope.end_line] - self.offsets[start] <= MAX_CHARACTERS:
                    function_end = scope.end_line if scope.kind in ("function", "method") else 0
            floor = scope.start_line
        return sorted(starts)

    def _cut(self, first: int) -> int:
        page_end = self.pages[bisect_right(self.pages, first)]
        earliest = bisect_left(self.offsets, self.offsets[first] + MIN_CHARACTERS)
        latest = max(earliest, bisect_right(self.offsets, self.offsets[first] + MAX_CHARACTERS) - 1)
        section = self._after_headings(first, latest) if self.prose else earliest
        position = bisect_left(self.starts, section)
        if position < len(self.starts) and self.starts[position] <= min(latest, page_end):
            return self.starts[position]
        if page_end <= latest:
            return page_end
        # Share what is left before the next definition evenly, so that no scrap stands alone.
        following = min(self.starts[position], page_end) if position < len(self.starts) else page_end
        balanced = bisect_right(self.offsets, self.offsets[following] - MIN_CHARACTERS // 2) - 1
        latest = max(earliest, min(latest, balanced))
        for cut in range(latest, earliest - 1, -1):
            if not self.lines[cut].strip() or not self.lines[cut - 1].strip():
                return cut
        return self._after_table(first, latest, page_end) if self.prose else latest

    def _after_headings(self, first: int, latest: int) -> int:
        """Past the first line of text, so that a heading stays with the subheading below it."""
        line, stop = first, min(latest, len(self.lines))
        while line < stop and (line in self.headings or not self.lines[line].strip(" \t\r=-~")):
            line += 1
        return line + 1

    def _after_table(self, first: int, cut: int, page_end: int) -> int:
        while (
            cut < page_end
            and self.lines[cut].startswith("|")
            and self.offsets[cut] - self.offsets[first] < MAX_TABLE_CHARACTERS
        ):
            cut += 1
        return cut
