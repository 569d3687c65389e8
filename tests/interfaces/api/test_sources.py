"""Uploads and server folders."""

import os

import pytest

from quoth.knowledge.connectors import allowances, folder
from tests.support.repository import files_holding, write_files
from tests.support.server import wait_for


def test_uploads_are_replaced_and_erased(home, server):
    owner = server.owner
    source = owner.source(
        owner.knowledge_base(), {"notes/café.txt": "The code is numbatone.\n", "keep.txt": "Kept.\n"}
    )
    cited = owner.ask("What is the code?")
    assert owner.cited(cited)["path"] == "notes/café.txt"

    # As macOS and Windows spell the same name.
    replaced = owner.upload(source, {"notes\\cafe\u0301.txt": "The code is numbattwo.\n".encode("utf-16")})
    assert (replaced["files"], owner.found("numbatone"), owner.found("numbattwo")) == (
        2,
        [],
        ["notes/café.txt"],
    )
    assert "numbatone" in owner.cited(cited)["text"]
    owner.delete(f"conversations/{cited['conversation_id']}")
    assert files_holding(home, "numbat")

    owner.delete(f"sources/{source}/files", path="notes/café.txt")

    assert (owner.found("numbat"), owner.found("Kept")) == ([], ["keep.txt"])
    wait_for(lambda: not holding(home, "numbat") and not holding(home, "n\0u\0m\0b\0a\0t"))
    assert owner.refusal("DELETE", f"sources/{source}/files?path=notes/café.txt")[0] == 404
    owner.delete(f"sources/{source}")
    wait_for(lambda: not holding(home, "Kept."))


def holding(home, word):
    try:
        return files_holding(home, word)
    except FileNotFoundError:
        return True


def test_an_upload_that_cannot_be_kept_or_read_says_why(server):
    owner = server.owner
    source = owner.source(owner.knowledge_base(), {"a/b.txt": "Text.\n", "broken.docx": b"not a document"})
    for path in ("../x.txt", "/x.txt", "a//x.txt", "x\n.txt", "x" * 501, ".env", ".git/config"):
        assert owner.refusal("PUT", f"sources/{source}/files", params={"path": path}) == (
            422,
            "invalid_input",
        )
    for path in ("a", "a/b.txt/c.txt"):
        assert owner.refusal("PUT", f"sources/{source}/files", params={"path": path}) == (409, "conflict")
    described = owner.get(f"sources/{source}")
    assert (described["files"], [note["path"] for note in described["skipped"]]) == (1, ["broken.docx"])


@pytest.fixture
def drive(server, tmp_path):
    write_files(
        tmp_path,
        {"drive/team/a.txt": "Shared.\n", "drive/.git/config": "x", "drive-2/a.txt": "Private numbat.\n"},
    )
    with server.app.database.write() as db:
        allowances.allow(db, "folder", str(tmp_path / "drive"), server.owner.actor.organisation_id)
    return tmp_path / "drive"


def test_a_server_folder_must_really_lie_under_a_listed_root(home, server, drive):
    owner, other, outside = server.owner, server.tenant("Other"), drive.with_name("drive-2")
    (drive / "link").symlink_to(outside)
    (drive / "team" / "b.txt").symlink_to(outside / "a.txt")
    (drive / "team" / "more").symlink_to(outside)
    base = owner.knowledge_base()

    def refused(client, base, path):
        return client.refusal(
            "POST", f"knowledge-bases/{base}/sources", {"kind": "folder", "path": str(path)}
        )

    paths = (
        outside,
        drive / "link",
        drive / ".." / "drive-2",
        drive / ".git",
        drive.with_name("missing"),
        "team",
        drive.as_uri(),
    )
    assert {refused(owner, base, path) for path in paths} == {(403, "folder_not_allowed")}
    assert refused(other, other.knowledge_base(), drive) == (403, "folder_not_allowed")

    source = owner.source(base, kind="folder", path=str(drive / "team"))
    assert (owner.found("Shared"), owner.found("numbat")) == (["a.txt"], [])

    (drive / "team").rename(drive / "old")
    (drive / "team").symlink_to(outside)
    owner.post(f"sources/{source}/sync")
    assert "not under" in owner.settled(source)["settings"]["error"]
    assert (owner.found("Shared"), owner.found("numbat")) == (["a.txt"], [])

    with server.app.database.write() as db:
        allowances.allow(db, "folder", str(home.parent))
    assert refused(owner, base, home / "sources") == (403, "folder_not_allowed")


@pytest.mark.parametrize("swapped", ["team", "team/a.txt"])
def test_a_link_that_appears_during_a_sync_is_not_followed(server, drive, monkeypatch, swapped):
    walk = folder.walk

    def walk_then_swap(*arguments):
        yield from walk(*arguments)
        (drive / swapped).rename(drive.with_name("away"))
        (drive / swapped).symlink_to(os.fspath(drive.parent / swapped.replace("team", "drive-2")))

    monkeypatch.setattr(folder, "walk", walk_then_swap)
    source = server.owner.source(server.owner.knowledge_base(), kind="folder", path=str(drive))
    assert [note["code"] for note in server.owner.get(f"sources/{source}")["skipped"]] == ["unreadable"]
    assert server.owner.found("numbat") == []
