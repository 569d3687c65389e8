"""What is searched."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Corpus(Protocol):
    """The searchable files of one source at one revision."""

    @property
    def identity(self) -> str:
        """Changes whenever `files` does, and is cheap to get."""

    @property
    def files(self) -> Mapping[str, str]:
        """Each path with a key that changes when its text does."""

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each path with its text, in the order given."""


@dataclass(frozen=True)
class Target:
    """A corpus with its projections, which may be missing, damaged or built for another revision."""

    corpus: Corpus
    index: Path | None = None
    vectors: Path | None = None


def to_bytes(text: str) -> bytes:
    # Text extracted from documents can hold lone surrogates.
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
