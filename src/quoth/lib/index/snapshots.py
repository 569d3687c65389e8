"""An index, or none, fitted to the revision that is being searched."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from quoth.lib.index.analysis import analyse, batches
from quoth.lib.index.corpus import Corpus
from quoth.lib.index.indexing import current_files, open_index
from quoth.lib.index.roles import role_of
from quoth.lib.index.segments import Segment
from quoth.lib.index.storage import MAX_UNMAPPED_BYTES, Array, PartList, Unusable

# Changed files that ranked search analyses on the spot are held in memory, up to this much text.
MAX_CAUGHT_UP_CHARACTERS = 32 << 20
_BATCH_CHARACTERS = 128 << 10
_PATHS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Coverage:
    """Every file of a corpus exactly once: live in a segment, or pending."""

    segments: tuple[tuple[Segment, Array], ...]
    pending: tuple[str, ...]


class Snapshot:
    def __init__(self, corpus: Corpus, directory: Path | None) -> None:
        self.damaged = False
        self.used_at = 0.0
        self._directory = directory
        self._manifest: PartList | None = None
        self._files: Mapping[str, str] | None = None
        self._catching_up = threading.Lock()
        self._caught_up = 0
        segments: list[Segment] = []
        try:
            if directory:
                manifest, segments = open_index(directory)
                self._stamp, self._manifest = manifest.stamp(), manifest
        except Unusable:
            self.damaged, segments = True, []
        if self._manifest and self._manifest.identity == corpus.identity:
            masks, pending = [np.ones(len(segment.paths), bool) for segment in segments], list[str]()
            for mask, part in zip(masks, self._manifest.parts, strict=True):
                mask[list(part.hidden)] = False
        else:
            self._files = dict(corpus.files)
            masks, pending = current_files(segments, self._files)
            # If time runs out, let it run out on tests and generated files.
            pending.sort(key=role_of)
        self.coverage = Coverage(tuple(zip(segments, masks, strict=True)), tuple(pending))

    @property
    def cost(self) -> int:
        """Roughly the bytes held. A mapped part counts as a full small one, which bounds open files too."""
        parts = self._manifest.parts if self._manifest else []
        listed = 200 * len(self._files or ())
        return (
            20_000 + listed + 2 * self._caught_up + sum(min(part.size, MAX_UNMAPPED_BYTES) for part in parts)
        )

    def still_fits(self, corpus: Corpus) -> bool:
        # Identities of unrelated sources may coincide, and without an index nothing else tells them apart.
        if self._files is not None and self._files != corpus.files:
            return False
        if self._directory is None:
            return True
        try:
            if self._manifest:
                return self._manifest.stamp() == self._stamp
            open_index(self._directory)
        except Unusable:
            return self._manifest is None
        return False

    def catch_up(self, corpus: Corpus, deadline: float, stopped: Callable[[], bool]) -> None:
        """Analyse pending files into memory until the deadline. The next search carries on from there."""
        if not self.coverage.pending or not self._catching_up.acquire(
            timeout=max(0, deadline - time.monotonic())
        ):
            return
        try:
            pending, fresh, done = self.coverage.pending, list[Segment](), 0
            while done < len(pending) and self._may_go_on(deadline, stopped):
                for batch in batches(corpus, pending[done : done + _PATHS_AT_ONCE], _BATCH_CHARACTERS):
                    fresh.append(analyse(batch))
                    done += len(batch)
                    self._caught_up += sum(len(file.text) for file in batch)
                    if not self._may_go_on(deadline, stopped):
                        break
            if fresh:
                segment = Segment.merged([(segment, None) for segment in fresh])
                added = (segment, np.ones(len(segment.paths), bool))
                self.coverage = Coverage((*self.coverage.segments, added), pending[done:])
        finally:
            self._catching_up.release()

    def _may_go_on(self, deadline: float, stopped: Callable[[], bool]) -> bool:
        return time.monotonic() < deadline and self._caught_up < MAX_CAUGHT_UP_CHARACTERS and not stopped()
