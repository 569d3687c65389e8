"""The pairs of claims that are worth comparing: in one unit, in two documents, and sharing rare words."""

from collections import Counter
from collections.abc import Sequence

from quoth.lib.statements.claims import Claim

PARTNERS = 3
# A term that more claims hold says little, and only this many of them are looked at.
MAX_HOLDERS = 60


def candidates(claims: Sequence[Claim]) -> list[tuple[int, int]]:
    """Positions in `claims`, each with the few that share most with it. Those that share most come first."""
    holders: dict[tuple[str, str], list[int]] = {}
    for position, claim in enumerate(claims):
        for term in claim.terms:
            holders.setdefault((claim.reading.unit, term), []).append(position)
    found: dict[tuple[int, int], float] = {}
    for position, claim in enumerate(claims):
        shared: Counter[int] = Counter()
        for term in sorted(claim.terms):
            holding = holders[claim.reading.unit, term]
            # In thousandths, so that equal sums are equal.
            rarity = int(1000 / len(holding) ** 0.5)
            for other in holding[:MAX_HOLDERS]:
                if claims[other].document is not claim.document:
                    shared[other] += rarity
        for other, points in shared.most_common(PARTNERS):
            found[min(position, other), max(position, other)] = points
    return sorted(found, key=lambda pair: (-found[pair], pair))
