"""The few pairs of statements that are worth comparing, found in time that grows with their number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from quoth.statements.likeness import Claim
from quoth.statements.wording import weight

# A statement is filed under pairs of its rarest terms, and under a term alone if very few documents have it.
_OWN_TERMS, _NEARBY_TERMS, _VERY_RARE = 5, 3, 4
# In a bucket that is larger, statements are sorted by their words and only neighbours are compared.
_SMALL_BUCKET, _NEIGHBOURS = 20, 2


def candidates(claims: Sequence[Claim], frequency: Mapping[str, int]) -> list[tuple[int, int]]:
    """Positions of statements of one unit in different documents, in order."""
    shared = sorted((count, -weight(term), term) for term, count in frequency.items() if count > 1)
    # Words that say little come last, however rare.
    shared.sort(key=lambda entry: entry[1] > -0.6)
    ranks = {term: rank for rank, (_, _, term) in enumerate(shared)}
    very_rare = {
        rank for rank, (count, lightness, _) in enumerate(shared) if count <= _VERY_RARE and lightness < -0.6
    }
    buckets: defaultdict[tuple[str, int, int], list[int]] = defaultdict(list)
    for position, claim in enumerate(claims):
        unit = claim.statement.reading.unit
        own = sorted(ranks[term] for term in claim.terms if term in ranks)[:_OWN_TERMS]
        nearby = sorted(ranks[term] for term in claim.nearby - claim.terms if term in ranks)[:_NEARBY_TERMS]
        for first, second in combinations(own, 2):
            buckets[unit, first, second].append(position)
        for first in own:
            for second in nearby:
                buckets[(unit, first, second) if first < second else (unit, second, first)].append(position)
        for rank in very_rare.intersection(own + nearby):
            buckets[unit, rank, rank].append(position)

    documents = [claim.document for claim in claims]
    pairs: set[tuple[int, int]] = set()
    for bucket in buckets.values():
        if documents[bucket[0]] == documents[bucket[-1]]:
            continue
        if len(bucket) <= _SMALL_BUCKET:
            pairs.update(combinations(bucket, 2))
        else:
            bucket.sort(
                key=lambda position: (claims[position].statement.terms, claims[position].statement.title)
            )
            for step in range(1, _NEIGHBOURS + 1):
                pairs.update((min(pair), max(pair)) for pair in zip(bucket, bucket[step:], strict=False))
    return sorted(pair for pair in pairs if documents[pair[0]] != documents[pair[1]])
