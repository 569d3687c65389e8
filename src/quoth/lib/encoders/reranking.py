"""The built-in cross-encoder, which reads a question together with a passage and says how well it answers."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from quoth.lib.encoders.model import TOKENIZER, WEIGHTS, BuiltinModel, for_each, windows

MAX_QUESTION_TOKENS = 96
WINDOW_TOKENS = 400
# Of a text's letters, at least this share must be in words that the model's vocabulary has whole.
LEAST_FAMILIAR = 0.45
_CHARACTERS_JUDGED = 2000
_START, _SEPARATOR = 101, 102
# Runs of letters, cut where an identifier has a joint.
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")


class BuiltinReranker(BuiltinModel):
    """Knows only English: ask `can_read` before trusting a score."""

    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    revision = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
    sha256: ClassVar = {
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    }

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        """For each passage, from about -11 (unrelated) to 10 (answers it). A long one scores as its best part."""
        network = self.load()
        asked = [_START, *self._ids(question[:_CHARACTERS_JUDGED])[:MAX_QUESTION_TOKENS], _SEPARATOR]

        def score_of(run: list[int]) -> float:
            sides = [0] * len(asked) + [1] * (len(run) + 1)
            return float(network.run([*asked, *run, _SEPARATOR], sides=sides)[0])

        return for_each(lambda text: max(map(score_of, windows(self._ids(text), WINDOW_TOKENS))), passages)

    def can_read(self, text: str) -> bool:
        """Whether the text is in the language that the model learnt, going by the model's own vocabulary."""
        return self.familiarity(text) >= LEAST_FAMILIAR

    def familiarity(self, text: str) -> float:
        """The share of the text's letters that are in words which the model knows."""
        tokenizer = self.load().tokenizer
        words = _WORD.findall(text[:_CHARACTERS_JUDGED])
        known = [word for word in words if word.isascii() and tokenizer.token_to_id(word.lower()) is not None]
        # In bytes, as a Chinese character says about as much as three letters.
        return len("".join(known)) / max(len("".join(words).encode()), 1)

    def _ids(self, text: str) -> list[int]:
        readable = text.encode(errors="replace").decode()
        encoding = self.load().tokenizer.encode(
            readable, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def _convert(self, published: Path, folder: Path) -> None:
        from quoth.lib.encoders.graphs import build_reranker

        build_reranker(published, folder)

    def _open_tokenizer(self, folder: Path) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(folder / TOKENIZER).compile()
