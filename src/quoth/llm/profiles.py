"""What each kind of server accepts and how it departs from the standard, as data."""

from dataclasses import dataclass, field
from typing import Any, Literal

from quoth.errors import InvalidInput

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    base_url: str | None
    # Assumed when `quoth model add` is not told.
    context_window: int
    max_output_tokens: int
    output_limit_field: str = "max_tokens"
    fields: dict[str, Any] = field(default_factory=dict)
    fields_with_tools: dict[str, Any] = field(default_factory=dict)
    fields_with_schema: dict[str, Any] = field(default_factory=dict)
    structured_output: Literal["json_schema", "json_object"] = "json_schema"
    reasoning_levels: tuple[str, ...] = ()
    default_reasoning: str | None = None
    # Message fields that go back to the server exactly as they came.
    replayed_fields: tuple[str, ...] = ("reasoning_content", "reasoning")
    needs_reasoning_content: bool = False
    # Quirks, put right before a reply is validated.
    stop_may_carry_calls: bool = True
    arguments_may_be_objects: bool = False
    ids_may_be_unusable: bool = False


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "openai",
            "https://api.openai.com/v1",
            context_window=128_000,
            max_output_tokens=16_384,
            output_limit_field="max_completion_tokens",
            fields={"store": False, "n": 1},
            fields_with_tools={"tool_choice": "required", "parallel_tool_calls": True},
            reasoning_levels=_EFFORTS,
        ),
        Profile(
            "deepseek",
            "https://api.deepseek.com",
            context_window=128_000,
            max_output_tokens=32_768,
            structured_output="json_object",
            # It turns "medium" into "high", so that level would not mean what it says.
            reasoning_levels=("low", "high", "max"),
            default_reasoning="high",
            replayed_fields=("reasoning_content",),
            needs_reasoning_content=True,
            stop_may_carry_calls=False,
        ),
        Profile(
            "ollama",
            "http://localhost:11434/v1",
            # Ollama's own default on most machines. Past it, it drops messages without saying so.
            context_window=4096,
            max_output_tokens=8192,
            fields_with_schema={"temperature": 0},
            reasoning_levels=("none", "low", "medium", "high"),
            arguments_may_be_objects=True,
            ids_may_be_unusable=True,
        ),
        Profile(
            "compatible",
            None,
            context_window=32_768,
            max_output_tokens=8192,
            fields_with_tools={"tool_choice": "required"},
            reasoning_levels=_EFFORTS,
            replayed_fields=("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"),
            arguments_may_be_objects=True,
            ids_may_be_unusable=True,
        ),
    )
}


def find_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InvalidInput(
            f"There is no profile {name!r}.",
            f"Choose one of: {', '.join(PROFILES)}.",
            code="model_unavailable",
        )
    return PROFILES[name]


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str
    model_id: str
    key: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class ChatModel:
    """Everything that shapes a request, frozen for one attempt."""

    endpoint: Endpoint
    profile: Profile
    context_window: int
    reasoning: str | None

    @property
    def output_tokens(self) -> int:
        return min(self.profile.max_output_tokens, self.context_window // 5)
