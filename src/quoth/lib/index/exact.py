"""Exact and regex search: the index names the files that could match, and their text decides."""

import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.literals import strings_in
from quoth.lib.index.outline import outline
from quoth.lib.index.patterns import Line, Pattern
from quoth.lib.index.postings import MARKED
from quoth.lib.index.results import MAX_FILE_COUNTS, SCAN_STOPPED, FileCount, Match, Results
from quoth.lib.index.roles import role_of
from quoth.lib.index.segments import Field, Outline, pack_outline
from quoth.lib.index.storage import Array
from quoth.lib.index.trigrams import plan_for
from quoth.lib.index.words import symbol, word_terms, words

# How long to read files that add nothing to the result, and how long to go on once it is full.
SCAN_SECONDS = 10.0
COUNT_SECONDS = 2.0

# What a line does with the name that was searched for.
DEFINES, DEFINES_LONGER, USES = range(3)
_MAX_NAMES = 32
_FEW_FILES = 32
_MAX_FILES_AT_ONCE = 64


class _Candidate(NamedTuple):
    """Sorts as the best match that this file could hold."""

    standing: int
    role: int
    path: str
    target: int
    file: int | None


class _Group(NamedTuple):
    """The lines of one file that have the same standing."""

    place: tuple[int, int, str, int]
    lines: list[Line]
    outline: Outline


