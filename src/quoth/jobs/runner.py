"""Running jobs in the calling thread, with a heartbeat that keeps their leases."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from quoth.cancellation import Canceled, DeadlineExceeded
from quoth.errors import QuothError
from quoth.jobs import queue
from quoth.jobs.lease import Lease
from quoth.jobs.queue import Work
from quoth.progress import Progress, Step, silent
from quoth.store.database import Database
from quoth.store.tables.base import now
from quoth.store.tables.jobs import Job

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
BEATS_PER_LEASE = 5


@dataclass(frozen=True, slots=True)
class Handler:
    run: Callable[[Lease], None]
    max_tries: int = 5


class Runner:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease = timedelta(seconds=lease_seconds)
        self._handlers: dict[str, Handler] = {}

    def register(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def take(self, db: Session, job: Job, progress: Progress = silent) -> Lease:
        queue.claim(db, job, self._lease)
        return Lease(self._database, job, progress)

    def run_now(
        self, work: Work, progress: Progress = silent, *, wait: bool = True, seconds: float | None = None
    ) -> None:
        """Do this work here, and raise what it raises.

        If another process has it in hand, wait for that run to end (or, without `wait`, leave it be).
        After `seconds` the job is handed back unfinished.
        """
        while True:
            with self._database.write() as db:
                job = queue.find(db, work)
                if job is None or not queue.is_leased(job):
                    job = queue.enqueue(db, work)
                lease = self.take(db, job, progress) if queue.can_start(db, job) else None
            if lease is not None:
                break
            if not wait:
                return
            progress(Step("waiting"))
            time.sleep(POLL_SECONDS)
        if seconds is not None:
            lease.cancellation.limit_to(seconds)
        with suppress(DeadlineExceeded):
            self.run(lease)

    def run_due(self, kinds: Collection[str], progress: Progress = silent) -> None:
        """Do what is due of these kinds. A failure is recorded on its job, to be tried again later."""
        with self._database.read() as db:
            if queue.due_job(db, kinds) is None:
                return
        while lease := self.take_due(kinds, progress):
            try:
                self.run(lease)
            except (QuothError, OSError) as error:
                log.info("job %s (%s) failed: %s", lease.job_id, lease.kind, _code(error))

    def take_due(self, kinds: Collection[str], progress: Progress = silent) -> Lease | None:
        with self._database.write() as db:
            while job := queue.due_job(db, kinds):
                if job.state != "running" or job.tries < self._handlers[job.kind].max_tries:
                    return self.take(db, job, progress)
                # It has outlived too many of its workers, and may be what kills them.
                job.state, job.error_code = "failed", "worker_lost"
        return None

    def run(self, lease: Lease) -> None:
        handler = self._handlers[lease.kind]
        try:
            with self._heartbeat(lease):
                handler.run(lease)
        except (Canceled, DeadlineExceeded, KeyboardInterrupt, SystemExit):
            self._end(lease, lambda db, job: queue.release(job))
            raise
        except Exception as error:
            code = _code(error)
            self._end(lease, lambda db, job: queue.fail(job, code, handler.max_tries))
            raise
        self._end(lease, queue.finish)

    def _end(self, lease: Lease, transition: Callable[[Session, Job], None]) -> None:
        with self._database.write() as db:
            if job := queue.held(db, lease.job_id, lease.token):
                transition(db, job)

    @contextmanager
    def _heartbeat(self, lease: Lease) -> Iterator[None]:
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(self._lease.total_seconds() / BEATS_PER_LEASE):
                # A missed beat is safe: if the job is lost meanwhile, the fence stops its result.
                with suppress(QuothError), lease.fenced() as db:
                    db.get_one(Job, lease.job_id).due_at = now() + self._lease

        threading.Thread(target=beat, name="quoth-heartbeat", daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def _code(error: Exception) -> str:
    return error.code if isinstance(error, QuothError) else "internal_error"
