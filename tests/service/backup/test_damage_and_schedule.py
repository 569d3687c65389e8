"""Backups of damaged sources, encrypted backups, and the schedule."""

import errno
import io
import subprocess
from contextlib import closing
from datetime import timedelta

import pyrage
import pytest
from sqlalchemy import select

import quoth
from quoth.app import App
from quoth.base.errors import InvalidInput, QuothError
from quoth.knowledge.sources import work
from quoth.platform.backup.encryption import decrypting
from quoth.platform.jobs import kinds
from quoth.platform.store import clock
from quoth.platform.store.tables.jobs import Job
from quoth.service.backup import restoring, saving
from quoth.service.doctor import examine
from tests.support import damage
from tests.support.repository import write_files
from tests.support.server import wait_for
from tests.support.sources import cite, paths

pytestmark = pytest.mark.only_sqlite


def trouble(home):
    checks = (check for check in examine(home) if check.name.startswith(("source ", "backups")))
    return {check.name: (check.status, check.detail) for check in checks if check.status != "ok"}


@pytest.mark.long
def test_doctor_and_a_backup_name_the_damaged_source_and_the_rest_is_restored(q, cli, home, repo, tmp_path):
    q.add(write_files(tmp_path / "handbook", {"hours.txt": "The library closes at nine.\n"}))
    first = repo.head
    repo.commit({"README.md": "Refunds are accepted within 14 days of delivery.\n"})
    store, cited = damage.store_of(q, q.add(repo.url)), cite(q)
    repo.git("reset", "--quiet", "--hard", first)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    assert trouble(home) == {}
    damage.truncate_pack(store, cut=10)

    assert trouble(home) == {
        "source shop": ("failed", "Quoth's copy of the repository is missing or damaged.")
    }
    backed_up = cli("backup", "b.tar.gz")
    assert backed_up.returncode == 0 and "lost part of shop" in backed_up.stderr
    assert "handbook" not in backed_up.stderr

    with (tmp_path / "b.tar.gz").open("rb") as file:
        restoring.restore(file, tmp_path / "new")
    with quoth.open(tmp_path / "new") as restored:
        assert paths(restored, "nine", "handbook") == ["hours.txt"]
        # Only the damaged pack held this commit, so the backup must have carried it.
        assert restored.sync("shop").revision == first
        assert "14 days" in restored.show(cited.id).text
    assert trouble(tmp_path / "new") == {}


def test_rot_that_changes_no_files_time_is_found_by_a_backup_and_then_mended(q, home, repo, tmp_path):
    store = damage.store_of(q, q.add(repo.url))
    damage.repack(store)
    q.sync("shop")
    for pack in store.glob("objects/pack/*.pack"):
        damage.rewrite(pack, damage.flipped, keep_time=True)

    assert list(saving.save(q.app, backup := io.BytesIO()).damaged.values()) == ["shop"]
    assert restoring.restore(io.BytesIO(backup.getvalue()), tmp_path / "new").sources == 1
    q.sync("shop")
    assert trouble(home) == {}


