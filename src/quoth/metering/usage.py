"""The closed vocabulary of token counts. Nothing else that a provider reports is stored."""

from collections.abc import Iterable
from typing import Any

MAX_SAFE_INTEGER = 2**53 - 1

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
    *(
        "accepted_prediction_tokens",
        "rejected_prediction_tokens",
        "cache_creation_tokens",
        "cache_read_tokens",
    ),
)


def project(reported: Any) -> tuple[dict[str, Any], bool]:
    """The counts that can be trusted, and whether all the known ones could."""
    usage, valid = _counters(reported, _COUNTERS)
    for name in _DETAILS if isinstance(reported, dict) else ():
        details, details_valid = _counters(reported.get(name), _DETAIL_COUNTERS)
        valid &= details_valid
        if details:
            usage[name] = details
    return usage, valid


def _counters(reported: Any, names: Iterable[str]) -> tuple[dict[str, Any], bool]:
    if not isinstance(reported, dict):
        return {}, reported is None
    given = {name: reported[name] for name in names if reported.get(name) is not None}
    # `type is`, because True is an int too.
    kept = {
        name: count for name, count in given.items() if type(count) is int and 0 <= count <= MAX_SAFE_INTEGER
    }
    return kept, len(kept) == len(given)


def input_tokens(usage: dict[str, Any]) -> int:
    return int(usage.get("prompt_tokens", usage.get("input_tokens", 0)))


def output_tokens(usage: dict[str, Any]) -> int:
    return int(usage.get("completion_tokens", usage.get("output_tokens", 0)))
