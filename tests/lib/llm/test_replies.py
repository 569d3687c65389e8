"""What providers really send, and what they must be sent."""

import json
from itertools import pairwise

import pytest

from quoth.base.errors import InvalidInput
from quoth.lib.llm.arguments import as_meant
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Request, ToolResult, User
from quoth.lib.llm.profiles import PROFILES, ChatModel, Endpoint
from quoth.lib.llm.wires import WIRES
from tests.support.metering import HELLO, WITH_TOOL, DescribedServer, chat
from tests.support.model_server import Http, call, completion
from tests.support.providers import Anthropic, Bedrock, DeepSeek, Ended, OpenAI, OpenRouter, Responses, Vertex

QUESTION = "How long do refunds take?"
ANSWER = [("knowledge_answer", {"claims": ["Within 30 days. [E1]"]})]
CLAIMS = json.dumps({"claims": [{"text": "Refunds are accepted within 30 days.", "evidence": "E1"}]})


def encoded(profile, request=HELLO, model_id="m", reasoning=None, window=200_000, limit=None):
    model = ChatModel(Endpoint("", model_id), PROFILES[profile], window, reasoning, limit)
    return WIRES[model.profile.wire].encode(model, request)


def test_a_cut_off_is_asked_again_once_and_a_refusal_never(q, repo):
    q.add(repo.path)
    cut_off = Ended("cut off", ANSWER)
    for kind in (OpenAI, Responses, Anthropic):
        with kind() as server:
            server.add_to(q, name := kind.profile)

            def outcome(*steps, server=server, name=name):
                server.play(*steps)
                result = q.ask(QUESTION, model=name)
                assert (result.usage.calls, result.usage.output_tokens) == (len(steps), 10 * len(steps))
                return result.error.code if result.error else result.status

            assert outcome(cut_off, ANSWER) == "completed"
            assert "ran past the output limit" in server.requests[-1].text
            assert outcome(cut_off, cut_off) == "model_cut_off"
            assert outcome(Ended("refused")) == outcome(Ended("filtered")) == "model_declined"
            assert not server.errors


def test_quick_takes_its_json_out_of_any_wrapping_and_names_a_bad_ending(q, repo, model):
    q.add(repo.path)
    model.add_to(q, profile="compatible", answerer="quick")
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
    parts = [thinking, {"type": "text", "text": CLAIMS[:9]}, {"type": "text", "text": CLAIMS[9:]}]
    model.script(
        completion(content=f"<think>Is it {{}}?</think>\n\n```json\n{CLAIMS}\n```\n"),
        completion(content=parts),
    )
    model.script(completion(content=CLAIMS[:30], finish="length"), completion(refusal="No."))

    results = [q.ask("Are refunds accepted after delivery?") for _ in range(4)]

    assert [r.error.code if r.error else len(r.citations) for r in results] == [
        1,
        1,
        "model_cut_off",
        "model_declined",
    ]


def test_wrappings_come_off_a_plain_reply_too_and_what_is_inside_json_stays(q, model):
    model.add_to(q, profile="compatible")
    inner = '{"a": "<think>x</think> ``` "}'
    wrapped = [inner, f"```\n{inner}\n```", f"Hm.</think>\n{inner}", f"[THINK]Hm.[/THINK]{inner}"]
    for content in (*wrapped, [{"type": "reasoning", "summary": []}, {"type": "text", "text": inner}]):
        model.script(Http(200, completion(content=content)))
        assert chat(q).complete(Request(HELLO.messages, schema={"type": "object"})).text == inner

    model.script(completion(content="```\ncode\n```"))
    assert chat(q).complete(HELLO).text == "```\ncode\n```"


def test_an_incomplete_response_is_named_whatever_its_reason(q, model):
    model.add_to(q, profile="openai-responses")
    model.script(
        {
            "status": "incomplete",
            "incomplete_details": {"reason": "reasoning_deadline_exceeded"},
            "output": [],
        }
    )

    with pytest.raises(ModelFailure, match="before it was complete"):
        chat(q).complete(HELLO)


def test_values_sent_as_strings_and_empty_arguments_need_no_repair(q, repo, model):
    q.add(repo.path)
    model.add_to(q, profile="vllm")
    empty = call("no_answer") | {"function": {"name": "knowledge_no_answer", "arguments": ""}}
    model.script(
        completion(
            call("read", root="r1", path="README.md", start_line="7", end_line="7"),
            call("search", query="30", roots='["r1"]'),
        ),
        completion(call("answer", claims='["Within 30 days. [R1]"]')),
        completion(empty),
    )

    results = [q.ask(QUESTION), q.ask(QUESTION)]

    assert [(result.status, result.usage.calls) for result in results] == [("completed", 2), ("no_answer", 1)]


SCHEMA = {
    "type": "object",
    "properties": {
        "n": {"type": "integer"},
        "text": {"type": "string"},
        "flag": {"type": "boolean"},
        "list": {"type": "array", "items": {"type": "string"}},
        "inner": {"type": "object", "properties": {"n": {"type": "integer"}}},
    },
}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"n": " 7", "text": "7", "flag": "false"}, {"n": 7, "text": "7", "flag": False}),
        ({"inner": '{"n": "1"}', "list": '["1"]'}, {"inner": {"n": 1}, "list": ["1"]}),
        ({"list": "[E1] says so", "n": "null"}, {"list": ["[E1] says so"], "n": None}),
        ('{"n": "1"}', {"n": 1}),
        (None, {}),
        *(
            (doubtful, doubtful)
            for doubtful in ({"n": "true"}, {"n": "1.5"}, {"n": "1-3"}, {"list": '["cut'})
        ),
    ],
)
def test_only_what_is_unambiguous_is_converted(given, meant):
    assert json.loads(as_meant(json.dumps(given), SCHEMA)) == meant


