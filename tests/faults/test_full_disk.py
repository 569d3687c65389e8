import base64
import os
import random
import resource
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import delete, select, text, update

import quoth
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.service.backup.saving import save_to
from tests.faults.cluster import Postgres
from tests.support.repository import write_files
from tests.support.server import wait_for

MB = 2**20


class Disk:
    """A small tmpfs. Where none may be mounted, a limit on the size of files stands in for it."""

    def __init__(self, folder):
        self.folder = folder
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder]
        self.is_real = subprocess.run(mount, capture_output=True).returncode == 0

    @contextmanager
    def leaving(self, room):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        with tempfile.TemporaryFile(dir=self.folder) as ballast:
            if self.is_real:
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(self.folder).free - int(room))
            else:
                resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), limits[1]))
            try:
                yield
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory(prefix="quoth-disk-") as folder:
        disk = Disk(Path(folder))
        yield disk
        if disk.is_real:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def home(disk, database_kind, monkeypatch):
    with ExitStack() as stack:
        if database_kind == "postgresql":
            assert disk.is_real, "PostgreSQL's disk can only be filled by someone who may mount one"
            monkeypatch.setenv("QUOTH_DATABASE_URL", stack.enter_context(Postgres(disk.folder)).url)
        yield disk.folder / "home"


def noise(megabytes):
    """Text that neither Git nor an index can make small."""
    data = random.Random(megabytes).randbytes(int(megabytes * MB * 0.75))
    return base64.encodebytes(data).decode() + "the last straw\n"


@pytest.mark.long
def test_a_full_disk_is_named_damages_nothing_and_all_goes_on_when_there_is_room(
    q, server, disk, repo, tmp_path
):
    owner, database = server.owner, q.app.database
    with database.write() as db:
        # On a slow machine it would start wikis in the middle of a step.
        db.execute(delete(Job).filter_by(kind="upkeep"))
    notes = write_files(tmp_path / "notes", {"parcels.md": "Parcels weigh at most 20 kg.\n"})
    shop, folder = q.add(repo.url).id, q.add(notes).id
    uploads = owner.source(owner.knowledge_base(), {"rates.md": "Postage costs 4 euros.\n"})
    turn = owner.ask("Within how many days are refunds accepted?")
    save_to(q.app, backup := disk.folder / "backup.tar.gz")
    cited, backed_up = owner.cited(turn)["text"], backup.read_bytes()

    def is_idle():
        with database.read() as db:
            active = select(Job.id).where((Job.state == "running") | (Job.due_at <= now()))
            # A backup that filled the database's disk leaves its row to upkeep.
            return not db.scalar(active.where(Job.kind != "backup"))

    @contextmanager
    def leaving(room):
        # Tidying that is still under way would free some room.
        wait_for(is_idle)
        # SQLite's log would otherwise be past a limit on the size of files already.
        database.scrub()
        with disk.leaving(room):
            yield
            assert owner.cited(turn)["text"] == cited
            assert [owner.found(word) for word in ("Postage", "Parcels", "Refunds")] == [
                ["rates.md"],
                ["parcels.md"],
                ["README.md"],
            ]

    def sync(source):
        owner.post(f"sources/{source}/sync")
        return owner.settled(source)

    def refuses_upload(content):
        refused = owner.refusal(
            "PUT", f"sources/{uploads}/files", params={"path": "rates.md"}, content=content
        )
        assert refused == (507, "disk_full") and list((q.app.home / "incoming").iterdir()) == []

    def let_time_pass():
        with database.write() as db:
            db.execute(
                update(Job)
                .filter_by(state="queued")
                .where(Job.kind.in_(["sync", "index"]))
                .values(due_at=now())
            )

    with leaving(4096):
        # Small enough to wait in a buffer until the file is closed.
        refuses_upload("x" * 5000)

    repo.commit({"noise.txt": noise(2)})
    write_files(notes, {"noise.txt": noise(1.2)})
    with leaving(MB):
        refuses_upload(noise(1.2))
        assert "disk is full" in sync(folder)["settings"]["error"]
    with leaving(MB):
        # Under a limit, Git is killed before it can say why.
        assert ("disk" if disk.is_real else "") in sync(shop)["settings"]["error"]
    repo.git("reset", "--hard", "HEAD~")
    repo.commit({"straw.txt": "the last straw\n"})

    write_files(notes, {"noise.txt": noise(0.3)})
    assert sync(folder)["files"] == 2
    with leaving(MB * 0.6):
        q.app.projections.discard(list((q.app.home / "sources" / folder / "projections").iterdir()))
        info = owner.settled(folder)
        assert info["search_state"] == "failed" and "disk is full" in info["settings"]["error"]

    owner.upload(uploads, {"scan.bin": random.Random(1).randbytes(MB)})
    with leaving(MB / 2):
        with pytest.raises(quoth.QuothError, match=r"No backup was written.*(No space|too large)"):
            save_to(q.app, backup, replace=True)
        assert backup.read_bytes() == backed_up and not list(disk.folder.glob("*.partial"))

    accepted = []
    with leaving(MB / 8):
        question = {"question": f"Within how many days are refunds accepted? {noise(0.05)}"}
        while (response := owner.request("POST", "conversations", question)).is_success:
            accepted.append(response.json())
        problem = response.json()["error"]
        assert (response.status_code, problem["code"]) == (
            (507, "disk_full") if disk.is_real else (503, "database_unavailable")
        )
        assert "space" in problem["remedy"]

    # Nobody asks for the syncs or the index again.
    wait_for(
        lambda: (
            let_time_pass()
            or [s["search_state"] for s in owner.get("sources") if not s["settings"]["error"]]
            == ["ready"] * 3
        )
    )
    assert owner.found("the last straw") == ["noise.txt", "straw.txt"]
    assert all(owner.finished(each) for each in accepted)
    assert len(owner.get("conversations")) == 1 + len(accepted)
    owner.upload(uploads, {"rates.md": "Postage costs 5 euros.\n"})
    assert "5 euros" in owner.ask("What does postage cost?")["text"]
    assert save_to(q.app, backup, replace=True).damaged == {}
    q.app.storage.files_of(shop, "mirror").git.must("fsck", "--full")
    with database.read() as db:
        assert not database.is_sqlite or db.scalar(text("PRAGMA integrity_check")) == "ok"
