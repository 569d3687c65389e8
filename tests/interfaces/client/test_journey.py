"""The Python API's main path, with the search that users get."""

from tests.support.model_server import answer, call, completion, read
from tests.support.sources import PARAPHRASED_QUESTION, REFUND_QUESTION


def test_add_search_and_ask_with_and_without_a_model(default_search, q, repo, model):
    q.add(repo)

    hits = q.search(PARAPHRASED_QUESTION)
    quoted = q.ask(REFUND_QUESTION)
    model.add_to(q)
    model.script(read("README.md"), answer("Thirty days. [R1]"))
    explored = q.ask(PARAPHRASED_QUESTION)

    assert (hits.route, hits.degraded, hits[0].path) == ("hybrid", [], "README.md")
    assert "## Refunds" in model.requests[0].text
    for result in (quoted, explored):
        assert (result.status, result.degraded) == ("completed", [])
        assert "within 30 days" in result.citations[0].text


def test_without_vectors_the_paraphrase_finds_nothing(q, repo, model):
    """The journeys take the passage in a first request as proof that their search was hybrid."""
    q.add(repo)
    model.add_to(q)
    model.script(completion(call("no_answer")))

    q.ask(PARAPHRASED_QUESTION)

    assert "## Refunds" not in model.requests[0].text
