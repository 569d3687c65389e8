import errno
import gzip
import io
import json
import os
import random
import stat
import sys
import tarfile
import threading
from contextlib import closing

import pytest
from sqlalchemy import inspect, select

import quoth
from quoth.app import App
from quoth.interfaces.cli.backing_up import backup
from quoth.knowledge.sources import work
from quoth.platform.data_folder import KEPT_FILES, RESTORING
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import Base
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import CreditAccount, ModelCall
from quoth.platform.store.tables.notices import Event
from quoth.service.backup import restoring, saving
from tests.support.full_folder import check
from tests.support.model_server import answer, read
from tests.support.repository import files_holding
from tests.support.server import wait_for

REBUILT = {"jobs", "pins", "projections", "wiki_indexes"}


def all_rows(home):
    with closing(App(home)) as app, app.database.read() as db:
        return {
            name: sorted(map(repr, db.execute(select(table))))
            for name, table in Base.metadata.tables.items()
            if name not in REBUILT
        }


def backup_of(home):
    output = io.BytesIO()
    with closing(App(home)) as app:
        assert saving.save(app, output).damaged == {}
    return io.BytesIO(output.getvalue())


@pytest.mark.only_sqlite
def test_the_commands_restore_everything_and_keep_it_private(latest, home, cli, tmp_path, monkeypatch):
    assert "not a data folder" in cli("backup", "all.tar.gz").stderr
    latest.unpack(home)
    settings = home / "settings.toml"
    settings.write_text(f"database_url = 'sqlite:///{home / 'quoth.db'}'\n{settings.read_text()}")
    assert cli("backup", "all.tar.gz").returncode == 0
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "all.tar.gz").stat().st_mode) == 0o600
    # Whatever is new in the folder must be put in a backup, or named here as derived.
    others = {entry.name for entry in home.iterdir() if entry.suffix != ".lock"} - set(KEPT_FILES)
    assert others <= {"quoth.db", "sources", "wikis", "incoming", ".gitignore"}

    monkeypatch.setenv("QUOTH_HOME", str(restored := tmp_path / "restored"))
    assert cli("restore", "all.tar.gz").returncode == 0

    with quoth.open(restored) as q:
        assert q.app.settings.database_url is None
        assert {source.search_state for source in q.sources()} == {"ready"}
        check(q, latest.facts, has_tokens=False)
        with pytest.raises(quoth.QuothError, match="is not empty"):
            restoring.restore(io.BytesIO(), restored)
        for file, cause in ((tmp_path / "all.tar.gz", "exists already"), (restored / "b", "inside the data")):
            with pytest.raises(quoth.QuothError, match=cause):
                saving.save_to(q.app, file)


@pytest.mark.only_postgresql
def test_every_row_goes_to_postgresql_and_back(latest, home, tmp_path, monkeypatch):
    url = os.environ["QUOTH_DATABASE_URL"]
    monkeypatch.delenv("QUOTH_DATABASE_URL")
    with quoth.open(latest.unpack(home)) as q, q.app.database.write() as db:
        newest = db.scalars(select(Event).order_by(Event.id.desc())).first()
        db.delete(newest)
    original, from_sqlite = all_rows(home), backup_of(home)

    with monkeypatch.context() as patch:
        patch.setenv("QUOTH_DATABASE_URL", url)
        # It fails after the rows are in, and must take them out again.
        with pytest.raises(quoth.QuothError, match="another database"):
            restoring.restore(
                rewritten(from_sqlite.getvalue(), {"database-id": b"per_0"}), tmp_path / "large"
            )
        with closing(Database(tmp_path, url)) as database:
            assert inspect(database.engine).get_table_names() == []
        restoring.restore(from_sqlite, tmp_path / "large", keep_tokens=True)
        assert all_rows(tmp_path / "large") == original
        from_postgresql = backup_of(tmp_path / "large")
        with pytest.raises(quoth.QuothError, match="holds Quoth's tables"):
            restoring.restore(from_postgresql, tmp_path / "second")
        assert not (tmp_path / "second").exists()
        assert first_new_event(tmp_path / "large") > newest.id

    restoring.restore(from_postgresql, tmp_path / "small", keep_tokens=True)
    assert all_rows(tmp_path / "small") == original
    assert first_new_event(tmp_path / "small") > newest.id


