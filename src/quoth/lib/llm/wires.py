"""The three wire formats, by the name that a profile gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from quoth.lib.llm import anthropic_messages, chat_completions, responses
from quoth.lib.llm.messages import Assistant, Request
from quoth.lib.llm.profiles import ChatModel, Profile
from quoth.lib.llm.streams.anthropic import AnthropicStream
from quoth.lib.llm.streams.base import Stream
from quoth.lib.llm.streams.chat import ChatStream
from quoth.lib.llm.streams.responses import ResponsesStream


@dataclass(frozen=True, slots=True)
class Wire:
    path: str
    encode: Callable[[ChatModel, Request], dict[str, Any]]
    decode: Callable[[Profile, Request, Any], Assistant | None]
    stream: Callable[[Request], Stream]


WIRES = {
    "chat": Wire("/chat/completions", chat_completions.encode, chat_completions.decode, ChatStream),
    "responses": Wire("/responses", responses.encode, responses.decode, ResponsesStream),
    "messages": Wire("/messages", anthropic_messages.encode, anthropic_messages.decode, AnthropicStream),
}
