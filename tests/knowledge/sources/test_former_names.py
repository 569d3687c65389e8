"""An excluded file is hidden under the names that it had before, too."""

import json
from threading import Thread

import pytest
from sqlalchemy import update

from quoth.base.errors import NotFound
from quoth.lib.git import renames
from quoth.platform.store.tables.sources import Source
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import write_files

SALARIES = "".join(f"Employee {n} earns {n}000 zorkmids a year, before tax.\n" for n in range(1, 30))
QUESTION = "What does employee 7 earn a year?"


@pytest.mark.parametrize(
    "excluded, stub", [("before the rename", None), ("after the rename", "It has moved.\n")]
)
def test_no_earlier_name_opens(q, server, upstream, repo, model, excluded, stub):
    first = repo.commit({"pay.txt": SALARIES}, "Add the zorkmids")
    repo.git("tag", "v1")
    second = repo.commit({"pay.txt": None, "notes/pay.txt": SALARIES + "And a bonus.\n"}, "Move the zorkmids")
    owner = server.owner
    source = owner.source(owner.knowledge_base(), kind="git", url=upstream)
    at = f"sources/{source}"
    model.add_to(q)
    model.script(
        *(read("notes/pay.txt"), answer("Seven thousand. [R1]")),
        *(completion(call("diff", root="r1", target=first, path="pay.txt")), answer("Seven thousand. [R1]")),
    )
    turns = [owner.ask(QUESTION), owner.ask(QUESTION)]
    assert all("zorkmids" in json.dumps(owner.cited(turn)) for turn in turns)

    if excluded == "before the rename":
        owner.patch(at, excludes=["hr/"])
        owner.settled(source)
    last = repo.commit({"notes/pay.txt": stub, "hr/pay.txt": SALARIES + "And two bonuses.\n"})
    owner.post(f"{at}/sync")
    owner.settled(source)
    if excluded == "after the rename":
        owner.patch(at, excludes=["hr/"])

    for turn in turns:
        assert owner.cited(turn)["mode"] == "unavailable"
    for path, revision in (("pay.txt", first), ("notes/pay.txt", second)):
        for route in ("file", "original"):
            assert (
                owner.refusal("GET", f"{at}/{route}", params={"path": path, "revision": revision})[0] == 404
            )
    shown = [
        *(owner.get(f"{at}/diff", target=commit) for commit in (first, second, last)),
        owner.get(f"{at}/diff", base="v1", target="HEAD"),
        owner.get(f"{at}/log"),
        owner.post("search", query="zorkmids", mode="exact", revision="v1", sources=[source])["hits"],
    ]
    assert owner.get(f"{at}/log", query="earns")["commits"] == []
    if stub:
        shown.append(owner.get(f"{at}/blame", path="notes/pay.txt"))
        assert owner.get(f"{at}/file", path="notes/pay.txt")["lines"] == [stub.strip()]
        assert stub.strip() in json.dumps(shown[2])
    assert "zorkmids" not in json.dumps(shown)
    assert owner.get(f"{at}/file", path="README.md", revision=first)["lines"]


def test_a_move_on_another_branch_hides_nothing_of_a_file_that_stays(q, repo):
    repo.commit({"pay.txt": SALARIES})
    repo.git("tag", "v1")
    repo.commit({"pay.txt": SALARIES + "And a bonus.\n"})
    repo.git("switch", "--quiet", "--create", "draft")
    repo.commit({"pay.txt": None, "hr/pay.txt": SALARIES})
    repo.git("switch", "--quiet", "main")

    q.add(repo, exclude=["hr/"])

    assert q.search("zorkmids", ["shop"], mode="exact", revision="v1")


def test_a_folders_file_is_erased_under_its_old_name(q, tmp_path):
    folder = write_files(tmp_path / "papers", {"pay.txt": SALARIES, "other.txt": "Nothing.\n"})
    q.add(folder)
    cited = q.ask(QUESTION).citations[0]
    q.add(write_files(folder, {"pay.txt": None, "hr/pay.txt": SALARIES + "And a bonus.\n"}))

    q.add(folder, exclude=["hr/"])

    with pytest.raises(NotFound):
        q.show(cited.id)


def test_others_can_write_while_an_exclude_reads_the_history(q, repo, monkeypatch):
    repo.commit({"pay.txt": SALARIES})
    repo.commit({"pay.txt": "It has moved.\n", "hr/pay.txt": SALARIES})
    q.add(repo)
    writes = []

    def write():
        with q.app.database.write() as db:
            db.execute(update(Source).values(sync_error=None))

    def beside_a_write(reading):
        def read_history(*arguments):
            writer = Thread(target=write)
            writer.start()
            writer.join(5)
            writes.append(not writer.is_alive())
            return reading(*arguments)

        return read_history

    for name in ("between", "versions_before"):
        monkeypatch.setattr(renames, name, beside_a_write(getattr(renames, name)))

    q.add(repo, exclude=["hr/"])

    assert writes == [True, True]
