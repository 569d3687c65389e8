"""Each profile against a strict stand-in for its provider."""

import json

import pytest

from quoth.lib.llm.messages import Request, System, User
from quoth.lib.llm.profiles import PROFILES
from tests.support.metering import HELLO, PRICED, WITH_TOOL, chat, ledger_rows
from tests.support.model_server import Http, Received
from tests.support.providers import KEY, PROVIDERS, Anthropic, OpenAI, Responses

SEARCH = ("knowledge_search", {"query": "refunds"})
LIST = ("knowledge_list", {"root": "r1"})
READ = ("knowledge_read", {"root": "r1", "path": "README.md", "start_line": 7, "end_line": 7})
BACKWARDS = ("knowledge_read", READ[1] | {"end_line": 1})
ANSWER = ("knowledge_answer", {"claims": ["Within 30 days. [E1]"]})

FORCED = {"tool_choice": "required", "parallel_tool_calls": True}
RESPONSES = {
    "store": False,
    "max_output_tokens": 16_000,
    "reasoning": {"effort": "high"},
    "include": ["reasoning.encrypted_content"],
    **FORCED,
}
CACHED = {"cache_control": {"type": "ephemeral"}}
CLAUDE = {
    "max_tokens": 16_000,
    "thinking": {"type": "adaptive"},
    "output_config": {"effort": "high"},
    "system": [{"type": "text", "text": "Be brief.", **CACHED}],
}
# All but the model, the conversation, the tools and `stream`.
SHAPES = {
    "openai": {"store": False, "n": 1, "max_completion_tokens": 16_000, "reasoning_effort": "high", **FORCED},
    "openai-responses": RESPONSES,
    "azure": RESPONSES,
    "anthropic": CLAUDE | CACHED,
    "bedrock": CLAUDE,
    "vertex": CLAUDE | {"anthropic_version": "vertex-2023-10-16"},
    "gemini": {"max_tokens": 16_000, "reasoning_effort": "high"},
    "deepseek": {"max_tokens": 16_000, "reasoning_effort": "high"},
    "openrouter": {
        "max_tokens": 16_000,
        "reasoning": {"effort": "high"},
        "provider": {"require_parameters": True},
        "plugins": [{"id": "context-compression", "enabled": False}],
        **CACHED,
    },
    "ollama": {"max_tokens": 16_000, "temperature": 0.6, "top_p": 0.95, "reasoning_effort": "high"},
    "vllm": {"max_tokens": 16_000, "reasoning_effort": "high", **FORCED},
    "llama-cpp": {"max_tokens": 16_000, "reasoning_effort": "high", **FORCED},
    "compatible": {"max_tokens": 16_000, "reasoning_effort": "high", "tool_choice": "required"},
}


@pytest.fixture(params=PROFILES)
def provider(request):
    with PROVIDERS[request.param]() as server:
        yield server
    assert not server.errors


def conversation_in(request):
    """Moving a cache marker is not an edit."""
    text = json.dumps(request.body.get("messages") or request.body["input"])
    return json.loads(text.replace(', "cache_control": {"type": "ephemeral"}', ""))


def test_the_exact_request_and_nothing_from_the_environment(q, provider, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "AUTH_TOKEN", "BASE_URL"):
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_{name}", "ambient")
            monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Ambient: ambient")
    provider.add_to(q, reasoning="high")
    provider.play([("knowledge_echo", {})])

    assert [call.name for call in chat(q, "m").complete(WITH_TOOL).calls] == ["knowledge_echo"]

    [request] = provider.requests
    rest = {name: value for name, value in request.body.items() if name not in ("messages", "input", "tools")}
    streaming = {"stream": True}
    if provider.path == "/chat/completions":
        streaming["stream_options"] = {"include_usage": True}
    named = {} if provider.profile == "vertex" else {"model": provider.model_id}
    assert rest == {**named, **streaming, **SHAPES[provider.profile]}
    credentials = {"x-api-key", "anthropic-version"} if provider.path == "/messages" else {"authorization"}
    plain = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
    assert request.headers.keys() == plain | credentials | {"idempotency-key"}
    assert "ambient" not in json.dumps(request.headers)


