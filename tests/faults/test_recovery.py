"""Faults that are too brief or too long for a run to meet reliably."""

import errno
import sqlite3
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import event, select, update

import quoth
from quoth.platform.jobs import queue
from quoth.platform.jobs.queue import Work
from quoth.platform.jobs.runner import Handler
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import ModelCall
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import write_files


def database_error(q, name):
    """What SQLite calls by this name, as the database in use would raise it."""
    if q.app.database.is_sqlite:
        error = sqlite3.OperationalError(name)
        error.sqlite_errorname = name
        return error
    return {"SQLITE_IOERR": psycopg.errors.IoError, "SQLITE_FULL": psycopg.errors.DiskFull}[name]()


@contextmanager
def failing_once(q, statement_start, name):
    failed = []

    def execute(cursor, statement, *_):
        if statement.startswith(statement_start) and not failed:
            failed.append(error := database_error(q, name))
            raise error

    event.listen(q.app.database.engine, "do_execute", execute)
    yield
    assert failed


def test_a_settlement_that_is_cut_short_does_not_cost_the_answer(q, repo, model):
    q.add(repo)
    model.add_to(q, input_price="1", output_price="1")
    model.script(read("README.md"), answer("Within 30 days. [R1]"))

    with failing_once(q, "UPDATE model_calls", "SQLITE_IOERR"):
        assert q.ask("How long do refunds take?").status == "completed"

    with q.app.database.read() as db:
        assert db.execute(select(ModelCall.state, ModelCall.cost)).all() == [("settled", 110_000)] * 2


def test_an_index_that_leaves_the_database_no_room_is_deleted(q, repo):
    source = q.add(repo)
    indexes = q.app.home / "sources" / source.id / "projections"
    before = list(indexes.iterdir())
    repo.commit({"new.md": "Something new.\n"})

    with (
        failing_once(q, "INSERT INTO projections", "SQLITE_FULL"),
        pytest.raises(quoth.QuothError, match="disk is full"),
    ):
        q.sync(source.name)

    assert list(indexes.iterdir()) == before


def test_a_job_outlasts_a_disk_that_stays_full(q):
    tries = []

    def write(lease):
        tries.append(lease.token)
        if len(tries) < 8:
            raise OSError(errno.ENOSPC, "No space left on device")

    q.app.runner.register("task", Handler(write))
    with q.app.database.write() as db:
        queue.enqueue(db, task := Work("task", "one"))
    for _ in range(8):
        q.app.runner.run_due(["task"])
        with q.app.database.write() as db:
            db.execute(update(Job).values(due_at=now()))

    with q.app.database.read() as db:
        assert (len(tries), queue.find(db, task)) == (8, None)


def test_an_answer_outlasts_the_wiki_pages_that_a_sync_erases_under_it(q, model, tmp_path):
    notes = write_files(tmp_path / "notes", {"plan.md": "# Apollo plan\n\nThe Apollo budget is $100,000.\n"})
    q.wiki.build([q.add(notes).name])
    model.add_to(q)

    def replace_the_plan(request):
        q.add(write_files(notes, {"plan.md": "# Apollo plan\n\nThe Apollo budget is $200,000.\n"}))
        return completion(call("search", query="Apollo", mode="exact", roots=["w1"]))

    model.script(replace_the_plan, read("plan.md"), answer("It is $100,000. [R1]"))

    result = q.ask("What is the Apollo budget?")

    assert (result.error, [cited.path for cited in result.citations]) == (None, ["plan.md"])
    assert model.requests[1].results[0]["error"] == "target_unavailable"
