"""The public way to the disagreement detector: `extract` each text's statements, then `gather` them by subject."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from quoth.base.errors import Unavailable
from quoth.base.settings import Settings
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.statements import Encoders, Statement, Subject, extract, gathering

__all__ = ["Statement", "Subject", "extract", "gather"]

Key = TypeVar("Key")


def gather(documents: Mapping[Key, Sequence[Statement]]) -> list[Subject[Key]]:
    """The subjects that two or more documents speak of. The first call may download the built-in encoders.

    If that fails, or with `QUOTH_SEARCH_ROUTE=lexical`, only sentences in the same words are compared.
    """
    settings = Settings()
    if settings.search_route == "lexical":
        return gathering.gather(documents, None)
    copies = settings.embedder_folder
    return gathering.gather(
        documents, _encoders(settings.cache_dir.expanduser(), copies and copies.expanduser())
    )


@cache
def _encoders(cache: Path, copies: Path | None) -> Encoders | None:
    """None if they cannot be had. A process tries once."""
    embedder, reranker = BuiltinEmbedder(cache, copies), BuiltinReranker(cache, copies)
    try:
        embedder.install()
        reranker.install()
    except Unavailable:
        return None
    return Encoders(embedder, reranker)
