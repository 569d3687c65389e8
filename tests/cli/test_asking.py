import json

from tests.support.model_server import answer, read


def test_a_first_question_needs_no_set_up_and_its_citation_opens_later(cli, repo):
    asked = cli.json("ask", "Within how many days are refunds accepted?", "--in", repo)

    [citation] = asked["citations"]
    assert asked["status"] == "completed"
    assert "within 30 days" in asked["text"]
    assert (citation["path"], citation["revision"]) == ("README.md", repo.head)
    shown = cli.json("show", citation["id"])
    assert (shown["text"], shown["changed"]) == (citation["text"], False)


def test_a_model_explores_and_its_calls_are_counted(cli, repo, model):
    model.script(read("src/cart.py", 1, 1), answer("A cart holds 25 items [E1]."))
    cli("model", "add", "m", "--profile", "openai", "--model-id", "x", "--base-url", model.url)

    result = cli("ask", "How large can a cart be?", "--in", repo)

    assert result.returncode == 0, result.stderr
    assert "A cart holds 25 items [1]." in result.stdout
    assert "[1] src/cart.py, line 1" in result.stdout
    assert "Reading src/cart.py:1-1" in result.stderr
    assert json.loads(cli("usage", "--json").stdout)["models"]["m"]["input_tokens"] == 200
