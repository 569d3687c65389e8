"""Noticing other processes' events quickly on SQLite, which carries no signals between them.

It looks only while someone here is following a running turn, with one query for all of them.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from quoth.base.errors import QuothError
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import events
from quoth.platform.store.database import Database

EVERY_SECONDS = 0.05


class Follower(Protocol):
    actor: Actor
    # The id of the last event that it knows of.
    position: int


class Lookout:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._followers: dict[Follower, Callable[[], None]] = {}
        self._lock = threading.Lock()
        self._is_looking = False
        # Events up to this one need no look.
        self._seen = math.inf

    @contextmanager
    def waking(self, follower: Follower, wake: Callable[[], None]) -> Iterator[None]:
        """Call `wake`, from another thread, whenever the follower's person has a later event."""
        with self._lock:
            self._followers[follower] = wake
            self._seen = min(self._seen, follower.position)
            if self._database.is_sqlite and not self._is_looking:
                self._is_looking = True
                threading.Thread(target=self._run, name="quoth-lookout", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                del self._followers[follower]

    def _run(self) -> None:
        while True:
            time.sleep(EVERY_SECONDS)
            with self._lock:
                if not self._followers:
                    self._is_looking, self._seen = False, math.inf
                    return
                after, self._seen = int(self._seen), math.inf
            self._look(after)

    def _look(self, after: int) -> None:
        latest = {}
        # Followers also poll, and meet any trouble themselves.
        with suppress(QuothError), self._database.read() as db:
            latest = events.latest_after(db, after)
        with self._lock:
            self._seen = min(self._seen, max(latest.values(), default=after))
            for follower, wake in self._followers.items():
                if latest.get((follower.actor.person_id, follower.actor.workspace_id), 0) > follower.position:
                    wake()
