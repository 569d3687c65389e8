"""What each kind of server accepts and how it departs from the standard, as data."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from quoth.base.errors import InvalidInput

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_EFFORTS = ("low", "medium", "high")


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    base_url: str | None
    # Assumed when `quoth model add` is not told.
    context_window: int
    max_output_tokens: int
    wire: Literal["chat", "responses", "messages"] = "chat"
    # Added to a base URL that lacks it.
    base_path: str = ""
    # Where people usually keep the key. It is only ever suggested, never read unasked.
    usual_key_variable: str | None = None
    # Such a server runs the model itself, and passes nothing on.
    self_hosted: bool = False
    # Past this many tokens it may drop messages without saying so, depending on how it was started.
    may_truncate_past: int | None = None
    # What writing to the prompt cache costs, as a percentage of the input price.
    cache_write_percent: int = 100

    output_limit_field: str = "max_tokens"
    fields: dict[str, Any] = field(default_factory=dict)
    fields_with_tools: dict[str, Any] = field(default_factory=dict)
    fields_with_schema: dict[str, Any] = field(default_factory=dict)
    structured_output: Literal["json_schema", "json_object"] = "json_schema"
    # Left out of a structured-output schema, because the server refuses them.
    refused_keywords: tuple[str, ...] = ()
    # A pattern for the model ids whose prompts are cached only when the request asks.
    asks_for_cache: str | None = None
    # Many chat templates refuse two user messages in a row.
    merges_user_messages: bool = False

    # Only levels that reach the model as themselves. Each model takes a subset.
    reasoning_levels: tuple[str, ...] = ()
    usual_levels: tuple[str, ...] = _USUAL_EFFORTS
    default_reasoning: str | None = None
    reasoning_as_object: bool = False
    # A pattern for the model ids that refuse any reasoning level.
    plain_models: str | None = None
    # By pattern of model id, the only levels at which tools are accepted. None is "no level sent".
    levels_with_tools: dict[str, tuple[str | None, ...]] = field(default_factory=dict)

    # Message fields that go back to the server exactly as they came.
    replayed_fields: tuple[str, ...] = ("reasoning_content", "reasoning")
    needs_reasoning_content: bool = False
    # Quirks, put right before a reply is validated.
    stop_may_carry_calls: bool = True
    arguments_may_be_objects: bool = False
    ids_may_be_unusable: bool = False


_OPENAI = Profile(
    "openai",
    "https://api.openai.com/v1",
    context_window=128_000,
    max_output_tokens=16_384,
    usual_key_variable="OPENAI_API_KEY",
    cache_write_percent=125,
    output_limit_field="max_completion_tokens",
    fields={"store": False, "n": 1},
    fields_with_tools={"tool_choice": "required", "parallel_tool_calls": True},
    refused_keywords=("minLength", "maxLength", "uniqueItems", "propertyNames"),
    reasoning_levels=EFFORTS,
    plain_models=r"gpt-[34]",
    levels_with_tools={r"gpt-5\.[45]": (None, "none"), r"gpt-5\.6": ("none",), r"gpt-6-astra": ()},
)
_RESPONSES = replace(
    _OPENAI,
    name="openai-responses",
    wire="responses",
    output_limit_field="max_output_tokens",
    fields={"store": False},
    default_reasoning="medium",
    levels_with_tools={},
)
_SELF_HOSTED = Profile(
    "vllm",
    "http://localhost:8000/v1",
    context_window=32_768,
    max_output_tokens=8192,
    base_path="/v1",
    self_hosted=True,
    fields_with_tools={"tool_choice": "required", "parallel_tool_calls": True},
    fields_with_schema={"temperature": 0},
    merges_user_messages=True,
    reasoning_levels=EFFORTS,
    arguments_may_be_objects=True,
    ids_may_be_unusable=True,
)

PROFILES = {
    profile.name: profile
    for profile in (
        _OPENAI,
        _RESPONSES,
        replace(
            _RESPONSES,
            name="azure",
            base_url=None,
            base_path="/openai/v1",
            usual_key_variable="AZURE_OPENAI_API_KEY",
        ),
        Profile(
            "anthropic",
            "https://api.anthropic.com/v1",
            context_window=200_000,
            max_output_tokens=16_384,
            wire="messages",
            base_path="/v1",
            usual_key_variable="ANTHROPIC_API_KEY",
            cache_write_percent=125,
            # No tool_choice: forcing a call is refused while thinking, and always by the newest models.
            refused_keywords=(
                *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
                *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
            ),
            asks_for_cache="",
            reasoning_levels=("low", "medium", "high", "xhigh", "max"),
            default_reasoning="medium",
            # Adaptive thinking came with Claude 4.6.
            plain_models=r"claude-3|claude-[a-z]+-4-([015]\b|2025)",
        ),
        Profile(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            context_window=1_000_000,
            max_output_tokens=32_768,
            usual_key_variable="GEMINI_API_KEY",
            refused_keywords=("const", "$schema", "propertyNames"),
            reasoning_levels=("minimal", "low", "medium", "high"),
            replayed_fields=("extra_content",),
            ids_may_be_unusable=True,
        ),
        Profile(
            "deepseek",
            "https://api.deepseek.com",
            context_window=128_000,
            max_output_tokens=32_768,
            usual_key_variable="DEEPSEEK_API_KEY",
            structured_output="json_object",
            # It turns "medium" into "high", so that level would not mean what it says.
            reasoning_levels=("low", "high", "max"),
            usual_levels=("low", "high", "max"),
            default_reasoning="high",
            replayed_fields=("reasoning_content",),
            needs_reasoning_content=True,
            stop_may_carry_calls=False,
        ),
        Profile(
            "openrouter",
            "https://openrouter.ai/api/v1",
            context_window=128_000,
            max_output_tokens=16_384,
            usual_key_variable="OPENROUTER_API_KEY",
            cache_write_percent=125,
            # Left alone, it may pick a route that ignores a parameter, and cut the middle out of a long prompt.
            # No tool_choice: some routes have none, and forcing a call turns Claude's reasoning off.
            fields={
                "provider": {"require_parameters": True},
                "plugins": [{"id": "context-compression", "enabled": False}],
            },
            refused_keywords=("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
            asks_for_cache="anthropic/",
            reasoning_levels=EFFORTS,
            reasoning_as_object=True,
            replayed_fields=("reasoning", "reasoning_details"),
            ids_may_be_unusable=True,
        ),
        replace(
            _SELF_HOSTED,
            name="ollama",
            base_url="http://localhost:11434/v1",
            # Ollama's own default on most machines.
            context_window=4096,
            may_truncate_past=4096,
            fields_with_tools={},
            merges_user_messages=False,
            reasoning_levels=("none", "low", "medium", "high"),
        ),
        _SELF_HOSTED,
        replace(_SELF_HOSTED, name="llama-cpp", base_url="http://localhost:8080/v1", context_window=8192),
        Profile(
            "compatible",
            None,
            context_window=32_768,
            max_output_tokens=8192,
            fields_with_tools={"tool_choice": "required"},
            reasoning_levels=EFFORTS,
            replayed_fields=("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"),
            arguments_may_be_objects=True,
            ids_may_be_unusable=True,
        ),
    )
}

# What PROVIDER stands for in PROVIDER/MODEL, where that is not the profile of the same name.
PROVIDERS = {"openai": "openai-responses", "google": "gemini", "llama.cpp": "llama-cpp"}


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
    wire: str = "chat"
    # On the operator's own machines.
    local: bool = False


@dataclass(frozen=True, slots=True)
class ChatModel:
    """Everything that shapes a request, frozen for one attempt."""

    endpoint: Endpoint
    profile: Profile
    context_window: int
    reasoning: str | None
    max_output_tokens: int | None = None
    # False once its server has refused to.
    streams: bool = True

    @property
    def output_tokens(self) -> int:
        return self.max_output_tokens or min(self.profile.max_output_tokens, self.context_window // 5)
