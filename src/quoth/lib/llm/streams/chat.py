"""A Chat Completions stream."""

import json
from dataclasses import dataclass, field
from typing import Any

from quoth.lib.llm.messages import Partial, Request, ToolCall
from quoth.lib.llm.streams.base import Stream, Text, objects_in
from quoth.lib.llm.unwrapping import parts_of

_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")
# OpenRouter's and LiteLLM's lists of signed reasoning.
_BLOCK_FIELDS = ("reasoning_details", "thinking_blocks")
_BLOCK_TEXTS = {"reasoning.text": "text", "reasoning.summary": "summary", "thinking": "thinking"}


class ChatStream(Stream):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._id: Any = None
        self._finish: Any = None
        self._texts: dict[str, Text] = {}
        self._blocks: dict[str, list[dict[str, Any]]] = {}
        self._thinking_parts = Text()
        self._other_fields: dict[str, Any] = {"role": "assistant", "content": None}
        self._calls = _Calls()

    def _take(self, event: dict[str, Any]) -> None:
        # Azure opens with an event that has an empty id and no choices.
        self._id = self._id or event.get("id") or None
        for choice in objects_in(event.get("choices")):
            if choice.get("index"):
                self._is_garbled = True
            if isinstance(delta := choice.get("delta"), dict):
                self._take_delta(delta)
            if choice.get("finish_reason") == "error":
                self._fail(event)
            elif choice.get("finish_reason") and self._finish not in ("length", "content_filter"):
                self._finish, self.is_whole = choice["finish_reason"], True

    def _take_delta(self, delta: dict[str, Any]) -> None:
        if isinstance(delta.get("content"), list) and (parts := parts_of(delta["content"])):
            delta = delta | {"content": parts.text, "refusal": parts.refusal}
            self._thinking_parts.add(parts.thinking)
        for name in _TEXT_FIELDS:
            if isinstance(delta.get(name), str):
                self._texts.setdefault(name, Text()).add(delta[name])
        if not isinstance(delta.get("content"), str | None):
            self._is_garbled = True
        for name in _BLOCK_FIELDS:
            for fragment in objects_in(delta.get(name)):
                _merge_block(self._blocks.setdefault(name, []), fragment)
        self._other_fields |= {name: delta[name] for name in ("role", "extra_content") if delta.get(name)}
        for fragment in objects_in(delta.get("tool_calls")):
            self._calls.add(fragment)

    def _done(self) -> None:
        super()._done()
        # Some servers give no reason for finishing, only this mark.
        if self.began and not self.is_whole:
            self._finish, self.is_whole = "tool_calls" if self._calls.all else "stop", True

    def _arrived(self) -> Partial:
        text, refusal, *reasonings = (str(self._texts.get(name, "")) for name in _TEXT_FIELDS)
        calls = tuple(ToolCall(call.id, call.name, str(call.arguments)) for call in self._calls.all)
        # A server may send the same reasoning under both names.
        return Partial(text, calls, max(*reasonings, str(self._thinking_parts), key=len) + refusal)

    def _assembled(self) -> dict[str, Any]:
        message = self._other_fields | {name: str(text) for name, text in self._texts.items()}
        for name, blocks in self._blocks.items():
            message[name] = [{k: str(v) if isinstance(v, Text) else v for k, v in b.items()} for b in blocks]
        if self._calls.all:
            message["tool_calls"] = [call.whole() for call in self._calls.all]
        return {"id": self._id, "choices": [{"index": 0, "finish_reason": self._finish, "message": message}]}


def _merge_block(blocks: list[dict[str, Any]], fragment: dict[str, Any]) -> None:
    """A signature comes last and covers its block's whole text, so the pieces must go back as one."""
    name = _BLOCK_TEXTS.get(str(fragment.get("type")))
    last = blocks[-1] if blocks else {}
    if name is None:
        blocks.append(fragment)
    elif last.get("signature") or any(last.get(key) != fragment.get(key) for key in ("type", "index")):
        blocks.append(fragment | {name: Text(fragment.get(name))})
    else:
        is_repeated = fragment.get("signature") and fragment.get(name) == str(last[name])
        if not is_repeated:
            last[name].add(fragment.get(name))
        last |= {key: value for key, value in fragment.items() if key != name and value}


@dataclass(slots=True)
class _Call:
    id: str = ""
    name: str = ""
    arguments: Text = field(default_factory=Text)
    other_fields: dict[str, Any] = field(default_factory=dict)
    was_named_again: bool = False

    def whole(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": str(self.arguments)}
        return {"id": self.id, "type": "function", **self.other_fields, "function": function}

    def has_all_arguments(self) -> bool:
        try:
            json.loads(str(self.arguments))
        except (ValueError, RecursionError):
            return False
        return True


class _Calls:
    """Sorts fragments into calls. An index should tell them apart, but some servers give all the same, or none."""

    def __init__(self) -> None:
        self.all: list[_Call] = []
        # The latest call by its index and id, and by its index alone under the id "".
        self._latest: dict[tuple[str, str], _Call] = {}

    def add(self, fragment: dict[str, Any]) -> None:
        function = fragment["function"] if isinstance(fragment.get("function"), dict) else {}
        index, call_id = str(fragment.get("index") or 0), str(fragment.get("id") or "")
        name, arguments = str(function.get("name") or ""), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        call = self._latest.get((index, call_id)) or self._latest.get((index, ""))
        if call is None:
            self.all.append(call := _Call())
        elif _begins_another(call, call_id, name, arguments):
            self.all.append(call := _Call(name=name or call.name))
        elif name and name == call.name:
            call.was_named_again = True
        call.id = call.id or call_id
        if name != call.name:
            call.name += name
        call.arguments.add(arguments)
        call.other_fields |= {key: fragment[key] for key in ("type", "extra_content") if fragment.get(key)}
        self._latest[index, ""] = self._latest[index, call.id] = call


def _begins_another(call: _Call, call_id: str, name: str, arguments: str) -> bool:
    if name and call.name:
        if call_id and call.id and call_id != call.id:
            return True
        # Before any arguments, and without an id, another name is the rest of this one.
        if name != call.name:
            return bool(call_id or call.arguments)
    # Some servers repeat the id and name in every fragment, so only a second object shows a second call.
    is_named = bool(name) or call.was_named_again
    return is_named and arguments.lstrip().startswith("{") and call.has_all_arguments()
