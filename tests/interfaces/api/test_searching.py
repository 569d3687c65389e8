"""Searching and reading over HTTP while a sync or a damaged disk takes away what they had found."""

import pytest

from quoth.knowledge.retrieval.trees import Trees
from quoth.platform.access.lookups import sources_for
from tests.support.server import wait_for


@pytest.fixture
def handbook(q, tmp_path):
    folder = tmp_path / "handbook"
    folder.mkdir()
    (folder / "hours.txt").write_text("The library closes at nine.\n")
    return folder, q.add(folder).id


@pytest.mark.parametrize("use", ["search", "file", "tree"])
def test_a_revision_that_a_sync_takes_away_is_tried_again_at_the_new_one(
    q, handbook, server, monkeypatch, use
):
    folder, source = handbook
    server.api.state.worker.stop()
    current = Trees.current

    def synced_just_after(*arguments):
        monkeypatch.setattr(Trees, "current", current)
        trees = current(*arguments)
        (folder / "hours.txt").write_text("The library closes at ten.\n")
        q.sync(source)
        q.app.storage.forget(source)
        return trees

    monkeypatch.setattr(Trees, "current", synced_just_after)
    if use == "search":
        [found] = server.owner.post("search", query="closes at", mode="exact")["hits"]
    else:
        found = server.owner.get(f"sources/{source}/{use}", path="hours.txt" if use == "file" else "")

    assert found["revision"] == q.sources()[0].revision
    assert "nine" not in str(found)


def test_a_damaged_index_is_searched_around_and_then_rebuilt(q, handbook, server):
    _, source = handbook
    server.owner.settled(source)
    with q.app.database.read() as db:
        [tree] = q.app.trees.current(db, sources_for(db, q.actor, "read"))
    for file in tree.target.index.iterdir():
        file.write_bytes(file.read_bytes()[:20])
    q.app.searcher.close()

    def search():
        return server.owner.post("search", query="library")

    assert [hit["path"] for hit in search()["hits"]] == ["hours.txt"]
    wait_for(lambda: not tree.target.index.exists())
    assert server.owner.settled(source)["search_state"] == "ready" and search()["degraded"] == []
