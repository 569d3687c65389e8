"""OpenAI's Responses wire format. Nothing is stored there, so reasoning travels back encrypted."""

from typing import TYPE_CHECKING, Any

from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Message, Request, System, ToolCall, ToolResult, User
from quoth.lib.llm.profiles import ChatModel, Profile
from quoth.lib.llm.shaping import can_be_replayed, profile_fields, reply_of, schema_without

if TYPE_CHECKING:
    from openai.types.responses import ResponseInputParam
    from openai.types.responses.response_create_params import ResponseCreateParamsBase


def encode(model: ChatModel, request: Request) -> dict[str, Any]:
    body: ResponseCreateParamsBase = {
        "model": model.endpoint.model_id,
        "input": [item for message in request.messages for item in _items(message)],
    }
    extra = profile_fields(model, request)
    if model.reasoning is not None:
        extra["reasoning"] = {"effort": model.reasoning}
        body["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        # Unless told otherwise, it converts schemas to strict ones, in which no argument is optional.
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,
            }
            for tool in request.tools
        ]
    if request.schema is not None:
        schema = schema_without(request.schema, model.profile.refused_keywords)
        body["text"] = {"format": {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}}
    return {**body, **extra}


def decode(profile: Profile, request: Request, body: Any) -> Assistant | None:
    """The reply, or None if it breaks the contract."""
    match body:
        case {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}:
            raise ModelFailure("model_cut_off")
        case {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}:
            raise ModelFailure("content_filter")
        case {"status": "incomplete"}:
            raise ModelFailure("incomplete")
        case {"status": "completed", "output": list(output)} if can_be_replayed(output):
            pass
        case _:
            return None
    text, calls = "", []
    for item in output:
        match item:
            case {"type": "function_call", "call_id": str(id_), "name": str(name), "arguments": str(given)}:
                calls.append(ToolCall(id_, name, given))
            case {"type": "message", "role": "assistant", "content": list(parts)}:
                for part in parts:
                    match part:
                        case {"type": "output_text", "text": str(said)}:
                            # Commentary is the model thinking aloud, and no part of its answer.
                            text += "" if item.get("phase") == "commentary" else said
                        case {"type": "refusal"}:
                            raise ModelFailure("model_declined")
                        case _:
                            return None
            case {"type": "reasoning"}:
                pass
            case _:
                return None
    return reply_of(request, text, calls, {"output": output})


def _items(message: Message) -> "ResponseInputParam":
    match message:
        case System(text):
            return [{"role": "system", "content": text}]
        case User(text):
            return [{"role": "user", "content": text}]
        case ToolResult(call_id, text):
            return [{"type": "function_call_output", "call_id": call_id, "output": text}]
        case Assistant(text, _, replay):
            return replay["output"] if replay else [{"role": "assistant", "content": text}]
