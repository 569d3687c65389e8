"""Choosing which lines of a file to show, within an allowance of characters."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from quoth.knowledge.retrieval.tree import File
from quoth.lib.index.outline import outline
from quoth.lib.index.results import NamedBlock
from quoth.lib.index.roles import is_prose
from quoth.lib.index.words import terms

# A line's number and its end.
LINE_OVERHEAD = 6
HEAD_LINES = 12
NEIGHBOURS = 2
MATCHING_MEMBERS = 4
# Part of a definition often leads to a second read, so a whole one may exceed its allowance by this factor.
STRETCH = 1.4
MAX_SEARCHED_CHARACTERS = 2000
ROUTINES = ("function", "method")

_PREAMBLE = ("#", "//", "/*", "*", "@")
_DOCSTRING = re.compile(r"""\s*[rRuU]?("{3}|'{3})""")
_IMPORT_OR_ALIAS = re.compile(
    r"^[ \t]*(?:(?:from \S+ )?import\b(?:[^\n({]*\([^()]*\)|[^\n({]*\{[^{}]*\})?|(?:pub )?use [\w:\\{]|#include"
    r"|__all__ ?= ?[(\[][^\])]*|(?:export |pub )?type \w+(?:<.*>)? = [^{\n]*$"
    r"|\w+(?:: (?:\w+\.)?TypeAlias =| = (?:\w+\.)?(?:TypeVar\(|(?:Union|Optional|Callable|Literal)\[))).*",
    re.MULTILINE,
)


