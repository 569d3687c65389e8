"""Building the lexical index of a corpus, from nothing or from the index of another revision."""

import operator
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from quoth.base.errors import Unavailable
from quoth.base.process_pool import WorkerFailure, map_in_workers, usable_cores
from quoth.lib.index import storage
from quoth.lib.index.analysis import File, analyse, batches
from quoth.lib.index.chunks import CHUNKING
from quoth.lib.index.corpus import Corpus
from quoth.lib.index.segments import Segment
from quoth.lib.index.storage import Array, Part, PartList, Unusable, Writer

INDEX_FORMAT = f"lexical-5.{CHUNKING}"

BATCH_CHARACTERS = 1 << 20
# Starting workers costs more than they save on fewer batches than this.
MIN_BATCHES_FOR_WORKERS = 4
MAX_WORKERS = 6
# Row numbers fit 16 bits up to here, and merging needs about 40 bytes for each posting.
SEGMENT_CHUNKS = 1 << 16
SEGMENT_POSTINGS = 12_000_000
# A smaller segment is rewritten on every build, which keeps their number low and drops deleted text.
SMALL_SEGMENT_BYTES = 2 << 20
MAX_HIDDEN_SHARE = 0.25
# Where single files come and go, a part holds this many, or more if there would be too many parts to search quickly.
PART_FILES = 1024
MOST_PARTS = 16

Progress = Callable[[int, int], None]
Result = TypeVar("Result")


def index_is_usable(directory: Path) -> bool:
    return storage.is_usable(directory, INDEX_FORMAT)


def open_index(directory: Path) -> tuple[PartList, list[Segment]]:
    manifest = PartList.read(directory, INDEX_FORMAT)
    return manifest, [Segment.from_arrays(manifest.load(part)) for part in manifest.parts]


def files_per_part(corpus: Corpus) -> int:
    """For a corpus whose files are erased one by one, each of which means writing its part again."""
    return max(PART_FILES, len(corpus.files) // MOST_PARTS)


def current_files(segments: Iterable[Segment], files: Mapping[str, str]) -> tuple[list[Array], list[str]]:
    """For each segment, which of its files are in `files` unchanged; and the paths that none of them has."""
    missing = dict(files)
    masks = [take_unchanged(missing, segment.paths, segment.keys) for segment in segments]
    return masks, sorted(missing)


def take_unchanged(missing: dict[str, str], paths: Sequence[str], keys: Sequence[str]) -> Array:
    """Which of a part's files are missing with these very keys. They are then missing no longer."""
    mask = list(map(operator.eq, map(missing.get, paths), keys))
    for path in compress(paths, mask):
        del missing[path]
    return np.array(mask, bool)


def build_index(
    corpus: Corpus,
    directory: Path,
    *,
    base: Path | None = None,
    progress: Progress | None = None,
    part_files: int = sys.maxsize,
    erasing: bool = False,
) -> None:
    """Write a new directory, reading only the files that `base` lacks. `progress` may raise to abort.

    With `erasing`, nothing stays of the files that `base` has and the corpus lacks.
    """
    report = progress or (lambda done, total: None)
    manifest, segments = _open_base(base)
    masks, changed = current_files(segments, corpus.files)
    with storage.new_projection(directory, INDEX_FORMAT, corpus.identity) as writer:
        merger = _Merger(writer, part_files)
        report(0, len(changed))
        if manifest:
            for part, segment, mask in zip(manifest.parts, segments, masks, strict=True):
                if _is_worth_keeping(part, segment, mask, part_files) and (mask.all() or not erasing):
                    writer.keep(manifest, part, np.flatnonzero(~mask).tolist())
                elif mask.any():
                    merger.add(segment, mask)
        done = 0
        with closing(map_batches(analyse, corpus, changed)) as analysed:
            for segment in analysed:
                merger.add(segment, np.ones(len(segment.paths), bool))
                done += len(segment.paths)
                report(done, len(changed))
        merger.flush()


def _open_base(base: Path | None) -> tuple[PartList | None, list[Segment]]:
    try:
        return open_index(base) if base else (None, [])
    except Unusable:
        return None, []


def _is_worth_keeping(part: Part, segment: Segment, mask: Array, part_files: int) -> bool:
    sizes = segment.files["chunks"] + 1
    is_small = part.size <= SMALL_SEGMENT_BYTES and len(mask) < part_files // 2
    return bool(not is_small and sizes[~mask].sum() <= MAX_HIDDEN_SHARE * sizes.sum())


def map_batches(
    function: Callable[..., Result], corpus: Corpus, paths: list[str]
) -> Generator[Result, None, None]:
    """`function` over batches of the files, in workers if there are enough."""
    remaining = batches(corpus, paths, BATCH_CHARACTERS)
    first = list(islice(remaining, MIN_BATCHES_FOR_WORKERS))
    if len(first) < MIN_BATCHES_FOR_WORKERS or usable_cores() == 1:
        yield from map(function, chain(first, remaining))
        return
    sent: list[list[str]] = []

    def recorded() -> Iterator[list[File]]:
        for batch in chain(first, remaining):
            sent.append([file.path for file in batch])
            yield batch

    with closing(map_in_workers(function, recorded(), workers=min(usable_cores(), MAX_WORKERS))) as results:
        for number, result in enumerate(results):
            if isinstance(result, WorkerFailure):
                yield from _one_by_one(function, corpus, sent[number])
            else:
                yield result


def _one_by_one(function: Callable[..., Result], corpus: Corpus, paths: list[str]) -> Iterator[Result]:
    """A file that crashes its parser is indexed without an outline, and the others lose nothing."""
    files = list(batches(corpus, paths, 0))
    for batch, result in zip(files, list(map_in_workers(function, files, workers=1)), strict=True):
        if isinstance(result, WorkerFailure):
            (result,) = map_in_workers(partial(function, parse=False), [batch], workers=1)
        if isinstance(result, WorkerFailure):
            raise Unavailable(
                f"{batch[0].path} could not be indexed ({result.detail or result.kind}).",
                "Exclude it, or free some memory and sync again.",
            )
        yield result


class _Merger:
    """Gathers small segments into large ones."""

    def __init__(self, writer: Writer, part_files: int) -> None:
        self.writer, self.part_files = writer, part_files
        self.waiting: list[tuple[Segment, Array]] = []
        self.files = self.chunks = self.postings = 0

    def add(self, segment: Segment, mask: Array) -> None:
        """Add the files that the mask keeps."""
        if (
            self.chunks + len(segment.chunks) > SEGMENT_CHUNKS
            or self.postings + segment.postings > SEGMENT_POSTINGS
        ):
            self.flush()
        while mask.any():
            fitting = mask & (np.cumsum(mask) <= self.part_files - self.files)
            self.waiting.append((segment, fitting))
            self.files += int(fitting.sum())
            self.chunks += len(segment.chunks)
            self.postings += segment.postings
            if self.files == self.part_files:
                self.flush()
            mask = mask & ~fitting

    def flush(self) -> None:
        if self.waiting:
            self.writer.add(Segment.merged(self.waiting).to_arrays())
        self.waiting, self.files, self.chunks, self.postings = [], 0, 0, 0
