"""Definitions by name, and the files that mention a name. The index says where to look, and outlines decide."""

import re
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from quoth.base.errors import InvalidInput
from quoth.base.lines import split_lines
from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.corpus import Target
from quoth.lib.index.outline import outline
from quoth.lib.index.results import Definition, File, NamedBlock
from quoth.lib.index.roles import is_prose, role_of, suffix
from quoth.lib.index.segments import Field, Outline, pack_outline
from quoth.lib.index.storage import Array
from quoth.lib.index.trigrams import plan_for
from quoth.lib.index.words import symbol, word_terms, words

MAX_NAME_CHARACTERS = 1000
# How long one look-up may read files.
SCAN_SECONDS = 10.0

_SEPARATOR = re.compile(r"::|->|[./\\:]|(?<=\w)#")
# Where a method stands outside its type: what names the type, between the line's start and the method's name.
_OWNER_BY_SUFFIXES = {
    "go": r"^func \((?:\w+ )?\*?(\w+)[^)]*\) ",
    "cc cpp cxx hh hpp hxx cu cuh ipp": r"(\w+)(?:<[^<>]*>)?::",
    "js jsx mjs cjs ts mts cts tsx": r"\b(?!exports|this|prototype)(\w+)\.(?:prototype\.)?",
}
_OWNERS = {each: pattern for suffixes, pattern in _OWNER_BY_SUFFIXES.items() for each in suffixes.split()}


def split_name(name: str) -> tuple[list[str], str]:
    """`Flask.run`, `Task::run` or `app.py:run()` as its qualifiers and the name itself."""
    if len(name) > MAX_NAME_CHARACTERS:
        raise InvalidInput(f"The name is over {MAX_NAME_CHARACTERS:,} characters.", "Shorten it.")
    parts = [part.strip() for part in _SEPARATOR.split(name.strip(" \t\r\n`@").removesuffix("()")) if part]
    if not parts or not parts[-1]:
        raise InvalidInput("The name is empty.", "Give a name, such as run or Flask.run.")
    return parts[:-1], parts[-1]


class Symbols:
    """Serves one look-up in one thread, and remembers what it has read."""

    def __init__(self, table: ChunkTable, targets: Sequence[Target], should_stop: Callable[[], bool]) -> None:
        self.targets = targets
        # Whether files were passed over for lack of time.
        self.was_cut_short = False
        self.table, self._should_stop = table, should_stop
        self.deadline = time.monotonic() + SCAN_SECONDS
        self._outlines: dict[File, Outline] = {}
        self._named: dict[str, list[Definition]] = {}
        self._last_read: tuple[File | None, str] = None, ""
        self._last_split: tuple[File | None, list[str]] = None, []

    def is_out_of_time(self) -> bool:
        self.was_cut_short = self.was_cut_short or time.monotonic() > self.deadline or self._should_stop()
        return self.was_cut_short

    def text(self, file: File) -> str:
        if self._last_read[0] != file:
            ((_, text),) = self.targets[file.target].corpus.texts([file.path])
            self._last_read = file, text
        return self._last_read[1]

    def lines(self, file: File) -> list[str]:
        if self._last_split[0] != file:
            self._last_split = file, split_lines(self.text(file))
        return self._last_split[1]

    def outline(self, file: File) -> Outline:
        if file not in self._outlines:
            number = self.table.numbers[file.target].get(file.path)
            self._outlines[file] = (
                Outline(pack_outline(outline(file.path, self.text(file))))
                if number is None
                else self.table.outline(number)
            )
        return self._outlines[file]

    def definitions(self, name: str) -> list[Definition]:
        """Of a name that may be qualified by its class, module or folder. Those in source come before tests'."""
        qualifiers, bare = split_name(name)
        found = self.named(bare)
        if not qualifiers:
            return found
        fits = [_fit(definition, qualifiers) for definition in found]
        best = max(fits, default=0)
        return [definition for definition, fit in zip(found, fits, strict=True) if fit and fit == best]

    def named(self, name: str) -> list[Definition]:
        if name not in self._named:
            chunks = self.table.occurrences([symbol(name)], Field.SYMBOL).rows
            files = self._in_order(np.unique(self.table.chunk_files[chunks]), name)
            self._named[name] = [each for file in files for each in self.named_in(file, name)]
        return self._named[name]

    def named_in(self, file: File, name: str) -> list[Definition]:
        blocks = self.outline(file).named(name)
        return [self.defined_by(file, block) for block in blocks if block.kind not in ("heading", "impl")]

    def defined_by(self, file: File, block: NamedBlock) -> Definition:
        owners = tuple(outer.name for outer in self.outline(file).outside(block))
        pattern = _OWNERS.get(suffix(file.path))
        if pattern and not owners and block.kind in ("function", "method"):
            line = self.lines(file)[block.name_line - 1][:500]
            if owner := re.search(rf"{pattern}{re.escape(block.name)}\b", line):
                owners = (owner[1],)
        return Definition(*file, block, owners)

    def mentioning(self, name: str) -> Iterator[File]:
        """The files of code that may hold this name, in the order in which results are listed."""
        table = self.table
        possible = table.live.copy()
        # A word's last term is the whole of it, though without its case or ending. Trigrams tell those apart.
        for term in {terms[-1] for word in words(name) if (terms := word_terms(word))}:
            holding = np.zeros_like(possible)
            holding[table.chunk_files[table.occurrences([term], Field.BODY).rows]] = True
            possible &= holding
        if (plan := plan_for(name)) is not None:
            holding = np.zeros_like(possible)
            for segment, first in zip(table.segments, table.first_files, strict=False):
                if possible[first : first + len(segment.paths)].any():
                    holding[first:][segment.trigrams.files(plan)] = True
            possible &= holding
        return self._in_order(np.flatnonzero(possible), name)

    def _in_order(self, numbers: Array, name: str) -> Iterator[File]:
        """These indexed files, and those outside the index that hold the name: by role, then by path."""
        table = self.table
        paths = [table.paths[number] for number in numbers.tolist()]
        listed = list(zip(table.roles[numbers].tolist(), paths, table.targets[numbers].tolist(), strict=True))
        for target, coverage in enumerate(table.coverages):
            code = (path for path in coverage.pending if not is_prose(path))
            for path, text in self.targets[target].corpus.texts(code):
                if self.is_out_of_time():
                    break
                if name in text:
                    listed.append((role_of(path, text), path, target))
        return (File(target, path) for _, path, target in sorted(listed) if not is_prose(path))


def _fit(definition: Definition, qualifiers: list[str]) -> int:
    """0 unless the qualifiers occur in order in its path and owners. Higher the more directly they name it."""
    *folders, file_name = definition.path.split("/")
    parts = [*filter(None, _SEPARATOR.split(definition.path)), *definition.owners]
    remaining = iter(parts)
    if not all(qualifier in remaining for qualifier in qualifiers):
        return 0
    if parts == qualifiers:
        return 4
    if definition.owners:
        return 3 if qualifiers[-1] == definition.owners[-1] else 1
    return 3 if qualifiers[-1] in (*folders[-1:], *file_name.split(".")) else 2
