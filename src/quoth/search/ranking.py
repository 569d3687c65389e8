"""Ranked search."""

import numpy as np

from quoth.search.catalogue import Catalogue
from quoth.search.segments import Field
from quoth.search.storage import Array
from quoth.search.words import query_terms


def chunk_scores(catalogue: Catalogue, query: str, allowed: Array) -> tuple[Array, Array]:
    terms = list(dict.fromkeys(query_terms(query)))[:64]
    found = catalogue.occurrences(terms, Field.BODY)
    lengths = catalogue.chunk_column("terms")
    rarity = np.log1p((catalogue.chunk_count - found.sizes + 0.5) / (found.sizes + 0.5))
    norm = 0.3 + 0.9 * lengths[found.rows] / max(lengths.sum() / max(len(lengths), 1), 1)
    scores = np.bincount(found.rows, rarity[found.terms] * found.counts / (found.counts + norm), len(lengths))
    scores = scores * (allowed * np.where(catalogue.roles == 0, 1, 0.6))[catalogue.chunk_files]
    chunks = np.flatnonzero(scores)
    return chunks, scores[chunks]
