"""The built-in embedding model, downloaded once for all tests. Run this module to download it now."""

from filelock import FileLock
from platformdirs import user_cache_path

from quoth.lib.encoders.embedding import BuiltinEmbedder

CACHE = user_cache_path("quoth-tests", appauthor=False)


def installed_embedder():
    """Raises Unavailable if it cannot be downloaded."""
    CACHE.mkdir(parents=True, exist_ok=True)
    embedder = BuiltinEmbedder(CACHE)
    with FileLock(CACHE / "download.lock"):
        embedder.install()
    return embedder


if __name__ == "__main__":
    installed_embedder()
