"""The stray copies that SQLite leaves of deleted rows go too, but no erasure waits for a large file to be rewritten."""

import random
import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import select

from quoth.knowledge.sources import work
from quoth.platform.store import database as store
from quoth.platform.store.tables.jobs import Job
from tests.support.repository import files_holding
from tests.support.sources import let_pass

pytestmark = pytest.mark.only_sqlite


def churn(home):
    """Grow and shrink rows as 0.1.0 did too, so that SQLite moves them about. Then overwrite the word."""
    rng = random.Random(1)
    with closing(sqlite3.connect(home / "quoth.db")) as db, db:
        db.execute("PRAGMA secure_delete=ON")
        db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, padding, words)")
        for number in range(6000):
            db.execute("INSERT INTO notes VALUES (?, '', ?)", (number, "walrus " * rng.randint(1, 30)))
            db.execute(
                "UPDATE notes SET padding = ? WHERE id = ?",
                ("-" * rng.randrange(200), rng.randint(0, number)),
            )
            if rng.random() < 0.4:
                db.execute("DELETE FROM notes WHERE id = ?", (rng.randint(0, number),))
        # In place, so that every page stays in use.
        db.execute("UPDATE notes SET words = upper(words)")
        return db.execute("SELECT * FROM notes").fetchall()


def test_stray_copies_go_while_others_write_and_nothing_else_changes(q, home):
    rows, database = churn(home), q.app.database
    database.scrub()
    assert files_holding(home, "walrus") == [home / "quoth.db"]
    done, written = threading.Event(), []

    def write():
        while not done.wait(0.005):
            with database.write() as db:
                db.connection().exec_driver_sql("INSERT INTO notes (words) VALUES ('new')")
            written.append(1)

    (writer := threading.Thread(target=write)).start()
    try:
        q.app.foreground.run(work.ERASE)
    finally:
        done.set()
        writer.join()

    assert files_holding(home, "walrus") == []
    with database.read() as db:
        run = db.connection().exec_driver_sql
        assert run("PRAGMA integrity_check").scalar() == "ok"
        found = run("SELECT * FROM notes").all()
        assert found[: len(rows)] == rows and len(found) == len(rows) + len(written)


def test_a_large_database_is_not_rewritten_for_each_erasure_but_within_a_day(q, home, monkeypatch):
    monkeypatch.setattr(store, "SMALL_BYTES", 0)
    churn(home)

    q.app.foreground.run(work.ERASE)
    assert files_holding(home, "walrus") == [home / "quoth.db"]

    let_pass(q, hours=24)
    q.app.foreground.keep_house()
    with q.app.database.read() as db:
        assert files_holding(home, "walrus") == [] and db.scalars(select(Job)).all() == []
