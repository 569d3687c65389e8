"""What each kind of server accepts and how it departs from the standard, as data."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from quoth.base.errors import InvalidInput

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_EFFORTS = ("low", "medium", "high")
# Reasoning counts as output. By level: how many times the profile's limit a reply gets, in what part of the window.
_OUTPUT_ROOM = {"medium": (1.5, 5), "high": (2, 4), "xhigh": (4, 3), "max": (4, 3)}
# Every current model that reasons can write this many.
_MOST_OUTPUT_TOKENS = 64_000


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    base_url: str | None
    # Assumed when `quoth model add` is not told.
    context_window: int
    max_output_tokens: int
    wire: Literal["chat", "responses", "messages", "vertex"] = "chat"
    # Added to a base URL that lacks it.
    base_path: str = ""
    # For a profile without a usual address: what one looks like, and a pattern that it must match.
    address_form: str = ""
    address_pattern: str = ""
    # Whose credentials it can sign in with, in place of a key.
    cloud: Literal["aws", "google", "entra"] | None = None
    lists_models: bool = True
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
    # Sent no temperature, it takes the model's or its operator's. Ollama's /v1 takes 1.
    keeps_model_sampling: bool = True
    # With the last two, the schema goes in the prompt.
    structured_output: Literal["json_schema", "json_object", "prompt"] = "json_schema"
    # Left out of a structured-output schema, because the server refuses them.
    refused_keywords: tuple[str, ...] = ()
    # A pattern for the model ids whose prompts are cached only when the request asks.
    asks_for_cache: str | None = None
    # Asked once in a request, it marks the last block itself.
    places_cache_marker: bool = True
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
    levels_with_tools={
        r"gpt-5\.[45]": (None, "none"),
        r"gpt-5\.[6-9]|gpt-[6-9]": ("none",),
        r"gpt-6(\.\d+)?-astra": (),
    },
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
_ANTHROPIC = Profile(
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
    plain_models=r"(.*\.)?claude-(3|[a-z]+-4(-[015]\b|[-@]2025|$))",
)
_CLAUDE_IN_A_CLOUD = replace(
    _ANTHROPIC, base_url=None, usual_key_variable=None, places_cache_marker=False, lists_models=False
)
_SELF_HOSTED = Profile(
    "vllm",
    "http://localhost:8000/v1",
    context_window=32_768,
    max_output_tokens=8192,
    base_path="/v1",
    self_hosted=True,
    fields_with_tools={"tool_choice": "required", "parallel_tool_calls": True},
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
            address_form="https://NAME.openai.azure.com",
            cloud="entra",
            usual_key_variable="AZURE_OPENAI_API_KEY",
        ),
        _ANTHROPIC,
        replace(
            _CLAUDE_IN_A_CLOUD,
            name="bedrock",
            base_path="/anthropic/v1",
            address_form="https://bedrock-mantle.REGION.api.aws",
            # Its older address speaks another protocol.
            address_pattern=r"(?!https://bedrock-runtime)",
            cloud="aws",
            usual_key_variable="AWS_BEARER_TOKEN_BEDROCK",
            # It refuses `output_config.format` for most models.
            structured_output="prompt",
        ),
        replace(
            _CLAUDE_IN_A_CLOUD,
            name="vertex",
            wire="vertex",
            base_path="",
            address_form="https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global",
            address_pattern=r".*/projects/[^/]+/locations/[^/]+$",
            cloud="google",
            # Organisations have structured output switched off until a policy allows it.
            structured_output="prompt",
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
            keeps_model_sampling=False,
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
    # The operator's own.
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # The cloud to sign in to, if it has no key.
    cloud: str | None = None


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
    # True once a reply has shown it, where neither its id nor its level did.
    thinks: bool = False

    @property
    def output_tokens(self) -> int:
        times, part = _OUTPUT_ROOM.get(self.reasoning or "", (1, 5))
        usual = min(
            int(self.profile.max_output_tokens * times), self.context_window // part, _MOST_OUTPUT_TOKENS
        )
        return self.max_output_tokens or usual
