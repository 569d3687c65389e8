"""Ranked search: every chunk gets a cheap score, the best are scored in full, and the very best are read."""

import re
from collections.abc import Sequence

import numpy as np

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.lexical import TermScores, definitions, role_factors
from quoth.lib.index.nearness import Nearness
from quoth.lib.index.postings import look_up
from quoth.lib.index.query import Query
from quoth.lib.index.ranked import ChunkReader, places_in_files
from quoth.lib.index.similarity import UNKNOWN, Alignment
from quoth.lib.index.storage import Array
from quoth.lib.index.weights import Weights
from quoth.lib.index.words import symbol

SHORTLIST = 1000
SHORTLIST_FILES = 200
FILES_READ = 16
CHUNKS_READ_PER_FILE = 3
CHUNKS_FOLLOWED = 5
MAX_CHARACTERS_READ = 4000
# High powers, so that only the chunks near the top add to their file's score.
MATCH_POWER = 4
SIMILARITY_POWER = 8

_USED_NAME = re.compile(r"\b(?:[A-Za-z_]\w{3,}+(?=\()|[A-Z][a-z]\w{2,})")


class Ranking:
    def __init__(self, chunk_table: ChunkTable, reader: ChunkReader, query: Query, weights: Weights) -> None:
        self.chunk_table, self.reader, self.query, self.weights = chunk_table, reader, query, weights
        self.terms = TermScores(chunk_table, query, weights.burstiness)
        self.is_about_code = query.is_about_code or len(definitions(chunk_table, query.compound_names)[0]) > 0
        self.factors = (role_factors(query, is_about_code=self.is_about_code) ** weights.roles)[
            chunk_table.roles
        ]
        self.total = 0

    def run(
        self, allowed: Array, limit: int, vectors: tuple[Alignment, Sequence[float]] | None
    ) -> tuple[Array, Array]:
        """Chunks and their scores, in no order."""
        chunk_table, weights = self.chunk_table, self.weights
        by_path, named_files = self._path_scores()
        defining, defines = definitions(chunk_table, self.query.names)

        matching = np.logical_or(self.terms.body > 0, self.terms.scope_names > 0)
        matching[chunk_table.chunk_offsets[named_files[chunk_table.files["chunks"][named_files] > 0]]] = True
        matching[defining] = True
        if allowed is not chunk_table.live:
            matching &= allowed[chunk_table.chunk_files]
        chunks = np.flatnonzero(matching)
        self.total = len(chunks)
        body, names = self.terms.body.take(chunks), self.terms.scope_names.take(chunks)
        best_body, best_names = body.max(initial=0) or 1, names.max(initial=0) or 1
        files = chunk_table.chunk_files.take(chunks)
        cheap = body / best_body + names * (weights.scope_names / best_names) + by_path.take(files)
        cheap *= self.factors.take(files)
        _add(cheap, chunks, defining, weights.definition * defines)
        chunks = chunks[_shortlist(cheap, files, limit)]

        trust = self._trust_in(vectors[0], best_body) if vectors else 0
        if vectors and trust:
            in_reach = allowed[chunk_table.chunk_files]
            cosines = vectors[0].similarities(
                vectors[1], in_reach, chunks, max(SHORTLIST, limit), SHORTLIST_FILES
            )
            near = np.flatnonzero((cosines > 0) & in_reach)
            near = near[_shortlist(cosines[near], chunk_table.chunk_files[near], limit)]
            self.total += int(np.count_nonzero(~matching[near]))
            chunks = np.union1d(chunks, near)
        if not len(chunks):
            return chunks, np.empty(0)

        files = chunk_table.chunk_files[chunks]
        factors = self.factors[files]
        body = self.terms.body[chunks].astype(np.float64) / best_body
        scores = body + weights.scope_names / best_names * self.terms.scope_names[chunks] + by_path[files]
        scores += weights.more_matches * _per_file(files, body**MATCH_POWER)
        if vectors and trust:
            similarity = _or_lexical(cosines[chunks], body)
            scores += trust * weights.similarity * similarity
            scores += trust * weights.more_similar * _per_file(files, similarity**SIMILARITY_POWER)
        scores *= factors
        # Whoever names a test wants it, so this is not discounted for the file's role.
        _add(scores, chunks, defining, weights.definition * defines)

        return chunks, scores + factors * self._from_reading(chunks, self._leaders(chunks, scores))

    def _path_scores(self) -> tuple[Array, Array]:
        """A score for each file, and the files whose names match."""
        scores = np.zeros(len(self.chunk_table.paths), np.float32)
        named, fit = self.terms.file_names()
        for weight, (files, values) in (
            (self.weights.file_name, (named, fit)),
            (self.weights.abbreviation, self.terms.abbreviated_names()),
            (self.weights.directory, self.terms.directories()),
        ):
            np.add.at(scores, files, (weight * values).astype(np.float32))
        return scores, named

    def _trust_in(self, alignment: Alignment, best_body: float) -> float:
        """A model that knows only English gives noise for other scripts, which would spoil a good match."""
        latin = self.query.latin_share**2
        if alignment.is_english_only:
            return latin if self.query.latin_share > 0.5 else 0
        unexplained = 1 - min(2 * best_body / (self.terms.weights.sum() or 1), 1) if self.total else 1
        return float(max(latin, unexplained**2, 0.05))

    def _leaders(self, chunks: Array, scores: Array) -> Array:
        """The positions of the best few chunks of the best few files, best first."""
        order, places = places_in_files(self.chunk_table, chunks, scores)
        files = self.chunk_table.chunk_files[chunks[order]]
        keep = (places < CHUNKS_READ_PER_FILE) & np.isin(files, files[places == 0][:FILES_READ])
        leaders: Array = order[keep]
        return leaders

    def _from_reading(self, chunks: Array, leaders: Array) -> Array:
        extra = np.zeros(len(chunks))
        texts = [text[:MAX_CHARACTERS_READ] for text in self.reader.read(chunks[leaders].tolist())]
        nearness = Nearness(
            dict(zip(self.terms.terms, self.terms.shares.tolist(), strict=True)), self.query.pairs
        )
        extra[leaders] = [
            self.weights.sentence * sentence + self.weights.phrase * phrase
            for sentence, phrase in map(nearness.measure, texts)
        ]
        if self.is_about_code:
            # A question about some code is often answered by the code that it calls.
            used = dict.fromkeys(map(symbol, _USED_NAME.findall("\n".join(texts[:CHUNKS_FOLLOWED]))))
            defining, defines = definitions(self.chunk_table, list(used))
            files = self.chunk_table.chunk_files
            by_file = np.sqrt(
                np.bincount(files[defining], defines**2, len(self.chunk_table.paths))[files[chunks]]
            )
            extra += self.weights.used_by_best * by_file / (by_file.max() or 1)
        return extra


