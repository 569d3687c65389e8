"""The text that an embedding model is given for each chunk."""

from collections.abc import Sequence
from typing import NamedTuple

from quoth.search.analysis import File
from quoth.search.chunks import chunks
from quoth.search.outline import outline
from quoth.search.roles import Role, role_of

# Part of the vector format: change it when passages come out differently.
PASSAGES = 1


class Passages(NamedTuple):
    path: str
    key: str
    chunk_count: int
    texts: list[tuple[int, str]]
    """Each with the number of its chunk in the file."""


def passages_of(files: Sequence[File], *, parse: bool = True) -> list[Passages]:
    found = []
    for path, key, text in files:
        pieces = (
            []
            if role_of(path, text) >= Role.TRANSLATION
            else chunks(path, text, outline(path, text) if parse else [])
        )
        found.append(
            Passages(path, key, len(pieces), [(n, text[c.start : c.end]) for n, c in enumerate(pieces)])
        )
    return found
