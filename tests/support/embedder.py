"""The built-in models, downloaded once for all tests. Run this module to download them now."""

from platformdirs import user_cache_path

from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.encoders.reranking import BuiltinReranker

CACHE = user_cache_path("quoth-tests", appauthor=False)


def installed_embedder():
    """Raises Unavailable if it cannot be downloaded."""
    embedder = BuiltinEmbedder(CACHE)
    embedder.install()
    return embedder


def installed_reranker():
    reranker = BuiltinReranker(CACHE)
    reranker.install()
    return reranker


if __name__ == "__main__":
    installed_embedder()
    installed_reranker()
