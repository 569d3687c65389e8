"""Misspelt words. The index holds only hashes of terms, so near spellings are made up and looked for."""

from string import ascii_lowercase

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.query import Query
from quoth.lib.index.segments import Field
from quoth.lib.index.words import word_terms

# Short words are one letter away from too many others, above all by a changed letter: stock, stack, stick.
MIN_LETTERS = 5
MIN_LETTERS_TO_CHANGE_ONE = 7
MAX_LETTERS = 24
MAX_WORDS = 4
# A guess counts for less than a word that was typed.
WEIGHT = 0.7


def forgive(chunk_table: ChunkTable, query: Query) -> None:
    """For each plain word of the query that no chunk holds, add the commonest term that is one slip away."""
    plain = {
        word_terms(word)[0]: word.lower()
        for word in query.words
        if MIN_LETTERS <= len(word) <= MAX_LETTERS
        and word.isascii()
        and word.isalpha()
        and word[1:].islower()
    }
    # The rough count is quick, but includes deleted files.
    sizes = chunk_table.rough_frequencies(list(plain))
    rare = [term for term, size in zip(plain, sizes, strict=True) if size < 100]
    sizes = chunk_table.occurrences(rare, Field.BODY).sizes.tolist()
    for term in [term for term, size in zip(rare, sizes, strict=True) if not size][:MAX_WORDS]:
        near = sorted({word_terms(spelling)[0] for spelling in _near(plain[term])})
        counts = chunk_table.occurrences(near, Field.BODY).sizes
        if counts.any():
            query.weights.setdefault(near[counts.argmax()], WEIGHT * query.weights[term])


def _near(word: str) -> set[str]:
    """With a letter dropped, added, swapped or changed, or another one doubled. People get the first one right."""
    near = set()
    for cut in range(1, len(word)):
        head, tail = word[:cut], word[cut:]
        near.add(dropped := head + tail[1:])
        near.add(head + tail[1:2] + tail[0] + tail[2:])
        near.update(head + letter + tail for letter in ascii_lowercase)
        if len(word) >= MIN_LETTERS_TO_CHANGE_ONE:
            near.update(head + letter + tail[1:] for letter in ascii_lowercase)
        if head[-1] == tail[0]:
            near.update(dropped[:end] + dropped[end - 1 :] for end in range(2, len(word)))
    return near