@pytest.mark.only_postgresql
def test_postgresql_takes_rows_in_any_order(latest, home):
    def with_first_passage_under(parent):
        def change(data):
            first, *others = map(json.loads, data.splitlines())
            first["parent_id"] = parent(others)
            return "".join(f"{json.dumps(row)}\n" for row in (first, *others)).encode()

        return rewritten(latest.backup.read_bytes(), {"/passages/00000000": change})

    with pytest.raises(quoth.QuothError, match="refer to others"):
        restoring.restore(with_first_passage_under(lambda others: "pas_0"), home)
    # Its own backups are like this, once it has reused the space of deleted rows.
    restoring.restore(with_first_passage_under(lambda others: others[-1]["id"]), home)
    with closing(Database(home, os.environ["QUOTH_DATABASE_URL"])) as database:
        keys = inspect(database.engine).get_foreign_keys("passages")
    [to_parent] = [key for key in keys if key["referred_table"] == "passages"]
    assert (to_parent["name"], to_parent["options"]) == ("fk_passages_parent_id", {"ondelete": "CASCADE"})


@pytest.mark.only_sqlite
def test_stray_files_do_not_spoil_a_backup(latest, home, tmp_path):
    uploads = latest.unpack(home) / "sources" / latest.facts["uploads"] / "uploads"
    for name in ("Thumbs.db", "notes (conflicted copy).txt", "x" * 120):
        (uploads / name).write_bytes(b"left by another program")

    assert restoring.restore(backup_of(home), tmp_path / "restored").sources == 2


@pytest.mark.only_sqlite
def test_a_redirected_backup_is_private(latest, home, tmp_path, monkeypatch):
    latest.unpack(home)
    file = tmp_path / "redirected.tar.gz"
    with file.open("w") as output, monkeypatch.context() as patch:
        file.chmod(0o644)
        patch.setattr(sys, "stdout", output)
        backup("-")

    assert file.stat().st_size and (os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600)


def first_new_event(home):
    with quoth.open(home) as q, q.app.database.write() as db:
        db.add(
            event := Event(person_id=q.actor.person_id, workspace_id=q.actor.workspace_id, type="", data={})
        )
        db.flush()
        return event.id


def test_a_backup_is_of_one_instant_whatever_happens_meanwhile(q, server, model, repo, tmp_path, monkeypatch):
    owner, base = server.owner, server.owner.knowledge_base()
    model.add_to(q, input_price="2", output_price="8")
    with q.app.database.write() as db:
        db.add(
            CreditAccount(
                organisation_id=q.actor.organisation_id, granted=10**15, balance=10**15, reserved=0, settled=0
            )
        )
    commit, shop = repo.head, q.add(repo)
    kept = owner.source(base, {"a.md": "Aardvarks dig.\n", "b.md": "Badgers nap.\n"}, name="kept")
    doomed = owner.source(base, {"c.md": "Cranes wade.\n"}, name="doomed")
    model.script(read("README.md"), answer("Thirty days. [R1]"), model.stall)
    cited = owner.ask("How long do refunds take?", scope={"sources": [shop.id]})
    owner.post("conversations", question="What digs?", scope={"sources": [doomed]})
    assert model.stalled.wait(60)
    once = threading.Event()

    def meanwhile(step):
        if step.stage != "backing_up" or once.is_set():
            return
        once.set()
        owner.delete(f"conversations/{cited['conversation_id']}")
        owner.upload(kept, {"a.md": "Antelopes leap.\n"})
        owner.delete(f"sources/{kept}/files", path="b.md")
        owner.delete(f"sources/{doomed}")
        repo.git("commit", "--amend", "--message", "Rewritten")
        q.sync(shop.id)
        for job in (work.tidy(kept), work.tidy(shop.id)):
            q.app.runner.run_now(job)
        q.app.runner.run_now(work.ERASE, wait=False)

    # Another object graph, as another process would have.
    with closing(App(q.app.home)) as other:
        assert saving.save_to(other, tmp_path / "b.tar.gz", meanwhile).damaged == {}

    # What was held back then goes ahead.
    q.app.runner.run_now(work.tidy(kept))
    wait_for(lambda: not (q.app.home / "sources" / doomed).exists())
    assert not files_holding(q.app.home / "sources" / kept / "uploads", "Badgers")
    monkeypatch.delenv("QUOTH_DATABASE_URL", raising=False)
    with (tmp_path / "b.tar.gz").open("rb") as file:
        assert restoring.restore(file, tmp_path / "restored").interrupted_turns == 1
    with quoth.open(tmp_path / "restored") as restored:
        restoring.rebuild(restored.app)
        texts = [restored.read(*place) for place in (("kept", "a.md"), ("kept", "b.md"), ("doomed", "c.md"))]
        assert texts == ["Aardvarks dig.\n", "Badgers nap.\n", "Cranes wade.\n"]
        assert restored.show(cited["citations"][0]["id"]).revision == commit
        with restored.app.database.read() as db:
            assert db.scalars(select(Job.kind).where(Job.kind.in_(["turn", "backup"]))).all() == []
            assert sorted(db.scalars(select(ModelCall.state))) == ["settled", "settled", "unknown"]
            assert db.scalars(select(CreditAccount.reserved)).one() == 0


