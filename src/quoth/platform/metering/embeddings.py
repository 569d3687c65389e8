"""Embedding and reranking: the built-in models, or the endpoints that the settings name."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from quoth.base.errors import Unavailable
from quoth.base.progress import Progress, Step
from quoth.base.settings import Settings
from quoth.lib.encoders.embedding import BuiltinEmbedder, Embedder, EmbeddingSpec
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.platform.metering import recipients
from quoth.platform.metering.endpoints import EmbeddingEndpoint, RemoteEmbedder, rerank
from quoth.platform.metering.gateway import Caller, Gateway

if TYPE_CHECKING:
    from quoth.lib.statements import Encoders

RETRY_DOWNLOAD_SECONDS = 3600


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

    @property
    def local_encoders(self) -> "Encoders | None":
        """Both built-in models as the disagreement detector takes them, if they are ready."""
        return self._encoders if self.local_embedder and self.local_reranker else None

    @cached_property
    def _encoders(self) -> "Encoders":
        from quoth.lib.statements import Encoders

        return Encoders(self._builtin, self._reranker)

    @cached_property
    def spec(self) -> EmbeddingSpec:
        return (self._endpoint or self._builtin).spec

    @cached_property
    def _endpoint(self) -> EmbeddingEndpoint | None:
        recipient = recipients.embedder(self._settings)
        return EmbeddingEndpoint(self._settings, self._gateway, recipient) if recipient else None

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
        return RemoteEmbedder(self._endpoint, caller) if self._endpoint else self._builtin

    def least_similarity(self, query: str) -> float:
        """The cosine that a text needs to be found by meaning alone. An endpoint's scale is unknown."""
        return self._builtin.least_similarity(query) if self.is_builtin else 0

    def rerank(self, caller: Caller, query: str, texts: Sequence[str]) -> list[int]:
        """Positions in `texts`, best first."""
        recipient = recipients.reranker(self._settings)
        assert recipient is not None
        return rerank(self._settings, self._gateway, recipient, caller, query, texts)
