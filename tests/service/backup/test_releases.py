"""What a release has stored opens, whole, in every later one."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import MetaData, insert, select

import quoth
from quoth.platform.backup import archive, rows
from quoth.platform.store.database import Database
from quoth.platform.store.schema import known_versions, upgrade
from quoth.platform.store.tables.base import Base
from quoth.service.backup.restoring import restore
from tests.support.full_folder import check


@pytest.mark.only_sqlite
def test_a_released_folder_opens_whole(release, home):
    with quoth.open(release.unpack(home)) as q:
        check(q, release.facts)

        # Its wiki edit is left alone until it is saved again, and then its compiled lines are renewed around it.
        page = release.facts["page"]
        before = [q.wiki.read(page, change.number).text for change in q.wiki.history(page)]
        q.wiki.build()
        assert [q.wiki.read(page, change.number).text for change in q.wiki.history(page)] == before
        held = q.wiki.read(page)
        assert not q.wiki.edit(page, f"{held.text}\nAsk Mirela.", version=held.info.number).is_stale
        assert all(word in q.wiki.read(page).text for word in ("quartermaster", "Mirela"))


def test_a_released_backup_restores_whole(release, home):
    with release.backup.open("rb") as file:
        restore(file, home, keep_tokens=True)

    with quoth.open(home) as q:
        check(q, release.facts)


@pytest.mark.only_sqlite
def test_a_folder_and_a_backup_at_the_first_schema_migrate_whole(q, home, repo, tmp_path):
    q.add(repo)
    asked = q.ask("Within how many days are refunds accepted?")
    first, backup = MetaData(), tmp_path / "first.tar.gz"
    old_file = tmp_path / "old" / "quoth.db"
    old_file.parent.mkdir()
    with closing(Database(old_file.parent)) as old, old.altering() as connection, q.app.database.read() as db:
        upgrade(connection, "0001")
        first.reflect(connection, only=lambda name, _: name != "alembic_version")
        counts = {}
        for table in first.sorted_tables:
            # The present table's types, and the first one's columns.
            today = Base.metadata.tables[table.name]
            shared = [today.c[column.name] for column in table.columns if column.name in today.c]
            for column in shared:
                table.c[column.name].type = column.type
            if table.name == "sources":
                shared.append(today.c.withdrawal_version.label("deletions"))
            found = db.execute(select(*shared)).mappings().all()
            counts[table.name] = len(found)
            for row in found:
                connection.execute(insert(table).values(dict(row)))
        with backup.open("wb") as file, archive.writing(file) as writer:
            header = archive.Header(format=1, release="0", schema_version="0001", created_at="")
            writer.add(archive.HEADER, header.model_dump_json().encode())
            writer.add("database-id", q.actor.person_id.encode())
            for table in first.sorted_tables:
                writer.add_parts(f"tables/{table.name}", rows.lines_of(connection, table.select()))
            totals = archive.Totals(members=writer.members, rows=counts, sequences={})
            writer.add(archive.TOTALS, totals.model_dump_json().encode())
    q.close()
    old_file.replace(home / "quoth.db")

    with quoth.open(home) as opened:
        shown = opened.show(asked.citations[0].id)
        assert (shown.text, shown.revision, shown.changed) == (asked.citations[0].text, repo.head, False)
        assert [verdict.state for verdict in opened.verify().citations] == ["same"]
        assert (
            opened.ask("How many items fit?", conversation=asked.conversation_id).position
            == asked.position + 1
        )
    with backup.open("rb") as file:
        restore(file, tmp_path / "restored")
    with closing(sqlite3.connect(tmp_path / "restored" / "quoth.db")) as restored:
        assert restored.execute("SELECT * FROM alembic_version").fetchall() == [(known_versions()[-1],)]
        assert restored.execute("SELECT text, state FROM passages").fetchall() == [(shown.text, "same")]


@pytest.mark.only_sqlite
def test_a_folder_from_a_newer_release_is_refused_untouched(latest, home):
    with closing(sqlite3.connect(latest.unpack(home) / "quoth.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    # A later release may well keep them elsewhere.
    (home / "sources").rename(home / "shelves")

    def contents():
        return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in home.rglob("*")}

    before = contents()
    refused = subprocess.run([sys.executable, "-m", "quoth", "sources"], capture_output=True, text=True)

    assert refused.returncode == 2 and "newer release" in refused.stderr
    assert contents() == before