def test_a_whole_conversation_with_batches_repairs_and_both_answerers(q, repo, provider):
    q.add(repo.path)
    provider.add_to(q, reasoning="high", cached_price="0.5", **PRICED)
    provider.play("Thirty days, I think.", [SEARCH, LIST], [BACKWARDS], [READ], [ANSWER])

    answer = q.ask("How long do refunds take?")

    assert (answer.status, provider.errors) == ("completed", [])
    assert "Refunds are accepted within 30 days of delivery." in answer.citations[0].text
    # Each provider counts the same call in its own way: 60 fresh tokens, 40 cached and 10 out.
    used = answer.usage
    assert (used.calls, used.input_tokens, used.cached_tokens, used.output_tokens) == (5, 500, 200, 50)
    assert (used.cost, used.estimated_cost) == ("0.0012", None)
    keys = [request.headers["idempotency-key"] for request in provider.requests]
    assert keys == [row.idempotency_key for row in ledger_rows(q)] and len(set(keys)) == 5
    # What a prompt cache needs: the tools never change, and an accepted step is only ever added to.
    assert len({json.dumps([r.body["tools"], r.body.get("system")]) for r in provider.requests}) == 1
    for earlier, later in ((1, 2), (3, 4)):
        prefix = conversation_in(provider.requests[earlier])
        assert conversation_in(provider.requests[later])[: len(prefix)] == prefix

    provider.play("Within 30 days. [E1]")
    in_prose = q.ask("How long do refunds take?")
    assert (in_prose.status, in_prose.usage.calls, len(in_prose.citations)) == ("completed", 1, 1)

    q.change_model("m", answerer="quick")
    claim = {"text": "Refunds are accepted within 30 days.", "evidence": "E1"}
    question = "Are refunds accepted after delivery?"
    provider.play(json.dumps({"question": question}), json.dumps({"claims": [claim]}))

    follow_up = q.ask(question, conversation=answer.conversation_id)

    assert (follow_up.status, provider.errors) == ("completed", [])
    assert "Within 30 days." in provider.requests[-1].text
    assert "cache_control" not in provider.requests[-1].text


def test_a_property_named_like_a_refused_keyword_is_kept(q):
    properties = {"maximum": {"type": "integer", "maximum": 3}}
    schema = {
        "type": "object",
        "properties": properties,
        "required": ["maximum"],
        "additionalProperties": False,
    }
    with Anthropic() as server:
        server.add_to(q)
        server.play("{}")
        chat(q, "m").complete(Request((System("JSON"), User("Go")), schema=schema))

    sent = server.requests[0].body["output_config"]["format"]["schema"]
    assert sent["properties"] == {"maximum": {"type": "integer"}}


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        (OpenAI, lambda body: body.update(max_tokens=5)),
        (OpenAI, lambda body: body.update(made_up=True)),
        (OpenAI, lambda body: body["messages"][0].update(role="narrator")),
        (Responses, lambda body: body["tools"][0].pop("strict")),
        (Responses, lambda body: body.update(reasoning={"effort": "enormous"})),
        (Anthropic, lambda body: body.update(tool_choice={"type": "any"})),
        (Anthropic, lambda body: body.pop("max_tokens")),
    ],
)
def test_the_stand_ins_do_refuse(q, kind, spoil):
    with kind() as server:
        server.add_to(q)
        server.play([("knowledge_echo", {})])
        chat(q, "m").complete(WITH_TOOL)
        [good] = server.requests
        spoil(good.body)

        assert server.respond(Received(good.path, good.headers, good.body), "Hi").status == 400


def anthropic_reply(*content, stop="tool_use"):
    return {"role": "assistant", "stop_reason": stop, "content": list(content)}


USE = {"type": "tool_use", "id": "a", "name": "knowledge_echo", "input": {}}
CALL = {"type": "function_call", "call_id": "a", "name": "knowledge_echo", "arguments": "{}"}


def test_replies_that_break_the_contract_are_not_used(q, model):
    broken = {
        "anthropic": [
            anthropic_reply(USE, stop="pause_turn"),
            anthropic_reply(USE, USE),
            anthropic_reply(USE | {"id": " "}),
            anthropic_reply(USE | {"input": "{}"}),
            anthropic_reply(USE | {"input": {"n": float("nan")}}),
            anthropic_reply(USE, {"type": "server_tool_use"}),
            anthropic_reply(USE, {"type": "thinking", "thinking": "x" * 256 * 1024}),
            anthropic_reply(),
        ],
        "openai-responses": [
            {"status": "cancelled", "output": [CALL]},
            {"status": "completed", "output": [CALL, CALL]},
            {"status": "completed", "output": [CALL | {"arguments": {}}]},
            {"status": "completed", "output": [CALL | {"arguments": "\ud800"}]},
            {"status": "completed", "output": [{"type": "reasoning"}]},
            {"status": "completed", "output": None},
        ],
    }
    sound = {"anthropic": anthropic_reply(USE), "openai-responses": {"status": "completed", "output": [CALL]}}
    for profile, replies in broken.items():
        model.add_to(q, profile, profile=profile)
        model.script(sound[profile], *(Http(200, reply) for reply in replies))

        assert chat(q, profile).complete(WITH_TOOL) is not None
        assert [chat(q, profile).complete(WITH_TOOL) for _ in replies] == [None] * len(replies)


def test_a_model_without_a_key_is_sent_none(q, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    model.fallback = {}
    for profile in ("openai", "anthropic"):
        model.add_to(q, profile, profile=profile)
        chat(q, profile).complete(HELLO)

    assert [KEY in json.dumps(request.headers) for request in model.requests] == [False, False]
