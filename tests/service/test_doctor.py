"""`quoth doctor` and `quoth model test`."""

import json
import sys

import pytest

from quoth.base.errors import QuothError
from quoth.service.doctor import examine
from quoth.service.models import get_qa_policy
from tests.support.metering import (
    QUICK_REPLY,
    WIKI_REPLY,
    DescribedServer,
    able_reply,
    ledger_rows,
    search_reply,
)
from tests.support.model_server import Http, ModelServer, call, completion
from tests.support.providers import PROVIDERS


@pytest.fixture
def server():
    with DescribedServer() as described:
        yield described
    assert not described.errors


def by_name(checks):
    return {check.name: check for check in checks}


def statuses(checks):
    return {check.name: check.status for check in checks if check.name != "web app"}


def test_a_new_installation_is_healthy(home):
    assert statuses(examine(home)) == dict.fromkeys(
        ("git", "data folder", "database", "models", "embedder"), "ok"
    )


@pytest.mark.only_sqlite
def test_missing_git_and_a_damaged_database_are_both_reported(home, monkeypatch):
    home.mkdir()
    (home / "quoth.db").write_bytes(b"not a database" * 100)
    monkeypatch.setenv("PATH", str(home))

    checks = list(examine(home))

    assert statuses(checks) == {"git": "failed", "database": "failed"}
    assert all(check.remedy for check in checks if check.status == "failed")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_data_folder_that_others_can_enter_fails(q, home):
    home.chmod(0o755)

    assert "chmod" in by_name(examine(home))["data folder"].remedy


@pytest.mark.parametrize(
    ("assumed", "loaded", "status", "remedy"),
    [
        (32_768, 4096, "failed", "OLLAMA_CONTEXT_LENGTH=32768"),
        (4096, 4096, "warning", "OLLAMA_CONTEXT_LENGTH=32768"),
        (4096, 16_384, "warning", "--context-window 16384"),
        (32_768, None, "warning", "quoth model test"),
        (32_768, 32_768, "ok", ""),
    ],
)
def test_ollamas_real_window_is_compared_with_the_assumed_one(
    q, home, server, assumed, loaded, status, remedy
):
    server.add_to(q, "m", profile="ollama", context_window=assumed)
    server.pages["/api/ps"] = {
        "models": [{"name": "scripted:latest", "context_length": loaded}] * bool(loaded)
    }
    server.script({"capabilities": ["completion"]})

    checks = by_name(examine(home))

    assert checks["m window"].status == status and remedy in checks["m window"].remedy
    assert "--answerer quick" in checks["m tools"].remedy
    assert [request.body for request in server.requests] == [{"model": "scripted"}] and not ledger_rows(q)


def test_each_broken_model_gets_its_own_remedy(q, home, server):
    with ModelServer() as gone:
        gone.add_to(q, "gone")
    server.add_to(q, "keyless", key_env="NOT_SET_ANYWHERE")
    server.add_to(q, "refused", base_url=f"{server.url}/locked")
    server.add_to(q, "misnamed", profile="vllm", model_id="typo")
    server.add_to(q, "wide", profile="vllm")
    server.add_to(q, "terse", base_url=f"{server.url}/unlisted")
    server.pages = {
        "/v1/locked/models": Http(401, {}),
        "/v1/models": {"data": [{"id": "scripted", "max_model_len": 8192}]},
    }

    failed = {check.name: check.remedy for check in examine(home) if check.status == "failed"}

    assert failed.keys() == {
        "gone server",
        "keyless entry",
        "refused server",
        "misnamed server",
        "wide window",
    }
    assert len(set(failed.values())) == 5


def test_the_embedder_is_tried_and_its_call_is_counted(q, home, model, monkeypatch):
    model.fallback = search_reply
    for name, value in {"SEARCH_ROUTE": "hybrid", "EMBEDDING_URL": model.url, "EMBEDDING_MODEL": "e"}.items():
        monkeypatch.setenv(f"QUOTH_{name}", value)
    for dimensions, status in (("2", "ok"), ("3", "failed")):
        monkeypatch.setenv("QUOTH_EMBEDDING_DIMENSIONS", dimensions)
        assert by_name(examine(home))["embedder"].status == status

    assert len(ledger_rows(q)) == len(model.requests) == 2


