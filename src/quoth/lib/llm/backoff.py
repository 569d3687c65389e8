"""How long to wait before a failed request is sent again."""

import random

from quoth.lib.llm.failures import ModelFailure

# Five waits come to about a minute, which outlasts most overloads.
FIRST_SECONDS = 0.5
GROWTH = 3
LONGEST_SECONDS = 60
# Each wait is off by up to this share, so that calls which failed together do not come back together.
JITTER = 0.25


def seconds_to_wait(failure: ModelFailure, retried: int) -> float | None:
    """None if the server asks for longer than is worth waiting: asking sooner would only be refused again."""
    if failure.retry_after is None:
        usual = min(FIRST_SECONDS * GROWTH**retried, LONGEST_SECONDS)
        return float(usual * random.uniform(1 - JITTER, 1 + JITTER))
    return failure.retry_after if failure.retry_after <= LONGEST_SECONDS else None
