"""How large a request is: exact enough in bytes, and an overestimate in tokens."""

import json
import math
import string
from dataclasses import dataclass

from quoth.lib.llm.messages import Assistant, Message, Request
from quoth.lib.llm.profiles import ChatModel

MAX_CONTEXT_BYTES = 2 * 1024 * 1024

_WORDY = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))


@dataclass(frozen=True, slots=True)
class Size:
    bytes: int = 0
    tokens: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.bytes + other.bytes, self.tokens + other.tokens)

    def __sub__(self, other: "Size") -> "Size":
        return Size(self.bytes - other.bytes, self.tokens - other.tokens)

    def scaled(self, factor: float) -> "Size":
        return Size(int(self.bytes * factor), int(self.tokens * factor))

    def capped(self, limit: "Size") -> "Size":
        return Size(min(self.bytes, limit.bytes), min(self.tokens, limit.tokens))

    def fits(self, room: "Size") -> bool:
        return self.bytes <= room.bytes and self.tokens <= room.tokens


# The role, the call id's field and a chat template's framing.
_PER_MESSAGE = Size(64, 12)


def text_size(text: str) -> Size:
    data = text.encode(errors="replace")
    non_ascii = len(data.translate(None, _ASCII))
    symbols = len(data.translate(None, _WORDY)) - non_ascii
    # Many tokenizers give each digit a token, and a rare character as many as it has bytes.
    tokens = (len(data) - symbols - non_ascii) / 3.6 + symbols * 0.9 + non_ascii * 0.7
    return Size(len(json.dumps(text, ensure_ascii=False).encode(errors="replace")), math.ceil(tokens))


def message_size(message: Message) -> Size:
    if isinstance(message, Assistant) and message.replay:
        return _PER_MESSAGE + text_size(json.dumps(message.replay, ensure_ascii=False))
    return _PER_MESSAGE + text_size(message.text) + text_size(getattr(message, "call_id", ""))


def request_size(request: Request) -> Size:
    schemas = [[tool.name, tool.description, tool.parameters] for tool in request.tools]
    fixed = text_size(json.dumps([schemas, request.schema], separators=(",", ":")))
    return sum(map(message_size, request.messages), fixed + _PER_MESSAGE.scaled(len(schemas) + 4))


def capacity(model: ChatModel) -> Size:
    """The largest request that leaves the model room to reply."""
    margin = min(1024, model.context_window // 32)
    return Size(MAX_CONTEXT_BYTES, model.context_window - model.output_tokens - margin)
