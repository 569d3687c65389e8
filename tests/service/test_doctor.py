"""`quoth doctor` and `quoth model test`."""

import json
import sys

import pytest

from quoth.service.doctor import examine
from tests.support.metering import DescribedServer, ledger_rows, search_reply
from tests.support.model_server import Http, ModelServer, completion
from tests.support.providers import PROVIDERS

WORD = completion(content='{"word": "quoth"}')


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


@pytest.mark.parametrize("profile", ["openai-responses", "anthropic", "deepseek"])
def test_model_test_makes_one_metered_tool_call(q, profile):
    with PROVIDERS[profile]() as provider:
        provider.add_to(q)
        provider.play([("echo", {"word": "quoth"})])
        assert by_name(q.test_model("m"))["tools"].status == "ok"

        q.change_model("m", answerer="quick")
        provider.play("No.", json.dumps({"word": "quoth"}))
        assert statuses(q.test_model("m")) == {"tools": "warning", "structured output": "ok", "window": "ok"}

    assert [row.purpose for row in ledger_rows(q)] == ["test"] * 3 and not provider.errors


@pytest.mark.parametrize(
    ("replies", "failed", "words"),
    [
        ([completion(content="echo(quoth)"), WORD], "tools", "--answerer quick"),
        ([Http(400, {"error": "does not support tools"}), WORD], "tools", "--answerer quick"),
        ([Http(400, {}), Http(400, {})], "call", "--profile"),
        ([Http(401, {})], "call", "--key-env"),
        ([Http(503, {})], "call", "later"),
    ],
)
def test_model_test_says_what_does_not_work(q, server, replies, failed, words):
    server.add_to(q)
    server.script(*replies)

    [check] = [check for check in q.test_model("scripted") if check.status == "failed"]

    assert check.name == failed and words in check.remedy
    assert len(server.requests) == len(replies)
