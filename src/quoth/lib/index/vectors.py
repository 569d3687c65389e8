"""Building the vectors of a corpus. A text is embedded once, whichever file or revision it turns up in."""

import sys
import zlib
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from secrets import token_hex
from threading import Thread

import numpy as np

from quoth.base.cancellation import DeadlineExceeded
from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import BUILTIN_SPEC, Embedder, EmbeddingSpec
from quoth.lib.index import storage
from quoth.lib.index.analysis import batches
from quoth.lib.index.chunks import CHUNKING
from quoth.lib.index.corpus import Corpus, to_bytes
from quoth.lib.index.indexing import Progress, map_batches, take_unchanged
from quoth.lib.index.passages import PASSAGES, Passages, passages_of
from quoth.lib.index.postings import look_up
from quoth.lib.index.roles import Role, is_prose, role_of
from quoth.lib.index.storage import Array, PartList, Unusable, Writer, from_json, to_json

VECTOR_FORMAT = f"vectors-1.{CHUNKING}.{PASSAGES}"

TEXTS_AT_ONCE = 32
HURRIED_TEXTS_AT_ONCE = 8
SHARD_ROWS = 1 << 14
HEARTBEAT_SECONDS = 0.25
_DIGEST_BYTES = 16


@dataclass(frozen=True, eq=False)
class Shard:
    """The vectors of some files, as 8-bit integers that `scales` bring back to unit length."""

    files: list[tuple[str, str, int, int]]
    """Path, key, number of chunks and number of rows."""
    chunks: Array
    digests: Array
    scales: Array
    vectors: Array

    @property
    def keys(self) -> Array:
        """A number for each row's text."""
        return np.ascontiguousarray(self.digests[:, :8]).view("<i8").ravel()

    def records(self) -> list[tuple[bytes, Array]]:
        return list(zip(map(bytes, self.digests), self.vectors, strict=True))


def open_vectors(directory: Path, spec: EmbeddingSpec | None = None) -> tuple[PartList, list[Shard]]:
    """The manifest's identity is the digest of the spec, a space, and the identity of the corpus."""
    manifest = PartList.read(directory, VECTOR_FORMAT)
    if spec and not manifest.identity.startswith(spec.digest):
        raise Unusable(directory)
    parts = [manifest.load(part) for part in manifest.parts]
    return manifest, [Shard(from_json(arrays.pop("files")), **arrays) for arrays in parts]


def vectors_are_usable(directory: Path, spec: EmbeddingSpec) -> bool:
    try:
        open_vectors(directory, spec)
    except Unusable:
        return False
    return True


def build_vectors(
    corpus: Corpus,
    directory: Path,
    embedder: Embedder,
    *,
    base: Path | None = None,
    checkpoint: Path,
    progress: Progress | None = None,
    hurried: bool = False,
    part_files: int = sys.maxsize,
) -> bool:
    """Write a new directory, prose first, and say whether it has every file.

    `progress` counts files, and may raise to abort; `checkpoint` keeps the work. A `hurried` build takes small
    steps, and when DeadlineExceeded stops it, it still writes the files that it finished.
    """
    manifest, shards = None, list[Shard]()
    if base:
        with suppress(Unusable):
            manifest, shards = open_vectors(base, embedder.spec)
    missing = dict(corpus.files)
    masks = [
        take_unchanged(missing, [f[0] for f in each.files], [f[1] for f in each.files]) for each in shards
    ]

    done, step = 0, HURRIED_TEXTS_AT_ONCE if hurried else TEXTS_AT_ONCE

    def report() -> None:
        if progress:
            progress(done, len(missing))

    identity = f"{embedder.spec.digest} {corpus.identity}"
    with (
        closing(_Memory(embedder, checkpoint, shards if missing else [], report)) as memory,
        storage.new_projection(directory, VECTOR_FORMAT, identity) as writer,
    ):
        report()
        gathered = _ShardWriter(writer, part_files)
        for number, (shard, mask) in enumerate(zip(shards, masks, strict=True)):
            is_half_full = len(shard.chunks) >= SHARD_ROWS // 2 or len(shard.files) >= part_files // 2
            if manifest and mask.all() and is_half_full:
                writer.keep(manifest, manifest.parts[number])
            else:
                gathered.copy(shard, mask)
            report()
        paths = sorted(missing, key=_urgency)
        with (
            suppress(*[DeadlineExceeded] if hurried else []),
            closing(_groups_of(corpus, paths, hurried)) as groups,
        ):
            for group in groups:
                memory.learn([text for file in group for _, text in file.texts], step)
                for file in group:
                    gathered.add(file, memory)
                done += len(group)
                report()
        gathered.flush()
    if done == len(missing):
        memory.discard_checkpoint()
    return done == len(missing)


