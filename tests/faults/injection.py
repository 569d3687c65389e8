"""The faults. Each is aimed at a kind of job, and counted only with the jobs that it really caught running."""

import random
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress

from quoth.base.errors import Unavailable
from tests.faults import witness
from tests.faults.cluster import wait_until_up
from tests.support import damage

# The change that starts a job of each kind.
_CAUSES = {"sync": ("upload", "push"), "index": ("upload", "push"), "wiki": ("upload", "push")}
_CAUSES["wiki_model"] = ("wiki_model",)
LOOK_SECONDS = 0.025
AIM_SECONDS = 6
TRIES = 40
_HARMS = (damage.truncate_pack, damage.delete_store, damage.corrupt_pack)


class Injector:
    def __init__(self, database, postgres, nodes, library, store, seed, lease_seconds, longest_pause):
        # Faults by name, and the running jobs that each caught by their kind.
        self.counts = Counter()
        self.caught = {}
        self._database, self._postgres, self._nodes, self._library = database, postgres, nodes, library
        self._store = store
        self._lease, self._longest_pause = lease_seconds, longest_pause
        self._dice = random.Random(f"{seed}/faults")
        self._wait = library.people.wait

    def inject(self, fault, kind):
        """Try until it has hit a running job of this kind."""
        for _ in range(TRIES):
            wait_until_up(self._nodes)
            if (node := self._find_holder(kind)) and (jobs := getattr(self, fault)(node, kind)):
                self._count(fault, jobs)
                return
        raise AssertionError(f"{fault} never hit a running {kind} job")

    def kill(self, node, kind):
        if jobs := self._freeze(node, kind):
            node.kill()
            node.start()
        return jobs

    def kill_all(self, node, kind):
        if not self._freeze(node, kind):
            return []
        for each in self._nodes:
            each.kill()
        jobs = witness.holders(self._database)
        for each in self._nodes:
            each.start()
        return jobs

    def pause(self, node, kind):
        """It counts if the process wakes to find that it has lost the job."""
        if not (jobs := self._freeze(node, kind)):
            return []
        try:
            if kind != "turn":
                # So that what it would publish is out of date, too.
                self._cause(kind)
            # Nobody can take anything from a process that has SQLite's lock.
            deadline = time.monotonic() + (self._lease / 2 if self._is_locked() else self._longest_pause)
            while set(jobs) & set(self._held_by(node)) and time.monotonic() < deadline:
                self._wait(0.1)
            kept = self._held_by(node)
        finally:
            node.resume()
        if any(job.kind == kind for job in jobs if job not in kept):
            return [job for job in jobs if job not in kept]
        self._count("pause_without_takeover", jobs)
        self._wait(self._lease / 3)
        return []

    def outage(self, node, kind):
        """PostgreSQL stops or crashes, and starts again. SQLite has no server, so its lock is held instead."""
        jobs = witness.holders(self._database)
        if not any(job.kind == kind for job in jobs):
            return []
        if self._postgres is None:
            with self._database.write():
                self._wait(1.2 * self._lease)
        else:
            self._postgres.stop(("immediate", "fast")[self.counts["outage"] % 2])
            self._wait(self._dice.uniform(0, 1.5 * self._lease))
            self._postgres.start()
        return jobs

    def damage(self, node, kind):
        """Harm Quoth's copy of the repository. Nobody asks for a sync: whoever meets the damage must."""
        jobs = witness.holders(self._database)
        if not any(job.kind == kind for job in jobs):
            return []
        try:
            _HARMS[self.counts["damage"] % len(_HARMS)](self._store)
        except (OSError, subprocess.CalledProcessError):
            # The last damage has not been mended yet.
            return []
        return jobs

    def _count(self, fault, jobs):
        self.counts[fault] += 1
        self.caught.setdefault(fault, Counter()).update(job.kind for job in jobs)

    def _cause(self, kind):
        if kind == "wiki_model":
            # The model is only asked about text that it has not read.
            self._library.wanted.put("push")
        if kind in _CAUSES:
            self._library.wanted.put(self._dice.choice(_CAUSES[kind]))

    def _find_holder(self, kind):
        self._cause(kind)
        deadline = time.monotonic() + AIM_SECONDS
        while time.monotonic() < deadline:
            with suppress(Unavailable):
                names = {job.process for job in witness.holders(self._database) if job.kind == kind}
                if nodes := [node for node in self._nodes if node.name in names]:
                    # Somewhere in the job, and not always at its start.
                    self._wait(self._dice.choice([0, 0.02, 0.1]))
                    return self._dice.choice(nodes)
            self._wait(LOOK_SECONDS)
        return None

    def _freeze(self, node, kind):
        """The jobs that it holds, now that it cannot end them. Without one of this kind, it is let go."""
        node.pause()
        # A commit that it has sent already may still land.
        self._wait(0.05)
        if any(job.kind == kind for job in self._held_by(node)):
            return self._held_by(node)
        node.resume()
        self._wait(0.2)
        return []

    def _is_locked(self):
        if self._postgres is not None:
            return False
        with closing(sqlite3.connect(self._database.engine.url.database, timeout=self._lease / 2)) as probe:
            try:
                probe.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False

    def _held_by(self, node):
        return [job for job in witness.holders(self._database) if job.process == node.name]
