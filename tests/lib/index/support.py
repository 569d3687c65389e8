"""A corpus in memory, and an embedder whose vectors follow from a table of synonyms."""

import hashlib
import os
import zlib

from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import EmbeddingSpec
from quoth.lib.index.analysis import analyse
from quoth.lib.index.corpus import Target
from quoth.lib.index.indexing import build_index
from quoth.lib.index.vectors import build_vectors
from quoth.lib.index.words import words

SYNONYMS = {"reimbursement": "refund", "automobile": "car", "退款": "refund"}


def digest(text):
    return hashlib.sha1(text.encode("utf-8", "surrogatepass")).hexdigest()


class MemoryCorpus:
    def __init__(self, contents):
        self.contents = dict(contents)
        self.files = {path: digest(text) for path, text in self.contents.items()}
        self.identity = digest(repr(sorted(self.files.items())))
        self.read = []

    def texts(self, paths):
        for path in paths:
            self.read.append(path)
            yield path, self.contents[path]


class ScriptedEmbedder:
    def __init__(self, model="scripted", fail_after=None):
        self.spec = EmbeddingSpec(model, "1", 256, "test", "", "")
        self.fail_after = fail_after
        self.embedded = []

    def embed(self, texts, *, query=False):
        if self.fail_after is not None and len(self.embedded) >= self.fail_after:
            raise Unavailable("The endpoint is down.")
        self.embedded += texts
        return [self.vector(text) for text in texts]

    def vector(self, text):
        vector = [0.0] * self.spec.dimensions
        for word in words(text.lower()):
            vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % len(vector)] += 1
        return vector


class Builder:
    """Builds each projection in a new directory."""

    def __init__(self, folder):
        self.folder = folder
        self.checkpoint = folder / "checkpoint"
        self.count = 0

    def directory(self):
        self.count += 1
        return self.folder / f"projection-{self.count}"

    def index(self, contents, base=None, embedder=None):
        corpus, index = MemoryCorpus(contents), self.directory()
        build_index(corpus, index, base=base and base.index)
        vectors = embedder and self.directory()
        if embedder:
            build_vectors(corpus, vectors, embedder, base=base and base.vectors, checkpoint=self.checkpoint)
        return Target(corpus, index, vectors)


def crashing_analysis(files, *, parse=True):
    if parse and any(file.path == "a.py" for file in files):
        os._exit(1)
    return analyse(files, parse=parse)


def paths(results):
    return list(dict.fromkeys(match.path for match in results.matches))


def places(results):
    return [(match.path, match.start_line) for match in results.matches]


def filler(count, folder="misc"):
    return {
        f"{folder}/part{n}.py": f"def step_{n}(value):\n    return value + {n}  # routine upkeep\n"
        for n in range(count)
    }
