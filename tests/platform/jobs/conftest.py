from datetime import timedelta

import pytest
from sqlalchemy import select, update

from quoth.platform.access import tenancy
from quoth.platform.jobs import queue
from quoth.platform.jobs.runner import Handler, Runner
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job


class Jobs:
    def __init__(self, q):
        self.database = q.app.database
        self.runner = Runner(self.database, lease_seconds=60)
        self.ran = []
        self.handlers = {}
        self.handle(lambda lease: self.ran.append(lease.subject))

    def another(self):
        runner = Runner(self.database, lease_seconds=60)
        runner.register("task", Handler(lambda lease: None))
        return runner

    def handle(self, run, kind="task", **options):
        self.handlers[kind] = Handler(run, **options)
        self.runner.register(kind, self.handlers[kind])

    def enqueue(self, *works):
        with self.database.write() as db:
            for work in works:
                queue.enqueue(db, work)

    def rows(self):
        with self.database.read() as db:
            return db.scalars(select(Job)).all()

    def take(self, most=1, **share):
        return self.runner.take_due(["task"], most=most, share=queue.Share(**share))

    def let_time_pass(self):
        with self.database.write() as db:
            db.execute(update(Job).values(due_at=now() - timedelta(seconds=1)))

    def organisation(self):
        with self.database.write() as db:
            return {"organisation_id": tenancy.create_organisation(db, "A", "A").organisation_id}


@pytest.fixture
def jobs(q):
    jobs = Jobs(q)
    yield jobs
    jobs.runner.close()
