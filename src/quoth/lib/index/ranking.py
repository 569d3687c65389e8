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
from quoth.lib.index.spelling import forgive
from quoth.lib.index.storage import Array
from quoth.lib.index.weights import Weights
from quoth.lib.index.words import symbol

SHORTLIST = 1000
SHORTLIST_FILES = 200
FILES_READ = 16
CHUNKS_READ_PER_FILE = 3
CHUNKS_FOLLOWED = 5
MAX_CHARACTERS_READ = 4000
# A high power, so that only the chunks near the top add to their file's score.
MATCH_POWER = 4
# How far the best cosine is taken to lead a typical one: at least, and as a rule in standard deviations.
LEAST_LEAD = 0.05
USUAL_LEAD = 3.5
CLOSENESS_OF_BEST_WORDS = 0.85

_USED_NAME = re.compile(r"\b(?:[A-Za-z_]\w{3,}+(?=\()|[A-Z][a-z]\w{2,})")


class Ranking:
    def __init__(self, chunk_table: ChunkTable, reader: ChunkReader, query: Query, weights: Weights) -> None:
        self.chunk_table, self.reader, self.query, self.weights = chunk_table, reader, query, weights
        forgive(chunk_table, query)
        self.terms = TermScores(chunk_table, query, weights.burstiness)
        self.is_about_code = query.is_about_code or len(definitions(chunk_table, query.compound_names)[0]) > 0
        self.factors = (role_factors(query, is_about_code=self.is_about_code) ** weights.roles)[
            chunk_table.roles
        ]
        self.total = 0
        self.cosines: Array | None = None

    def run(
        self,
        allowed: Array,
        limit: int,
        vectors: tuple[Alignment, Sequence[float]] | None,
        least_similarity: float = 0,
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

        if vectors:
            in_reach = allowed[chunk_table.chunk_files]
            alignment, vector = vectors
            self.cosines = alignment.similarities(
                vector, in_reach, np.append(chunks, alignment.sample), max(SHORTLIST, limit), SHORTLIST_FILES
            )
            # Something is always nearest, even to nonsense. Where no word matches, it must be truly near.
            near = np.flatnonzero((self.cosines > (0 if len(chunks) else least_similarity)) & in_reach)
            near = near[_shortlist(self.cosines[near], chunk_table.chunk_files[near], limit)]
            self.total += int(np.count_nonzero(~matching[near]))
            chunks = np.union1d(chunks, near)
        if not len(chunks):
            return chunks, np.empty(0)

        files = chunk_table.chunk_files[chunks]
        factors = self.factors[files]
        body = self.terms.body[chunks].astype(np.float64) / best_body
        scores = body + weights.scope_names / best_names * self.terms.scope_names[chunks] + by_path[files]
        scores += weights.more_matches * _per_file(files, body**MATCH_POWER)
        if vectors:
            closeness = self._closeness(vectors[0], chunks, body)
            meaning = weights.similarity * closeness**2
            meaning += weights.more_similar * _per_file(files, closeness**MATCH_POWER)
            scores += self._need_of_meaning() * meaning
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

    def _need_of_meaning(self) -> float:
        """Text without spaces is matched pair by pair, so a good match is nearly a quotation, and best left alone."""
        explained = 2 * self.terms.body.max(initial=0) / (self.terms.weights.sum() or 1)
        return float(1 - self.query.unspaced_share * min(explained, 0.9))

    def _closeness(self, alignment: Alignment, chunks: Array, body: Array) -> Array:
        """From 0 for the cosine of a typical chunk to 1 for the best, which suits any embedder's scale."""
        assert self.cosines is not None
        cosines, sample = self.cosines[chunks].astype(np.float64), self.cosines[alignment.sample]
        typical, deviation = (sample.mean(dtype=np.float64), sample.std()) if len(sample) else (0, 0)
        # While vectors are missing, the best of those there are may be no good.
        least_lead = LEAST_LEAD if alignment.is_complete else max(LEAST_LEAD, USUAL_LEAD * deviation)
        known = np.maximum(cosines - typical, 0) / max(cosines.max() - typical, least_lead)
        # A chunk without a vector is taken to be as close as its words suggest, so it is at no disadvantage.
        return np.where(cosines == UNKNOWN, CLOSENESS_OF_BEST_WORDS * np.sqrt(body), known)

    def similarity(self, chunk: int) -> float | None:
        """After `run`, a chunk's cosine to the query, if it has a vector."""
        if self.cosines is None or self.cosines[chunk] == UNKNOWN:
            return None
        return round(float(self.cosines[chunk]), 4)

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
