"""Strict stand-ins for each provider: they refuse what the real one refuses, and reply in its own dialect.

Requests are checked against the SDKs' parameter types, and replies against their response types.
"""

import collections.abc
import hashlib
import hmac
import json
import re
import types
import typing
from dataclasses import dataclass
from itertools import count, pairwise

import typing_extensions
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.support.model_server import Http, ModelServer, Streamed, completion

KEY = "sk-test-4f1c9a"
_numbers = count(1)


@dataclass
class Ended:
    """A step whose reply ends badly. `how` is "cut off", "refused" or "filtered"."""

    how: str
    step: object = "I cannot help with that."


class Refused(Exception):
    pass


def require(condition, why):
    if not condition:
        raise Refused(why)


def conforms(value, kind):
    """Whether JSON is of an SDK's parameter type, with no unknown field."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing_extensions.is_typeddict(kind):
        hints = typing_extensions.get_type_hints(kind, include_extras=True)
        required = {name for name, hint in hints.items() if typing.get_origin(hint) is typing.Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= hints.keys()
            and all(conforms(item, hints[name]) for name, item in value.items())
        )
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return conforms(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    return isinstance(value, int | float if kind is float else origin or kind)


def keywords(schema):
    """Every (keyword, value) in a JSON Schema."""
    yield from schema.items()
    for part in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else ())):
        yield from keywords(part)


def require_strict(schema, refused):
    require(not {name for name, _ in keywords(schema)} & set(refused), "unsupported schema keyword")
    require(schema.get("additionalProperties") is False, "additionalProperties must be false")
    require(set(schema["required"]) == set(schema["properties"]), "every property must be required")


def fingerprint(*prefix):
    # Moving a cache marker is not an edit.
    text = re.sub(r', "cache_control": \{[^}]*\}', "", json.dumps(prefix))
    return hashlib.sha256(text.encode()).hexdigest()


class Provider(ModelServer):
    """`play` takes steps: a list of (tool, arguments) to call, text to say, or `Ended`."""

    profile = model_id = None
    base_path, path = "/v1", "/chat/completions"

    def __init__(self):
        super().__init__()
        self.url = self.url.removesuffix("/v1") + self.base_path
        self.issued = []

    def add_to(self, q, name="m", **entry):
        defaults = {"profile": self.profile, "model_id": self.model_id, "key": KEY, "context_window": 64_000}
        return super().add_to(q, name, **(defaults | entry))

    def play(self, *steps, **streaming):
        """`streaming` is what `Streamed` takes."""

        def reply(request, step):
            made = self.respond(request, step)
            return Streamed(made, **streaming) if streaming and isinstance(made, dict) else made

        self.script(*(lambda request, step=step: reply(request, step) for step in steps))

    def respond(self, request, step):
        try:
            require(request.path == self.base_path + self.path, f"no such path: {request.path}")
            self.authenticate(request)
            self.check(request.body)
        except Refused as refusal:
            self.errors.append(str(refusal))
            return Http(400, {"error": {"message": str(refusal)}})
        if isinstance(step, Ended):
            return self.end(self.respond(request, step.step), step.how)
        calls = [] if isinstance(step, str) else step
        return self.reply(request.body, step if isinstance(step, str) else None, calls)

    def authenticate(self, request):
        require(request.headers.get("authorization") == f"Bearer {KEY}", "wrong key")


class ChatProvider(Provider):
    # Beyond OpenAI's types.
    own_fields = ()
    refused_fields = ()
    replayed = ()

    def check(self, body):
        require(not body.keys() & set(self.refused_fields), "unsupported field")
        standard = {name: value for name, value in body.items() if name not in self.own_fields}
        standard["messages"] = [self._standard(message) for message in body["messages"]]
        require(conforms(standard, CompletionCreateParamsStreaming), "not a chat completion request")
        require("tools" in body or not body.keys() & {"tool_choice", "parallel_tool_calls"}, "no tools")
        waiting = []
        for message in body["messages"]:
            if message["role"] == "tool":
                require(waiting and message["tool_call_id"] == waiting.pop(0), "a result without its call")
                continue
            require(not waiting, "a call without its result")
            waiting = [call["id"] for call in message.get("tool_calls", ())]
            require(all(waiting) and len(set(waiting)) == len(waiting), "unusable call ids")
            require(not waiting or self._reasoning_in(message) in self.issued, "reasoning was not sent back")
        self.check_more(body)

    def check_more(self, body):
        pass

    def reply(self, body, text, calls):
        wire = [
            {
                "id": f"call_{next(_numbers)}",
                "type": "function",
                "function": {"name": n, "arguments": json.dumps(a)},
            }
            for n, a in calls
        ]
        reply = completion(*wire, content=text, usage=self.usage())
        self.dress(reply["choices"][0], reply["choices"][0]["message"], f"thought ✓ {next(_numbers)}\n")
        ChatCompletion.model_validate(reply, strict=True)
        self.issued.append(self._reasoning_in(reply["choices"][0]["message"]))
        return reply

    def dress(self, choice, message, thought):
        pass

    def end(self, reply, how):
        [choice] = reply["choices"]
        if how == "refused":
            choice["message"] |= {"content": None, "refusal": choice["message"]["content"]}
        else:
            choice["finish_reason"] = {"cut off": "length", "filtered": "content_filter"}[how]
        ChatCompletion.model_validate(reply, strict=True)
        return reply

    def usage(self):
        details = {"prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens_details": None}
        return {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110, **details}

    def _reasoning_in(self, message):
        signatures = [call.get("extra_content") for call in message.get("tool_calls", ())]
        return [message.get(name) for name in self.replayed], signatures

    def _standard(self, message):
        message = {name: value for name, value in message.items() if name not in self.replayed}
        if self.profile == "openrouter" and isinstance(message["content"], list):
            message["content"] = [{n: p[n] for n in p if n != "cache_control"} for p in message["content"]]
        if "tool_calls" in message and self.profile == "gemini":
            message["tool_calls"] = [
                {n: c[n] for n in c if n != "extra_content"} for c in message["tool_calls"]
            ]
        return message


class OpenAI(ChatProvider):
    profile, model_id = "openai", "gpt-5.2"
    refused_fields = ("max_tokens", "temperature")

    def check_more(self, body):
        if schema := body.get("response_format", {}).get("json_schema"):
            require_strict(schema["schema"], ("minLength", "maxLength", "uniqueItems", "propertyNames"))

    def dress(self, choice, message, thought):
        choice["finish_reason"] = "stop"
        message |= {"refusal": None, "annotations": []}


class DeepSeek(ChatProvider):
    profile, model_id, base_path = "deepseek", "deepseek-v4-pro", ""
    refused_fields = ("store", "n", "parallel_tool_calls", "tool_choice", "max_completion_tokens")
    replayed = ("reasoning_content",)

    def check_more(self, body):
        said = (message for message in body["messages"] if message["role"] == "assistant")
        require(
            all(isinstance(m.get("reasoning_content"), str) for m in said), "reasoning_content is missing"
        )
        require(all(m["content"] is not None for m in body["messages"]), "content is missing")
        require(body.get("reasoning_effort") != "medium", "medium would silently become high")
        if "response_format" in body:
            require(body["response_format"] == {"type": "json_object"}, "response_format is unavailable")
            require("json" in json.dumps(body["messages"]).lower(), "the prompt must contain the word json")

    def dress(self, choice, message, thought):
        message |= {"content": message["content"] or "", "reasoning_content": thought}

    def usage(self):
        return super().usage() | {"prompt_cache_hit_tokens": 40, "prompt_cache_miss_tokens": 60}


class Gemini(ChatProvider):
    profile, model_id, base_path = "gemini", "gemini-3-pro", "/v1beta/openai"
    refused_fields = ("store", "parallel_tool_calls")

    def check_more(self, body):
        for tool in body.get("tools", ()):
            used = {name for name, _ in keywords(tool["function"]["parameters"])}
            require(not used & {"const", "$schema", "propertyNames"}, "unknown name in a schema")
            require(tool["function"]["parameters"].get("properties") != {}, "properties should be non-empty")

    def dress(self, choice, message, thought):
        if calls := message.get("tool_calls"):
            del message["content"]
            calls[0]["extra_content"] = {"google": {"thought_signature": thought}}
            for call in calls:
                call["id"] = ""

    def usage(self):
        # Six tokens of thinking, which only the total shows.
        return super().usage() | {"completion_tokens": 4}


class OpenRouter(ChatProvider):
    profile, model_id, base_path = "openrouter", "anthropic/claude-sonnet-5.5", "/api/v1"
    own_fields = ("reasoning", "provider", "plugins", "cache_control")
    refused_fields = ("tool_choice", "reasoning_effort")
    replayed = ("reasoning", "reasoning_details")

    def dress(self, choice, message, thought):
        choice["finish_reason"] = "stop"
        details = [{"type": "reasoning.text", "text": thought, "signature": "c2ln", "index": 0}]
        message |= {"reasoning": thought, "reasoning_details": details}

    def usage(self):
        return super().usage() | {"cost": 0.00042, "is_byok": False}


class Ollama(ChatProvider):
    profile, model_id = "ollama", "qwen3:8b"
    # It would ignore these, and with them the output limit.
    refused_fields = ("max_completion_tokens", "tool_choice")
    replayed = ("reasoning",)

    def dress(self, choice, message, thought):
        message |= {"content": message["content"] or "", "reasoning": thought}


class Vllm(Ollama):
    profile, model_id = "vllm", "Qwen/Qwen3-8B"
    refused_fields = ()

    def check_more(self, body):
        roles = [message["role"] for message in body["messages"]]
        require(("user", "user") not in pairwise(roles), "conversation roles must alternate")

    def usage(self):
        return super().usage() | {
            "prompt_tokens_details": {"cached_tokens": 40, "created_cache_tokens": None}
        }


class LlamaCpp(Vllm):
    profile, model_id = "llama-cpp", "local"
    refused_fields = ("max_completion_tokens",)
    replayed = ("reasoning_content",)

    def check_more(self, body):
        super().check_more(body)
        for tool in body.get("tools", ()):
            bounds = (
                value for name, value in keywords(tool["function"]["parameters"]) if name == "maxLength"
            )
            require(all(bound < 2000 for bound in bounds), "failed to parse grammar")

    def dress(self, choice, message, thought):
        message["reasoning_content"] = thought


class LiteLLM(ChatProvider):
    profile, model_id = "compatible", "claude"
    refused_fields = ("store", "n", "parallel_tool_calls")
    replayed = ("reasoning_content", "thinking_blocks")

    def check_more(self, body):
        ids = (call["id"] for message in body["messages"] for call in message.get("tool_calls", ()))
        require(all(id_.endswith("__thought__c2ln+/=") for id_ in ids), "an id was changed")

    def dress(self, choice, message, thought):
        blocks = [{"type": "thinking", "thinking": thought, "signature": "c2ln"}]
        message |= {"reasoning_content": thought, "thinking_blocks": blocks}
        for call in message.get("tool_calls", ()):
            call["id"] += "__thought__c2ln+/="


class Responses(Provider):
    profile, model_id, path = "openai-responses", "gpt-6-astra", "/responses"

    def check(self, body):
        require(conforms(body, ResponseCreateParamsStreaming), "not a responses request")
        require(body.get("store") is False, "the conversation would be stored")
        require(
            all(tool["strict"] is False for tool in body.get("tools", ())),
            "optional arguments are not strict",
        )
        if form := body.get("text", {}).get("format"):
            require_strict(form["schema"], ("minLength", "maxLength", "uniqueItems", "propertyNames"))
        items = body["input"]
        for at, item in enumerate(items):
            if item.get("type") == "function_call":
                start, output = next(((s, o) for s, o in self.issued if item in o), (0, None))
                require(output and items[start : start + len(output)] == output, "output items were changed")
                require(output[0]["encrypted_content"] == fingerprint(items[:start]), "prefix_mismatch")
                results = [later.get("call_id") for later in items[at + 1 :] if "output" in later]
                require(item["call_id"] in results, "no tool output found for a function call")

    def reply(self, body, text, calls):
        def message(words, phase):
            content = [{"type": "output_text", "text": words, "annotations": []}]
            identity = {"type": "message", "id": f"msg_{next(_numbers)}", "role": "assistant"}
            return {**identity, "status": "completed", "phase": phase, "content": content}

        sealed = fingerprint(body["input"])
        output = [
            {"type": "reasoning", "id": f"rs_{next(_numbers)}", "summary": [], "encrypted_content": sealed}
        ]
        output += [message("Let me see.", "commentary")] + [message(text, "final_answer")] * bool(text)
        for name, arguments in calls:
            ids = {"id": f"fc_{next(_numbers)}", "call_id": f"call_{next(_numbers)}", "status": "completed"}
            output.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)})
        usage = {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
            "output_tokens": 10,
            "output_tokens_details": {"reasoning_tokens": 6},
            "total_tokens": 110,
        }
        reply = {
            "id": f"resp_{next(_numbers)}",
            "object": "response",
            "created_at": 1.0,
            "model": body["model"],
        }
        reply |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
        reply |= {"status": "completed", "output": output, "usage": usage}
        Response.model_validate(reply, strict=True)
        self.issued.append((len(body["input"]), output))
        return reply

    def end(self, reply, how):
        if how == "refused":
            reply["output"][-1]["content"] = [{"type": "refusal", "refusal": "I cannot help with that."}]
        else:
            reason = {"cut off": "max_output_tokens", "filtered": "content_filter"}[how]
            reply |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        Response.model_validate(reply, strict=True)
        return reply


class Azure(Responses):
    profile, model_id, base_path = "azure", "my-deployment", "/openai/v1"


class Anthropic(Provider):
    profile, model_id, path = "anthropic", "claude-opus-5-5", "/messages"

    def authenticate(self, request):
        headers = request.headers
        require(headers.get("x-api-key") == KEY and "authorization" not in headers, "invalid x-api-key")
        require(headers.get("anthropic-version") == "2023-06-01", "anthropic-version is required")

    def check(self, body):
        require(conforms(body, MessageCreateParamsStreaming), "not a messages request")
        require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool use may not be forced")
        require(body.get("thinking", {}).get("type") != "enabled", "use adaptive thinking")
        require(json.dumps(body).count('"cache_control"') <= 4, "too many cache markers")
        if form := body.get("output_config", {}).get("format"):
            require_strict(form["schema"], ("minimum", "maximum", "minLength", "maxLength", "maxItems"))
        messages = body["messages"]
        require(messages[0]["role"] == messages[-1]["role"] == "user", "it must start and end with the user")
        for at, message in enumerate(messages):
            blocks = message["content"]
            require(all(b["text"].strip() for b in blocks if b["type"] == "text"), "a text block is blank")
            if used := [block["id"] for block in blocks if block["type"] == "tool_use"]:
                first = [block.get("tool_use_id") for block in messages[at + 1]["content"][: len(used)]]
                require(first == used, "tool results must come first in the next message")
                require(blocks[:2] in self.issued, "thinking blocks cannot be modified")
                signed = fingerprint(body.get("system"), body.get("tools"), messages[:at])
                require(blocks[0]["signature"] == signed, "the block is bound to a different conversation")

    def reply(self, body, text, calls):
        signature = fingerprint(body.get("system"), body.get("tools"), body["messages"])
        thinking = [
            {"type": "thinking", "thinking": f"thought ✓ {next(_numbers)}\n", "signature": signature},
            {"type": "redacted_thinking", "data": "c2VjcmV0"},
        ]
        content = [*thinking, {"type": "text", "text": text or "\n\n", "citations": None}]
        content += [
            {
                "type": "tool_use",
                "id": f"toolu_{next(_numbers)}",
                "name": n,
                "input": a,
                "caller": {"type": "direct"},
            }
            for n, a in calls
        ]
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 0}
        reply = {
            "id": f"msg_{next(_numbers)}",
            "type": "message",
            "role": "assistant",
            "model": self.model_id,
        }
        reply |= {"content": content, "stop_reason": "tool_use" if calls else "end_turn"}
        reply["usage"] = usage | {"output_tokens": 10, "service_tier": "standard"}
        Message.model_validate(reply, strict=True)
        self.issued.append(thinking)
        return reply

    def end(self, reply, how):
        reply["stop_reason"] = "max_tokens" if how == "cut off" else "refusal"
        Message.model_validate(reply, strict=True)
        return reply


class ClaudeInACloud(Anthropic):
    def check(self, body):
        require("cache_control" not in body, "cache_control: Extra inputs are not permitted")
        require("format" not in body.get("output_config", {}), "format: Extra inputs are not permitted")
        super().check(body)


class Bedrock(ClaudeInACloud):
    profile, model_id, base_path = "bedrock", "anthropic.claude-opus-5-5", "/anthropic/v1"
    access_key, secret_key, session_token = "AKIDTEST", "aws-test-secret", "aws-test-session"

    def authenticate(self, request):
        """An API key, or Signature Version 4, worked out here from AWS's description of it."""
        headers = request.headers
        if "authorization" not in headers:
            super().authenticate(request)
            return
        stamp = headers["x-amz-date"]
        scope = f"{stamp[:8]}/eu-west-1/bedrock-mantle/aws4_request"
        names = re.search("SignedHeaders=([^,]+)", headers["authorization"])[1]
        signed = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
        canonical = "\n".join(
            ["POST", request.path, "", signed, names, hashlib.sha256(request.raw).hexdigest()]
        )
        claim = "\n".join(["AWS4-HMAC-SHA256", stamp, scope, hashlib.sha256(canonical.encode()).hexdigest()])
        key = f"AWS4{self.secret_key}".encode()
        for part in (*scope.split("/"), claim):
            key = hmac.digest(key, part.encode(), "sha256")
        expected = f"Credential={self.access_key}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        require(headers["authorization"] == f"AWS4-HMAC-SHA256 {expected}", "the signature does not match")
        require(
            {"host", "x-amz-date", "x-amz-security-token"} <= set(names.split(";")), "too little is signed"
        )
        require(headers["x-amz-security-token"] == self.session_token, "the security token is invalid")
        require("x-api-key" not in headers and "anthropic-version" in headers, "wrong headers")


class Vertex(ClaudeInACloud):
    profile, base_path = "vertex", "/v1/projects/shop/locations/global"
    path = "/publishers/anthropic/models/claude-opus-5-5:streamRawPredict"
    authenticate = Provider.authenticate

    def check(self, body):
        body = dict(body)
        require(body.pop("anthropic_version", None) == "vertex-2023-10-16", "anthropic_version is required")
        require("model" not in body, "model: Extra inputs are not permitted")
        super().check(body | {"model": self.model_id})


PROVIDERS = {
    kind.profile: kind
    for kind in (
        OpenAI,
        Responses,
        Azure,
        Anthropic,
        Bedrock,
        Vertex,
        Gemini,
        DeepSeek,
        OpenRouter,
        Ollama,
        Vllm,
        LlamaCpp,
        LiteLLM,
    )
}
