"""What the three kinds of stream share."""

import json
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from quoth.lib.llm.messages import Partial, Request
from quoth.lib.llm.unwrapping import unwrapped


class Text:
    """Text that arrives in pieces."""

    def __init__(self, start: object = "") -> None:
        self._pieces: list[str] = []
        self.add(start)

    def add(self, piece: object) -> None:
        if piece and isinstance(piece, str):
            self._pieces.append(piece)

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def __str__(self) -> str:
        if len(self._pieces) > 1:
            # A server that counts in UTF-16 can send the two halves of one character apart.
            halves = "".join(self._pieces).encode("utf-16", "surrogatepass")
            self._pieces = [halves.decode("utf-16", "surrogatepass")]
        return "".join(self._pieces)


class Stream(ABC):
    """One reply, fed its events in order. However it ends, it can say what had arrived."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._is_garbled = False
        self.began = False
        # All of the reply has come, though its usage may still follow.
        self.is_whole = False
        # Nothing more will come.
        self.has_ended = False
        # The provider's own counts so far.
        self.usage: Any = None
        # The event in which the provider gave up.
        self.error: dict[str, Any] | None = None

    def add(self, data: str) -> None:
        """Take one event's data."""
        if self.has_ended:
            return
        if data.strip() == "[DONE]":
            self._done()
        # Some gateways keep a connection open with events that are empty, or a word.
        if not data.lstrip().startswith("{"):
            return
        self.began = True
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            self._is_garbled = True
            return
        if event.get("usage") is not None:
            self._count(event["usage"])
        if event.get("error"):
            self._fail(event)
        else:
            self._take(event)

    def so_far(self) -> Partial:
        arrived = self._arrived()
        text = unwrapped(arrived.text, is_json=self._request.schema is not None)
        wrapping = arrived.text.replace(text, "", 1)
        return replace(arrived, text=text, reasoning=arrived.reasoning + wrapping)

    def body(self) -> dict[str, Any]:
        """The whole reply. With a piece missing, only its usage can be trusted."""
        return {**({} if self._is_garbled else self._assembled()), "usage": self.usage}

    def _fail(self, event: dict[str, Any]) -> None:
        self.error, self.has_ended = event, True

    def _count(self, usage: Any) -> None:
        self.usage = usage

    def _done(self) -> None:
        self.has_ended = True

    @abstractmethod
    def _take(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def _arrived(self) -> Partial: ...

    @abstractmethod
    def _assembled(self) -> dict[str, Any]: ...


def objects_in(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
