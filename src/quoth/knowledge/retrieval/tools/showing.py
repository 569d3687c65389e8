"""Lines that were chosen from files, as the citable passages of a result."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from quoth.knowledge.retrieval.excerpts import ROUTINES, OutlinedFile
from quoth.knowledge.retrieval.navigation import Navigation
from quoth.knowledge.retrieval.previews import PREVIEW_CHARACTERS, cut, part_around, preview
from quoth.knowledge.retrieval.tools.results import Json, describe_lines, numbered, shortened
from quoth.knowledge.retrieval.tools.tool import ToolContext
from quoth.lib.index.results import Match, NamedBlock
from quoth.lib.index.words import query_terms

# A citation of part of a line holds the whole line, unless that is longer than this.
LONG_LINE = 2000
MAX_MEMBERS_CHARACTERS = 700
# Fewer characters than this cost less to show than to start another passage.
SMALL_GAP = 80

_EXPECTATION = re.compile(
    r"(?:^|/)(?:__snapshots__|snapshots|goldens?|expected)/|\.(?:snap|ambr|golden|expected|approved|stderr|stdout)\b"
    r"|(?:^|/)test\w*/(?:.*/)?(?:[^/]*\.(?:out|output|result)|expected[^/]*)$"
)


@dataclass(frozen=True, slots=True)
class Shown:
    """Some lines of a file, or a part of one line."""

    file: OutlinedFile
    lines: Collection[int]
    # The positions in the line, if it is too long to show whole.
    part: range | None = None
    # A class whose members are to be listed, since not all of them are shown.
    container: NamedBlock | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a query matched: a passage of a file, and the most telling line in it."""

    file: OutlinedFile
    passage: range
    line: int
    query: str
    # False for imports, type aliases and what tests expect, which hold a query's words and seldom its answer.
    is_telling: bool = True

    @classmethod
    def of(cls, file: OutlinedFile, match: Match, query: str) -> "Hit":
        passage = range(match.start_line, match.end_line + 1)
        line = file.telling_line(passage, _wanted(query))
        is_telling = line is not None and not _EXPECTATION.search(match.path)
        return cls(file, passage, line or match.start_line + preview(match.text, query)[0], query, is_telling)

    def alone(self, most: int = PREVIEW_CHARACTERS) -> Shown:
        """Its one line, or that many characters of it."""
        text = self.file.file.lines[self.line - 1]
        return Shown(
            self.file, [self.line], part_around(text, self.query, most) if len(text) > most else None
        )

    def is_in_long_class(self, characters: int) -> bool:
        """Whether it stands in a class of more characters than that, and in none of its members."""
        innermost = self.file.around(self.line, self.line)[-1:]
        classes = (block for block in innermost if block.kind not in (*ROUTINES, "heading"))
        return any(
            self.file.members(each) and self.file.size(self.file.span(each)) > characters for each in classes
        )

    def widened(self, allowance: int) -> Shown:
        """Its line with as much of its definition, section or file as that many characters hold."""
        file = self.file
        if file.size([self.line]) > allowance:
            return self.alone(max(PREVIEW_CHARACTERS, allowance // 2))
        lines = file.excerpt(self.line, self.passage, _wanted(self.query), allowance)
        for block in file.around(self.line, self.line)[-1:]:
            if block.kind not in ROUTINES and not lines.issuperset(file.span(block)):
                return Shown(file, lines, container=block)
        return Shown(file, lines)


class OpenFiles:
    """Opens each file of some trees once, however many hits it has."""

    def __init__(self, navigation: Navigation) -> None:
        self._navigation = navigation
        self._files: dict[tuple[int, str], OutlinedFile] = {}

    def open(self, target: int, path: str) -> OutlinedFile:
        if (target, path) not in self._files:
            blocks = [each.block for each in self._navigation.outline(target, path)]
            self._files[target, path] = OutlinedFile(self._navigation.trees[target].open(path), blocks)
        return self._files[target, path]


def by_file(context: ToolContext, shown: Iterable[Shown]) -> list[Json]:
    """Each file once, in the order of its first appearance, with each run of its lines as one passage."""
    grouped: dict[OutlinedFile, list[Shown]] = {}
    for each in shown:
        grouped.setdefault(each.file, []).append(each)
    return [
        context.name_file(file.file.tree, file.file.path) | _passages(file, own)
        for file, own in grouped.items()
    ]


def list_members(file: OutlinedFile, block: NamedBlock | None, most: int) -> str | None:
    """What a class or a file holds, with the first line of each."""
    members = file.members(block)
    if len(members) == 1 and block is None:
        members += file.members(members[0])
    return shortened(", ".join(f"{member.name} {member.start_line}" for member in members), most) or None


def label(file: OutlinedFile, block: NamedBlock) -> str:
    return f"{shortened(file.full_name(block), 100)} {block.start_line}-{block.end_line}"


def _passages(file: OutlinedFile, shown: Sequence[Shown]) -> Json:
    whole = {number for each in shown if each.part is None for number in each.lines}
    parts = {number: each.part for each in shown for number in each.lines if number not in whole}
    runs = sorted([*_runs(file, whole), *((number, number) for number in parts)])
    containers = {
        label(file, each.container): members
        for each in shown
        if each.container and (members := list_members(file, each.container, MAX_MEMBERS_CHARACTERS))
    }
    return {
        "passages": [_passage(file, first, last, parts.get(first)) for first, last in runs],
        "members": containers or None,
    }


def _runs(file: OutlinedFile, lines: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first and last line of each run. Blank lines do not begin or end one, and a small gap is filled."""
    text = file.file.lines
    filled = sorted(number for number in lines if text[number - 1].strip()) or sorted(lines)
    first = 0
    for number, following in zip(filled, [*filled[1:], None], strict=False):
        first = first or number
        if following is None or following - number > 6 or file.size(range(number + 1, following)) > SMALL_GAP:
            yield first, number
            first = 0


def _passage(file: OutlinedFile, first: int, last: int, part: range | None) -> Json:
    evidence = file.file.excerpt(first, last)
    lines = evidence.text.split("\n")
    if part is not None:
        line = file.file.lines[first - 1]
        lines = [cut(line, part)]
        if len(line) > LONG_LINE:
            evidence = replace(evidence, text=line[part.start : part.stop])
    # A definition's decorators and comments come before its first line.
    blocks = [block for block in file.blocks if last <= block.end_line and file.span(block).start <= first]
    blocks = [block for block in blocks if block.start_line <= last]
    return {
        "evidence": evidence,
        "in": label(file, blocks[-1]) if blocks and not evidence.locator else None,
        "where": describe_lines(first, last, evidence.locator)["where"],
        "table_header": shortened(evidence.table_header or "", 500) or None,
        "column": part.start + 1 if part and part.start else None,
        "text": numbered(lines, first),
    }


@lru_cache(maxsize=8)
def _wanted(query: str) -> frozenset[str]:
    return frozenset(query_terms(query))
