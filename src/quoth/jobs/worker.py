"""The server's worker: takes due jobs as slots come free, and runs each in its own thread."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from quoth.cancellation import Canceled
from quoth.errors import QuothError, where_raised
from quoth.jobs import queue
from quoth.jobs.lease import Lease
from quoth.jobs.runner import Runner
from quoth.store.database import Database

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
STOP_PATIENCE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Pool:
    """Slots that only these kinds of job can take, so that one kind never starves another."""

    kinds: tuple[str, ...]
    slots: int
    per_organisation: int | None = None


class Worker:
    def __init__(self, database: Database, runner: Runner, pools: Sequence[Pool]) -> None:
        self._database = database
        self._runner = runner
        self._running: dict[Pool, dict[Lease, threading.Thread]] = {pool: {} for pool in pools}
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._dispatch, name="quoth-worker", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self._stopping

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Hand back what is running. Work that does not stop in time is recovered when its lease ends."""
        self._stopping = True
        self._wake.set()
        self._thread.join()
        running = [item for pool in self._running.values() for item in pool.copy().items()]
        for lease, _ in running:
            lease.cancellation.cancel()
        deadline = time.monotonic() + STOP_PATIENCE_SECONDS
        for _, thread in running:
            thread.join(max(0, deadline - time.monotonic()))

    def _dispatch(self) -> None:
        with self._database.signals.listening(queue.WORK_TOPIC, self._wake.set):
            while not self._stopping:
                self._wake.clear()
                try:
                    self._fill_slots()
                except Exception as error:
                    log.warning("jobs cannot be claimed: %s", getattr(error, "code", type(error).__name__))
                self._wake.wait(POLL_SECONDS)

    def _fill_slots(self) -> None:
        with self._database.read() as db:
            due = queue.due_kinds(db)
        for pool, running in self._running.items():
            if (free := pool.slots - len(running)) > 0 and not due.isdisjoint(pool.kinds):
                for lease in self._runner.take_due(
                    pool.kinds, most=free, per_organisation=pool.per_organisation
                ):
                    running[lease] = threading.Thread(target=self._run, args=(pool, lease), daemon=True)
                    running[lease].start()

    def _run(self, pool: Pool, lease: Lease) -> None:
        try:
            self._runner.run(lease)
        except Canceled:
            pass
        except QuothError as error:
            log.warning("job %s (%s) failed: %s", lease.job_id, lease.kind, error.code)
        except Exception as error:
            log.error("job %s (%s) crashed: %s", lease.job_id, lease.kind, where_raised(error))
        finally:
            del self._running[pool][lease]
            self._wake.set()
