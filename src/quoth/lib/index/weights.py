"""How much each ranking signal counts, against 1 for the BM25 of the best chunk.

`benchmarks/search_quality.py --ablate` shows what each one adds.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # Of the chunk
    scope_names: float = 0.35
    definition: float = 0.75
    sentence: float = 0.7
    phrase: float = 0.8
    used_by_best: float = 0.6
    similarity: float = 1.3
    rereading: float = 0.2
    # Of its file
    file_name: float = 3.0
    abbreviation: float = 1.1
    directory: float = 2.2
    more_matches: float = 0.3
    more_similar: float = 0.8
    # Exponents
    burstiness: float = 0.5
    roles: float = 1.0


WEIGHTS = Weights()