def rewritten(backup, changes, extra=None):
    """A well-formed archive with members replaced or (None) left out, and `extra` put in second."""
    output = io.BytesIO()
    with (
        tarfile.open(fileobj=io.BytesIO(backup)) as old,
        tarfile.open(fileobj=output, mode="w:gz", format=tarfile.USTAR_FORMAT, compresslevel=1) as new,
    ):
        for number, member in enumerate(old):
            if number == 1 and extra:
                new.addfile(extra, io.BytesIO(bytes(extra.size)))
            data = old.extractfile(member).read()
            change = next((value for end, value in changes.items() if member.name.endswith(end)), data)
            if (data := change(data) if callable(change) else change) is not None:
                member.size = len(data)
                new.addfile(member, io.BytesIO(data))
    return io.BytesIO(output.getvalue())


def test_a_bad_backup_is_refused_and_leaves_nothing(latest, home, database_kind):
    good, chance = latest.backup.read_bytes(), random.Random(12)
    source_files = f"sources/{latest.facts['uploads']}"

    def entry(name, **fields):
        member = tarfile.TarInfo(name)
        for field, value in fields.items():
            setattr(member, field, value)
        return rewritten(good, {}, member)

    def flipped(at):
        return io.BytesIO(good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :])

    def header(**fields):
        return rewritten(
            good, {"quoth-backup.json": lambda data: json.dumps(json.loads(data) | fields).encode()}
        )

    cases = [
        *((io.BytesIO(good[:end]), "ends early") for end in (0, 500, len(good) // 2, len(good) - 1)),
        *((flipped(at), "not a whole") for at in (*chance.sample(range(20, len(good)), 5), len(good) - 6)),
        (io.BytesIO(b"PK\x03\x04" * 500), "another kind"),
        (io.BytesIO(gzip.compress(b"text " * 500)), "another kind"),
        (io.BytesIO(good + good), "follows its end"),
        (header(schema_version="9999"), "newer release"),
        (header(format=2), "newer release"),
        *(
            (entry(name), "no place")
            for name in ("../escaped", f"{source_files}/../../../escaped", f"{source_files}/git/config")
        ),
        (entry(str(home.parent / "escaped")[-90:]), "no place"),
        (entry(f"{source_files}/uploads/link", type=tarfile.SYMTYPE, linkname=".."), "plain files"),
        (entry("secret.key"), "twice"),
        (rewritten(good, {"secret.key": None}), "files are missing"),
        (rewritten(good, {"pack/00000000": b"PACK"}), "Git refuses"),
        (rewritten(good, {"/turns/00000000": b"[]\n"}), "cannot be read"),
        (rewritten(good, {"/turns/00000000": lambda data: data.partition(b"\n")[2]}), "rows of turns"),
        (
            rewritten(good, {"/uploads/00000000": lambda data: data.replace(b"src_", b"x_")}),
            # PostgreSQL checks a reference to another table as the row goes in, and SQLite at the end.
            "refer to others" if database_kind == "sqlite" else "a row of uploads does not fit",
        ),
        (rewritten(good, {"/uploads/00000000": lambda data: data.replace(b"upl_", b"../")}), "outside"),
    ]
    for file, cause in cases:
        with pytest.raises(quoth.QuothError, match=cause):
            restoring.restore(file, home)
        assert list(home.parent.iterdir()) == [], cause


@pytest.mark.only_sqlite
def test_a_full_disk_or_a_kill_leaves_nothing_half_done(latest, home, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file, target = tmp_path / "backup.tar.gz", tmp_path / "volume"
    file.write_bytes(b"last night's")
    target.mkdir()
    (target / "settings.toml").write_text("sync_minutes = 9\n")
    with closing(App(latest.unpack(home))) as app, monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(quoth.QuothError, match="No backup was written.*No space"):  # noqa: RUF043
            saving.save_to(app, file, replace=True)
        with pytest.raises(quoth.QuothError, match="Nothing was restored: No space"):
            restoring.restore(io.BytesIO(latest.backup.read_bytes()), target)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["backup.tar.gz", "settings.toml", "volume"]
    assert file.read_bytes() == b"last night's"

    # As a restore that was killed leaves it.
    (target / RESTORING / "files").mkdir(parents=True)
    (target / "quoth.db").write_bytes(b"half")
    with pytest.raises(quoth.QuothError, match="has not finished"):
        quoth.open(target)
    assert restoring.restore(io.BytesIO(latest.backup.read_bytes()), target).has_unused_settings
    with quoth.open(target) as q:
        assert (q.app.settings.sync_minutes, len(q.sources())) == (9, 2)
