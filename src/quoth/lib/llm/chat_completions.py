"""The Chat Completions wire format."""

import json
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Message, Request, System, ToolCall, ToolResult, User
from quoth.lib.llm.profiles import ChatModel, Profile
from quoth.lib.llm.shaping import (
    CACHE_LOOKBACK,
    asks_for_cache,
    can_be_replayed,
    profile_fields,
    schema_without,
    with_schema_in_prompt,
)
from quoth.lib.llm.unwrapping import parts_of

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionMessageParam
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase


def encode(model: ChatModel, request: Request) -> dict[str, Any]:
    profile = model.profile
    messages: Sequence[Message] = request.messages
    if request.schema is not None and profile.structured_output != "json_schema":
        messages = with_schema_in_prompt(request)
    if profile.merges_user_messages:
        messages = _with_users_merged(messages)
    encoded = [_encode_message(message, profile) for message in messages]
    if asks_for_cache(model, request):
        _mark_last_request(messages, encoded)
    body: CompletionCreateParamsBase = {
        "model": model.endpoint.model_id,
        "messages": encoded,
    }
    if model.streams:
        body["stream_options"] = {"include_usage": True}
    extra = profile_fields(model, request)
    if model.reasoning is not None and profile.reasoning_as_object:
        extra["reasoning"] = {"effort": model.reasoning}
    elif model.reasoning is not None:
        extra["reasoning_effort"] = model.reasoning
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
            }
            for t in request.tools
        ]
    if request.schema is not None:
        schema = schema_without(request.schema, profile.refused_keywords)
        body["response_format"] = (
            {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
            if profile.structured_output == "json_schema"
            else {"type": "json_object"}
        )
    return {**body, **extra}


def decode(profile: Profile, request: Request, body: Any) -> Assistant | None:
    """The reply, or None if it breaks the contract."""
    match body:
        case {"choices": [{"index": 0, "finish_reason": str(finish), "message": dict(message)}]}:
            pass
        case _:
            return None
    parts = parts_of(message.get("content"))
    if finish.startswith("content_filter"):
        raise ModelFailure("content_filter")
    if finish == "refusal" or message.get("refusal") or (parts and parts.refusal):
        raise ModelFailure("model_declined")
    if finish in ("length", "model_length"):
        raise ModelFailure("model_cut_off")
    if message.get("role") != "assistant" or parts is None or not can_be_replayed(message):
        return None
    text = parts.text
    if not (request.tools and message.get("tool_calls")):
        return Assistant(text) if finish == "stop" and text else None
    if finish != "tool_calls" and not (finish == "stop" and profile.stop_may_carry_calls):
        return None
    wire_calls = _decode_calls(profile, message.get("tool_calls"))
    if not wire_calls:
        return None
    replay = {name: message[name] for name in profile.replayed_fields if message.get(name) is not None}
    replay |= {"role": "assistant", "content": message.get("content"), "tool_calls": wire_calls}
    if profile.needs_reasoning_content:
        # It may leave these out, but refuses a request that does.
        replay |= {"content": text, "reasoning_content": replay.get("reasoning_content", "")}
    calls = (
        ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in wire_calls
    )
    return Assistant(text, tuple(calls), replay)


def _decode_calls(profile: Profile, calls: Any) -> list[dict[str, Any]] | None:
    decoded: dict[str, dict[str, Any]] = {}
    for call in calls if isinstance(calls, list) else ():
        match call:
            case {"type": "function", "function": {"name": str(name)}}:
                call_id, arguments = call.get("id"), call["function"].get("arguments")
            case _:
                return None
        if arguments is None or (isinstance(arguments, str) and not arguments.strip()):
            # Chat templates parse what is sent back.
            arguments = "{}"
        if isinstance(arguments, dict) and profile.arguments_may_be_objects:
            arguments = json.dumps(arguments, ensure_ascii=False)
        if not isinstance(call_id, str) or not call_id.strip() or call_id in decoded:
            if not profile.ids_may_be_unusable:
                return None
            call_id = f"call_{secrets.token_hex(8)}"
        if not isinstance(arguments, str):
            return None
        decoded[call_id] = {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": arguments},
        }
        # Gemini keeps a call's thought signature here, and refuses the next request without it.
        if "extra_content" in call:
            decoded[call_id]["extra_content"] = call["extra_content"]
    return list(decoded.values())


def _mark_last_request(messages: Sequence[Message], encoded: list[Any]) -> None:
    """After a large batch, point at where the last request ended, which is too far back for Claude to find."""
    at = max((at for at, message in enumerate(messages) if isinstance(message, Assistant)), default=0)
    # Each result has its call, and thinking and text may come before those.
    if at and 2 * (len(messages) - at) + 4 >= CACHE_LOOKBACK:
        part = {"type": "text", "text": messages[at - 1].text, "cache_control": {"type": "ephemeral"}}
        encoded[at - 1] = encoded[at - 1] | {"content": [part]}


def _with_users_merged(messages: Sequence[Message]) -> list[Message]:
    merged: list[Message] = []
    for message in messages:
        if merged and isinstance(message, User) and isinstance(merged[-1], User):
            message = User(f"{merged.pop().text}\n\n{message.text}")
        merged.append(message)
    return merged


def _encode_message(message: Message, profile: Profile) -> "ChatCompletionMessageParam":
    match message:
        case System(text):
            return {"role": "system", "content": text}
        case User(text):
            return {"role": "user", "content": text}
        case ToolResult(call_id, text):
            return {"role": "tool", "tool_call_id": call_id, "content": text}
        case Assistant(text, _, replay):
            reasoning = {"reasoning_content": ""} if profile.needs_reasoning_content else {}
            return cast(
                "ChatCompletionMessageParam", replay or {"role": "assistant", "content": text, **reasoning}
            )
