"""The closed vocabulary of token counts. Nothing else that a provider reports is stored."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

MAX_SAFE_INTEGER = 2**53 - 1
# `sizing` errs high, so that a request surely fits. What is charged for should not.
LIKELY_SHARE = 0.7

_COUNTERS = (
    *("input_tokens", "output_tokens", "total_tokens", "prompt_tokens", "completion_tokens"),
    *("cached_tokens", "audio_tokens", "reasoning_tokens"),
    *("cache_creation_input_tokens", "cache_read_input_tokens"),
    *("prompt_cache_hit_tokens", "prompt_cache_miss_tokens"),
)
_DETAILS = (
    "input_tokens_details",
    "output_tokens_details",
    "prompt_tokens_details",
    "completion_tokens_details",
)
_DETAIL_COUNTERS = (
    *("cached_tokens", "audio_tokens", "reasoning_tokens"),
    *("accepted_prediction_tokens", "rejected_prediction_tokens"),
    *("cache_creation_tokens", "cache_read_tokens"),
)
# Providers' own names for details that the vocabulary has: OpenAI's, vLLM's and Anthropic's.
_SYNONYMS = {
    "cache_write_tokens": "cache_creation_tokens",
    "created_cache_tokens": "cache_creation_tokens",
    "thinking_tokens": "reasoning_tokens",
}


@dataclass(frozen=True, slots=True)
class Tokens:
    """Counts that mean the same for every provider. `input` includes `cached` and `cache_written`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0


@dataclass(frozen=True, slots=True)
class Input:
    """A request's tokens, before its provider has counted them."""

    # As `sizing` measures them.
    measured: int
    # The rest, which was counted as part of an earlier request, and how much of that should be cached by now.
    counted: int = 0
    cached: int = 0

    @property
    def generous(self) -> int:
        return self.counted + self.measured

    @property
    def likely(self) -> Tokens:
        return Tokens(self.counted + likely_tokens(self.measured), cached=self.cached)


def likely_tokens(measured: int) -> int:
    return math.ceil(measured * LIKELY_SHARE)


def project(reported: Any) -> tuple[dict[str, Any], bool]:
    """The counts that can be trusted, and whether all the known ones could."""
    usage, valid = _counters(reported, _COUNTERS)
    for name in _DETAILS if isinstance(reported, dict) else ():
        details, details_valid = _counters(reported.get(name), (*_SYNONYMS, *_DETAIL_COUNTERS))
        valid &= details_valid
        if details:
            usage[name] = {_SYNONYMS.get(counter, counter): count for counter, count in details.items()}
    return usage, valid


def flatten(usage: dict[str, Any]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, value in usage.items():
        counts.update({f"{name}.{n}": c for n, c in value.items()} if name in _DETAILS else {name: value})
    return counts


def tokens_of(usage: dict[str, Any]) -> Tokens:
    counts = flatten(usage)

    def largest(*names: str) -> int:
        return max(counts[name] for name in names)

    def details(name: str) -> tuple[str, str]:
        return f"input_tokens_details.{name}", f"prompt_tokens_details.{name}"

    cached = largest(
        *("cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens"),
        *details("cached_tokens"),
        *details("cache_read_tokens"),
    )
    written = largest("cache_creation_input_tokens", *details("cache_creation_tokens"))
    output = largest("completion_tokens", "output_tokens")
    if "prompt_tokens" in counts:
        given = counts["prompt_tokens"]
    elif "input_tokens" in counts:
        # Anthropic counts what was read from or written to its cache apart from the rest.
        given = sum(
            counts[n] for n in ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        )
    else:
        given = max(0, counts["total_tokens"] - output)
    # Gemini shows its thinking, which is charged as output, only in the total.
    output = max(output, counts["total_tokens"] - given)
    cached = min(cached, given)
    return Tokens(given, output, cached, min(written, given - cached))


def is_complete(usage: dict[str, Any], *, generates: bool) -> bool:
    """Whether these counts are enough to price the call."""
    has_input = not usage.keys().isdisjoint(("prompt_tokens", "input_tokens"))
    if not generates:
        return has_input or "total_tokens" in usage
    return has_input and not usage.keys().isdisjoint(("completion_tokens", "output_tokens", "total_tokens"))


def _counters(reported: Any, names: Iterable[str]) -> tuple[dict[str, Any], bool]:
    if not isinstance(reported, dict):
        return {}, reported is None
    given = {name: reported[name] for name in names if reported.get(name) is not None}
    # `type is`, because True is an int too.
    kept = {
        name: count for name, count in given.items() if type(count) is int and 0 <= count <= MAX_SAFE_INTEGER
    }
    return kept, len(kept) == len(given)