@pytest.mark.parametrize("profile", ["openai-responses", "anthropic", "deepseek", "gemini"])
def test_model_test_sends_the_real_tools_and_schemas_in_three_metered_calls(q, profile):
    with PROVIDERS[profile]() as provider:
        provider.add_to(q)
        provider.play([("knowledge_search", {"query": "refunds"})], QUICK_REPLY, WIKI_REPLY)
        assert statuses(q.test_model("m")) == dict.fromkeys(
            ["tools", "structured output", "wiki", "window"], "ok"
        )

    tools, quick, wiki = (json.dumps(request.body) for request in provider.requests)
    assert all(name in tools for name in ("knowledge_no_answer", "knowledge_history", "knowledge_read"))
    assert "claims" in quick and "wiki pages" in wiki
    assert [row.purpose for row in ledger_rows(q)] == ["test"] * 3 and not provider.errors


def test_model_test_says_what_does_not_work_in_the_providers_words(q, server):
    server.add_to(q, key="sk-secret")
    able, prose = [able_reply] * 2, completion(content="search(refunds)")
    refusal = Http(400, {"error": {"message": "No tools for sk-secret."}})
    for replies, failed, detail, remedy in [
        ([refusal] * 3, "call", "No tools for", "--profile"),
        ([Http(401, {"error": {"message": "Bad key sk-secret"}})], "call", "Bad key", "--key-env"),
        ([Http(503, {})], "call", "overloaded", "later"),
        ([prose, prose, *able], "tools", "search(refunds)", "--answerer quick"),
        (
            [*[completion(call("read", colour="red"))] * 2, prose, prose],
            "tools",
            "argument_unknown",
            "another",
        ),
        ([refusal, *able], "tools", "No tools for", "--answerer quick"),
    ]:
        server.script(*replies)

        [check] = [check for check in q.test_model("scripted") if check.status == "failed"]

        assert check.name == failed and detail in check.detail and remedy in check.remedy
        assert "sk-secret" not in check.detail
        assert (q.models()[0].tool_failure is not None) == (failed == "tools")


def test_a_model_that_fails_its_tool_check_is_disabled_for_explore_until_it_passes(q, repo, server, home):
    q.add(repo.path)
    server.add_to(q)
    server.add_to(q, "unchosen")
    prose = completion(content="Hm.")
    server.script(prose, prose)
    server.fallback = able_reply
    q.test_model("scripted")

    # A question that names no model is refused too, and not sent to the next.
    for named in ("scripted", None):
        with pytest.raises(QuothError, match="failed its tool check") as refusal:
            q.ask("Within how many days are refunds accepted?", model=named)
    assert "--answerer quick" in refusal.value.remedy and len(server.requests) == 4
    assert "It called no tool" in by_name(examine(home))["scripted tool check"].detail
    assert q.wiki.estimate("shop").model == "scripted"

    def is_offered():
        return get_qa_policy(q.app, q.actor, has_worker=True).models[0].available

    q.change_model("scripted", answerer="quick")
    assert is_offered()
    q.change_model("scripted", answerer="explore")
    assert not is_offered()

    # One slip is forgiven.
    server.script(prose)
    assert statuses(q.test_model("scripted"))["tools"] == "ok" and is_offered()


def test_doctor_warns_of_a_paid_model_without_a_price_and_of_list_prices_in_another_currency(
    q, home, monkeypatch
):
    # Their key is not set, so no provider is asked about them.
    for name, listed in (("listed", True), ("unpriced", False)):
        entry = {"profile": "anthropic", "model_id": "claude-sonnet-4-5", "key_env": "NOT_SET_ANYWHERE"}
        q.add_model(name, **entry, list_prices=listed)

    def about_prices():
        checks = (check for check in examine(home) if check.name.endswith(" price"))
        return {check.name: (check.status, "--list-prices" in check.remedy) for check in checks}

    assert about_prices() == {"unpriced price": ("warning", True)}
    monkeypatch.setenv("QUOTH_CURRENCY", "EUR")
    assert about_prices() == {"listed price": ("failed", False), "unpriced price": ("warning", False)}
