import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from quoth.base.cancellation import Canceled
from quoth.base.errors import Unavailable
from quoth.knowledge.sources import work
from quoth.platform.jobs.queue import Share, Work
from quoth.platform.jobs.worker import Pool, Worker
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.tenancy import Person
from tests.support.server import wait_for

WORK = Work("task", "one")


def test_work_asked_for_twice_runs_once_and_leaves_no_row(jobs):
    jobs.enqueue(WORK, WORK)

    jobs.runner.run_due(["task"])

    assert (jobs.ran, jobs.rows()) == (["one"], [])


def test_work_asked_for_while_it_runs_runs_once_more(jobs):
    jobs.enqueue(WORK)
    [lease] = jobs.take()
    jobs.enqueue(WORK, WORK)
    assert jobs.take() == []

    jobs.runner.run(lease)
    jobs.runner.run_due(["task"])

    assert jobs.ran == ["one", "one"]


def test_a_worker_that_lost_its_lease_publishes_nothing(jobs):
    def publish(lease):
        with lease.fenced() as db:
            db.add(Person(name=f"by token {lease.token}"))

    jobs.handle(publish)
    jobs.enqueue(WORK)
    [paused] = jobs.take()
    jobs.let_time_pass()
    [successor] = jobs.take()

    with pytest.raises(Canceled):
        jobs.runner.run(paused)
    assert [job.state for job in jobs.rows()] == ["running"]
    jobs.runner.run(successor)

    with jobs.database.read() as db:
        assert set(db.scalars(select(Person.name))) == {"Owner", f"by token {successor.token}"}


def test_a_lane_runs_one_job_at_a_time_and_fences_a_lapsed_one(jobs):
    jobs.enqueue(Work("task", "first", lane="shared"), Work("other", "second", lane="shared"))
    [first] = jobs.take(most=5)
    jobs.handle(lambda lease: None, "other")
    assert jobs.runner.take_due(["other"]) == []

    jobs.let_time_pass()

    assert len(jobs.runner.take_due(["other"])) == 1
    with pytest.raises(Canceled), first.fenced():
        pass


def test_failures_back_off_further_each_time_and_then_give_up(jobs):
    def fail(lease):
        raise Unavailable("No.", code="remote_down")

    jobs.handle(fail, max_tries=3)
    jobs.enqueue(WORK)
    waits = []
    for _ in range(3):
        jobs.let_time_pass()
        started = now()
        jobs.runner.run_due(["task"])
        [job] = jobs.rows()
        waits.append(job.due_at - started)

    assert all(wait >= timedelta(seconds=least) for wait, least in zip(waits, (5, 10, 20), strict=True))
    assert (job.state, job.tries, job.error_code) == ("failed", 3, "remote_down")
    jobs.let_time_pass()
    assert jobs.take() == []
    jobs.enqueue(WORK)
    assert len(jobs.take()) == 1


def test_a_job_that_keeps_killing_its_workers_is_given_up(jobs):
    jobs.handle(lambda lease: None, max_tries=2)
    jobs.enqueue(WORK)
    taken = []
    for _ in range(3):
        taken.append(len(jobs.take()))
        jobs.let_time_pass()

    assert taken == [1, 1, 0]
    assert [(job.state, job.error_code) for job in jobs.rows()] == [("failed", "worker_lost")]


def test_the_heartbeat_extends_a_lease_and_stops_work_that_was_taken_away(jobs):
    def run(lease):
        [claimed] = jobs.rows()
        wait_for(lambda: jobs.rows()[0].due_at > claimed.due_at)
        with jobs.database.write() as db:
            db.execute(update(Job).values(token=Job.token + 1))
        lease.cancellation.sleep(120)

    jobs.handle(run)

    with pytest.raises(Canceled):
        jobs.runner.run_now(WORK)


def test_competing_workers_never_run_a_job_twice(jobs):
    jobs.enqueue(*(Work("task", str(number)) for number in range(30)))
    threads = [threading.Thread(target=jobs.runner.run_due, args=(["task"],)) for _ in range(4)]

    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sorted(map(int, jobs.ran)) == list(range(30))


def test_a_long_queue_delays_another_organisation_by_at_most_one_slot(jobs):
    busy, quiet = jobs.organisation(), jobs.organisation()
    jobs.enqueue(
        *(Work("task", f"busy {number}", owner=busy) for number in range(20)),
        Work("task", "quiet", owner=quiet),
    )

    jobs.runner.run_due(["task"])

    assert jobs.ran.index("quiet") <= 1
    assert [subject for subject in jobs.ran if subject != "quiet"] == [
        f"busy {number}" for number in range(20)
    ]


def test_an_organisation_runs_no_more_than_its_capacity(jobs):
    busy, quiet = jobs.organisation(), jobs.organisation()
    jobs.enqueue(
        *(Work("task", f"busy {number}", owner=busy) for number in range(5)),
        Work("task", "quiet", owner=quiet),
    )

    assert sorted(lease.subject for lease in jobs.take(most=10, per_organisation=2)) == [
        "busy 0",
        "busy 1",
        "quiet",
    ]
    assert jobs.take(most=10, per_organisation=2) == []


def test_a_limit_counts_what_other_workers_are_running(jobs):
    jobs.enqueue(*(Work("task", str(number)) for number in range(12)))

    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda _: jobs.another().take_due(["task"], most=2, share=Share(in_all=5)), range(4))

    assert sum(map(len, taken)) == 5


def test_a_lease_that_lapsed_before_its_files_were_tidied_is_not_renewed(q, jobs, repo):
    source = q.add(repo)
    jobs.enqueue(WORK)
    [paused] = jobs.take()
    jobs.let_time_pass()

    q.app.runner.run_now(work.tidy(source.id))

    with pytest.raises(Canceled), paused.fenced():
        pass


def test_slow_jobs_of_one_kind_leave_another_its_slots_and_are_handed_back_on_stopping(jobs):
    jobs.handle(lambda lease: lease.cancellation.sleep(120), "slow")
    jobs.enqueue(*(Work("slow", str(number)) for number in range(3)))
    worker = Worker(
        jobs.database, jobs.runner, [Pool({kind: jobs.handlers[kind]}, 1) for kind in ("slow", "task")]
    )
    worker.start()
    try:
        wait_for(lambda: any(job.state == "running" for job in jobs.rows()))
        jobs.enqueue(WORK)
        wait_for(lambda: len(jobs.rows()) == 3 and jobs.ran)
        assert sorted(job.state for job in jobs.rows()) == ["queued", "queued", "running"]
    finally:
        worker.stop()

    assert [(job.state, job.tries) for job in jobs.rows()] == [("queued", 0)] * 3