class OutlinedFile:
    """A file with its definitions or sections. Lines are counted from 1."""

    def __init__(self, file: File, blocks: list[NamedBlock] | None = None) -> None:
        """Give the blocks if an index has them, which saves parsing the file."""
        self.file = file
        self.blocks = outline(file.path, file.document.text) if blocks is None else blocks

    def around(self, first: int, last: int) -> list[NamedBlock]:
        """The blocks that hold all these lines, outermost first."""
        return [block for block in self.blocks if block.start_line <= first and last <= block.end_line]

    def full_name(self, block: NamedBlock) -> str:
        """Such as `Cart.add`. A heading stands alone."""
        if block.kind == "heading":
            return block.name
        outer = [each.name for each in self.around(block.start_line, block.end_line) if each != block]
        return ".".join([*outer[-2:], block.name])

    def named(self, name: str) -> list[NamedBlock]:
        """The blocks called `add`, `Cart.add` or `Cart::add`. Those spelled exactly so hide any others."""
        dotted = "." + re.sub("::|#|->", ".", name.removesuffix("()"))
        likely = [block for block in self.blocks if block.name.casefold() in name.casefold()]
        exact = [each for each in likely if each.name == name or f".{self.full_name(each)}".endswith(dotted)]
        # Go names a method's type in its signature, and a caller may put the module first.
        last = (name.casefold(), dotted.rpartition(".")[2].casefold())
        return exact or [block for block in likely if block.name.casefold() in last]

    def members(self, block: NamedBlock | None) -> list[NamedBlock]:
        """The blocks directly inside one, or at the top of the file."""
        start, end = (block.start_line, block.end_line) if block else (1, len(self.file.lines))
        found: list[NamedBlock] = []
        for each in self.blocks:
            is_inside = each != block and start <= each.start_line and each.end_line <= end
            if is_inside and (not found or each.start_line > found[-1].end_line):
                found.append(each)
        return found

    def span(self, block: NamedBlock) -> range:
        """A block's lines, with the decorators and comments just above it."""
        first = block.start_line
        while block.kind != "heading" and first > max(1, block.start_line - HEAD_LINES):
            if not self.file.lines[first - 2].lstrip().startswith(_PREAMBLE):
                break
            first -= 1
        return range(first, min(block.end_line, len(self.file.lines)) + 1)

    def size(self, lines: Iterable[int]) -> int:
        return sum(len(self.file.lines[number - 1]) + LINE_OVERHEAD for number in lines)

    def telling_line(self, lines: range, wanted: Collection[str]) -> int | None:
        """The line that holds most of the wanted terms, or None if only imports and type aliases hold any."""
        incidental = self._imports_and_aliases.intersection(lines)
        names = {block.name_line for block in self.blocks if block.kind != "variable"}

        def score(number: int) -> float:
            return self._matches([number], wanted) * (1.5 if number in names else 1)

        best = max((number for number in lines if number not in incidental), key=score, default=None)
        return best if best and (score(best) or not self._matches(incidental, wanted)) else None

    def excerpt(self, line: int, passage: range, wanted: Collection[str], allowance: int) -> set[int]:
        """The whole of a small file; else the definition or section around the line, or the best of it.

        `passage` is what a search matched. More of it is added if there is room.
        """
        everything = range(1, len(self.file.lines) + 1)
        if len(self.file.document.text) + LINE_OVERHEAD * len(everything) <= allowance:
            return set(everything)
        blocks = self.around(line, line) or [each for each in self.blocks if line == each.start_line - 1]
        # A local function means little without the one around it.
        routines = [each for each in blocks if each.kind in ROUTINES]
        fitting = [each for each in routines if self.size(self.span(each)) <= allowance]
        block = fitting[0] if fitting else blocks[-1] if blocks else None
        own = set(passage) - self._imports_and_aliases
        if block is None:
            groups: Iterable[Iterable[int]] = _outwards(line, own)
        elif (whole := self.size(self.span(block))) <= allowance * STRETCH:
            allowance = max(allowance, whole)
            groups = [self.span(block), *(self._rivals(block, own, wanted) if routines else [own])]
        elif block.kind not in (*ROUTINES, "heading") and self.members(block):
            groups = self._best_of_container(block, line, wanted)
        else:
            groups = self._best_of_routine(block, line)
        chosen, left = {line}, allowance - self.size([line])
        for group in groups:
            new = set(group) - chosen
            if (size := self.size(new)) <= left:
                chosen |= new
                left -= size
            elif len(new) == 1:
                # Going on to shorter lines would leave holes.
                break
        return chosen

    def _rivals(self, block: NamedBlock, passage: set[int], wanted: Collection[str]) -> list[range]:
        """The other definitions in a passage that match at least as well as this one."""
        least = self._matches(self.span(block), wanted)
        others = (self.span(each) for each in self.blocks if each.name_line in passage)
        return [span for span in others if self._matches(span, wanted) >= least]

    def _best_of_container(
        self, block: NamedBlock, line: int, wanted: Collection[str]
    ) -> Iterator[Iterable[int]]:
        """A class's head, and then the members that match best."""
        members = self.members(block)
        body = range(block.start_line, self.span(members[0]).start)
        yield [block.name_line, *body[:3]]
        yield range(max(block.start_line, line - NEIGHBOURS), min(block.end_line, line + NEIGHBOURS) + 1)
        yield body[:HEAD_LINES]

        def score(member: NamedBlock) -> int:
            return 3 * self._matches([member.name_line], wanted) + self._matches(self.span(member), wanted)

        for member in sorted(members, key=score, reverse=True)[:MATCHING_MEMBERS]:
            yield self.span(member)

    def _best_of_routine(self, block: NamedBlock, line: int) -> Iterator[Iterable[int]]:
        """The first line, the code nearest to the given one, and last of all a long docstring."""
        span, docstring = self.span(block), self._docstring(block)
        yield [block.name_line]
        yield [number for number in span if abs(number - line) <= NEIGHBOURS]
        yield from _outwards(line, [number for number in span if number not in docstring[2:]])
        yield from _outwards(line, docstring)

    def _docstring(self, block: NamedBlock) -> range:
        lines = self.file.lines
        body = next((n for n in range(block.name_line, block.end_line) if lines[n - 1].endswith(":")), None)
        if body is None or not (quotes := _DOCSTRING.match(lines[body])) or lines[body].count(quotes[1]) > 1:
            return range(0)
        last = next((n for n in range(body + 2, block.end_line + 1) if quotes[1] in lines[n - 1]), body)
        return range(body + 1, last + 1)

    def _matches(self, lines: Iterable[int], wanted: Collection[str]) -> int:
        text = " ".join(self.file.lines[number - 1][:MAX_SEARCHED_CHARACTERS] for number in lines)
        return len(set(terms(text)).intersection(wanted))

    @cached_property
    def _imports_and_aliases(self) -> set[int]:
        text, found = self.file.document.text, set[int]()
        line, position = 1, 0
        for match in () if is_prose(self.file.path) else _IMPORT_OR_ALIAS.finditer(text):
            line += text.count("\n", position, match.start())
            position = match.start()
            found.update(range(line, line + match[0].count("\n") + 1))
        return found


def _outwards(line: int, lines: Iterable[int]) -> Iterator[list[int]]:
    """One line at a time, the nearest first. What follows a line says more than what comes before it."""
    for number in sorted(lines, key=lambda number: max(number - line, 2 * (line - number))):
        yield [number]
