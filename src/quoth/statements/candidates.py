"""The few pairs of statements that are worth comparing, found in time that grows with their number."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product

import numpy as np

from quoth.statements.claims import Claim
from quoth.statements.wording import weight

# A statement is filed under pairs of its rarest terms, and under a term alone if very few documents have it.
_OWN_TERMS, _NEARBY_TERMS, _VERY_RARE = 5, 3, 4
# In a bucket that is larger, statements are sorted by their words and only neighbours are compared.
_SMALL_BUCKET, _NEIGHBOURS = 20, 2


def candidates(claims: Sequence[Claim], frequency: Mapping[str, int]) -> list[tuple[int, int]]:
    """Positions of statements of one unit in different documents, in order."""
    if not claims:
        return []
    # Words that say little come last, however rare.
    shared = sorted(
        (weight(term) < 0.6, count, -weight(term), term) for term, count in frequency.items() if count > 1
    )
    ranks = {entry[-1]: rank for rank, entry in enumerate(shared)}
    very_rare = sum(not weak and count <= _VERY_RARE for weak, count, _, _ in shared)
    none = len(ranks)

    def rarest(terms: frozenset[str], count: int) -> list[int]:
        return (sorted([ranks[term] for term in terms if term in ranks]) + [none] * count)[:count]

    # Buckets inherit this order, which puts like wordings side by side.
    order = np.array(
        sorted(range(len(claims)), key=lambda n: (claims[n].statement.terms, claims[n].statement.title))
    )
    filed = np.array(
        [rarest(c.terms, _OWN_TERMS) + rarest(c.nearby - c.terms, _NEARBY_TERMS) for c in claims]
    )[order]
    units = np.unique([claim.statement.reading.unit for claim in claims], return_inverse=True)[1][order]
    own, every = range(_OWN_TERMS), range(_OWN_TERMS + _NEARBY_TERMS)
    left, right = zip(
        *combinations(own, 2), *product(own, every[_OWN_TERMS:]), *zip(every, every, strict=True), strict=True
    )
    low, high = np.minimum(filed[:, left], filed[:, right]), np.maximum(filed[:, left], filed[:, right])
    wanted = np.where(low == high, high < very_rare, high < none)
    rows = wanted.nonzero()[0]
    keys = (units[rows] * none + low[wanted]) * none + high[wanted]
    by_key = keys.argsort(kind="stable")
    keys, positions = keys[by_key], order[rows[by_key]]
    sizes = np.unique(keys, return_counts=True)[1]
    sizes = np.repeat(sizes, sizes)

    documents = np.array([claim.document for claim in claims])
    pairs = []
    for step in range(1, _SMALL_BUCKET):
        kept = (sizes > step) & ((sizes <= _SMALL_BUCKET) | (step <= _NEIGHBOURS))
        keys, positions, sizes = keys[kept], positions[kept], sizes[kept]
        a, b = positions[:-step], positions[step:]
        paired = (keys[:-step] == keys[step:]) & (documents[a] != documents[b])
        pairs.append((np.minimum(a, b) * len(claims) + np.maximum(a, b))[paired])
    return [divmod(pair, len(claims)) for pair in np.unique(np.concatenate(pairs)).tolist()]