def _urgency(path: str) -> tuple[bool, bool, Role, int, str]:
    """Prose, then source, then the rest: words alone find code more easily than they find a reworded sentence."""
    role = role_of(path)
    return role >= Role.EXAMPLE, not is_prose(path), role, path.count("/"), path


def _groups_of(corpus: Corpus, paths: list[str], hurried: bool) -> Generator[list[Passages], None, None]:
    if hurried:
        # One at a time and in this process: workers would parse far more than there is time to embed.
        yield from map(passages_of, batches(corpus, paths, 0))
        return
    with closing(map_batches(passages_of, corpus, paths)) as parsed:
        for batch in parsed:
            yield from _groups(batch)


def _groups(files: list[Passages]) -> list[list[Passages]]:
    """Enough files to fill a few requests, and few enough that progress moves."""
    groups: list[list[Passages]] = [[]]
    size = 0
    for file in files:
        if size >= 4 * TEXTS_AT_ONCE:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += len(file.texts)
    return groups


def _digest(text: str) -> bytes:
    return blake2b(to_bytes(text), digest_size=_DIGEST_BYTES).digest()


class _Memory:
    """Every vector that is known, by the digest of its text. New ones are journalled as they arrive."""

    def __init__(
        self, embedder: Embedder, checkpoint: Path, shards: Sequence[Shard], heartbeat: Callable[[], None]
    ) -> None:
        self.embedder, self.checkpoint, self.heartbeat = embedder, checkpoint, heartbeat
        self.dimensions = embedder.spec.dimensions
        self.known: dict[bytes, Array] = {}
        # Each shard with its keys in order, and their rows. Few of its vectors are wanted, so they are looked up.
        self.stored: list[tuple[Shard, Array, Array]] = []
        for shard in shards:
            keys = shard.keys
            self.stored.append((shard, keys[order := keys.argsort()], order))
            heartbeat()
        # Starting the checksum from the spec keeps another model's journal out.
        self.seed = zlib.crc32(embedder.spec.digest.encode())
        checkpoint.mkdir(parents=True, exist_ok=True)
        for journal in checkpoint.glob("*.journal"):
            self._replay(journal.read_bytes())
        # Its own file, because a worker that has lost its lease may still be writing to another.
        self.journal_path = checkpoint / f"{token_hex(8)}.journal"
        self.journal = self.journal_path.open("xb")

    def _replay(self, data: bytes) -> None:
        size = 4 + _DIGEST_BYTES + self.dimensions
        for start in range(0, len(data) - size + 1, size):
            record = data[start + 4 : start + size]
            if zlib.crc32(record, self.seed) == int.from_bytes(data[start : start + 4], "little"):
                self.known[record[:_DIGEST_BYTES]] = np.frombuffer(record, np.int8, offset=_DIGEST_BYTES)

    def learn(self, texts: list[str], step: int) -> None:
        wanted = {_digest(text): text for text in texts}
        keys = np.frombuffer(b"".join(digest[:8] for digest in wanted), "<i8")
        for shard, ascending, rows in self.stored:
            for row in rows[look_up(ascending, keys)[1]]:
                self.known[bytes(shard.digests[row])] = shard.vectors[row]
        unknown = [(digest, text) for digest, text in wanted.items() if digest not in self.known]
        for start in range(0, len(unknown), step):
            digests, batch = zip(*unknown[start : start + step], strict=True)
            for digest, vector in zip(
                digests, self._quantised(self._embed(list(batch)), len(batch)), strict=True
            ):
                self.known[digest] = vector
                record = digest + vector.tobytes()
                self.journal.write(zlib.crc32(record, self.seed).to_bytes(4, "little") + record)
            self.journal.flush()
            self.heartbeat()

    def _embed(self, texts: list[str]) -> Sequence[Sequence[float]]:
        """An endpoint is asked on another thread, so that it stops neither the heartbeat nor a cancellation."""
        if self.embedder.spec == BUILTIN_SPEC:
            return self.embedder.embed(texts)
        answer: Future[Sequence[Sequence[float]]] = Future()

        def ask() -> None:
            try:
                answer.set_result(self.embedder.embed(texts))
            except BaseException as error:
                answer.set_exception(error)

        Thread(target=ask, name="quoth-embed", daemon=True).start()
        while not wait([answer], HEARTBEAT_SECONDS).done:
            self.heartbeat()
        return answer.result()

    def _quantised(self, answer: Sequence[Sequence[float]], count: int) -> Array:
        try:
            vectors = np.array(answer, np.float64)
        except (TypeError, ValueError):
            vectors = np.empty(0)
        if vectors.shape != (count, self.dimensions) or not np.isfinite(vectors).all():
            raise Unavailable(
                f"The embedding model did not return one vector of {self.dimensions} numbers for each text.",
                "Check the model and its number of dimensions.",
            )
        largest = np.abs(vectors).max(axis=1, keepdims=True)
        quantised: Array = np.rint(vectors / np.where(largest > 0, largest, 1) * 127).astype(np.int8)
        return quantised

    def close(self) -> None:
        empty = self.journal.tell() == 0
        self.journal.close()
        if empty:
            self.journal_path.unlink(missing_ok=True)

    def discard_checkpoint(self) -> None:
        for journal in self.checkpoint.glob("*.journal"):
            with suppress(OSError):
                journal.unlink()


