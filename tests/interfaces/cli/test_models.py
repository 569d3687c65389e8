"""The model, usage, credit and doctor commands, as a new operator would go through them."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

from quoth.base.errors import QuothError
from quoth.interfaces.cli import app
from tests.support.metering import HELLO, PRICED, chat
from tests.support.model_server import completion
from tests.support.providers import KEY, Anthropic


def run(*arguments):
    """In this process, which is quicker. Errors are raised, not printed."""
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_from_adding_a_model_to_its_bill(cli, repo):
    with Anthropic() as provider:
        prices = ("--input-price", "$5", "--output-price", "25", "--cached-price", "0,5")
        added = cli(
            "model",
            "add",
            "anthropic/claude-opus-5-5",
            "--base-url",
            provider.url,
            "--ask-key",
            *prices,
            input=f"{KEY}\n",
        )
        run("admin", "credits", "grant", "10")
        provider.play(
            [("knowledge_read", {"root": "r1", "path": "README.md", "start_line": 7, "end_line": 7})]
        )
        provider.play([("knowledge_answer", {"claims": ["Within 30 days. [E1]"]})], *["No."] * 4)

        asked = cli("ask", "How long do refunds take?", "--in", repo.path)
        tested = cli("model", "test", "anthropic/claude-opus-5-5")

    assert "an assumed window of 200,000" in added.stdout
    assert "answers by default" in added.stdout and KEY not in added.stdout + run("model", "list", "--json")
    assert "2 calls, 200 tokens in, 20 out; 0.00114 credits" in asked.stderr
    assert tested.returncode == 2 and "failed   tools" in tested.stdout
    assert "disabled for `explore`" in tested.stdout and "It called no tool" in run("model", "list")
    usage = json.loads(run("usage", "--json"))
    assert (usage["total"]["cost"], usage["credits"]["balance"]) == ("0.00342", "9.99658")
    assert [(row["purpose"], row["calls"]) for row in csv.DictReader(io.StringIO(run("usage", "--csv")))] == [
        ("answer", "2"),
        ("test", "4"),
    ]


def test_a_failed_answer_shows_its_cost_and_on_request_what_the_model_said(q, repo, model, monkeypatch):
    q.add(repo.path)
    model.add_to(q, answerer="quick", **PRICED)
    model.fallback = completion(content="Not JSON")

    quiet = CliRunner().invoke(app, ["ask", "-"], input="How long do refunds take?")
    monkeypatch.setenv("QUOTH_DEBUG_MODEL_OUTPUT", "1")
    debugging = CliRunner().invoke(app, ["ask", "-"], input="How long do refunds take?")

    assert quiet.exit_code == 2 and "0.0006 credits" in quiet.stderr and "Not JSON" not in quiet.stderr
    assert "Not JSON" in debugging.stderr

    assert "estimate" not in quiet.stderr + run("usage")
    model.fallback = completion(content="Not JSON", usage=None)
    uncounted = CliRunner().invoke(app, ["ask", "-"], input="How long do refunds take?")
    assert "credits (estimated)" in uncounted.stderr
    assert "~ includes estimates: no token counts came for 2 of the calls" in run("usage")


def test_usage_prints_each_grouping_and_reads_dates(q, model):
    assert "No model has been called" in run("usage")
    model.add_to(q, **PRICED)
    model.script(completion(content="Hi"))
    chat(q).complete(HELLO)

    lines = [line.split() for line in run("usage", "--since", "2020/1/2").splitlines()]

    for label in ("Total", "scripted", "Owner"):
        assert [label, "1", "0", "100", "0", "10", "0.0003"] in lines
    assert "No model has been called" in run("usage", "--until", "2020-01-01")
    with pytest.raises(QuothError, match="year first"):
        run("usage", "--since", "01/02/2020")


def test_a_model_that_cannot_run_is_listed_with_its_reason(home):
    run("model", "add", "ollama/qwen3", "--restricted", "--reasoning-levels", "none, high")
    assert "not entitled" in run("model", "list")

    run("admin", "entitlements", "grant", "ollama/qwen3", "--organisation", "My organisation")
    run("model", "set", "ollama/qwen3", "--context-window", "32768", "--reasoning", "HIGH")

    [listed] = json.loads(run("model", "list", "--json"))["models"]
    assert (listed["unavailable"], listed["context_window"], listed["restricted"]) == (None, 32_768, True)
    assert (listed["reasoning"], listed["reasoning_levels"]) == ("high", ["none", "high"])
    run("admin", "entitlements", "revoke", "ollama/qwen3")
    assert json.loads(run("admin", "entitlements", "list", "--json")) == {
        "entitlements": {"ollama/qwen3": False}
    }


def test_credits_are_granted_withdrawn_and_lifted(home):
    assert "No credit limit" in run("admin", "credits", "show")
    run("admin", "credits", "grant", "1,000.50")
    assert "1000 credits left of 1000" in run("admin", "credits", "withdraw", "0.5")
    with pytest.raises(QuothError, match="Only 1000 credits are unspent"):
        run("admin", "credits", "withdraw", "1001")
    run("admin", "credits", "unlimit")
    assert json.loads(run("admin", "credits", "show", "--json")) == {"credits": None}


def test_a_limit_shows_who_is_let_in(home):
    run("model", "add", "ollama/near")
    run("model", "add", "ollama/far", "--base-url", "http://gpu.example:11434")

    shown = run("model", "limit", "Private", "--local-only")

    assert "near (local model): allowed" in shown and "far (remote model): not allowed" in shown
    assert run("model", "limit", "Private") == shown
    assert "not allowed" not in run("model", "limit", "Private", "--clear")
