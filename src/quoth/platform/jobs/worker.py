"""A worker: takes due jobs as slots come free, and runs each in its own thread."""

import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from quoth.base.cancellation import Canceled
from quoth.base.errors import DiskFull, QuothError, explained, where_raised
from quoth.platform.jobs import queue
from quoth.platform.jobs.heartbeat import LONGEST_BEAT_SECONDS
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.queue import Share
from quoth.platform.jobs.runner import Handler, Runner
from quoth.platform.store.database import Database

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
STOP_PATIENCE_SECONDS = 5
# Few, so that a burst is shared out among the workers.
CLAIMS_AT_ONCE = 4


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """Slots that only these kinds of job can take, so that one kind never starves another."""

    # By kind of job.
    handlers: Mapping[str, Handler]
    # In this process.
    slots: int
    share: Share = queue.EVERYTHING
    # How long its jobs may go on when the worker stops. For work that another process cannot take over.
    drain_seconds: float = 0


class Worker:
    def __init__(self, database: Database, runner: Runner, pools: Sequence[Pool]) -> None:
        self._database = database
        self._runner = runner
        self._running: dict[Pool, dict[Lease, threading.Thread]] = {pool: {} for pool in pools}
        self._wake = threading.Event()
        self._stopping = False
        self._stopped_at = math.inf
        self._thread = threading.Thread(target=self._dispatch, name="quoth-worker", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self._stopping

    @property
    def has_died(self) -> bool:
        return not (self._thread.is_alive() or self._stopping)

    def start(self) -> None:
        self._thread.start()

    def stop_claiming(self) -> None:
        """Safe in a signal handler, as `hurry` is."""
        self._stopping, self._stopped_at = True, min(self._stopped_at, time.monotonic())

    def hurry(self) -> None:
        """Let nothing drain."""
        self._stopping, self._stopped_at = True, -math.inf

    def stop(self) -> None:
        """Drain, then hand back what still runs. Work that does not stop in time is recovered when its lease ends."""
        self.stop_claiming()
        self._wake.set()
        self._thread.join(STOP_PATIENCE_SECONDS)
        for pool in sorted(self._running, key=lambda pool: pool.drain_seconds):
            while self._running[pool] and time.monotonic() < self._stopped_at + pool.drain_seconds:
                time.sleep(0.05)
            for lease in self._running[pool].copy():
                lease.cancellation.cancel()
        deadline = time.monotonic() + STOP_PATIENCE_SECONDS
        for thread in [thread for running in self._running.values() for thread in running.copy().values()]:
            thread.join(max(0, deadline - time.monotonic()))

    def _dispatch(self) -> None:
        trouble = None
        with self._database.signals.listening(queue.WORK_TOPIC, self._wake.set):
            while not self._stopping:
                self._wake.clear()
                try:
                    if trouble is not None:
                        self._database.check()
                        # Leases ran out while nobody could renew them. Their holders get the first word.
                        time.sleep(2 * LONGEST_BEAT_SECONDS)
                    self._fill_slots()
                    trouble = None
                except Exception as error:
                    if (code := getattr(error, "code", None) or type(error).__name__) != trouble:
                        log.warning("jobs cannot be claimed: %s", code)
                    trouble = code
                self._wake.wait(POLL_SECONDS)

    def _fill_slots(self) -> None:
        if not self._running:
            return
        with self._database.read() as db:
            ready = queue.ready(db)
        for pool, running in self._running.items():
            most = min(pool.slots - len(running), CLAIMS_AT_ONCE)
            has_work = any(kind in pool.handlers and pool.share.admits(*sort) for kind, *sort in ready)
            if most <= 0 or not has_work or self._stopping:
                continue
            leases = self._runner.take_due(list(pool.handlers), most=most, share=pool.share)
            for lease in leases:
                running[lease] = threading.Thread(target=self._run, args=(pool, lease), daemon=True)
                running[lease].start()
            if len(leases) == CLAIMS_AT_ONCE:
                self._wake.set()

    def _run(self, pool: Pool, lease: Lease) -> None:
        try:
            with self._database.patiently(lease.cancellation.is_over):
                self._runner.run(lease)
        except Canceled:
            pass
        except QuothError as error:
            log.warning("job %s (%s) failed: %s", lease.job_id, lease.kind, error.code)
        except Exception as error:
            if isinstance(explained(error), DiskFull):
                log.warning("job %s (%s) failed: %s", lease.job_id, lease.kind, DiskFull.code)
            else:
                log.error("job %s (%s) crashed: %s", lease.job_id, lease.kind, where_raised(error))
        finally:
            del self._running[pool][lease]
            self._wake.set()
