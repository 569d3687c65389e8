"""What only several machines on one PostgreSQL server can meet."""

import os
import signal
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from sqlalchemy import event, func, select

import quoth
from quoth.base.errors import Unavailable
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.jobs import events, queue
from quoth.platform.jobs.queue import Work
from quoth.platform.store import clock, postgres
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import ModelCall
from quoth.platform.store.tables.notices import Event
from quoth.platform.store.tables.tenancy import Person
from tests.support.model_server import answer, read
from tests.support.postgres import administer
from tests.support.server import TERMINAL, Client, Server, wait_for
from tests.support.sources import REFUND_QUESTION

pytestmark = pytest.mark.only_postgresql

WORK = Work("task", "one")
ANSWER = answer("Within 30 days. [E1]")


class Held:
    """A step of the model's script that replies when told to."""

    def __init__(self, reply):
        self.reply, self.reached, self.go = reply, threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.go.wait(120)
        return self.reply


@contextmanager
def heard(q, topic):
    """Nothing polls for this, so it is set by a signal or not at all."""
    with q.app.database.signals.listening(topic, (woken := threading.Event()).set):
        yield woken


@contextmanager
def outage(q):
    """As when the server restarts, but for one database: every connection ends, and new ones are refused."""
    name = q.app.database.engine.url.database
    with administer(os.environ["QUOTH_TEST_POSTGRES_URL"]) as run:
        run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        run(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
        try:
            yield
        finally:
            run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def status(port, path):
    return httpx2.get(
        f"http://127.0.0.1:{port}{path}", trust_env=False, timeout=120, verify=False
    ).status_code


def test_an_event_a_limit_a_stop_and_a_drain_cross_processes(q, cli, repo, model, monkeypatch):
    monkeypatch.setenv("QUOTH_RUNNING_TURNS", "1")
    monkeypatch.setenv("QUOTH_DRAIN_SECONDS", "120")
    q.add(repo)
    model.add_to(q)
    model.script(model.stall, held := Held(read("README.md")), ANSWER)
    with q.app.database.write() as db:
        _, token = issue_api_token(db, q.actor.person_id, "test")
    with ExitStack() as stack:
        commands = ("serve", "--no-worker"), ("worker",), ("worker",)
        server, *workers = [stack.enter_context(cli.start(*each, "--port", "0")) for each in commands]
        for process in (server, *workers):
            stack.callback(process.kill)
        told = stack.enter_context(heard(q, events.topic_of(q.actor.person_id)))
        owner = Client(server.stdout.readline().split()[-1].replace("localhost", "127.0.0.1"), q.actor, token)
        assert [status(worker.stdout.readline().split()[-1], "/readyz") for worker in workers] == [200, 200]
        stream = stack.enter_context(owner.events())

        first = owner.post("conversations", question=REFUND_QUESTION)
        assert told.wait(120) and model.stalled.wait(120)
        assert any(each.get("data", {}).get("status") == "generating" for each in stream)
        second = owner.post("conversations", question=REFUND_QUESTION)
        # The idle worker is woken at once, and looks again twice in this time.
        assert not held.reached.wait(1.2)

        with q.app.database.read() as db:
            job = db.scalar(select(Job).filter_by(kind="turn", state="running"))
        with heard(q, queue.topic_of(job.id)) as withdrawn:
            assert owner.post(f"turns/{first['id']}/stop")["status"] == "canceled"
            assert withdrawn.wait(120) and held.reached.wait(120)

        for worker in workers:
            worker.send_signal(signal.SIGTERM)
        wait_for(lambda: any(worker.poll() == 0 for worker in workers))
        late = owner.post("conversations", question=REFUND_QUESTION)
        held.go.set()
        assert owner.finished(second)["status"] == "completed"
        assert [worker.wait(120) for worker in workers] == [0, 0]
        assert owner.get(f"turns/{late['id']}")["status"] == "queued"

        server.send_signal(signal.SIGTERM)
        with pytest.raises((StopIteration, httpx2.RemoteProtocolError)):
            while True:
                next(stream)
        assert server.wait(120) == 0


def test_a_turn_outlasts_an_outage_and_one_cut_off_while_publishing_ends_once(home, repo, model, monkeypatch):
    monkeypatch.setenv("QUOTH_JOB_LEASE_SECONDS", "1")
    with quoth.open(home) as q:
        q.add(repo)
        model.add_to(q)
        model.script(read("README.md"), held := Held(ANSWER), read("README.md"), ANSWER)
        with Server(q) as server, quoth.open(home) as other:
            waited = server.owner.post("conversations", question=REFUND_QUESTION)
            assert held.reached.wait(120)
            with outage(q):
                held.go.set()
                assert [status(server.port, path) for path in ("/healthz", "/readyz")] == [200, 503]
                assert server.owner.refusal("GET", "conversations") == (503, "database_unavailable")
                time.sleep(1.2)
            assert (server.owner.finished(waited)["error"], len(model.requests)) == (None, 2)
            assert status(server.port, "/readyz") == 200

            def is_heard():
                with other.app.database.write() as db:
                    events.publish(db, q.actor.person_id, q.actor.workspace_id, "inbox.updated")
                return told.wait(0.1)

            with heard(q, events.topic_of(q.actor.person_id)) as told:
                wait_for(is_heard)

            @event.listens_for(q.app.database.engine, "after_cursor_execute")
            def cut_off(connection, cursor, statement, *_):
                if statement.startswith("INSERT INTO citations"):
                    with administer(os.environ["QUOTH_TEST_POSTGRES_URL"]) as run:
                        run(f"SELECT pg_terminate_backend({cursor.connection.info.backend_pid}, 5000)")

            cut = server.owner.ask(REFUND_QUESTION)

        assert (cut["error"]["code"], cut["text"], cut["citations"]) == ("database_unavailable", "", [])
        with q.app.database.read() as db:
            ended = [
                data["turn_id"] for data in db.scalars(select(Event.data)) if data.get("status") in TERMINAL
            ]
            assert sorted(ended) == sorted([waited["id"], cut["id"]])
            assert db.scalars(select(ModelCall.state)).all() == ["settled"] * 4


def test_a_machine_with_a_wrong_clock_neither_steals_nor_keeps_work(jobs, monkeypatch):
    monkeypatch.setattr(clock, "_offset", timedelta())
    jobs.enqueue(WORK)
    jobs.take()
    for number, hours in enumerate((5, -5)):
        monkeypatch.setattr(
            clock, "local_time", lambda hours=hours: datetime.now(UTC) + timedelta(hours=hours)
        )
        assert jobs.take() == []
        jobs.enqueue(Work("task", f"own {number}"))
        assert len(jobs.take()) == 1

    assert [round((job.due_at - datetime.now(UTC)) / timedelta(minutes=1)) for job in jobs.rows()] == [
        1,
        1,
        1,
    ]


def test_claims_and_heartbeats_pass_a_writer_but_not_the_row_that_its_fence_holds(jobs):
    jobs.handle(lambda lease: (started.set(), done.wait(120)))
    started, done = threading.Event(), threading.Event()
    jobs.enqueue(Work("task", "publishing", lane="shared"))
    [publishing] = jobs.take()
    jobs.enqueue(Work("task", "lane-mate", lane="shared"))
    (running := threading.Thread(target=jobs.runner.run_now, args=(Work("task", "running"),))).start()
    assert started.wait(120)
    jobs.enqueue(WORK)
    with jobs.database.write() as db:
        queue.find(db, Work("task", "publishing")).due_at -= timedelta(hours=1)

    def renewed_until():
        return next(job.due_at for job in jobs.rows() if job.subject == "running")

    with publishing.fenced():
        before = renewed_until()
        wait_for(lambda: renewed_until() > before, seconds=9)
        taken = [lease.subject for lease in jobs.take(most=5)]
    done.set()
    running.join()

    assert taken == ["one"]


@pytest.mark.parametrize("place", ["between statements", "within a batch"])
def test_a_writer_that_falls_silent_is_cut_off_and_undone(q, home, monkeypatch, place):
    monkeypatch.setattr(postgres, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(postgres, "WATCH_SECONDS", 0.1)
    with quoth.open(home) as other, heard(other, "anything"):  # noqa: SIM117
        with pytest.raises(Unavailable), q.app.database.write() as silent:
            silent.add(Person(name="Silent"))
            silent.flush()
            if place == "within a batch":
                wire = silent.connection().connection.driver_connection.pgconn
                wire.enter_pipeline_mode()
                wire.send_query_params(b"SELECT 1", None)
                wire.flush()
            monkeypatch.setattr(postgres, "SILENCE_SECONDS", 2)
            with other.app.database.write() as db:
                assert db.scalar(select(func.count(Person.id))) == 1
            if place == "within a batch":
                wire.finish()