class ExactSearch:
    def __init__(self, chunk_table: ChunkTable, targets: Sequence[Target], pattern: Pattern) -> None:
        self.chunk_table, self.targets, self.pattern = chunk_table, targets, pattern
        typed = dict.fromkeys(word for text in strings_in(pattern.need) for word in words(text))
        self.names = list(islice(typed, _MAX_NAMES))
        self.spellings = {self._fold(name) for name in self.names}
        self.best: list[_Group] = []
        self.kept = 0

    def run(
        self, paths: PathFilter | None, limit: int, count_all: bool, stopped: Callable[[], bool]
    ) -> Results:
        counts: list[FileCount] = []
        finished = False
        deadline = time.monotonic() + SCAN_SECONDS
        settled = False
        reader = _Reader(self.targets, self._candidates(paths))
        while candidate := reader.peek():
            began = time.monotonic()
            settled = settled or self._is_settled(candidate, limit)
            # One match beyond the limit shows that there are more.
            enough = settled and not count_all and (self.kept > limit or len(counts) > len(self.best))
            if enough or began > deadline or stopped():
                break
            text = reader.take()
            lines = list(self.pattern.lines(text))
            if not lines:
                continue
            counts.append(FileCount(candidate.target, candidate.path, len(lines)))
            if settled:
                if not count_all:
                    finished = reader.peek() is None
                    break
                continue
            self._keep(candidate, text, lines)
            now = time.monotonic()
            deadline = deadline + now - began if self.kept < limit else min(deadline, now + COUNT_SECONDS)
        else:
            finished = True
        total = sum(count.count for count in counts)
        matches = list(islice(self._matches(), limit))
        counts.sort(key=lambda count: (-count.count, count.path, count.target))
        truncated = total > len(matches) or not finished
        degraded = [] if finished or settled else [SCAN_STOPPED]
        return Results(matches, total, finished, counts[:MAX_FILE_COUNTS], truncated, degraded)

    def _is_settled(self, candidate: _Candidate, limit: int) -> bool:
        """Whether the best `limit` matches all come before anything that is still unread."""
        if self.kept < limit:
            return False
        self.best.sort(key=lambda group: group.place)
        while self.best and self.kept - len(self.best[-1].lines) >= limit:
            self.kept -= len(self.best.pop().lines)
        return not self.best or self.best[-1].place < candidate[:4]

    def _keep(self, candidate: _Candidate, text: str, lines: list[Line]) -> None:
        if candidate.file is None:
            scopes, role = (
                Outline(pack_outline(outline(candidate.path, text))),
                int(role_of(candidate.path, text)),
            )
        else:
            scopes, role = self.chunk_table.outline(candidate.file), candidate.role
        groups: dict[int, list[Line]] = {}
        for line in lines:
            standing = (
                USES if candidate.standing == USES else max(candidate.standing, self._standing(line, scopes))
            )
            groups.setdefault(standing, []).append(line)
        for standing, members in groups.items():
            self.best.append(_Group((standing, role, candidate.path, candidate.target), members, scopes))
        self.kept += len(lines)

    def _standing(self, line: Line, scopes: Outline) -> int:
        if line.number not in scopes.name_lines:
            return USES
        named = scopes.named_within(line.number, line.number)
        names = [self._fold(scope.name) for scope in named if scope.kind not in ("heading", "impl")]
        if any(name in self.spellings for name in names):
            return DEFINES
        longest = max(self.spellings, key=len, default=None)
        return DEFINES_LONGER if longest and any(longest in name for name in names) else USES

    def _fold(self, name: str) -> str:
        return name.casefold() if self.pattern.ignore_case else name

    def _matches(self) -> Iterator[Match]:
        for (standing, role, path, target), lines, scopes in sorted(self.best, key=lambda group: group.place):
            score = 1 / (1 + standing + role / 10)
            for number, text in lines:
                yield Match(target, path, number, number, text, score, scopes.around(number))

    def _candidates(self, paths: PathFilter | None) -> Iterator[_Candidate]:
        pending = sorted(
            _Candidate(DEFINES, role_of(path), path, target, None)
            for target, coverage in enumerate(self.chunk_table.coverages)
            for path in coverage.pending
        )
        every = heapq.merge(self._indexed_candidates(), pending)
        return (candidate for candidate in every if not paths or paths.matches(candidate.path))

    def _indexed_candidates(self) -> Iterator[_Candidate]:
        chunk_table = self.chunk_table
        possible = chunk_table.live
        plan = plan_for(self.pattern.need)
        if plan is not None:
            possible = np.zeros(len(chunk_table.paths), bool)
            for segment, first in zip(chunk_table.segments, chunk_table.first_files, strict=False):
                possible[first:][segment.trigrams.files(plan)] = True
            possible &= chunk_table.live
        files = np.flatnonzero(possible)
        if not len(files):
            return
        # Reading a few files is quicker than looking up which of them could hold a definition.
        standings = self._best_standings()[files] if len(files) > _FEW_FILES else np.full(len(files), DEFINES)
        order = np.argsort(
            (standings.astype(np.int64) << 8 | chunk_table.roles[files]) << 40 | chunk_table.path_order[files]
        )
        for position in order:
            file = int(files[position])
            role, target = int(chunk_table.roles[file]), int(chunk_table.targets[file])
            yield _Candidate(int(standings[position]), role, chunk_table.paths[file], target, file)

    def _best_standings(self) -> Array:
        chunk_table = self.chunk_table
        standings = np.full(len(chunk_table.paths), USES, np.uint8)
        if self.names:
            terms = word_terms(max(self.names, key=len))
            # The last term of a compound name is the whole of it, which a longer name lacks.
            parts = list(set(terms[:-1] or terms))
            found = chunk_table.occurrences(parts, Field.BODY)
            chunks, times = np.unique(found.rows[found.counts > MARKED], return_counts=True)
            standings[chunk_table.chunk_files[chunks[times == len(parts)]]] = DEFINES_LONGER
            defining = chunk_table.occurrences([symbol(name) for name in self.names], Field.SYMBOL).rows
            standings[chunk_table.chunk_files[defining]] = DEFINES
        return standings


class _Reader:
    """Reads candidates in order, asking for more at once the longer the search goes on."""

    def __init__(self, targets: Sequence[Target], candidates: Iterator[_Candidate]) -> None:
        self.targets, self.candidates = targets, candidates
        self.batch: list[_Candidate] = []
        self.texts: dict[int, Iterator[tuple[str, str]]] = {}
        self.size = 2

    def peek(self) -> _Candidate | None:
        if not self.batch:
            self.size = min(self.size * 2, _MAX_FILES_AT_ONCE)
            self.batch = list(islice(self.candidates, self.size))[::-1]
            self.texts = {}
        return self.batch[-1] if self.batch else None

    def take(self) -> str:
        target = self.batch[-1].target
        if target not in self.texts:
            paths = [candidate.path for candidate in reversed(self.batch) if candidate.target == target]
            self.texts = {target: self.targets[target].corpus.texts(paths)}
        self.batch.pop()
        return next(self.texts[target])[1]
