"""What a server says about its models, asked without sending it any text."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.profiles import ChatModel, Endpoint

# An endpoint, a path and a body to post (or None to get), to the reply's JSON.
Fetch = Callable[[Endpoint, str, dict[str, Any] | None], Any]


@dataclass(frozen=True, slots=True)
class Served:
    """Each is None if the server does not say."""

    has_model: bool | None = None
    context_window: int | None = None
    has_tools: bool | None = None


def discover(model: ChatModel, fetch: Fetch) -> Served:
    endpoint = model.endpoint
    if model.profile.name == "ollama":
        return _ollama(endpoint, fetch)
    if model.profile.name == "llama-cpp":
        match fetch(_root(endpoint), "/props", None):
            case {"default_generation_settings": {"n_ctx": int(window)}} if window:
                return Served(True, window)
    try:
        listing = fetch(endpoint, "/models", None)
    except ModelFailure as failure:
        # Without a listing, all that can be learnt is that the server is there and that Quoth has credentials.
        is_barred = not model.profile.lists_models and failure.code in (
            "model_key_rejected",
            "model_access_denied",
        )
        if is_barred or failure.code in ("model_not_found", "model_refused"):
            return Served()
        raise
    for entry in _entries(listing, "data"):
        if entry.get("id") in (endpoint.model_id, f"models/{endpoint.model_id}"):
            return Served(True, _window_in(entry))
    if model.profile.name == "anthropic":
        with suppress(ModelFailure):
            entry = fetch(endpoint, f"/models/{quote(endpoint.model_id, safe='')}", None)
            return Served(True, _window_in(entry)) if isinstance(entry, dict) else Served()
    # Hosted listings leave out aliases, deployments and later pages.
    return Served(False if model.profile.name == "vllm" else None)


def loaded_window(endpoint: Endpoint, fetch: Fetch) -> int | None:
    """Ollama shows the window that a model really runs with only while it is loaded."""
    for entry in _entries(fetch(_root(endpoint), "/api/ps", None), "models"):
        window = entry.get("context_length")
        if entry.get("name") in (endpoint.model_id, f"{endpoint.model_id}:latest") and type(window) is int:
            return window
    return None


def _window_in(entry: dict[str, Any]) -> int | None:
    # As vLLM, OpenRouter, Anthropic, Groq and Mistral name it.
    names = ("max_model_len", "context_length", "max_input_tokens", "context_window", "max_context_length")
    return next((size for size in map(entry.get, names) if type(size) is int and size > 0), None)


def _ollama(endpoint: Endpoint, fetch: Fetch) -> Served:
    shown = fetch(_root(endpoint), "/api/show", {"model": endpoint.model_id})
    capabilities = shown.get("capabilities") if isinstance(shown, dict) else None
    has_tools = "tools" in capabilities if isinstance(capabilities, list) else None
    return Served(True, loaded_window(endpoint, fetch), has_tools)


def _root(endpoint: Endpoint) -> Endpoint:
    return replace(endpoint, base_url=endpoint.base_url.removesuffix("/v1"))


def _entries(body: Any, name: str) -> list[dict[str, Any]]:
    entries = body.get(name) if isinstance(body, dict) else None
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
