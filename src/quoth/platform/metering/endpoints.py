"""Embedding and reranking at an operator's endpoints, whose calls go in the ledger like any other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import SecretStr

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Forbidden, Unavailable
from quoth.base.settings import Settings
from quoth.lib.encoders.embedding import EmbeddingSpec
from quoth.lib.llm.addresses import check_base_url
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.profiles import Endpoint
from quoth.platform.metering.entries import is_key
from quoth.platform.metering.gateway import Call, Caller, Gateway
from quoth.platform.metering.limits import Recipient

# OpenAI takes 8,192 tokens an input and 300,000 a request, and a rare character is a token for each byte.
BATCH_SIZE = 32
MAX_CHARACTERS = 4000
MAX_BYTES = 8000
# No model has a window this small, so a refusal of less is not about the text's length.
FEWEST_BYTES = 100
# Someone is waiting for a search, and a lexical answer now beats a better one later.
SEARCH_WAIT_SECONDS = 10.0
# OpenAI's name for a vector's length, Voyage's and Mistral's, and none, for models that refuse to be asked.
LENGTH_FIELDS = ("dimensions", "output_dimension", None)
# Search goes on without these calls, unlike after a loss of access.
_REMEDIES = {
    "model_not_allowed": "Its manager can allow it.",
    "credits_exhausted": "Ask the operator for more, then run `quoth sync`.",
    "monthly_limit_reached": "An organisation admin can raise it.",
}


class EmbeddingEndpoint:
    """An OpenAI-style `/embeddings`, with what this process has learnt of its ways."""

    def __init__(self, settings: Settings, gateway: Gateway, recipient: Recipient) -> None:
        self._gateway = gateway
        self._recipient = recipient
        self._key = settings.embedding_key
        self._length_fields: Sequence[str | None] = LENGTH_FIELDS
        model = str(settings.embedding_model)
        # Nomic's models are trained with these, and rank badly without.
        usual = ("search_query: ", "search_document: ") if "nomic-embed-text" in model.lower() else ("", "")
        self._document_prefix = settings.embedding_document_prefix or usual[1]
        self.spec = EmbeddingSpec(
            model=model,
            revision=settings.embedding_revision,
            dimensions=settings.embedding_dimensions or 0,
            address=check_base_url(str(settings.embedding_url)),
            instruction=settings.embedding_instruction or usual[0],
            preprocessing=f"mean of pieces, each after {self._document_prefix!r}",
        )

    def embed(self, caller: Caller, texts: Sequence[str], *, query: bool) -> list[list[float]]:
        """One vector for each text. A text that is too long for the model gets the mean of its pieces'."""
        vectors = []
        for start in range(0, len(texts), BATCH_SIZE):
            batch = [text[:MAX_CHARACTERS] if query else text for text in texts[start : start + BATCH_SIZE]]
            vectors += self._embed_in_pieces(caller, batch, query=query)
        return vectors

    def _embed_in_pieces(self, caller: Caller, texts: list[str], *, query: bool) -> list[list[float]]:
        prefix, most_bytes = self.spec.instruction if query else self._document_prefix, MAX_BYTES
        known: dict[str, list[float]] = {}
        while True:
            pieces = [_pieces(text, most_bytes) for text in texts]
            wanted = [piece for of_text in pieces for piece in of_text if piece not in known]
            if not (batch := list(dict.fromkeys(wanted))[:BATCH_SIZE]):
                return [_mean([known[piece] for piece in of_text]) for of_text in pieces]
            try:
                known.update(
                    zip(batch, self._ask(caller, [prefix + each for each in batch], query), strict=True)
                )
            except Unavailable as refusal:
                # Servers do not say which text is too long, and word it so variously that any refusal may mean it.
                most_bytes = max(map(_size, batch)) * 2 // 3
                if refusal.code not in ("context_overflow", "model_refused") or most_bytes < FEWEST_BYTES:
                    raise

    def _ask(self, caller: Caller, texts: list[str], query: bool) -> list[list[float]]:
        endpoint = _endpoint(self.spec.address, self._recipient, self._key)
        fields = list(self._length_fields)
        while True:
            field = fields.pop(0)
            # Floats are every server's default, and Voyage refuses to be asked for them.
            body = {"model": self.spec.model, "input": texts} | (
                {field: self.spec.dimensions} if field else {}
            )
            call = Call("embedding", self._recipient, endpoint, "/embeddings", body)
            try:
                reply = (_send_for_search if query else _send)(self._gateway, caller, call)
            except Unavailable as refusal:
                if refusal.code != "model_refused" or not fields:
                    raise
            else:
                self._length_fields = [field]
                return [self._checked(each) for each in _by_index(reply, "embedding", len(texts))]

    def _checked(self, vector: Any) -> list[float]:
        if not isinstance(vector, list) or not all(map(_is_number, vector)):
            raise _malformed()
        if len(vector) != self.spec.dimensions:
            raise Unavailable(
                f"The embedder gives {len(vector)} dimensions, not {self.spec.dimensions}.",
                "Correct QUOTH_EMBEDDING_DIMENSIONS.",
            )
        return vector


