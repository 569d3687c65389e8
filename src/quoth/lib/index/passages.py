"""The text that an embedding model is given for each chunk. It leaves out the path, so a rename is free."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quoth.lib.index.analysis import File
from quoth.lib.index.chunks import Chunk, chunks
from quoth.lib.index.outline import outline
from quoth.lib.index.roles import MAX_CODE_CHARACTERS, Role, is_prose, role_of, suffix

# Part of the vector format: change it when passages come out differently.
PASSAGES = 3

# A longer chunk gets several vectors. With its title, each text fits what an endpoint is sent.
MAX_CHARACTERS = 2000
MAX_TITLE_CHARACTERS = 250
MAX_PROSE_CHARACTERS = 16 << 20

_BREAK = re.compile(r"[.!?]\s|[。！？\n]")
_SPACING = re.compile(r"(?<=\n)\s+|(?<=[ \t])[ \t]+")


class Passages(NamedTuple):
    path: str
    key: str
    chunk_count: int
    texts: list[tuple[int, str]]
    """Each with the number of its chunk in the file."""


def passages_of(files: Sequence[File], *, parse: bool = True) -> list[Passages]:
    found = []
    for path, key, text in files:
        # Translations, generated files, logs and dumps are much of some projects, and rarely the answer.
        is_dump = suffix(path) == "log" or len(text) > (
            MAX_PROSE_CHARACTERS if is_prose(path) else MAX_CODE_CHARACTERS
        )
        wanted = not is_dump and role_of(path, text) < Role.TRANSLATION
        pieces = chunks(path, text, outline(path, text) if parse else []) if wanted else []
        texts = [
            (number, window)
            for number, chunk in enumerate(pieces)
            for window in _windows(chunk, compact(text[chunk.start : chunk.end]))
        ]
        found.append(Passages(path, key, len(pieces), texts))
    return found


def compact(text: str) -> str:
    """Without indentation and empty lines, which cost an encoder time and tell it little."""
    return _SPACING.sub("", text).strip()


def _windows(chunk: Chunk, body: str) -> Iterator[str]:
    title = " > ".join(scope.name for scope in chunk.around[-2:])[:MAX_TITLE_CHARACTERS]
    first_line, _, rest = body.partition("\n")
    if len(body) > MAX_CHARACTERS and rest and len(first_line) <= MAX_TITLE_CHARACTERS:
        title, body = f"{title} {first_line}", rest
    start = 0
    while start < len(body):
        left = len(body) - start
        size = left // -(-left // MAX_CHARACTERS)
        found = _BREAK.search(body, start + size * 5 // 6, start + MAX_CHARACTERS) if size < left else None
        end = found.end() if found else start + size
        yield f"{title}\n{body[start:end]}".strip()
        start = end
