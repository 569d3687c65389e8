"""The wire formats, by the name that a profile gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from quoth.lib.llm import anthropic_messages, chat_completions, responses
from quoth.lib.llm.arguments import as_meant
from quoth.lib.llm.messages import Assistant, Request
from quoth.lib.llm.profiles import ChatModel, Profile
from quoth.lib.llm.streams.anthropic import AnthropicStream
from quoth.lib.llm.streams.base import Stream
from quoth.lib.llm.streams.chat import ChatStream
from quoth.lib.llm.streams.responses import ResponsesStream
from quoth.lib.llm.unwrapping import unwrapped


@dataclass(frozen=True, slots=True)
class Wire:
    path: Callable[[ChatModel], str]
    encode: Callable[[ChatModel, Request], dict[str, Any]]
    parse: Callable[[Profile, Request, Any], Assistant | None]
    stream: Callable[[Request], Stream]

    def decode(self, profile: Profile, request: Request, body: Any) -> Assistant | None:
        """The reply as it was meant, or None if it breaks the contract. Raises if it was cut off or declined."""
        if (reply := self.parse(profile, request, body)) is None:
            return None
        schemas = {tool.name: tool.parameters for tool in request.tools}
        calls = tuple(
            replace(call, arguments=as_meant(call.arguments, schemas.get(call.name, {})))
            for call in reply.calls
        )
        text = unwrapped(reply.text, is_json=request.schema is not None)
        return replace(reply, text=text, calls=calls) if text or calls else None


def _vertex_path(model: ChatModel) -> str:
    method = "streamRawPredict" if model.streams else "rawPredict"
    return f"/publishers/anthropic/models/{quote(model.endpoint.model_id, safe='@')}:{method}"


def _encode_for_vertex(model: ChatModel, request: Request) -> dict[str, Any]:
    """Messages, with the model in the path and the version in the body."""
    body = anthropic_messages.encode(model, request)
    del body["model"]
    return body | {"anthropic_version": "vertex-2023-10-16"}


WIRES = {
    "chat": Wire(lambda _: "/chat/completions", chat_completions.encode, chat_completions.decode, ChatStream),
    "responses": Wire(lambda _: "/responses", responses.encode, responses.decode, ResponsesStream),
    "messages": Wire(
        lambda _: "/messages", anthropic_messages.encode, anthropic_messages.decode, AnthropicStream
    ),
    "vertex": Wire(_vertex_path, _encode_for_vertex, anthropic_messages.decode, AnthropicStream),
}
