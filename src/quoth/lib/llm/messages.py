"""Requests and replies, in no provider's format."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class System:
    text: str


@dataclass(frozen=True, slots=True)
class User:
    text: str


@dataclass(frozen=True, slots=True)
class Assistant:
    text: str
    calls: tuple[ToolCall, ...] = ()
    # The message as its provider wants it back, with its reasoning untouched.
    replay: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    text: str


Message = System | User | Assistant | ToolResult


@dataclass(frozen=True, slots=True)
class ToolSchema:
    """What a model is told about a tool."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """With tools the reply may call some; with a schema it must be JSON of that shape."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSchema, ...] = ()
    schema: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Partial:
    """A reply so far. Its last call's arguments may be unfinished, and nothing in it has been checked."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    # All other output that has arrived. It is charged for, and never shown.
    reasoning: str = ""

    @property
    def output(self) -> str:
        return "".join([self.reasoning, self.text, *(call.name + call.arguments for call in self.calls)])
