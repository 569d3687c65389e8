"""A worker's hold on one job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy.orm import Session

from quoth.base.cancellation import Canceled, Cancellation
from quoth.base.progress import Progress, Step
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job


class Lease:
    def __init__(self, database: Database, job: Job, length: timedelta, progress: Progress) -> None:
        self._length = length
        self._database = database
        self._progress = progress
        self.job_id = job.id
        self.kind = job.kind
        self.token = job.token
        self.subject = job.subject
        self.is_background = job.is_background
        self.cancellation = Cancellation()
        self.is_withdrawn = False
        self.last_progress: dict[str, object] | None = None

    @property
    def name(self) -> str:
        """Unique to this run of this job, for naming what it builds."""
        return f"{self.job_id}-{self.token}"

    def report(self, step: Step) -> None:
        self.cancellation.check()
        self.last_progress = {"stage": step.stage, "done": step.done, "total": step.total}
        self._progress(step)

    def withdrawn(self) -> None:
        self.is_withdrawn = True
        self.cancellation.cancel()

    def check(self, db: Session) -> None:
        if not queue.is_held(db, self.job_id, self.token):
            self.cancellation.cancel()
            raise Canceled("The work was withdrawn, or taken over by another process.")

    @contextmanager
    def fenced(self) -> Iterator[Session]:
        """A write transaction that only the job's present holder can commit."""
        with self._database.write() as db, queue.in_background(db, self.is_background):
            self.check(db)
            started = time.monotonic()
            yield db
            # No heartbeat reaches the job's row while this holds it.
            was_slow = time.monotonic() - started > self._length.total_seconds() / 4
            if was_slow and (job := queue.held(db, self.job_id, self.token)):
                job.due_at = now() + self._length