@dataclass(frozen=True)
class RemoteEmbedder:
    """The endpoint, as an `Embedder` for one caller."""

    endpoint: EmbeddingEndpoint
    caller: Caller

    @property
    def spec(self) -> EmbeddingSpec:
        return self.endpoint.spec

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Sequence[Sequence[float]]:
        return self.endpoint.embed(self.caller, texts, query=query)


def rerank(
    settings: Settings,
    gateway: Gateway,
    recipient: Recipient,
    caller: Caller,
    query: str,
    texts: Sequence[str],
) -> list[int]:
    """Positions in `texts`, best first. The request is the one that Cohere, Jina, Voyage and vLLM take."""
    endpoint = _endpoint(str(settings.rerank_url), recipient, settings.rerank_key)
    query, documents = query[:MAX_CHARACTERS], [text[:MAX_CHARACTERS] for text in texts]
    body = {"model": endpoint.model_id, "query": query, "documents": documents}
    call = Call("rerank", recipient, endpoint, "/rerank", body, repeated_bytes=_size(query) * len(documents))
    scores = _by_index(_send_for_search(gateway, caller, call), "relevance_score", len(texts))
    if not all(map(_is_number, scores)):
        raise _malformed()
    return sorted(range(len(texts)), key=lambda position: -scores[position])


class _Impatience(Cancellation):
    """Ends one call early, without ending the work that made it."""

    def __init__(self, work: Cancellation) -> None:
        super().__init__()
        self._work = work
        self.limit_to(SEARCH_WAIT_SECONDS)

    def is_over(self) -> bool:
        return self._work.is_over() or super().is_over()

    def check(self) -> None:
        self._work.check()
        if self.seconds_left <= 0:
            raise ModelFailure("model_timeout", answered=False)


def _send(gateway: Gateway, caller: Caller, call: Call) -> Any:
    try:
        return gateway.send(caller, call)
    except ModelFailure as failure:
        # Its own remedy speaks of `quoth model add`.
        remedy = f"Check the QUOTH_{call.purpose.upper()}_* settings, then run `quoth sync`."
        raise Unavailable(failure.message, remedy, code=failure.code) from None
    except Forbidden as refusal:
        if refusal.code not in _REMEDIES:
            raise
        raise Unavailable(refusal.message, _REMEDIES[refusal.code], code=refusal.code) from None


def _send_for_search(gateway: Gateway, caller: Caller, call: Call) -> Any:
    return _send(
        gateway, replace(caller, cancellation=_Impatience(caller.cancellation)), replace(call, retries=0)
    )


def _endpoint(url: str, recipient: Recipient, key: SecretStr | None) -> Endpoint:
    secret = key.get_secret_value().strip() if key else None
    if secret and not is_key(secret):
        raise Unavailable(f"The {recipient.kind}'s key holds characters that no key has.", "Paste it again.")
    return Endpoint(check_base_url(url), recipient.name, secret, local=recipient.local)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _pieces(text: str, most_bytes: int) -> list[str]:
    """The text, halved until each piece is short enough. Some servers refuse a blank one."""
    if _size(text) <= most_bytes:
        return [text]
    middle = len(text) // 2
    halves = [half for half in (text[:middle], text[middle:]) if half.strip()] or [" "]
    return [piece for half in halves for piece in _pieces(half, most_bytes)]


def _mean(vectors: list[list[float]]) -> list[float]:
    return vectors[0] if len(vectors) == 1 else [sum(each) / len(each) for each in zip(*vectors, strict=True)]


def _by_index(reply: Any, field: str, expected: int) -> list[Any]:
    try:
        # Rerankers list `results`, but Voyage's lists `data` as embedders do. Gemini leaves out an index of 0.
        values = {item.get("index", 0): item[field] for item in reply.get("results") or reply["data"]}
        return [values[index] for index in range(expected)]
    except (AttributeError, KeyError, TypeError):
        raise _malformed() from None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _malformed() -> Unavailable:
    return Unavailable("The endpoint's reply is not in the expected form.", "Check its address and model.")
