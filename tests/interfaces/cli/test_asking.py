import json
import signal
import socket
import sys

import pytest

from tests.support.model_server import Http, answer, completion, read
from tests.support.sources import PARAPHRASED_QUESTION


@pytest.mark.new_interpreters
def test_a_first_question_needs_no_set_up_and_its_citation_opens_later(default_search, cli, repo):
    asked = cli.json("ask", "Within how many days are refunds accepted?", "--in", repo)

    [citation] = asked["citations"]
    assert asked["status"] == "completed"
    assert "within 30 days" in asked["text"]
    assert (citation["path"], citation["revision"]) == ("README.md", repo.head)
    shown = cli.json("show", citation["id"])
    assert (shown["text"], shown["changed"]) == (citation["text"], False)


def test_once_a_source_is_added_questions_find_it_by_meaning(default_search, cli, repo, model):
    model.script(read("README.md"), answer("Thirty days [R1]."))
    cli("model", "add", "m", "--profile", "openai", "--model-id", "x", "--base-url", model.url)

    assert "vectors ready" in cli("add", repo).stdout
    found, asked = cli.json("search", PARAPHRASED_QUESTION), cli.json("ask", PARAPHRASED_QUESTION)

    assert (found["route"], found["hits"][0]["path"]) == ("hybrid", "README.md")
    assert "## Refunds" in model.requests[0].text
    assert "within 30 days" in asked["citations"][0]["text"]


def test_a_model_explores_and_its_calls_are_counted(cli, repo, model):
    model.script(read("src/cart.py", 1, 1), answer("A cart holds 25 items [R1]."))
    cli("model", "add", "m", "--profile", "openai", "--model-id", "x", "--base-url", model.url)

    result = cli("ask", "How large can a cart be?", "--in", repo)

    assert result.returncode == 0, result.stderr
    assert "A cart holds 25 items [1]." in result.stdout
    assert "[1] src/cart.py, line 1" in result.stdout
    assert "Reading src/cart.py:1-1" in result.stderr
    assert json.loads(cli("usage", "--json").stdout)["models"]["m"]["input_tokens"] == 200


def test_exit_codes_tell_no_answer_from_failure(cli, q, repo, model):
    q.add(repo)
    model.add_to(q)
    model.script(*[completion(content="<tool_call>canary</tool_call>")] * 6)

    nothing = cli("ask", "Who painted the Sistine Chapel?", "--model", "quotes", "--json")
    failure = cli("ask", "How large can a cart be?", "--json")

    assert (nothing.returncode, json.loads(nothing.stdout)["status"]) == (1, "no_answer")
    assert (failure.returncode, json.loads(failure.stdout)["error"]["code"]) == (
        2,
        "response_contract_invalid",
    )
    assert "canary" not in failure.stdout + failure.stderr


def error_line(result):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return line


def test_an_empty_question_adds_nothing(cli, q, repo):
    assert "The question is empty" in error_line(cli("ask", "  ", "--in", repo))
    assert q.sources() == []


@pytest.mark.long
def test_an_unreachable_model_gets_a_remedy(cli, q, repo):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        q.add_model("m", profile="compatible", model_id="m", base_url=url)

        assert "--base-url" in error_line(cli("ask", "How large can a cart be?", "--in", repo))


def test_a_wrong_key_is_named_and_never_shown(cli, q, repo, model, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-wrong")
    model.add_to(q, key_env="SHOP_KEY")
    model.script(Http(401, {"error": {"message": "Incorrect API key provided: sk-wrong"}}))

    result = cli("ask", "How large can a cart be?", "--in", repo)

    assert "key" in error_line(result)
    assert "sk-wrong" not in result.stderr


def test_piped_text_is_the_question_or_follows_it(cli, repo):
    error = "ValueError: cart is full"

    alone = cli.json("ask", "--in", repo, input=f"{error}\n")
    after = cli.json("ask", "Why?", input=f"{error}\n")

    assert (alone["question"], after["question"]) == (error, f"Why?\n\n{error}")
    assert 'raise ValueError("cart is full")' in alone["text"]


def test_a_pipe_that_stays_silent_is_not_waited_for(cli, repo):
    with cli.start("ask", "When are refunds accepted?", "--in", repo) as process:
        assert process.wait(60) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_the_model(cli, q, repo, model):
    model.add_to(q)
    model.script(read("README.md"), model.stall, answer("Again."))
    with cli.start("ask", "How large can a cart be?", "--in", repo, "--json") as process:
        assert model.stalled.wait(60)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=30)

    assert process.returncode == 130
    assert "Traceback" not in stderr
    assert json.loads(stdout)["status"] == "canceled"
    assert q.usage()["scripted"].calls == 2
    assert q.ask("And now?").status == "completed"
