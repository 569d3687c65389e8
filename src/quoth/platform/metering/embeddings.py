"""Embedding and reranking: the built-in model, or endpoints, whose calls go in the ledger like any other."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Forbidden, Unavailable
from quoth.base.progress import Progress, Step
from quoth.base.settings import Settings
from quoth.lib.encoders.embedding import BuiltinEmbedder, Embedder, EmbeddingSpec
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.llm.addresses import check_base_url
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.profiles import Endpoint
from quoth.platform.metering import recipients
from quoth.platform.metering.entries import is_key
from quoth.platform.metering.gateway import Call, Caller, Gateway
from quoth.platform.metering.limits import Recipient

if TYPE_CHECKING:
    from openai.types import EmbeddingCreateParams

# OpenAI takes 8,192 tokens an input and 300,000 a request, and a rare character is a token for each byte.
BATCH_SIZE = 32
MAX_CHARACTERS = 4000
MAX_BYTES = 8000
# Someone is waiting for a search, and a lexical answer now beats a better one later.
SEARCH_WAIT_SECONDS = 10.0
RETRY_DOWNLOAD_SECONDS = 3600
# Search goes on without these calls, unlike after a loss of access.
_REMEDIES = {
    "model_not_allowed": "Its manager can allow it.",
    "credits_exhausted": "Ask the operator for more, then run `quoth sync`.",
    "monthly_limit_reached": "An organisation admin can raise it.",
}


class Embeddings:
    def __init__(self, settings: Settings, gateway: Gateway) -> None:
        self._settings = settings
        self._gateway = gateway
        cache, copies = settings.cache_dir.expanduser(), settings.embedder_folder
        self._builtin = BuiltinEmbedder(cache, copies and copies.expanduser())
        self._reranker = BuiltinReranker(cache, copies and copies.expanduser())
        self._last_failure = cache / "download-failed"

    @property
    def local_embedder(self) -> BuiltinEmbedder | None:
        """The built-in embedder, if it is ready. No text leaves the machine, so it needs no caller."""
        return self._builtin if self.digest and self._builtin.is_installed() else None

    @property
    def local_reranker(self) -> BuiltinReranker | None:
        """The built-in cross-encoder, if it is ready."""
        return self._reranker if self.digest and self._reranker.is_installed() else None

    @cached_property
    def spec(self) -> EmbeddingSpec:
        settings = self._settings
        if settings.embedding_url is None:
            return self._builtin.spec
        return EmbeddingSpec(
            model=str(settings.embedding_model),
            revision=settings.embedding_revision,
            dimensions=settings.embedding_dimensions or 0,
            address=check_base_url(settings.embedding_url),
            instruction=settings.embedding_instruction,
            preprocessing=f"first {MAX_CHARACTERS} characters",
        )

    @property
    def digest(self) -> str | None:
        """Names the vectors that searches use; None when they use none."""
        return None if self._settings.search_route == "lexical" else self.spec.digest

    @property
    def can_rerank(self) -> bool:
        return self._settings.rerank_url is not None

    @property
    def is_builtin(self) -> bool:
        return self._settings.embedding_url is None

    def is_ready(self) -> bool:
        return not self.is_builtin or self._builtin.is_installed()

    def install(self, progress: Progress) -> None:
        """Get the built-in models if they are missing. Raises Unavailable if there is then no embedder."""
        if self.is_ready():
            self.install_if_reachable(progress)
            return
        try:
            self._download(progress)
        except Unavailable:
            if not self.is_ready():
                raise

    def install_if_reachable(self, progress: Progress) -> None:
        """For work that can do without them. After a failure it does not try again for a while."""
        with suppress(OSError):
            if time.time() - self._last_failure.stat().st_mtime < RETRY_DOWNLOAD_SECONDS:
                return
        try:
            self._download(progress)
        except Unavailable as error:
            if not self.is_ready():
                progress(Step("without_vectors", str(error)))

    def _download(self, progress: Progress) -> None:
        try:
            self._builtin.install(progress)
            self._reranker.install(progress)
        except Unavailable:
            with suppress(OSError):
                self._last_failure.touch()
            raise

    def embedder(self, caller: Caller) -> Embedder:
        if (recipient := recipients.embedder(self._settings)) is None:
            return self._builtin
        endpoint = _endpoint(self.spec.address, recipient, self._settings.embedding_key)
        return _RemoteEmbedder(self._gateway, caller, recipient, endpoint, self.spec)

    def least_similarity(self, query: str) -> float:
        """The cosine that a text needs to be found by meaning alone. An endpoint's scale is unknown."""
        return self._builtin.least_similarity(query) if self.is_builtin else 0

    def rerank(self, caller: Caller, query: str, texts: Sequence[str]) -> list[int]:
        """Positions in `texts`, best first. The request is the one that Cohere, Jina and vLLM take."""
        recipient = recipients.reranker(self._settings)
        assert recipient is not None
        endpoint = _endpoint(str(self._settings.rerank_url), recipient, self._settings.rerank_key)
        query, documents = query[:MAX_CHARACTERS], [text[:MAX_CHARACTERS] for text in texts]
        body = {"model": endpoint.model_id, "query": query, "documents": documents}
        repeated = len(query.encode(errors="replace")) * len(documents)
        call = Call("rerank", recipient, endpoint, "/rerank", body, repeated_bytes=repeated)
        reply = _send_for_search(self._gateway, caller, call)
        scores = _by_index(reply, "results", "relevance_score", len(texts))
        if not all(map(_is_number, scores)):
            raise _malformed()
        return sorted(range(len(texts)), key=lambda position: -scores[position])


class _RemoteEmbedder:
    def __init__(
        self, gateway: Gateway, caller: Caller, recipient: Recipient, endpoint: Endpoint, spec: EmbeddingSpec
    ) -> None:
        self._gateway = gateway
        self._caller = caller
        self._recipient = recipient
        self._endpoint = endpoint
        self.spec = spec

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Sequence[Sequence[float]]:
        prefix = self.spec.instruction if query else ""
        vectors = []
        for start in range(0, len(texts), BATCH_SIZE):
            batch = [_clipped(prefix + text[:MAX_CHARACTERS]) for text in texts[start : start + BATCH_SIZE]]
            body: EmbeddingCreateParams = {
                "model": self.spec.model,
                "input": batch,
                "encoding_format": "float",
            }
            call = Call("embedding", self._recipient, self._endpoint, "/embeddings", body)
            reply = (_send_for_search if query else _send)(self._gateway, self._caller, call)
            vectors += _by_index(reply, "data", "embedding", len(batch))
        for vector in vectors:
            if not isinstance(vector, list) or not all(map(_is_number, vector)):
                raise _malformed()
            if len(vector) != self.spec.dimensions:
                raise Unavailable(
                    f"The embedder gives {len(vector)} dimensions, not {self.spec.dimensions}.",
                    "Correct QUOTH_EMBEDDING_DIMENSIONS.",
                )
        return vectors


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


def _clipped(text: str) -> str:
    return text.encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")


def _by_index(reply: Any, items: str, field: str, expected: int) -> list[Any]:
    try:
        # Gemini leaves out an index of 0.
        values = {item.get("index", 0): item[field] for item in reply[items]}
        return [values[index] for index in range(expected)]
    except (AttributeError, KeyError, TypeError):
        raise _malformed() from None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _malformed() -> Unavailable:
    return Unavailable("The endpoint's reply is not in the expected form.", "Check its address and model.")
