"""The embeddings request, against OpenAI's contract and Gemini's departure from it."""

import pytest
from openai.types import CreateEmbeddingResponse, EmbeddingCreateParams

import quoth
from quoth.base.cancellation import Cancellation
from quoth.base.errors import Unavailable
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from tests.support.sources import embeddings, use_embedder


@pytest.fixture
def embed(home, model, monkeypatch):
    use_embedder(monkeypatch, model)
    with quoth.open(home) as q:
        yield q.app.embeddings.embedder(Caller(Payer(q.actor.organisation_id), Cancellation())).embed


def without_indexes(*left_out):
    def reply(request):
        body = embeddings(request)
        for item in body["data"]:
            if item["index"] in left_out:
                del item["index"]
        return body

    return reply


def test_requests_stay_within_openais_limits_at_a_token_a_byte(embed, model):
    assert len(embed(["ሰላም" * 2000] * 70)) == 70

    for request in model.requests:
        sizes = [len(text.encode()) for text in request.body["input"]]
        assert max(sizes) <= 8192 and sum(sizes) <= 300_000
        assert request.body.keys() <= EmbeddingCreateParams.__annotations__.keys()
        CreateEmbeddingResponse.model_validate(embeddings(request), strict=True)


def test_only_the_first_vector_may_lack_its_index(embed, model):
    texts = ["refunds", "opening hours"]
    expected = embed(texts)
    model.script(without_indexes(0), without_indexes(0, 1))

    assert embed(texts) == expected
    with pytest.raises(Unavailable, match="expected form"):
        embed(texts)
