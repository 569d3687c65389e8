"""One thread that keeps all of a process's leases, and stops the work whose job has been lost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import select, update

from quoth.base.errors import QuothError
from quoth.platform.jobs.lease import Lease
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job

LONGEST_BEAT_SECONDS = 1.0
BEATS_PER_LEASE = 5


class Heartbeat:
    def __init__(self, database: Database, lease: timedelta) -> None:
        self._database = database
        self._lease = lease
        self._held: set[Lease] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    @contextmanager
    def keeping(self, lease: Lease) -> Iterator[None]:
        with self._lock:
            self._held.add(lease)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="quoth-heartbeat", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._held.discard(lease)

    def keeps(self, job: Job) -> bool:
        with self._lock:
            return any((lease.job_id, lease.token) == (job.id, job.token) for lease in self._held)

    def close(self) -> None:
        self._closed.set()
        if self._thread is not None:
            self._thread.join()

    def _run(self) -> None:
        while not self._closed.wait(min(LONGEST_BEAT_SECONDS, self._lease.total_seconds() / BEATS_PER_LEASE)):
            with self._lock:
                leases = list(self._held)
            # A missed beat is safe: if a job is lost meanwhile, the fence stops its result.
            with suppress(QuothError):
                if leases:
                    self._beat(leases)

    def _beat(self, leases: list[Lease]) -> None:
        running = select(Job.id, Job.token).filter_by(state="running")
        running = running.where(Job.id.in_([lease.job_id for lease in leases]))
        with self._database.write_unqueued() as db:
            # A row that someone has locked waits for the next beat.
            free = set(db.execute(running.with_for_update(key_share=True, skip_locked=True)))
            held = free if len(free) == len(leases) else set(db.execute(running))
            until = now() + self._lease
            renewals = [
                {"id": lease.job_id, "due_at": until, "progress": lease.last_progress}
                for lease in leases
                if (lease.job_id, lease.token) in free
            ]
            if renewals:
                db.execute(update(Job), renewals)
        for lease in leases:
            if (lease.job_id, lease.token) not in held:
                lease.cancellation.cancel()
