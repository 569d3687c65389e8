"""What the three wire formats share."""

import json
import re
from collections.abc import Collection
from typing import Any

from quoth.lib.llm.messages import Assistant, Message, Request, System, ToolCall
from quoth.lib.llm.profiles import ChatModel

MAX_MESSAGE_BYTES = 256 * 1024
# Claude looks for a cached prefix only this many blocks back from each marker.
CACHE_LOOKBACK = 20

_THINKING_MODELS = re.compile(r"qwen-?3|qwq|deepseek-r1|gpt-oss|magistral|think|reason", re.IGNORECASE)
# What the cards of Qwen3 and DeepSeek-R1 advise.
_USUAL_SAMPLING = {"temperature": 0.6, "top_p": 0.95}


def profile_fields(model: ChatModel, request: Request) -> dict[str, Any]:
    profile = model.profile
    fields = {**profile.fields, "stream": model.streams, profile.output_limit_field: model.output_tokens}
    if request.tools:
        fields |= profile.fields_with_tools
    if asks_for_cache(model, request) and profile.places_cache_marker:
        fields["cache_control"] = {"type": "ephemeral"}
    if profile.self_hosted:
        fields |= _sampling(model, request)
    return fields


def asks_for_cache(model: ChatModel, request: Request) -> bool:
    """Only a tool loop sends its prefix again; for a single call the dearer cache write would be wasted."""
    pattern = model.profile.asks_for_cache
    return bool(request.tools) and pattern is not None and bool(re.match(pattern, model.endpoint.model_id))


def is_greedy(model: ChatModel, request: Request) -> bool:
    """A small model fills in a form best with its likeliest words, but one that thinks then repeats itself."""
    says_so = model.reasoning not in (None, "none") or _THINKING_MODELS.search(model.endpoint.model_id)
    return model.profile.self_hosted and request.schema is not None and not (model.thinks or says_so)


def _sampling(model: ChatModel, request: Request) -> dict[str, float]:
    if is_greedy(model, request):
        return {"temperature": 0}
    return {} if model.profile.keeps_model_sampling else _USUAL_SAMPLING


def with_schema_in_prompt(request: Request) -> tuple[Message, ...]:
    """The messages for a server that takes no schema. DeepSeek also insists on the word "json"."""
    schema = json.dumps(request.schema, ensure_ascii=False, separators=(",", ":"))
    wanted = f"Reply with one json object, and nothing else. Its JSON Schema: {schema}"
    match request.messages:
        case (System(text), *rest):
            return (System(f"{text}\n\n{wanted}"), *rest)
    return (System(wanted), *request.messages)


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
