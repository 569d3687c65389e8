"""The text that an embedding model is given for each chunk. It leaves out the path, so a rename is free."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quoth.lib.index.analysis import File
from quoth.lib.index.chunks import Chunk, chunks
from quoth.lib.index.outline import outline
from quoth.lib.index.roles import Role, is_prose, role_of
from quoth.lib.index.words import words

# Part of the vector format: change it when passages come out differently.
PASSAGES = 2

# Small models read about this much; a longer chunk of prose gets several vectors.
MAX_PROSE_CHARACTERS = 1100
WINDOW_CHARACTERS = 700
MAX_CODE_CHARACTERS = 2000
MAX_CODE_WORDS = 80
MAX_TITLE_CHARACTERS = 250

_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


class Passages(NamedTuple):
    path: str
    key: str
    chunk_count: int
    texts: list[tuple[int, str]]
    """Each with the number of its chunk in the file."""


def passages_of(files: Sequence[File], *, condense: bool, parse: bool = True) -> list[Passages]:
    """`condense` is for a model that knows English and no code."""
    found = []
    for path, key, text in files:
        # Translations and generated files are a large share of some projects, and rarely the answer.
        wanted = role_of(path, text) < Role.TRANSLATION
        pieces = chunks(path, text, outline(path, text) if parse else []) if wanted else []
        texts = []
        for number, chunk in enumerate(pieces):
            body = text[chunk.start : chunk.end]
            if is_prose(path):
                texts += [(number, window) for window in _windows(chunk, body)]
            else:
                texts.append((number, _condensed(chunk, body) if condense else _with_context(chunk, body)))
        found.append(Passages(path, key, len(pieces), texts))
    return found


def _context(chunk: Chunk) -> str:
    return " > ".join(scope.name for scope in chunk.around[-2:])


def _with_context(chunk: Chunk, body: str) -> str:
    return f"{_context(chunk)}\n{body[:MAX_CODE_CHARACTERS]}".strip()


def _windows(chunk: Chunk, body: str) -> Iterator[str]:
    if len(body) <= MAX_PROSE_CHARACTERS:
        yield _with_context(chunk, body)
        return
    title = _context(chunk)
    first_line, _, rest = body.partition("\n")
    if rest.strip() and len(first_line) <= MAX_TITLE_CHARACTERS:
        title, body = f"{title} {first_line}", rest.strip()
    size = len(body) // -(-len(body) // WINDOW_CHARACTERS)
    start = 0
    while start < len(body):
        found = _SENTENCE_END.search(body, start + size * 5 // 6, start + size * 3 // 2)
        end = found.end() if found else start + size
        end = len(body) if len(body) - end < size // 3 else end
        if window := f"{title} {body[start:end]}".strip():
            yield window
        start = end


def _condensed(chunk: Chunk, body: str) -> str:
    """Names, then each word once. That ranks as well as the code itself, for a third of the work."""
    names = _plain_words(" ".join(scope.name for scope in (*chunk.around, *chunk.defined[:6])))
    distinct = list(dict.fromkeys(word.lower() for word in _plain_words(body)))
    return f"{' '.join(names)}: {' '.join(distinct[:MAX_CODE_WORDS])}"[:MAX_CODE_CHARACTERS]


def _plain_words(text: str) -> list[str]:
    return _JOINT.sub(" ", " ".join(words(text))).split()
