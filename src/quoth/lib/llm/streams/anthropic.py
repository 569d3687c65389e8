"""An Anthropic Messages stream."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from quoth.lib.llm.messages import Partial, Request, ToolCall
from quoth.lib.llm.streams.base import Stream, Text

_GROWING = ("text", "thinking", "signature", "partial_json")


class _Block:
    def __init__(self, start: dict[str, Any]) -> None:
        self.start = start
        self.texts = defaultdict(Text, {name: Text(start[name]) for name in _GROWING if name in start})

    def said(self, name: str) -> str:
        return str(self.texts.get(name, ""))

    def whole(self) -> dict[str, Any]:
        block = self.start | {name: str(text) for name, text in self.texts.items()}
        if arguments := block.pop("partial_json", "").strip():
            block["input"] = arguments
            # Arguments that were cut off stay text, which no one takes for a call.
            with suppress(ValueError, RecursionError):
                block["input"] = json.loads(arguments)
        return block


class AnthropicStream(Stream):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._message: dict[str, Any] = {}
        self._blocks: dict[int, _Block] = {}

    def _take(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message_start", "message": dict(message)}:
                self._message, self.usage = message, message.get("usage")
            case {"type": "content_block_start", "index": int(at), "content_block": dict(block)}:
                self._blocks[at] = _Block(block)
            case {"type": "content_block_delta", "index": int(at), "delta": dict(delta)} if (
                at in self._blocks
            ):
                for name in delta.keys() & _GROWING:
                    self._blocks[at].texts[name].add(delta[name])
            case {"type": "content_block_delta"}:
                self._is_garbled = True
            case {"type": "message_delta", "delta": dict(delta)}:
                self._message |= delta
                self.is_whole = bool(self._message.get("stop_reason"))
            case {"type": "message_stop"}:
                self.has_ended = True

    def _count(self, usage: Any) -> None:
        """Later counts are totals, and leave out or null those that have not changed."""
        if isinstance(usage, dict) and isinstance(self.usage, dict):
            usage = self.usage | {name: count for name, count in usage.items() if count is not None}
        self.usage = usage

    def _arrived(self) -> Partial:
        blocks = self._blocks.values()
        calls = (
            ToolCall(
                str(block.start.get("id", "")), str(block.start.get("name", "")), block.said("partial_json")
            )
            for block in blocks
            if block.start.get("type") == "tool_use"
        )
        text, thinking = ("".join(block.said(name) for block in blocks) for name in ("text", "thinking"))
        return Partial(text, tuple(calls), thinking)

    def _assembled(self) -> dict[str, Any]:
        return self._message | {"content": [block.whole() for block in self._blocks.values()]}
