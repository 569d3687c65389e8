"""Finding out whether a model works: by asking its server, and by one small real call."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

from quoth.base.errors import QuothError
from quoth.lib.llm.discovery import discover
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Request, System, ToolSchema, User
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.metering.chat import Chat
from quoth.platform.metering.gateway import Caller, Gateway

# Below this, the instructions and tool schemas leave little room for reading.
EXPLORE_WINDOW = 8192
TRIAL_OUTPUT_TOKENS = 1024

_WORD: dict[str, Any] = {
    "type": "object",
    "properties": {"word": {"type": "string"}},
    "required": ["word"],
    "additionalProperties": False,
}
_TOOL_CALL = Request(
    (System("Reply only by calling a tool."), User('Call echo with the word "quoth".')),
    (ToolSchema("echo", "Say a word back.", _WORD),),
)
_STRUCTURED = Request((System("Reply only with JSON."), User('Reply {"word": "quoth"}.')), schema=_WORD)
_RAISE_OLLAMA = "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""

    @classmethod
    def failing(cls, name: str, error: QuothError) -> "Check":
        return cls(name, "failed", error.message, error.remedy)


def inspect_model(gateway: Gateway, frozen: Frozen, answerer: str) -> list[Check]:
    """Without sending text or spending anything."""
    name = frozen.recipient.name
    try:
        model = frozen.unlocked(gateway.vault)
        served = discover(model, gateway.enquire)
    except QuothError as error:
        if error.code == "model_not_found" and frozen.model.profile.name == "ollama":
            error.remedy = f"Run `ollama pull {frozen.model.endpoint.model_id}`, or check --base-url."
        return [Check.failing("server", error)]
    if served.has_model is False:
        return [Check.failing("server", ModelFailure("model_not_found"))]
    checks = [Check("server", "ok", f"{model.endpoint.base_url} answers.")]
    if served.has_tools is False and answerer == "explore":
        remedy = f"Run `quoth model set {name} --answerer quick`."
        checks.append(Check("tools", "failed", "Its server says that it cannot call tools.", remedy))
    return [*checks, _window(frozen, served.context_window, answerer)]


def try_model(gateway: Gateway, caller: Caller, frozen: Frozen, answerer: str) -> list[Check]:
    """One tool call; then one for structured output, if the model needs that or could fall back on it."""
    if frozen.model.reasoning is None and frozen.model.profile.self_hosted:
        # A small model can ramble for minutes.
        limit = min(frozen.model.output_tokens, TRIAL_OUTPUT_TOKENS)
        frozen = replace(frozen, model=replace(frozen.model, max_output_tokens=limit))
    name, explores = frozen.recipient.name, answerer == "explore"
    try:
        chat = Chat(gateway, caller, frozen, purpose="test", retries=0)
        has_tools = _follows(chat, _TOOL_CALL)
        has_schema = None if has_tools and explores else _follows(chat, _STRUCTURED)
    except QuothError as error:
        return [Check.failing("call", error)]
    if not has_tools and not has_schema and not chat.has_answered:
        return [Check.failing("call", ModelFailure("model_refused"))]
    checks = []
    if has_tools:
        checks.append(Check("tools", "ok", "It called the tool as asked."))
    else:
        remedy = f"Run `quoth model set {name} --answerer quick`." if explores and has_schema else ""
        detail = "It did not call the tool as asked, which `explore` needs."
        checks.append(Check("tools", "failed" if explores else "warning", detail, remedy))
    if has_schema:
        checks.append(Check("structured output", "ok", "It replied in the JSON form that `quick` needs."))
    elif has_schema is False:
        remedy = f"Run `quoth model set {name} --answerer explore`." if has_tools else "Use another model."
        checks.append(
            Check("structured output", "failed", "It did not reply in the JSON form asked for.", remedy)
        )
    # The calls have shown that the server works, even if it will not describe itself.
    return checks + [check for check in inspect_model(gateway, frozen, answerer) if check.name == "window"]


def _follows(chat: Chat, request: Request) -> bool:
    try:
        reply = chat.complete(request)
    except ModelFailure as failure:
        if failure.code != "model_refused":
            raise
        return False
    if reply is None or {call.name for call in reply.calls} != {tool.name for tool in request.tools}:
        return False
    try:
        given = json.loads(reply.calls[0].arguments if reply.calls else reply.text)
    except (ValueError, RecursionError):
        return False
    return isinstance(given, dict) and isinstance(given.get("word"), str)


def _window(frozen: Frozen, served: int | None, answerer: str) -> Check:
    name, assumed = frozen.recipient.name, frozen.model.context_window
    is_ollama = frozen.model.profile.name == "ollama"

    def setting(tokens: int) -> str:
        return f"`quoth model set {name} --context-window {tokens}`"

    if served is not None and served < assumed:
        detail = f"Quoth assumes {assumed:,} tokens, but the server runs it with {served:,}."
        if is_ollama:
            detail += " Past that, Ollama drops messages without saying so."
        restart = f", or start Ollama with OLLAMA_CONTEXT_LENGTH={assumed}" if is_ollama else ""
        return Check("window", "failed", detail, f"Run {setting(served)}{restart}.")
    if served is not None and served > assumed and frozen.model.profile.self_hosted:
        detail = f"Quoth uses {assumed:,} of the {served:,} tokens that the server allows."
        return Check("window", "warning", detail, f"Run {setting(served)}.")
    if assumed < EXPLORE_WINDOW and (is_ollama or answerer == "explore"):
        detail = f"{assumed:,} tokens leave little room for reading."
        if is_ollama:
            detail += " Ollama's default on most machines is 4,096."
        first = _RAISE_OLLAMA if is_ollama else "Raise it on the server"
        return Check("window", "warning", detail, f"{first}, then run {setting(32_768)}.")
    if served is None and is_ollama:
        detail = f"Quoth assumes {assumed:,} tokens; Ollama's default is 4,096 unless OLLAMA_CONTEXT_LENGTH is set."
        return Check("window", "warning", detail, f"`quoth model test {name}` loads it and finds out.")
    return Check("window", "ok", f"{assumed:,} tokens{'' if served else ', as configured'}.")
