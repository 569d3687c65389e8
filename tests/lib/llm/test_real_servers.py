"""Against real Ollama and real llama-server. Opt-in: docs/development.md says how to run these."""

import json
import os

import pytest

from quoth.answers.answering.validation import model_tools
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Request, System, ToolResult, ToolSchema, User
from tests.support.metering import chat, ledger_rows

pytestmark = pytest.mark.real_model

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolSchema("get_weather", "Get the weather in a city.", CITY)
OLLAMA, LLAMA = ("ollama", "OLLAMA"), ("llama-cpp", "LLAMA")


@pytest.fixture(params=[OLLAMA, LLAMA], ids=lambda server: server[0])
def real(request, q):
    profile, name = request.param
    url = os.environ.get(f"QUOTH_TEST_{name}_URL") or pytest.skip(f"QUOTH_TEST_{name}_URL is not set")
    model_id = os.environ.get("QUOTH_TEST_MODEL_ID", "smol")
    options = {"context_window": 4096, "max_output_tokens": 120, "input_price": 1, "output_price": 1}
    q.add_model("real", profile=profile, base_url=url, model_id=model_id, **options)
    yield q
    # Every reply was priced from the server's own counts.
    assert not any(row.estimated for row in ledger_rows(q))


def said(talk, request):
    """The reply, or None if the small model rambled past its limit."""
    try:
        return talk.complete(request)
    except ModelFailure as failure:
        assert failure.code == "model_cut_off"
        return None


def test_quick_gives_a_cited_answer(real, repo):
    real.add(repo.path)
    real.change_model("real", answerer="quick")

    answer = real.ask("How long after delivery can I get a refund?")

    assert "30" in answer.text and answer.citations[0].path == "README.md"
    assert answer.usage.calls == 1 and answer.usage.input_tokens > 100 and answer.usage.output_tokens > 5


def test_a_tool_call_and_its_result_make_the_round_trip(real):
    talk = chat(real, "real")
    opening = (System("Use the tools."), User("What is the weather in Paris?"))
    # A small model sometimes answers in words instead, which `explore` would also ask it to repair.
    reply = next(filter(None, (said(talk, Request(opening, (WEATHER,))) for _ in range(5))))
    assert "Paris" in json.loads(reply.calls[0].arguments)["city"]

    results = [ToolResult(call.id, '{"celsius": 17}') for call in reply.calls]
    said(talk, Request((*opening, reply, *results), (WEATHER,)))

    first, *_, last = ledger_rows(real)
    assert last.state == "settled" and last.input_tokens > first.input_tokens + 10


def test_the_six_tool_schemas_are_accepted(real):
    real.change_model("real", max_output_tokens=16)
    tools = [
        ToolSchema(tool.name, tool.description, tool.schema)
        for tool in model_tools(with_history=False).values()
    ]

    said(chat(real, "real"), Request((User("Search for refunds."),), tuple(tools)))

    assert [row.input_tokens > 300 for row in ledger_rows(real)] == [True]


def test_model_test_finds_a_window_that_is_set_too_large(real):
    real.change_model("real", answerer="quick", context_window=1_000_000)

    statuses = {check.name: check.status for check in real.test_model("real")}

    assert (statuses["structured output"], statuses["window"]) == ("ok", "failed")


@pytest.mark.parametrize("real", [LLAMA], indirect=True)
def test_llama_servers_overflow_is_named(real):
    real.change_model("real", context_window=1_000_000)

    with pytest.raises(ModelFailure) as failure:
        chat(real, "real").complete(Request((User("word " * 200_000),)))

    assert failure.value.code == "context_overflow"


@pytest.mark.parametrize("real", [OLLAMA], indirect=True)
def test_a_model_that_ollama_lacks_or_a_level_that_it_refuses_is_named(real):
    real.add_model("ollama/not-pulled", base_url=real.models()[0].base_url)
    real.change_model("real", reasoning="high")

    for name, code in (("ollama/not-pulled", "model_not_found"), ("real", "model_refused")):
        with pytest.raises(ModelFailure) as failure:
            chat(real, name).complete(Request((User("Hello"),)))
        assert failure.value.code == code
