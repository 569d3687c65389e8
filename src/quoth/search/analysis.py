"""Files to a segment. This is the expensive step of indexing, and the one that workers run."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from quoth.search.chunks import chunks
from quoth.search.corpus import Corpus
from quoth.search.outline import outline
from quoth.search.postings import Postings, offsets_of, ranges
from quoth.search.results import Scope
from quoth.search.roles import role_of
from quoth.search.segments import CHUNK, FILE, Field, Segment, pack_outline, term_key
from quoth.search.storage import Array, to_json
from quoth.search.trigrams import Trigrams, blocks_of
from quoth.search.words import symbol, word_terms, words


class File(NamedTuple):
    path: str
    key: str
    text: str


def batches(corpus: Corpus, paths: Iterable[str], characters: int) -> Iterator[list[File]]:
    keys: Mapping[str, str] = corpus.files
    batch: list[File] = []
    size = 0
    for path, text in corpus.texts(paths):
        batch.append(File(path, keys[path], text))
        size += len(text) + 500
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def analyse(files: Sequence[File], *, parse: bool = True) -> Segment:
    vocabulary = _Vocabulary()
    by_chunk = {field: _Column() for field in (Field.BODY, Field.NAME, Field.SYMBOL, Field.CONTEXT)}
    by_file = {field: _Column() for field in (Field.DIRECTORY, Field.FILE_NAME)}
    file_rows, chunk_rows, outlines, blocks, block_files = [], [], [], [], []
    for number, (path, _, text) in enumerate(files):
        scopes = outline(path, text) if parse else []
        pieces = chunks(path, text, scopes)
        for chunk in pieces:
            defined = [scope for scope in chunk.defined if scope.kind != "impl"]
            by_chunk[Field.BODY].add(vocabulary, words(text[chunk.start : chunk.end]))
            by_chunk[Field.NAME].add(vocabulary, _name_words(defined))
            by_chunk[Field.SYMBOL].add(vocabulary, [_WHOLE + symbol(scope.name) for scope in defined])
            by_chunk[Field.CONTEXT].add(vocabulary, _name_words(chunk.around))
            chunk_rows.append((chunk.start_line, chunk.end_line, chunk.start, chunk.end, 0, len(defined)))
        directory, _, name = path.rpartition("/")
        by_file[Field.DIRECTORY].add(vocabulary, words(directory))
        by_file[Field.FILE_NAME].add(vocabulary, words(name.rpartition(".")[0] or name))
        outlines.append(pack_outline(scopes))
        file_rows.append((role_of(path, text), len(pieces), len(outlines[-1]), 0))
        for block in blocks_of(text):
            blocks.append(block)
            block_files.append(number)

    chunk_table, file_table = np.array(chunk_rows, CHUNK), np.array(file_rows, FILE)
    chunk_terms, lengths = vocabulary.invert(by_chunk)
    chunk_table["terms"] = lengths[Field.BODY]
    file_terms, lengths = vocabulary.invert(by_file)
    file_table["name_terms"] = lengths[Field.FILE_NAME]
    return Segment(
        [file.path for file in files],
        to_json([file.key for file in files]),
        file_table,
        chunk_table,
        np.frombuffer(b"".join(outlines), np.uint8),
        chunk_terms,
        file_terms,
        Trigrams.of_blocks(blocks, block_files),
    )


# Marks a word that is a term as it stands. No real word starts with it.
_WHOLE = "="


def _name_words(scopes: Iterable[Scope]) -> list[str]:
    return words(" ".join(scope.name for scope in scopes))


class _Column:
    """The words of one field, row after row."""

    def __init__(self) -> None:
        self.words = array("I")
        self.sizes: list[int] = []

    def add(self, vocabulary: "_Vocabulary", found: list[str]) -> None:
        self.words.extend(map(vocabulary.__getitem__, found))
        self.sizes.append(len(found))


class _Vocabulary(dict[str, int]):
    """Numbers each distinct word, so that it is analysed once and NumPy does the counting."""

    def __init__(self) -> None:
        self.term_keys = array("Q")
        self.sizes: list[int] = []

    def __missing__(self, word: str) -> int:
        terms = (word[1:],) if word[0] == _WHOLE else word_terms(word)
        self.term_keys.extend(map(term_key, terms))
        self.sizes.append(len(terms))
        self[word] = number = len(self)
        return number

    def invert(self, columns: dict[Field, _Column]) -> tuple[Postings, dict[Field, Array]]:
        """The postings, and how many terms each row has in each field."""
        distinct, term_numbers = np.unique(np.array(self.term_keys, np.uint64), return_inverse=True)
        sizes = np.array(self.sizes, np.int64)
        offsets = offsets_of(sizes)
        keys, numbers, rows, lengths = [], [], [], {}
        for position, (field, column) in enumerate(columns.items()):
            found = np.array(column.words, np.int64)
            keys.append(distinct + np.uint64(field))
            numbers.append(term_numbers[ranges(offsets[found], sizes[found])] + position * len(distinct))
            rows.append(np.repeat(np.repeat(np.arange(len(column.sizes)), column.sizes), sizes[found]))
            lengths[field] = np.bincount(rows[-1], minlength=len(column.sizes))
        return Postings.counted(np.concatenate(keys), np.concatenate(numbers), np.concatenate(rows)), lengths
