"""Running jobs in the calling thread, with a heartbeat that keeps their leases."""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from quoth.base.cancellation import Canceled, DeadlineExceeded
from quoth.base.errors import QuothError, Unavailable, explained
from quoth.base.progress import Progress, Step, silent
from quoth.platform.jobs import queue
from quoth.platform.jobs.heartbeat import Heartbeat
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.queue import Share, Work
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Handler:
    run: Callable[[Lease], None]
    max_tries: int = 5


class Runner:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease = timedelta(seconds=lease_seconds)
        self._handlers: dict[str, Handler] = {}
        self._heartbeat = Heartbeat(database, self._lease)
        self._last_served: dict[str | None, float] = {}

    def register(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def take(self, db: Session, job: Job, progress: Progress = silent) -> Lease:
        queue.claim(job, self._lease)
        db.flush()
        return Lease(self._database, job, self._lease, progress)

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
            if not any(kind in kinds for kind, _, _ in queue.ready(db)):
                return
        while leases := self.take_due(kinds, progress):
            [lease] = leases
            try:
                self.run(lease)
            except (QuothError, OSError) as error:
                log.info("job %s (%s) failed: %s", lease.job_id, lease.kind, explained(error).code)

    def take_due(
        self,
        kinds: Collection[str],
        progress: Progress = silent,
        *,
        most: int = 1,
        share: Share = queue.EVERYTHING,
    ) -> list[Lease]:
        """Claim up to `most` due jobs."""
        leases = []
        with self._database.claiming() as db:
            for job in queue.fair_order(db, kinds, share, self._last_served):
                if job.state == "running" and self._heartbeat.keeps(job):
                    # It is alive in this process, whose heartbeat was held up.
                    job.due_at = now() + self._lease
                    continue
                if job.state == "running" and job.tries >= self._handlers[job.kind].max_tries:
                    # It has outlived too many of its workers, and may be what kills them.
                    job.state, job.error_code = "failed", "worker_lost"
                    continue
                leases.append(self.take(db, job, progress))
                if len(leases) == most:
                    break
        return leases

    def run(self, lease: Lease) -> None:
        handler = self._handlers[lease.kind]
        try:
            withdrawal = self._database.signals.listening(queue.topic_of(lease.job_id), lease.withdrawn)
            with withdrawal, self._heartbeat.keeping(lease):
                # Whoever overlapped the claim took the job for not yet started, so it must see what they wrote.
                self._database.wait_for_writer()
                handler.run(lease)
        except (Canceled, DeadlineExceeded, KeyboardInterrupt, SystemExit):
            self._end(lease, queue.release)
            raise
        except Exception as error:
            code, until = explained(error).code, explained(error).until
            # If this cannot be recorded, the lease runs out. The first error is the one that says why.
            with suppress(Unavailable):
                self._end(lease, lambda db, job: queue.fail(db, job, code, handler.max_tries, until))
            raise
        self._end(lease, queue.finish)

    def _end(self, lease: Lease, transition: Callable[[Session, Job], None]) -> None:
        if lease.is_withdrawn:
            return
        with self._database.write() as db:
            if job := queue.held(db, lease.job_id, lease.token):
                transition(db, job)

    def close(self) -> None:
        self._heartbeat.close()
