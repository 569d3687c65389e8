"""Embedding and reranking endpoints, as their makers describe them."""

import pytest

import quoth
from tests.support.model_server import Http
from tests.support.repository import write_files
from tests.support.sources import DIMENSIONS, embeddings, use_embedder

LONG = "Opening hours vary by season. " * 20 + "Refunds are paid within a week."
TOO_LONG = {
    "llama.cpp": Http(
        500, {"error": {"message": "input is too large to process. increase the physical batch size"}}
    ),
    "ollama": Http(400, {"error": {"message": "the input length exceeds the context length"}}),
    "nvidia": Http(400, {"message": "Input length 600 exceeds maximum allowed token size 512"}),
    "text-embeddings-inference": Http(
        413, {"message": "`inputs` must have less than 512 tokens", "code": 413}
    ),
}


@pytest.fixture
def papers(tmp_path):
    return write_files(tmp_path / "papers", {"long.txt": LONG, "short.txt": "Lunch is at noon."})


@pytest.mark.parametrize("refusal", TOO_LONG.values(), ids=TOO_LONG)
def test_a_passage_over_the_models_limit_is_embedded_in_pieces(home, model, monkeypatch, papers, refusal):
    use_embedder(monkeypatch, model, embedding_model="nomic-embed-text:v1.5")
    taken = []

    def with_a_limit(request):
        if max(map(len, request.body["input"])) > 300:
            return refusal
        assert request.body["dimensions"] == DIMENSIONS
        taken.extend(request.body["input"])
        return embeddings(request)

    model.fallback = with_a_limit
    with quoth.open(home) as q:
        assert q.add(papers).vector_state == "ready"
        assert q.search("reimbursement")[0].path == "long.txt"

    *passages, query = taken
    assert query == "search_query: reimbursement" and any(
        each.endswith("within a week.") for each in passages
    )
    assert all(each.startswith("search_document: ") for each in passages)


@pytest.mark.parametrize("known", [{"output_dimension"}, set()], ids=["voyage", "one length only"])
def test_a_server_that_refuses_other_fields_embeds_and_reranks(home, model, monkeypatch, papers, known):
    use_embedder(
        monkeypatch, model, embedding_document_prefix="passage: ", rerank_url=model.url, rerank_model="r"
    )
    refused = []

    def strictly(request):
        if request.path.endswith("/rerank"):
            texts = request.body["documents"]
            data = [{"index": n, "relevance_score": float("Lunch" in text)} for n, text in enumerate(texts)]
            return {"object": "list", "data": data, "model": "r", "usage": {"total_tokens": 9}}
        if unknown := request.body.keys() - {"model", "input", *known}:
            refused.extend(unknown)
            return Http(400, {"detail": f"Argument {unknown.pop()!r} is not supported by our API"})
        return embeddings(request)

    model.fallback = strictly
    with quoth.open(home) as q:
        assert q.add(papers).vector_state == "ready"
        hits = q.search("refunds paid within a week, at noon")

    assert (hits.route, hits.degraded, hits[0].path) == ("hybrid", [], "short.txt")
    assert sorted(refused) == sorted({"dimensions", "output_dimension"} - known)
    assert model.requests[0].body["input"][0].startswith("passage: ")


def test_doctor_names_a_source_that_the_embedder_fails_on(cli, model, monkeypatch, papers):
    use_embedder(monkeypatch, model)
    model.fallback = lambda request: (
        embeddings(request) if request.body["input"] == ["quoth"] else Http(400, {})
    )
    cli("add", str(papers))

    examined = cli("doctor")

    assert examined.returncode != 0 and "Embedding papers failed" in " ".join(examined.stdout.split())
