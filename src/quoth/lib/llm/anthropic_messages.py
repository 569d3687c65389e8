"""Anthropic's Messages wire format.

A thinking block's signature covers all that came before it, so a conversation may only be added to.
"""

import json
from itertools import groupby
from typing import TYPE_CHECKING, Any

from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Message, Request, System, ToolCall, ToolResult
from quoth.lib.llm.profiles import ChatModel, Profile
from quoth.lib.llm.shaping import (
    CACHE_LOOKBACK,
    asks_for_cache,
    can_be_replayed,
    profile_fields,
    reply_of,
    schema_without,
    with_schema_in_prompt,
)

if TYPE_CHECKING:
    from anthropic.types import ContentBlockParam, MessageParam, TextBlockParam
    from anthropic.types.message_create_params import MessageCreateParamsBase


def encode(model: ChatModel, request: Request) -> dict[str, Any]:
    takes_schema = model.profile.structured_output == "json_schema"
    given = request.messages if request.schema is None or takes_schema else with_schema_in_prompt(request)
    dialogue = [message for message in given if not isinstance(message, System)]
    messages: list[MessageParam] = []
    for from_model, run in groupby(dialogue, lambda message: isinstance(message, Assistant)):
        content = [block for message in run for block in _blocks(message)]
        messages.append(
            {"role": "assistant", "content": content} if from_model else {"role": "user", "content": content}
        )
    if asks_for_cache(model, request):
        _mark_for_cache(model.profile, messages)
    body: MessageCreateParamsBase = {
        "model": model.endpoint.model_id,
        "max_tokens": model.output_tokens,
        "messages": messages,
    }
    system: list[TextBlockParam] = [
        {"type": "text", "text": message.text} for message in given if isinstance(message, System)
    ]
    if system:
        body["system"] = system
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        if system:
            # The tools and the system prompt are the same for every question, so they get an entry of their own.
            system[-1]["cache_control"] = {"type": "ephemeral"}
    extra = profile_fields(model, request)
    if model.reasoning is not None:
        body["thinking"] = {"type": "adaptive"}
        extra["output_config"] = {"effort": model.reasoning}
    if request.schema is not None and takes_schema:
        schema = schema_without(request.schema, model.profile.refused_keywords)
        extra.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    return {**body, **extra}


def decode(profile: Profile, request: Request, body: Any) -> Assistant | None:
    """The reply, or None if it breaks the contract."""
    match body:
        case {"stop_reason": "max_tokens"}:
            raise ModelFailure("model_cut_off")
        case {"stop_reason": "refusal"}:
            raise ModelFailure("model_declined")
        case {"role": "assistant", "stop_reason": stop, "content": list(content)} if can_be_replayed(content):
            pass
        case _:
            return None
    text, calls = "", []
    for block in content:
        match block:
            case {"type": "tool_use", "id": str(call_id), "name": str(name), "input": dict(arguments)}:
                calls.append(ToolCall(call_id, name, json.dumps(arguments, ensure_ascii=False)))
            case {"type": "text", "text": str(said)}:
                text += said
            case {"type": "thinking" | "redacted_thinking"}:
                pass
            case _:
                return None
    if stop != ("tool_use" if calls else "end_turn"):
        return None
    # It can send a blank text block, but refuses to be sent one.
    replay = [block for block in content if block["type"] != "text" or block["text"].strip()]
    return reply_of(request, text, calls, {"content": replay})


def _mark_for_cache(profile: Profile, messages: list[Any]) -> None:
    ends = [] if profile.places_cache_marker else [messages[-1]]
    # After a large batch, the place where the last request ended is too far back to be found unmarked.
    if len(messages) > 2 and sum(len(message["content"]) for message in messages[-2:]) >= CACHE_LOOKBACK:
        ends.append(messages[-3])
    for message in ends:
        message["content"][-1] = message["content"][-1] | {"cache_control": {"type": "ephemeral"}}


def _blocks(message: Message) -> "list[ContentBlockParam]":
    match message:
        case ToolResult(call_id, text):
            return [{"type": "tool_result", "tool_use_id": call_id, "content": text}]
        case Assistant(replay={"content": list(content)}):
            return content
    return [{"type": "text", "text": message.text}]
