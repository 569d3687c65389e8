"""Questions and searches go on without a damaged source, and every interface says which it was."""

import json
import shutil
import zlib

import pytest

from quoth.base.errors import Unavailable
from quoth.service.doctor import examine
from tests.support import damage
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import write_files
from tests.support.server import wait_for
from tests.support.sources import REFUND_QUESTION, cite, paths

HANDBOOK = {
    "refunds.md": "# Refunds\n\nRefunds are accepted within 14 days at the counter.\n",
    "cart.py": "def add_item(cart):\n    pass\n",
}
NAMED = "Left out, because Quoth's copy is damaged: shop."


@pytest.fixture
def handbook(q, tmp_path):
    return q.add(write_files(tmp_path / "handbook", HANDBOOK))


@pytest.mark.only_sqlite
def test_python_and_the_command_line_go_on_without_a_damaged_repository(q, cli, repo, handbook):
    damage.truncate_pack(damage.store_of(q, shop := q.add(repo.url)))
    q.app.storage.close()

    answered = q.ask(REFUND_QUESTION)
    assert ({each.source for each in answered.citations}, answered.left_out) == ({"handbook"}, ["shop"])
    for hits in (q.search("refunds"), q.search("Refunds", mode="exact"), q.definitions("add_item")):
        assert {hit.source for hit in hits} == {"handbook"}
        assert (hits.degraded, hits.left_out) == (["sources_damaged"], ["shop"])
    for command in (("ask", REFUND_QUESTION), ("search", "refunds"), ("knowledge", "search", "refunds")):
        result = cli(*command)
        assert result.returncode == 0 and "refunds.md" in result.stdout and NAMED in result.stderr
    # Its branch is not taken for one that does not exist.
    with pytest.raises(Unavailable, match="copy of shop is"):
        q.search("refunds", ["shop"], revision="main")
    with pytest.raises(Unavailable, match="copy of shop is missing or damaged"):
        q.search("refunds", ["shop"])
    assert "copy of shop" in cli("ask", REFUND_QUESTION, "--in", shop.id).stderr

    q.sync("shop")
    assert q.search("refunds").left_out == q.ask(REFUND_QUESTION).left_out == []


def test_a_server_names_it_only_to_those_who_may_see_it_and_mends_it(q, server, repo, upstream):
    owner, ada = server.owner, server.member("Ada")
    owner.source(owner.knowledge_base(), HANDBOOK)
    shop = owner.source(owner.knowledge_base(private=True), kind="git", url=upstream)
    away = repo.path.rename(repo.path.with_name("away"))
    damage.delete_store(server.app.storage.files_of(shop, "mirror").git.path)
    server.app.storage.close()

    turn = owner.ask(REFUND_QUESTION)
    assert (turn["status"], turn["degraded"], turn["left_out"]) == (
        "completed",
        ["sources_damaged"],
        ["shop"],
    )
    assert owner.post("search", query="refunds")["left_out"] == ["shop"]
    for name, arguments in (("search", {"query": "refunds"}), ("ask", {"question": REFUND_QUESTION})):
        assert _over_mcp(server, owner, name, arguments)["left_out"] == ["shop"]
    model = owner.http.get(f"{server.url}/v1/models").json()["data"][0]["id"]
    chat = {"model": model, "messages": [{"role": "user", "content": REFUND_QUESTION}]}
    assert "copy is damaged: `shop`." in owner.http.post(f"{server.url}/v1/chat/completions", json=chat).text
    for unaware in (ada.ask(REFUND_QUESTION), ada.post("search", query="refunds")):
        assert (unaware["degraded"], unaware["left_out"]) == ([], [])

    # Nobody asked for this sync.
    assert wait_for(lambda: owner.get(f"sources/{shop}")["settings"]["error"]).startswith(
        "Quoth's copy is damaged"
    )
    away.rename(repo.path)
    owner.post(f"sources/{shop}/sync")
    wait_for(lambda: not owner.post("search", query="refunds")["left_out"])
    owner.delete(f"sources/{shop}")
    assert owner.get(f"turns/{turn['id']}")["left_out"] == []


def _over_mcp(server, client, name, arguments):
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    reply = client.http.post(f"{server.url}/mcp", json=body)
    return json.loads(reply.text.rpartition("data: ")[2])["result"]["structuredContent"]


@pytest.mark.only_sqlite
def test_an_upload_that_lost_its_copy_is_left_out_and_then_restored(q, home, server):
    owner = server.owner
    owner.source(owner.knowledge_base(), HANDBOOK, name="handbook")
    notes = owner.source(owner.knowledge_base(), {"notes.md": "Refunds need a receipt.\n"}, name="notes")
    files = server.app.storage.files_of(notes, "uploads")
    shutil.rmtree(files.originals.local_path(""))

    found = owner.post("search", query="Refunds", mode="exact")
    assert ({hit["source"] for hit in found["hits"]}, found["left_out"]) == ({"handbook"}, ["notes"])
    wait_for(lambda: paths(q, "Refunds") == ["notes.md", "refunds.md"])

    owner.settled(notes)
    for part in (files.originals, files.uploads):
        shutil.rmtree(part.local_path(""))
    assert "notes.md" in next(check.detail for check in examine(home) if check.name == "source notes")
    assert owner.ask(REFUND_QUESTION)["status"] == "completed"
    owner.post(f"sources/{notes}/sync")
    assert [note["path"] for note in owner.settled(notes)["skipped"]] == ["notes.md"]


@pytest.mark.only_sqlite
def test_a_source_whose_index_cannot_be_written_is_searched_without_one(q, home, repo, handbook, tmp_path):
    q.add(repo.url)
    # A file in the folder's place stops root too, as permissions would not.
    folder = q.app.storage.files_of(handbook.id, "folder").projection("")
    shutil.rmtree(folder)
    folder.touch()

    assert paths(q, "Refunds") == ["README.md", "refunds.md"]
    assert q.ask(REFUND_QUESTION).status == "completed"
    assert [check.name for check in examine(home) if check.status == "failed"] == ["source handbook"]
    (tmp_path / "handbook/new.md").write_text("New.\n")
    with pytest.raises(Unavailable, match="index of handbook cannot be written"):
        q.sync("handbook")


@pytest.mark.only_sqlite
def test_a_damaged_old_blob_costs_a_question_only_the_history(q, repo, model):
    old = repo.git("rev-parse", "HEAD:README.md")
    repo.commit({"README.md": "Refunds take 14 days.\n"})
    file = damage.loose(damage.store_of(q, q.add(repo.url)), old)
    damage.rewrite(file, lambda _: zlib.compress(b"blob 5\0other"))
    model.add_to(q)
    diff = completion(call("diff", root="r1", target=repo.head, path="README.md"))
    model.script(diff, read("README.md"), answer("Two weeks. [R1]"))

    answered = q.ask("How long do refunds take?")
    assert (answered.citations[0].source, answered.left_out) == ("shop", ["shop"])
    assert answered.degraded == ["sources_damaged", "history_damaged"]


@pytest.mark.only_sqlite
def test_a_citation_says_when_it_was_last_checked_while_the_sync_is_failing(q, cli, repo):
    source, cited = q.add(repo.url), cite(q)
    assert q.show(cited.id).last_checked is None
    away = repo.path.rename(repo.path.with_name("away"))
    with pytest.raises(Unavailable):
        q.sync("shop")

    assert q.show(cited.id).last_checked == source.synced_at
    assert f"last checked, on {source.synced_at.astimezone():%Y-%m-%d}" in cli("show", cited.id).stdout
    away.rename(repo.path)
    q.sync("shop")
    assert q.show(cited.id).last_checked is None
