"""The ranking signals that come from the index."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.postings import COUNT, MARKED, run_starts
from quoth.lib.index.query import Query
from quoth.lib.index.roles import Role
from quoth.lib.index.segments import Field
from quoth.lib.index.storage import Array

# BM25's k1 and b.
SATURATION = 1.0
LENGTH_NORMALISATION = 0.8
MAX_TERMS = 48

ROLE_FACTORS = {
    Role.SOURCE: 1.0,
    Role.DOCUMENT: 1.0,
    Role.PROSE: 0.85,
    Role.EXAMPLE: 0.6,
    Role.TEST: 0.6,
    Role.HISTORY: 0.6,
    Role.VENDORED: 0.55,
    Role.TRANSLATION: 0.35,
    Role.GENERATED: 0.35,
}
PROSE_FACTOR_FOR_CODE_QUESTIONS = 0.45
# A short query that says `tests` wants them. A long one often only starts from a test.
MAX_WORDS_TO_ASK_FOR_ROLE = 8
_ASKS_FOR = {
    Role.PROSE: {"doc", "readm", "guid", "tutori"},
    Role.EXAMPLE: {"exampl", "demo", "benchmark"},
    Role.TEST: {"test"},
    Role.HISTORY: {"changelog", "releas", "version", "histori"},
    Role.TRANSLATION: {"translat"},
}


class TermScores:
    """BM25 for every chunk, with statistics of the whole corpus."""

    def __init__(self, chunk_table: ChunkTable, query: Query, burstiness: float) -> None:
        self.chunk_table, self.query = chunk_table, query
        self.terms = _most_telling(chunk_table, query)
        self.body = np.zeros(chunk_table.first_chunks[-1], np.float32)
        self.scope_names = np.zeros(len(self.body), np.float32)
        self.weights = np.zeros(len(self.terms))
        self.found = np.zeros(len(self.terms), bool)
        self.frequency: dict[str, int] = {}
        for number, (rows, marked) in enumerate(chunk_table.occurrences(self.terms, Field.BODY).by_term()):
            counts = (marked & COUNT).astype(np.float32)
            holding = self.frequency[self.terms[number]] = int(np.count_nonzero(marked & COUNT))
            rarity = np.log1p((chunk_table.chunk_count - holding + 0.5) / (holding + 0.5))
            # A word that is repeated where it occurs is a subject; one that never is, is mere phrasing.
            repetition = (counts.sum(dtype=np.float64) + 1) / (holding + 1)
            weight = np.float32(query.weights[self.terms[number]] * rarity * repetition**burstiness)
            self.weights[number], self.found[number] = weight, len(rows)
            scores = chunk_table.relative_lengths.take(rows)
            scores *= SATURATION * LENGTH_NORMALISATION
            scores += counts
            scores += SATURATION * (1 - LENGTH_NORMALISATION)
            counts *= weight
            np.add.at(self.body, rows, np.divide(counts, scores, out=scores))
            self.scope_names[rows[marked >= MARKED]] += weight

    @cached_property
    def shares(self) -> Array:
        """Each term's part of the query."""
        shares: Array = self.weights / (self.weights[self.found].sum() or self.weights.sum() or 1)
        return shares

    @cached_property
    def _name_lengths(self) -> Array:
        # One of a compound's terms is the whole of it.
        lengths: Array = np.maximum(self.chunk_table.files["name_terms"], 2) - 1
        return lengths

    def file_names(self) -> tuple[Array, Array]:
        """Files, with the share of the query in the name times the share of the name in the query."""
        found = self.chunk_table.occurrences(self.terms, Field.FILE_NAME)
        files, positions, times = np.unique(found.rows, return_inverse=True, return_counts=True)
        of_query = np.bincount(positions, np.minimum(self.shares, 1)[found.terms], len(files))
        return files, of_query * np.minimum(times / self._name_lengths[files], 1)

    def abbreviated_names(self) -> tuple[Array, Array]:
        found = self.chunk_table.occurrences(self.query.abbreviations, Field.FILE_NAME)
        files, times = np.unique(found.rows, return_counts=True)
        return files, np.minimum(times / self._name_lengths[files], 1) / np.sqrt(
            len(self.query.words) / 4 + 1
        )

    def directories(self) -> tuple[Array, Array]:
        found = self.chunk_table.occurrences(self.terms, Field.DIRECTORY)
        return found.rows, np.minimum(self.shares, 1)[found.terms]


def definitions(chunk_table: ChunkTable, names: Sequence[str]) -> tuple[Array, Array]:
    """Chunks that define any of the names. A name that many files define counts for less in each."""
    found = chunk_table.occurrences(names, Field.SYMBOL)
    terms = found.terms
    defining_files = run_starts(terms << 32 | chunk_table.chunk_files[found.rows])
    spread = np.bincount(terms[defining_files], minlength=len(names))
    chunks, positions = np.unique(found.rows, return_inverse=True)
    return chunks, np.sqrt(np.bincount(positions, 1 / spread[terms], len(chunks)))


def role_factors(query: Query, *, is_about_code: bool) -> Array:
    factors = dict(ROLE_FACTORS)
    if is_about_code:
        factors[Role.PROSE] = PROSE_FACTOR_FOR_CODE_QUESTIONS
        factors[Role.HISTORY] *= PROSE_FACTOR_FOR_CODE_QUESTIONS / ROLE_FACTORS[Role.PROSE]
    if len(query.words) <= MAX_WORDS_TO_ASK_FOR_ROLE:
        factors |= {role: 1.0 for role, cues in _ASKS_FOR.items() if not cues.isdisjoint(query.weights)}
    return np.array([factors[role] for role in Role], np.float32)


def _most_telling(chunk_table: ChunkTable, query: Query) -> list[str]:
    terms = list(query.weights)
    if len(terms) <= MAX_TERMS:
        return terms
    sizes = dict(zip(terms, chunk_table.rough_frequencies(terms), strict=True))
    most = max(sizes.values()) + 1
    return sorted(terms, key=lambda term: -query.weights[term] * np.log(most / (sizes[term] or most)))[
        :MAX_TERMS
    ]
