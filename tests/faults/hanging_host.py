"""A Git host that accepts connections and never answers, with twelve repositories on it for the whole run."""

import threading
from contextlib import suppress

from sqlalchemy import func, select

from quoth.base.errors import Unavailable
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job

REPOSITORIES = 12
# Of all processes together: two that people asked for, and two in the background.
MOST_AT_ONCE = 4


class HangingHost:
    def __init__(self):
        self.sources = []
        self.connections = self.most_at_once = 0
        self._over = threading.Event()

    def hang(self, connection):
        self.connections += 1
        self._over.wait()

    def end(self):
        self._over.set()

    def add_repositories(self, people, port):
        base = people.call("POST", "knowledge-bases", json={"name": "Hanging"})["id"]
        for n in range(REPOSITORIES):
            body = {"kind": "git", "url": f"http://127.0.0.1:{port}/{n}"}
            self.sources.append(people.call("POST", f"knowledge-bases/{base}/sources", json=body)["id"])

    def count_fetches(self, database):
        running = select(func.count()).where(Job.source_id.in_(self.sources), Job.host.is_not(None))
        with suppress(Unavailable), database.read() as db:
            at_once = db.scalar(running.where(Job.state == "running", Job.due_at > now()))
            self.most_at_once = max(self.most_at_once, at_once)

    def a_hanging_host_takes_few_slots(self, _):
        if not (self.connections and 0 < self.most_at_once <= MOST_AT_ONCE):
            yield f"{self.most_at_once} fetches at once, and {self.connections} connections"