@pytest.mark.parametrize("kind", [DeepSeek, Bedrock, Vertex])
def test_a_server_that_takes_no_schema_is_told_it(q, kind):
    with kind() as server:
        server.add_to(q)
        server.play('```json\n{"n": 1}\n```')

        assert chat(q, "m").complete(Request(HELLO.messages, schema=SCHEMA)).text == '{"n": 1}'

    body = server.requests[0].body
    system = body["system"][0]["text"] if "system" in body else body["messages"][0]["content"]
    assert system.startswith("Be brief.") and json.loads(system[system.index("{") :]) == SCHEMA


def test_the_output_limit_grows_with_the_reasoning_level():
    def limits(**entry):
        levels = (None, "low", "medium", "high", "max")
        return [encoded("anthropic", reasoning=level, **entry)["max_tokens"] for level in levels]

    assert limits() == [16_384, 16_384, 24_576, 32_768, 64_000]
    assert limits(window=12_000) == [2400, 2400, 2400, 3000, 4000]
    assert limits(limit=500) == [500] * 5


def test_no_model_that_thinks_is_greedy_and_ollama_is_never_left_at_one():
    def temperatures(profile, model_id, reasoning=None):
        requests = (WITH_TOOL, Request(HELLO.messages, schema=SCHEMA))
        return [encoded(profile, request, model_id, reasoning).get("temperature") for request in requests]

    assert temperatures("ollama", "qwen3:8b") == temperatures("ollama", "mine", "low") == [0.6, 0.6]
    assert temperatures("ollama", "smollm2") == [0.6, 0]
    assert temperatures("vllm", "Qwen/Qwen3-8B") == temperatures("openai", "gpt-5.2") == [None, None]


def test_a_model_that_turns_out_to_think_is_asked_once_more_without_temperature_0(q, model):
    model.add_to(q, profile="ollama")
    request = Request(HELLO.messages, schema=SCHEMA)
    circling = completion(content="", reasoning="But wait. " * 50, finish="length")
    model.script(completion(content="{", finish="length"), circling, circling)
    model.script(circling, completion(content="{}"))

    for _ in range(2):
        with pytest.raises(ModelFailure, match="cut off"):
            chat(q).complete(request)

    assert chat(q).complete(request).text == "{}"
    assert [sent.body["temperature"] for sent in model.requests] == [0, 0, 0.6, 0, 0.6]


def test_every_gpt_6_is_kept_from_tools_that_chat_completions_would_refuse(q, model):
    for model_id in ("gpt-6", "gpt-6-sol", "gpt-6-luna-2026-09-22", "gpt-6.1-sol", "gpt-6-astra"):
        for reasoning in (None, "low"):
            with pytest.raises(InvalidInput, match="openai-responses"):
                model.add_to(q, model_id=model_id, reasoning=reasoning)

    assert model.add_to(q, model_id="gpt-6-sol", reasoning="none").reasoning_levels == ["none"]


def test_a_test_takes_up_a_hosted_models_advertised_window_unless_one_was_chosen(q):
    pages = {"/v1/models": {"data": []}, "/v1/models/scripted": {"max_input_tokens": 1_000_000}}
    with DescribedServer(pages) as server:
        server.fallback = {}
        server.add_to(q, "usual", profile="anthropic")
        server.add_to(q, "chosen", profile="anthropic", context_window=50_000)

        [usual, chosen] = [q.test_model(name)[-1] for name in ("usual", "chosen")]

    assert [model.context_window for model in q.models()] == [1_000_000, 50_000]
    assert (usual.status, chosen.status) == ("ok", "ok") and "1,000,000" in chosen.detail


@pytest.mark.parametrize("kind", [Anthropic, Bedrock, OpenRouter])
def test_claudes_cache_is_found_again_after_a_batch_of_any_size(q, kind):
    def marked(body):
        """How many blocks there are up to each marker. A reply's thinking and text take up to three."""
        count, places = 0, []
        for message in body["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else [{}]
            for block in [{}] * 3 + message["tool_calls"] if "tool_calls" in message else blocks:
                count += 1
                places += [count] * ("cache_control" in block)
        return places + [count] * ("cache_control" in body)

    with kind() as server:
        server.add_to(q)
        messages = [*HELLO.messages, User("More")]
        for size in (1, 24, 8, 9, 1):
            server.play([("knowledge_echo", {"n": n}) for n in range(size)])
            reply = chat(q, "m").complete(Request(tuple(messages), WITH_TOOL.tools))
            messages += [reply, *(ToolResult(made.id, "Done") for made in reply.calls)]

    places = [marked(request.body) for request in server.requests]
    for earlier, later in pairwise(places):
        assert any(0 <= place - earlier[-1] < 20 for place in later)
    assert not server.errors
