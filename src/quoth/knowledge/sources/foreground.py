"""Without a server: running the jobs of a source in the caller's thread, in the order that it needs them."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from quoth.base.cancellation import Canceled
from quoth.base.errors import Damaged, NotFound, QuothError, Unavailable
from quoth.base.progress import Progress, Step
from quoth.knowledge.sources import work
from quoth.knowledge.sources.projections import Projections
from quoth.platform.jobs import kinds
from quoth.platform.jobs.queue import Work
from quoth.platform.jobs.runner import Runner
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Source

# How long a question waits for a source's first vectors, and for more of them or those of changed files.
FIRST_EMBEDDING_SECONDS = 5.0
BRIEF_EMBEDDING_SECONDS = 0.4
TRIES = 5


class Foreground:
    def __init__(
        self,
        database: Database,
        runner: Runner,
        projections: Projections,
        embeddings: Embeddings,
        progress: Progress,
    ) -> None:
        self._database = database
        self._runner = runner
        self._projections = projections
        self._embeddings = embeddings
        self._progress = progress

    def run(self, job: Work, *, wait: bool = True, seconds: float | None = None) -> None:
        for tries_left in reversed(range(TRIES)):
            try:
                self._runner.run_now(job, self._progress, wait=wait, seconds=seconds)
                return
            except (QuothError, OSError, IntegrityError) as error:
                if job.source_id is not None and not self._exists(job.source_id):
                    # The job may have written more after the other process had erased its folder.
                    self.run(work.ERASE)
                    raise NotFound(
                        "The source was removed meanwhile.", "Add it again if you need it."
                    ) from None
                # Another process withdrew the job, or took it over while this machine slept.
                if not (isinstance(error, Canceled) and tries_left):
                    raise

    def complete(self, source_id: str) -> None:
        """Bring a synced source's index and vectors up to date."""
        try:
            self.run(work.index(source_id))
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            with self._database.read() as db:
                name = db.get_one(Source, source_id).name
            raise Unavailable(
                f"The index of {name} cannot be written: {error.strerror}. Searches read its changed files instead.",
                "`quoth doctor` names the folder to correct.",
                code="index_not_written",
            ) from error
        try:
            self.run(work.embed(source_id))
        except Unavailable as error:
            self._progress(Step("without_vectors", str(error)))
        self.keep_house()

    def catch_up(self, source_id: str, *, wait: bool, has_vectors: bool) -> None:
        """Update an index before a search. Without `wait`, one that another process is building is left to it.

        If it cannot be written, the search reads the files themselves. If they are damaged, it finds that out.
        """
        try:
            self.run(work.index(source_id), wait=wait)
        except (Damaged, OSError):
            return
        if has_vectors:
            self._embed_quietly(source_id, BRIEF_EMBEDDING_SECONDS)

    def embed_a_little(self, unfinished: Mapping[str, bool]) -> None:
        """Before a search by meaning: get the models, and embed for as long as a person will wait.

        `unfinished` has the sources that lack vectors, and says of each whether it has any.
        """
        self._embeddings.install_if_reachable(self._progress)
        # A question does not start sending a whole source to an endpoint, which may charge for it.
        wanted = [
            source_id for source_id, begun in unfinished.items() if begun or self._embeddings.is_builtin
        ]
        if wanted and self._embeddings.is_builtin and (embedder := self._embeddings.local_embedder):
            # The search needs it anyway, and loading would use up most of the time.
            with suppress(Unavailable):
                embedder.load()
        begun = any(unfinished[source_id] for source_id in wanted)
        deadline = time.monotonic() + (BRIEF_EMBEDDING_SECONDS if begun else FIRST_EMBEDDING_SECONDS)
        for source_id in wanted:
            if (seconds := deadline - time.monotonic()) > 0:
                self._embed_quietly(source_id, seconds)

    def repair(self, directories: Sequence[Path], *, wait: bool) -> None:
        """Rebuild damaged indexes, and as much of damaged vectors as a search can wait for."""
        for source_id in self._projections.discard(directories):
            self.catch_up(source_id, wait=wait, has_vectors=True)

    def erase_document(self, source_id: str, *, had_vectors: bool) -> None:
        """Finish deleting a document: rebuild without it, and clear it from the disk."""
        self.run(work.index(source_id))
        if had_vectors:
            # This only copies the vectors of the other files, which would otherwise go with the old ones.
            self._embed_quietly(source_id, None)
        self._projections.discard_stale_vectors(source_id)
        # First, because it waits for a running backup, during which tidying deletes nothing.
        self.run(work.ERASE)
        self.run(work.tidy(source_id))

    def keep_house(self) -> None:
        """Do what a server would have done by now: recheck citations, and erase deleted text."""
        with self._database.read() as db:
            overdue = db.scalars(select(Source.id).where(Source.fresh_index_due <= now())).all()
        for source_id in overdue:
            # A source that cannot be indexed must not stop every command, least of all its own removal.
            with suppress(QuothError, OSError):
                self.run(work.index(source_id), wait=False)
        self._runner.run_due([kinds.RECHECK, kinds.TIDY, kinds.ERASE])

    def _embed_quietly(self, source_id: str, seconds: float | None) -> None:
        if self._embeddings.is_ready():
            with suppress(Unavailable, OSError):
                self.run(work.embed(source_id), wait=seconds is None, seconds=seconds)

    def _exists(self, source_id: str) -> bool:
        with self._database.read() as db:
            return db.get(Source, source_id) is not None
