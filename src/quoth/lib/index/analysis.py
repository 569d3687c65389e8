"""Files to a segment. This is the expensive step of indexing, and the one that workers run."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from quoth.lib.index.chunks import chunks
from quoth.lib.index.corpus import Corpus
from quoth.lib.index.outline import outline
from quoth.lib.index.postings import Postings, offsets_of, ranges
from quoth.lib.index.roles import role_of
from quoth.lib.index.segments import CHUNK, FILE, Field, Segment, pack_outline, term_keys
from quoth.lib.index.storage import Array, to_json
from quoth.lib.index.trigrams import Trigrams, blocks_of
from quoth.lib.index.words import symbol, word_terms, words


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
    body, symbols, names = _Column(Field.BODY), _Column(Field.SYMBOL), _Column(Field.BODY, marks=True)
    directories, file_names = _Column(Field.DIRECTORY), _Column(Field.FILE_NAME)
    file_rows, chunk_rows, outlines, blocks, block_files = [], [], [], [], []
    for number, (path, _, text) in enumerate(files):
        scopes = outline(path, text) if parse else []
        pieces = chunks(path, text, scopes)
        for chunk in pieces:
            defined = [scope.name for scope in chunk.defined if scope.kind != "impl"]
            body.add(vocabulary, words(text[chunk.start : chunk.end]))
            names.add(vocabulary, words(" ".join(scope.name for scope in chunk.around + chunk.defined)))
            symbols.add(vocabulary, [_WHOLE + symbol(name) for name in defined])
            chunk_rows.append((chunk.start_line, chunk.start, chunk.end, 0))
        directory, _, name = path.rpartition("/")
        directories.add(vocabulary, words(directory))
        file_names.add(vocabulary, words(name.rpartition(".")[0] or name))
        outlines.append(pack_outline(scopes))
        file_rows.append((role_of(path, text), len(pieces), len(outlines[-1]), 0))
        for block in blocks_of(text):
            blocks.append(block)
            block_files.append(number)

    chunk_table, file_table = np.array(chunk_rows, CHUNK), np.array(file_rows, FILE)
    chunk_terms, lengths = vocabulary.invert([body, names, symbols])
    chunk_table["terms"] = np.minimum(lengths, 0xFFFF)
    file_terms, file_table["name_terms"] = vocabulary.invert([file_names, directories])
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


class _Column:
    """The words of one field, row after row."""

    def __init__(self, field: Field, *, marks: bool = False) -> None:
        self.field, self.marks = field, marks
        self.words = array("I")
        self.sizes: list[int] = []

    def add(self, vocabulary: "_Vocabulary", found: list[str]) -> None:
        self.words.extend(map(vocabulary.__getitem__, found))
        self.sizes.append(len(found))


class _Vocabulary(dict[str, int]):
    """Numbers each distinct word, so that it is analysed once and NumPy does the counting."""

    def __init__(self) -> None:
        self.terms: list[str] = []
        self.sizes: list[int] = []

    def __missing__(self, word: str) -> int:
        terms = (word[1:],) if word[0] == _WHOLE else word_terms(word)
        self.terms += terms
        self.sizes.append(len(terms))
        self[word] = number = len(self)
        return number

    def invert(self, columns: list[_Column]) -> tuple[Postings, Array]:
        """The postings, and how many terms each row has in the first column."""
        distinct, term_numbers = np.unique(term_keys(self.terms), return_inverse=True)
        sizes = np.array(self.sizes, np.int64)
        offsets = offsets_of(sizes)
        keys, numbers, rows, marks = [], [], [], []
        for position, column in enumerate(columns):
            found = np.array(column.words, np.int64)
            keys.append(distinct + np.uint64(column.field))
            numbers.append(term_numbers[ranges(offsets[found], sizes[found])] + position * len(distinct))
            rows.append(np.repeat(np.repeat(np.arange(len(column.sizes)), column.sizes), sizes[found]))
            marks.append(np.full(len(rows[-1]), column.marks))
        postings = Postings.counted(*map(np.concatenate, (keys, numbers, rows, marks)))
        return postings, np.bincount(rows[0], minlength=len(columns[0].sizes))
