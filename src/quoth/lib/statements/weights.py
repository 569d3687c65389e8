"""What each signal adds to the log odds that two claims are about one thing.

benchmarks/disagreement_weights.py fits them, and alignment.py says what each measures.
"""

from collections.abc import Mapping

WEIGHTS = {
    "base": -2.45,
    "close_rivals": -2.55,
    "repeated": -3.33,
    "documents_alike": 3.77,
    "two_sections": -0.82,
    "shared_words": 1.72,
    "shared_surroundings": 0.60,
    "shared_name": 0.91,
    "clauses_echoed": 1.95,
    "unechoed_names": -0.97,
    "other_names": -0.89,
    "other_noun": -0.40,
    "other_modifier": -3.11,
    "other_condition": -2.79,
    "distance": -1.97,
    "both_limits": 0.40,
    "count": -1.44,
    "small_count": -1.23,
}


def score(signals: Mapping[str, float]) -> float:
    """Above 0 for a match."""
    return sum(points * signals[name] for name, points in WEIGHTS.items())
