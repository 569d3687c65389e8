"""Telling two ways of speaking apart, whatever their subject, by learning from examples of both."""

import re
import tomllib
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from weakref import ref

from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.index.words import STOP_WORDS

# How much a sentence's vector counts beside its shape. More, and the examples' subjects begin to decide.
MEANING_WEIGHT = 0.5
# How loosely the examples are fitted.
SMOOTHING = 0.3
MOST_COUNTED = 8

_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[.,:?，。]")
_SUBJECT = "_"


class Contrast:
    """A TOML file with examples under `yes` and `no`, fitted by ridge regression when it is first used.

    A sentence is read as its shape, which is its small words with a blank for each other word, and as its vector.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        # Each turn asks again about the questions before it.
        self._cached = lru_cache(maxsize=256)(self._score)
        self._weights: dict[bool, Any] = {}

    def score(self, text: str, embedder: BuiltinEmbedder | None = None) -> float:
        """About 1 for a sentence like those under `yes`, and -1 like `no`. With no embedder, by its shape alone."""
        text = text.strip().rstrip("?？.。! ")
        try:
            # Held weakly, or the cache would keep the model of every closed Quoth in memory.
            return self._cached(text, ref(embedder) if embedder else None)
        except Unavailable:
            return self._cached(text, None)

    def _score(self, text: str, held: ref[BuiltinEmbedder] | None) -> float:
        import numpy as np

        embedder = held() if held else None
        has_meaning = embedder is not None
        if has_meaning not in self._weights:
            rows = self._rows(self._texts, embedder)
            labels = [1] * len(self._examples["yes"]) + [-1] * len(self._examples["no"])
            likeness = rows @ rows.T + SMOOTHING * np.eye(len(rows))
            self._weights[has_meaning] = rows.T @ np.linalg.solve(likeness, labels)
        return float(self._rows([text], embedder)[0] @ self._weights[has_meaning])

    def _rows(self, texts: Sequence[str], embedder: BuiltinEmbedder | None) -> Any:
        """One row of numbers for each text."""
        import numpy as np

        rows = np.zeros((len(texts), len(self._columns)))
        for row, features in zip(rows, map(self._features, texts), strict=True):
            row[[self._columns[each] for each in features if each in self._columns]] = len(features) ** -0.5
        if embedder is None:
            return rows
        known = embedder.embed_fixed(tuple(text.lower() for text in self._texts))
        vectors = known if texts is self._texts else np.array(embedder.embed([t.lower() for t in texts]))
        # All vectors lie close together, so only how they differ from the average tells anything.
        return np.hstack([rows, MEANING_WEIGHT**0.5 * (vectors - known.mean(axis=0))])

    def _features(self, text: str) -> set[Hashable]:
        """Its small words, their pairs, how far in each stands, and how many other words there are."""
        shape = [word if word in self._small_words else _SUBJECT for word in _tokens(text)]
        features: set[Hashable] = {*shape, *pairwise(["^", *shape, "$"])}
        features.update(range(min(shape.count(_SUBJECT), MOST_COUNTED)))
        for place, word in enumerate(shape):
            if word != _SUBJECT:
                features.add((word, min(shape[:place].count(_SUBJECT), 2)))
        return features

    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        return tomllib.loads(self._path.read_text("utf-8"))

    @cached_property
    def _texts(self) -> list[str]:
        return self._examples["yes"] + self._examples["no"]

    @cached_property
    def _small_words(self) -> frozenset[str]:
        """Those that hold a sentence together, and those that several examples under `yes` share."""
        counts = Counter(word for text in self._examples["yes"] for word in set(_tokens(text)))
        return STOP_WORDS | {word for word, count in counts.items() if count > 1}

    @cached_property
    def _columns(self) -> dict[Hashable, int]:
        features = {each for text in self._texts for each in self._features(text)}
        return {feature: column for column, feature in enumerate(features)}


def _tokens(text: str) -> list[str]:
    # "IT" is not "it".
    return [word if len(word) > 1 and word.isupper() else word.lower() for word in _TOKEN.findall(text)]
