"""What the three wire formats share."""

import json
import re
from collections.abc import Collection
from typing import Any

from quoth.lib.llm.messages import Assistant, Request, ToolCall
from quoth.lib.llm.profiles import ChatModel

MAX_MESSAGE_BYTES = 256 * 1024


def profile_fields(model: ChatModel, request: Request) -> dict[str, Any]:
    profile = model.profile
    fields = {**profile.fields, "stream": model.streams, profile.output_limit_field: model.output_tokens}
    if request.tools:
        fields |= profile.fields_with_tools
        # Only a tool loop sends its prefix again; for a single call the dearer cache write would be wasted.
        if profile.asks_for_cache is not None and re.match(profile.asks_for_cache, model.endpoint.model_id):
            fields["cache_control"] = {"type": "ephemeral"}
    if request.schema is not None:
        fields |= profile.fields_with_schema
    return fields


def schema_without(schema: dict[str, Any], keywords: Collection[str]) -> dict[str, Any]:
    kept = {keyword: value for keyword, value in schema.items() if keyword not in keywords}
    for named in kept.keys() & {"properties", "$defs"}:
        kept[named] = {name: schema_without(part, keywords) for name, part in kept[named].items()}
    if "items" in kept:
        kept["items"] = schema_without(kept["items"], keywords)
    if "anyOf" in kept:
        kept["anyOf"] = [schema_without(part, keywords) for part in kept["anyOf"]]
    return kept


def can_be_replayed(message: Any) -> bool:
    """Within the size limit, and free of the lone surrogates and NaNs that a request cannot carry."""
    try:
        return len(json.dumps(message, ensure_ascii=False, allow_nan=False).encode()) <= MAX_MESSAGE_BYTES
    except (ValueError, RecursionError):
        return False


def reply_of(request: Request, text: str, calls: list[ToolCall], replay: dict[str, Any]) -> Assistant | None:
    """A reply is text or, where there are tools, calls with distinct ids."""
    if not calls:
        return Assistant(text) if text else None
    if not request.tools or len({call.id for call in calls if call.id.strip()}) != len(calls):
        return None
    return Assistant(text, tuple(calls), replay)
