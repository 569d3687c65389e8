"""From scored chunks to matches: a spread of files, with their text."""

from collections.abc import Sequence

import numpy as np

from quoth.search.catalogue import Catalogue
from quoth.search.corpus import Target
from quoth.search.postings import run_starts
from quoth.search.results import Match, Scope
from quoth.search.segments import Outline
from quoth.search.storage import Array
from quoth.search.words import query_terms, terms

# Each further chunk of a file counts this much less than the one before it.
REPEAT_DISCOUNT = 0.75
# And this many come before any other file's, however far ahead the file is.
MAX_CHUNKS_BEFORE_OTHERS = 5


def best_matches(
    catalogue: Catalogue, targets: Sequence[Target], query: str, chunks: Array, scores: Array, limit: int
) -> list[Match]:
    chunks, scores = _spread(catalogue, chunks, scores, limit)
    places: dict[int, dict[str, list[int]]] = {}
    files = catalogue.chunk_files[chunks].tolist()
    for place, file in enumerate(files):
        places.setdefault(int(catalogue.targets[file]), {}).setdefault(catalogue.paths[file], []).append(
            place
        )
    wanted = set(query_terms(query))
    matches: dict[int, Match] = {}
    for target, by_path in places.items():
        for path, text in targets[target].corpus.texts(list(by_path)):
            outline = catalogue.outline(files[by_path[path][0]])
            for place in by_path[path]:
                first, last, start, end = catalogue.chunk(int(chunks[place]))
                scope = _scope(outline, first, last, wanted)
                matches[place] = Match(
                    target, path, first, last, text[start:end], float(scores[place]), scope
                )
    return [matches[place] for place in sorted(matches)]


def _spread(catalogue: Catalogue, chunks: Array, scores: Array, limit: int) -> tuple[Array, Array]:
    files = catalogue.path_order[catalogue.chunk_files[chunks]]
    order = np.lexsort((chunks, -scores, files))
    chunks, scores, files = chunks[order], scores[order], files[order]
    starts = run_starts(files)
    repeats = np.arange(len(files)) - np.repeat(starts, np.diff(starts, append=len(files)))
    scores = scores * REPEAT_DISCOUNT ** np.minimum(repeats, MAX_CHUNKS_BEFORE_OTHERS)
    late = repeats >= MAX_CHUNKS_BEFORE_OTHERS
    if late.any():
        scores[late] *= min(1.0, 0.99 * scores[~late].min() / scores[late].max())
    best = np.argsort(-scores, kind="stable")[:limit]
    return chunks[best], scores[best]


def _scope(outline: Outline, first: int, last: int, wanted: set[str]) -> Scope | None:
    """Of the scopes that begin in the chunk, the one that the query names best; else the one around it."""
    named = outline.named_within(first, last)[:32]
    if len(named) > 1:
        return max(named, key=lambda scope: len(wanted.intersection(terms(scope.name))))
    return named[0] if named else outline.around(first)