@pytest.mark.long
def test_an_encrypted_backup_opens_only_with_its_key(q, cli, repo, tmp_path, monkeypatch):
    q.add(repo.url)
    key, other = (pyrage.x25519.Identity.generate() for _ in range(2))
    write_files(tmp_path, {"key.txt": f"# created: today\r\n{key}\r\n", "other.txt": f"{other}\n"})
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "ssh"], check=True)
    recipients = [str(key.to_public()), (tmp_path / "ssh.pub").read_text().strip()]
    assert cli("backup", "b.age", *(f"--recipient={each}" for each in recipients)).returncode == 0
    stored = (tmp_path / "b.age").read_bytes()
    assert pyrage.decrypt(stored, [key]).startswith(b"\x1f\x8b")

    def restore(content, identity):
        with decrypting(io.BufferedReader(io.BytesIO(content)), identity and tmp_path / identity) as plain:
            return restoring.restore(plain, tmp_path / "new")

    for content, identity, cause in [
        (stored, None, "is encrypted"),
        (stored, "other.txt", "No key in"),
        (stored, "ssh.pub", "not a private key"),
        (stored[:-30], "key.txt", "not a whole Quoth backup"),
        (damage.flipped(stored), "key.txt", "not a whole Quoth backup"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            restore(content, identity)
        assert not (tmp_path / "new").exists()
    assert restore(stored, "ssh").sources == 1
    monkeypatch.setenv("QUOTH_HOME", str(tmp_path / "newer"))
    assert "1 source" in cli("restore", "b.age", "--identity", "key.txt", "--no-index").stdout

    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > len(stored) // 2:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    with pytest.raises(OSError, match="No space left"):
        saving.save(q.app, Full(), recipients=recipients)
    with pytest.raises(InvalidInput, match="not a public key") as refused:
        saving.save(q.app, io.BytesIO(), recipients=[str(key)])
    assert str(key) not in str(refused.value)


def test_a_worker_backs_up_on_schedule_and_keeps_the_newest_and_the_last_whole_one(
    q, home, repo, tmp_path, monkeypatch
):
    store = damage.store_of(q, q.add(repo.url))
    key, folder = pyrage.x25519.Identity.generate(), tmp_path / "backups"
    settings = {"BACKUP_FOLDER": folder, "BACKUPS_KEPT": 2, "BACKUP_RECIPIENTS": key.to_public()}
    for name, value in settings.items():
        monkeypatch.setenv(f"QUOTH_{name}", str(value))

    def made():
        return sorted(file for file in folder.glob("quoth-*.age"))

    with closing(App(home)) as app:

        def after(hours):
            monkeypatch.setattr(clock, "_offset", timedelta(hours=hours))
            app.runner.run_due([kinds.SCHEDULED_BACKUP])
            return made()

        with pytest.raises(QuothError, match="There is no folder"):
            app.runner.run_now(work.SCHEDULED_BACKUP)
        assert trouble(home)["backups"][0] == "failed"
        others = write_files(folder, {"notes.txt": "", "quoth-12345678-20200101T000000Z.tar.gz": ""})
        others = set(others.iterdir())

        for _ in range(2):
            worker = app.start_worker()
            wait_for(lambda: (due := next_due(app)) and due > clock.now() + timedelta(hours=23))
            worker.stop()
        [first] = made()
        assert first.stat().st_mode & 0o077 == 0 and trouble(home) == {}
        backup = io.BytesIO(pyrage.decrypt(first.read_bytes(), [key]))
        assert restoring.restore(backup, tmp_path / "new").sources == 1

        assert after(23) == [first]
        _, second = after(25)
        assert after(50)[0] == second
        whole = made()[-1]
        damage.delete_store(store)
        for hours in (75, 100, 125):
            after(hours)
    assert made()[0] == whole and ["-damaged" in file.name for file in made()] == [False, True, True]
    assert set(folder.iterdir()) - set(made()) == others


def test_the_last_backup_from_before_each_loss_is_kept_whatever_the_clock_once_said(
    q, home, tmp_path, monkeypatch
):
    source = q.add(write_files(tmp_path / "notes", {"a.txt": "Numbat.\n", "b.txt": "Quoll.\n"}))
    originals = q.app.storage.files_of(source.id, "folder").originals
    folder = tmp_path / "backups"
    folder.mkdir()
    monkeypatch.setenv("QUOTH_BACKUP_FOLDER", str(folder))
    monkeypatch.setenv("QUOTH_BACKUPS_KEPT", "1")

    with closing(App(home)) as app:

        def on_day(day):
            monkeypatch.setattr(clock, "_offset", timedelta(days=day))
            app.runner.run_now(work.SCHEDULED_BACKUP)
            return [each.losses for each in app.backup_schedule.kept()]

        on_day(1000)
        assert on_day(0) == [0, 0]
        max(folder.iterdir()).unlink()
        cut, deleted = map(originals.local_path, originals.names())
        damage.rewrite(cut, lambda data: data[:2])
        assert on_day(2) == on_day(4) == [0, 1]
        deleted.unlink()
        assert on_day(6) == on_day(8) == [0, 1, 2]


def next_due(app):
    with app.database.read() as db:
        return db.scalar(select(Job.due_at).filter_by(kind=kinds.SCHEDULED_BACKUP, state="queued"))
