import os
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

import quoth
from quoth.platform.store.database import Database
from quoth.platform.store.schema import upgrade
from quoth.platform.store.tables.base import Base
from quoth.platform.store.tables.tenancy import AuditEvent, Person, QaSwitch
from tests.support.repository import write_files


def test_the_migrations_build_the_declared_schema(home, database_kind):
    home.mkdir()
    with (
        closing(Database(home, os.environ.get("QUOTH_DATABASE_URL"))) as database,
        database.altering() as connection,
    ):
        upgrade(connection, "0001")

    with quoth.open(home) as q, q.app.database.read() as db:
        assert q.app.database.engine.dialect.name == database_kind
        assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []


def test_processes_that_start_together_share_one_owner(cli, home):
    processes = [cli.start("sources") for _ in range(3)]

    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 3
    with quoth.open(home) as q, q.app.database.read() as db:
        assert db.scalar(select(func.count(Person.id))) == 1
        assert db.scalars(select(AuditEvent.action)).all() == ["qa_switch"]


def test_a_folder_from_a_newer_release_is_refused(q, home):
    with q.app.database.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(quoth.QuothError, match="newer release"):
        quoth.open(home)
    # This process was open before the upgrade. It stops at its first write, and from then on reads nothing.
    for transaction in (q.app.database.write, q.app.database.read):
        with pytest.raises(quoth.QuothError, match="newer release"), transaction():
            pass


def test_a_read_sees_one_snapshot(q):
    with q.app.database.read() as db:
        before = db.scalar(select(func.count(Person.id)))
        with q.app.database.write() as other:
            other.add(Person(name="Late"))

        assert db.scalar(select(func.count(Person.id))) == before


def test_no_update_is_lost_between_threads_or_connections(q, home):
    def count_up(opened):
        for _ in range(15):
            with opened.app.database.write() as db:
                db.get_one(QaSwitch, q.actor.organisation_id).version += 1

    with quoth.open(home) as other, ThreadPoolExecutor(6) as pool:
        list(pool.map(count_up, [q, other] * 3))

    with q.app.database.read() as db:
        assert db.get_one(QaSwitch, q.actor.organisation_id).version == 1 + 6 * 15


def test_text_with_a_nul_is_stored_searched_and_cited(q, tmp_path):
    q.add(
        write_files(
            tmp_path / "logs",
            {"pump.txt": b"The pump started.\0\nValve K-42 closed with fault code E7315.\n"},
        )
    )

    [citation] = q.ask("With which fault code did valve K-42 close?\0").citations

    assert "E7315" in q.show(citation.id).text


def test_another_database_cannot_erase_this_folders_sources(q, home, repo, tmp_path, monkeypatch):
    q.add(repo)
    monkeypatch.setenv("QUOTH_DATABASE_URL", f"sqlite:///{tmp_path / 'other.db'}")

    with pytest.raises(quoth.QuothError, match="belong to another database"):
        quoth.open(home)

    assert "MAX_ITEMS" in q.read("shop", "src/cart.py")


@pytest.mark.only_sqlite
def test_a_damaged_database_is_named_and_left_alone(home):
    file = write_files(home, {"quoth.db": b"not a database" * 100}) / "quoth.db"

    with pytest.raises(quoth.QuothError, match="database cannot be used"):
        quoth.open(home)

    assert file.read_bytes() == b"not a database" * 100


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_the_data_folder_is_its_owners_alone(q, home):
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