def _shortlist(scores: Array, files: Array, limit: int) -> Array:
    """The positions of the best scores, ascending, from enough files that one cannot crowd out the rest."""
    size = max(SHORTLIST, limit)
    while size < len(scores):
        best = np.flatnonzero(scores >= np.partition(scores, -size)[-size])
        if np.count_nonzero(np.diff(files[best])) >= SHORTLIST_FILES:
            return best
        size *= 4
    return np.arange(len(scores))


def _add(scores: Array, chunks: Array, some: Array, amounts: Array) -> None:
    """Add to the scores of those of `some` that are among the sorted `chunks`."""
    present, positions = look_up(chunks, some)
    scores[positions] += amounts[present]


def _per_file(files: Array, values: Array) -> Array:
    """For each chunk, how much its whole file has, from 0 to 1."""
    _, positions = np.unique(files, return_inverse=True)
    sums = np.log1p(np.bincount(positions, values))
    shares: Array = sums[positions] / (sums.max() or 1)
    return shares


def _or_lexical(cosines: Array, body: Array) -> Array:
    """Cosines from 0 to 1. A chunk without a vector is taken to be as similar as its words suggest."""
    known = np.maximum(cosines, 0).astype(np.float64)
    return np.where(cosines == UNKNOWN, np.sqrt(body), known / (known.max() or 1))
