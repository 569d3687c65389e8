"""From scored chunks to matches: a spread of files, with their text."""

from collections.abc import Callable, Sequence

import numpy as np

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.corpus import Target
from quoth.lib.index.postings import run_starts
from quoth.lib.index.query import Query
from quoth.lib.index.results import Match, NamedBlock
from quoth.lib.index.segments import Outline
from quoth.lib.index.storage import Array
from quoth.lib.index.words import telling_line

# Each further chunk of a file counts this much less than the one before it.
REPEAT_DISCOUNT = 0.8
# And only this many come before another file's best, however far ahead the file is.
MAX_CHUNKS_BEFORE_OTHERS = 5
_MAX_HELD_CHARACTERS = 16 << 20


class ChunkReader:
    """Reads a file once in a search, however many of its chunks are wanted."""

    def __init__(self, chunk_table: ChunkTable, targets: Sequence[Target]) -> None:
        self.chunk_table, self.targets = chunk_table, targets
        self._texts: dict[int, str] = {}
        self._held = 0

    def read(self, chunks: list[int]) -> list[str]:
        by_file: dict[int, list[int]] = {}
        for chunk in chunks:
            by_file.setdefault(int(self.chunk_table.chunk_files[chunk]), []).append(chunk)
        found: dict[int, str] = {}
        unread: dict[int, list[int]] = {}
        for file, own in by_file.items():
            if file in self._texts:
                found |= self._cut(self._texts[file], own)
            else:
                unread.setdefault(int(self.chunk_table.targets[file]), []).append(file)
        for target, files in unread.items():
            texts = self.targets[target].corpus.texts([self.chunk_table.paths[file] for file in files])
            for file, (_, text) in zip(files, texts, strict=True):
                found |= self._cut(text, by_file[file])
                self._held += len(text)
                if self._held < _MAX_HELD_CHARACTERS:
                    self._texts[file] = text
        return [found[chunk] for chunk in chunks]

    def _cut(self, text: str, chunks: list[int]) -> dict[int, str]:
        return {chunk: text[slice(*self.chunk_table.chunk(chunk)[1:])] for chunk in chunks}


def places_in_files(chunk_table: ChunkTable, chunks: Array, scores: Array) -> tuple[Array, Array]:
    """Positions from best to worst, and each one's place among the chunks of its file."""
    files = chunk_table.path_order[chunk_table.chunk_files[chunks]]
    # Ties go by path, not by where a file happens to lie in the index.
    order = np.lexsort((chunks, files, -scores.round(6)))
    grouped = np.argsort(files[order], kind="stable")
    starts = run_starts(files[order][grouped])
    places = np.empty(len(order), np.int64)
    places[grouped] = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
    return order, places


def best_matches(
    reader: ChunkReader,
    query: Query,
    chunks: Array,
    scores: Array,
    limit: int,
    similarity: Callable[[int], float | None],
) -> list[Match]:
    chunk_table = reader.chunk_table
    order, places = places_in_files(chunk_table, chunks, scores)
    scores = scores[order].round(6) * REPEAT_DISCOUNT ** np.minimum(places, MAX_CHUNKS_BEFORE_OTHERS)
    late = places >= MAX_CHUNKS_BEFORE_OTHERS
    if late.any() and scores[late].max() > 0:
        scores[late] *= min(1.0, 0.99 * scores[~late].min() / scores[late].max())
    best = np.argsort(-scores, kind="stable")[:limit]
    chosen = chunks[order][best].tolist()
    outlines: dict[int, Outline] = {}
    matches = []
    for chunk, score, text in zip(chosen, scores[best].tolist(), reader.read(chosen), strict=True):
        file = int(chunk_table.chunk_files[chunk])
        if file not in outlines:
            outlines[file] = chunk_table.outline(file)
        first = chunk_table.chunk(chunk)[0]
        last = first + text.count("\n")
        scope = _scope(outlines[file], first, text, query)
        matches.append(
            Match(
                int(chunk_table.targets[file]),
                chunk_table.paths[file],
                first,
                last,
                text,
                score,
                scope,
                similarity(chunk),
            )
        )
    return matches


def _scope(outline: Outline, first: int, text: str, query: Query) -> NamedBlock | None:
    """The innermost scope around the chunk's most telling line, which is the one that a preview shows."""
    lines = text.split("\n")
    last = first + len(lines) - 1
    around = outline.around(first)
    if around and last <= around.end_line and not outline.named_within(first + 1, last):
        return around
    return outline.around(first + telling_line(lines, query.terms))
