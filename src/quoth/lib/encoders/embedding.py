"""What turns text into vectors, and the model that comes with Quoth."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

from quoth.lib.encoders.model import (
    CONVERSION,
    TOKENIZER,
    VOCABULARY,
    WEIGHTS,
    BuiltinModel,
    for_each,
    windows,
)

# Attention costs the square of a text's length, so a longer one is read in runs of this many tokens.
WINDOW_TOKENS = 510
# Someone is waiting for a query's vector.
MAX_QUERY_CHARACTERS = 2000
LEAST_SIMILARITY, LEAST_SIMILARITY_TO_NOISE = 0.8, 0.86
LETTERS_FOR_A_TOKEN = 3.4
_START, _END = 179_934, 179_938
_FIXED: dict[Path, Any] = {}


@dataclass(frozen=True)
class EmbeddingSpec:
    """All that decides which vector a text gets. Vectors of two specs never meet."""

    model: str
    revision: str
    dimensions: int
    address: str
    instruction: str
    preprocessing: str

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()[:32]


class Embedder(Protocol):
    @property
    def spec(self) -> EmbeddingSpec: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Sequence[Sequence[float]]:
        """One vector for each text. Raises Unavailable."""


class BuiltinEmbedder(BuiltinModel):
    """Knows code and some fifty languages. Its vectors have unit length, and even unrelated ones score 0.7."""

    name = "ibm-granite/granite-embedding-97m-multilingual-r2"
    revision = "d0638e6c9b1f30388df3fd3187951b547c422883"
    sha256: ClassVar = {
        TOKENIZER: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
        WEIGHTS: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
    }
    spec = EmbeddingSpec(name, revision, 384, "builtin", "", f"conversion {CONVERSION}")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[list[float]]:
        import numpy as np

        network = self.load()

        def vector_of(text: str) -> list[float]:
            found = network.tokenizer.encode_ordinary(text[:MAX_QUERY_CHARACTERS] if query else text)
            ids = [token for token in found if token < _START]
            total = sum(network.run([_START, *run, _END]) for run in windows(ids, WINDOW_TOKENS))
            vector: list[float] = (total / np.linalg.norm(total)).tolist()
            return vector

        return for_each(vector_of, texts)

    def embed_fixed(self, texts: tuple[str, ...]) -> Any:
        """A matrix of vectors for texts that ship with Quoth. It is made once, and kept beside the model."""
        import numpy as np

        file = self._folder / f"{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32]}.npy"
        if file not in _FIXED:
            try:
                _FIXED[file] = np.load(file)
            except (OSError, ValueError, EOFError):
                # A file that is half written fails to load too, and a cache may be read-only.
                _FIXED[file] = np.array(self.embed(texts), np.float32)
                with suppress(OSError):
                    np.save(file, _FIXED[file])
        return _FIXED[file]

    def least_similarity(self, query: str) -> float:
        """The cosine below which a text that shares no word with this query is unrelated to it."""
        found = re.findall(r"\w+", query[:MAX_QUERY_CHARACTERS])
        if not found:
            return 1
        # Words take few tokens. Keys hit at random take many, and lie near every odd string in a source.
        text = " " + " ".join(found)
        tokens = self.load().tokenizer.encode_ordinary(text)
        is_language = not text.isascii() or len(text) >= LETTERS_FOR_A_TOKEN * len(tokens)
        return LEAST_SIMILARITY if is_language else LEAST_SIMILARITY_TO_NOISE

    def is_near_any(self, query: str, texts: Sequence[str]) -> bool:
        """Whether the start of one of these texts is related to the query."""
        import numpy as np

        asked, *vectors = np.array(self.embed([query, *texts], query=True))
        return any(asked @ vector > self.least_similarity(query) for vector in vectors)

    def _convert(self, published: Path, folder: Path) -> None:
        from quoth.lib.encoders.graphs import build_embedder

        build_embedder(published, folder)

    def _open_tokenizer(self, folder: Path) -> Any:
        # It gives the same tokens as the `tokenizers` library, which needs 1 s and 280 MB for this vocabulary.
        from tiktoken import Encoding

        pattern, *tokens = (folder / VOCABULARY).read_text("ascii").split("\n")
        ranks = dict(zip(map(bytes.fromhex, tokens), range(_START), strict=True))
        # The vocabulary lacks 40 bytes, such as the form feed between pages, and tiktoken aborts on a byte that it
        # does not know. These get ids past the end, which are dropped.
        ranks |= {bytes([byte]): _START + byte for byte in range(256) if bytes([byte]) not in ranks}
        return Encoding(self.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


BUILTIN_SPEC = BuiltinEmbedder.spec