class _ShardWriter:
    def __init__(self, writer: Writer, part_files: int) -> None:
        self.writer, self.part_files = writer, part_files
        self.files: list[tuple[str, str, int, int]] = []
        self.rows: list[tuple[int, bytes, Array]] = []

    def add(self, file: Passages, memory: _Memory) -> None:
        digests = [(chunk, _digest(text)) for chunk, text in file.texts]
        rows = [(chunk, digest, memory.known[digest]) for chunk, digest in digests]
        self._append((file.path, file.key, file.chunk_count, len(rows)), rows)

    def copy(self, shard: Shard, mask: Array) -> None:
        rows = [
            (chunk, *record) for chunk, record in zip(shard.chunks.tolist(), shard.records(), strict=True)
        ]
        first = 0
        for file, kept in zip(shard.files, mask, strict=True):
            if kept:
                self._append(file, rows[first : first + file[3]])
            first += file[3]

    def _append(self, file: tuple[str, str, int, int], rows: list[tuple[int, bytes, Array]]) -> None:
        self.files.append(file)
        self.rows += rows
        if len(self.rows) >= SHARD_ROWS or len(self.files) >= self.part_files:
            self.flush()

    def flush(self) -> None:
        if not self.files:
            return
        vectors = np.array([vector for _, _, vector in self.rows], np.int8, ndmin=2)[: len(self.rows)]
        lengths = np.linalg.norm(vectors.astype(np.float32), axis=1)
        digests = np.frombuffer(b"".join(digest for _, digest, _ in self.rows), np.uint8)
        self.writer.add(
            {
                "files": to_json(self.files),
                "chunks": np.array([chunk for chunk, _, _ in self.rows], np.uint32),
                "digests": digests.reshape(-1, _DIGEST_BYTES),
                "scales": 1 / np.maximum(lengths, 1),
                "vectors": vectors,
            }
        )
        self.files, self.rows = [], []
