"""Who goes first, and how a host that does not answer is treated."""

import threading
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from quoth.base.errors import Unavailable
from quoth.knowledge.sources import work
from quoth.platform.access import tenancy
from quoth.platform.jobs import queue
from quoth.platform.jobs.queue import Work
from quoth.platform.jobs.runner import Handler
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import HostPause, Job
from quoth.platform.store.tables.sources import Source
from quoth.service.sources.listing import get_source


def fetches(q, *urls):
    """A job for each address, with the address for its subject."""
    with q.app.database.write() as db:
        base = tenancy.personal_knowledge_base(db, q.app.owner)
        sources = [Source(knowledge_base_id=base.id, name=url, kind="mirror", location=url) for url in urls]
        db.add_all(sources)
    return [Work("task", source.location, source.id, fetches=True) for source in sources]


def in_bulk(jobs, *works):
    with jobs.database.write() as db, queue.in_background(db):
        for each in works:
            queue.enqueue(db, each)


def subjects(leases):
    return sorted(lease.subject for lease in leases)


def test_work_is_a_persons_once_they_ask_for_it_and_passes_that_on(jobs):
    def queue_more(lease):
        with lease.fenced() as db:
            queue.enqueue(db, Work("next", lease.subject))

    jobs.handle(queue_more)
    bulk, asked_later, asked_first = (Work("task", name) for name in ("bulk", "later", "first"))
    jobs.enqueue(asked_first)
    in_bulk(jobs, bulk, asked_later, asked_first)
    jobs.enqueue(asked_later)

    asked, rest = jobs.take(5, background=False), jobs.take(5, background=True)
    for lease in asked + rest:
        jobs.runner.run(lease)

    assert (subjects(asked), subjects(rest)) == (["first", "later"], ["bulk"])
    assert [job.subject for job in jobs.rows() if job.is_background] == ["bulk"]


def test_each_host_has_its_own_bound(q, jobs):
    urls = ["https://a.test/1", "git@A.test:2", "https://a.test:443/3", "https://b.test/1", "/folder"]
    jobs.enqueue(*fetches(q, *urls))

    assert subjects(jobs.take(9, remote=True, per_host=2)) == sorted([urls[0], urls[1], urls[3]])
    assert jobs.another().take_due(["task"], share=queue.Share(remote=True, per_host=2)) == []
    assert subjects(jobs.take(9, remote=False)) == ["/folder"]


def test_a_few_hanging_hosts_leave_slots_for_another(q, jobs):
    *hanging, healthy = fetches(q, *(f"https://{host}.test/{n}" for n, host in enumerate("aabbccdde")))
    jobs.enqueue(*hanging)
    assert len(jobs.take(9, per_organisation=6, per_host=2)) == 5

    jobs.enqueue(healthy)
    assert subjects(jobs.take(9, per_organisation=6, per_host=2)) == [healthy.subject]


def test_a_silent_host_is_left_alone_for_longer_each_time_until_it_answers(q, jobs):
    def hang(lease):
        raise Unavailable("No answer.", "Wait.", code="git_timeout")

    def fail(leases):
        for lease in leases:
            with pytest.raises(Unavailable):
                jobs.runner.run(lease)
        jobs.let_time_pass()
        with jobs.database.read() as db:
            return round((db.scalar(select(HostPause.until)) - now()).total_seconds() / 30)

    jobs.handle(hang)
    *silent, healthy = fetches(q, *(f"https://a.test/{n}" for n in range(4)), "https://b.test/1")
    in_bulk(jobs, *silent)
    assert fail(jobs.take(9, per_host=2)) == 1
    assert get_source(q.app, q.actor, silent[3].source_id).work.stage == "host_paused"

    in_bulk(jobs, healthy)
    assert subjects(jobs.take(9, per_host=2)) == [healthy.subject]
    with jobs.database.write() as db:
        queue.withdraw(db, queue.find(db, healthy))
        db.execute(update(HostPause).values(until=now() - timedelta(seconds=1)))
    [probe] = jobs.take(9, per_host=2)
    assert fail([probe]) == 2

    jobs.handle(lambda lease: None)
    jobs.enqueue(silent[0])
    [asked] = jobs.take(9, per_host=2)
    jobs.runner.run(asked)
    assert (asked.subject, len(jobs.take(9, per_host=2))) == (silent[0].subject, 2)


@pytest.mark.only_sqlite
def test_an_upload_is_searchable_while_bulk_work_fills_every_slot(q, server):
    release = threading.Event()
    bulk = [each.source_id for each in fetches(q, *(f"https://{n}.test/a" for n in range(9)))]
    for kind in ("sync", "index", "embed"):
        run = server.app.runner._handlers[kind].run
        server.app.runner.register(
            kind, Handler(lambda lease, run=run: release.wait(60) if lease.subject in bulk else run(lease))
        )
    try:
        with server.app.database.write() as db, queue.in_background(db):
            for source_id in bulk:
                for job in (work.sync, work.index, work.embed):
                    queue.enqueue(db, job(source_id))

        server.owner.source(server.owner.knowledge_base(), {"a.txt": "Numbat.\n"})

        assert server.owner.found("Numbat") == ["a.txt"]
        with server.app.database.read() as db:
            # The server's schedule may have queued other kinds for them by now.
            held = db.query(Job).filter(Job.source_id.in_(bulk), Job.kind.in_(("sync", "index", "embed")))
            assert held.count() == 27
    finally:
        with server.app.database.write() as db:
            db.query(Job).filter(Job.source_id.in_(bulk)).delete()
        release.set()
