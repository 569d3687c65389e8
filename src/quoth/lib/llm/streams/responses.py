"""A Responses stream. Its last event holds the whole reply, so the others serve only to follow it."""

from typing import Any

from quoth.lib.llm.messages import Partial, Request, ToolCall
from quoth.lib.llm.streams.base import Stream, Text

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_SAID = ("response.output_text.delta", "response.function_call_arguments.delta")


class ResponsesStream(Stream):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # By their place in the output: each item as it was announced, and its text or arguments so far.
        self._items: dict[int, tuple[dict[str, Any], Text]] = {}
        self._finished_items: list[dict[str, Any]] = []
        self._reasoning = Text()
        self._response: dict[str, Any] = {}

    def _take(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "response.output_item.added", "output_index": int(at), "item": dict(item)}:
                self._items[at] = item, Text(item.get("arguments"))
            case {"type": "response.output_item.done", "item": dict(item)}:
                self._finished_items.append(item)
            case {"type": kind, "output_index": int(at), "delta": delta} if (
                kind in _SAID and at in self._items
            ):
                self._items[at][1].add(delta)
            case {"delta": delta}:
                self._reasoning.add(delta)
            case {"type": "error"}:
                self._fail({"error": event})
            case {"type": kind, "response": dict(response)} if kind in _ENDINGS:
                self._response, self.usage = response, response.get("usage")
                self.is_whole = self.has_ended = True
                if kind == "response.failed" and self.usage is None:
                    self._fail({"error": response.get("error") or {"code": "server_error"}})

    def _arrived(self) -> Partial:
        text, calls, reasoning = "", [], str(self._reasoning)
        for item, said in self._items.values():
            if item.get("type") == "function_call":
                calls.append(ToolCall(str(item.get("call_id", "")), str(item.get("name", "")), str(said)))
            elif item.get("phase") == "commentary":
                reasoning += str(said)
            else:
                text += str(said)
        return Partial(text, tuple(calls), reasoning)

    def _assembled(self) -> dict[str, Any]:
        # Some gateways do not repeat the items at the end.
        return self._response | {"output": self._response.get("output") or self._finished_items}
