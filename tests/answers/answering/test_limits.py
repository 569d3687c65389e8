"""A question that is limited to some files or folders."""

import json

import pytest

from quoth.base.errors import NotFound
from tests.support.model_server import call, completion

HIDDEN = "Refunds are accepted"


def test_no_tool_reaches_past_the_limit_even_in_a_follow_up(q, repo, model):
    repo.git("tag", "v1")
    repo.commit({".mailmap": f"Ada Proper <{repo.git('log', '-1', '--format=%ae').strip()}>\n"})
    repo.commit({"README.md": f"{HIDDEN} for ever.\n"}, "Be generous")
    repo.commit({"src/cart.py": "MAX_ITEMS = 30\n", "src2/a.md": HIDDEN}, "Raise the limit")
    q.add(repo)
    q.wiki.build()
    model.add_to(q)
    model.script(
        completion(call("no_answer")),
        completion(call("ref", root="r1", kind="tag", name="v1")),
        completion(
            call("search", query="accepted", mode="exact", roots=["r1", "r2"]),
            call("search", query="refunds"),
            call("list", root="r2"),
            call("read", root="r2", path="README.md", start_line=1, end_line=9),
        ),
        completion(call("history", root="r1"), call("diff", root="r1", base="v1", target="HEAD")),
        completion(call("no_answer")),
    )

    first = q.ask("When are refunds taken?", ["shop/src"])
    second = q.ask("And for how long?", conversation=first.conversation_id)

    sent = "".join(request.text for request in model.requests)
    _, exact, _, listed, read, history, diff = model.requests[-1].results
    assert (second.status, exact["hits"], read["error"]) == ("no_answer", [], "target_unavailable")
    assert [entry["name"] for entry in listed["entries"]] == ["src"]
    assert history["commits"][0]["author"] == "Ada Proper"
    assert "limited" in model.requests[0].opening["roots"][0]
    assert "Raise the limit" in str(history) and "src/cart.py" in str(diff)
    assert not [text for text in (HIDDEN, "Be generous", "src2", "A small shop") if text in sent]


def test_a_path_must_be_there_and_the_whole_source_wins(q, repo):
    q.add(repo)

    with pytest.raises(NotFound, match="src/crat"):
        q.ask("When are refunds accepted?", ["shop/src/crat.py"])
    assert q.ask("When are refunds accepted?", ["shop/./src/"]).status == "no_answer"
    assert q.ask("When are refunds accepted?", ["shop/src", "shop"]).status == "completed"


def test_a_file_is_asked_about_in_its_source_or_else_alone(q, repo, cli, tmp_path):
    q.add(repo)
    (repo.path / "new.md").write_text("Refunds are accepted within 60 days.\n")
    (plans := tmp_path / "plans").mkdir()
    (plans / "new.md").write_text("Refunds are accepted within 90 days.\n")
    (plans / "diary.md").write_text("Refunds are accepted, dear diary.\n")

    def cited(file):
        asked = cli("ask", "When are refunds accepted?", "--in", str(file), "--json")
        return [(each["source"], each["text"][-8:]) for each in json.loads(asked.stdout)["citations"]]

    assert cited(repo.path / "new.md") == [("shop", "60 days.")]
    assert cited(plans / "new.md") == [("new.md", "90 days.")]
    assert not q.search("diary", mode="exact")
    (plans / "new.md").write_text("Refunds are accepted within 10 days.\n")
    assert q.parts([plans / "new.md"]) == q.scope(["new.md"]) and "10" in q.read("new.md", "new.md")


def test_a_scope_over_http_keeps_its_paths(server):
    owner = server.owner
    source = owner.source(
        owner.knowledge_base(), {"a/x.md": "Tea costs 3 coins.", "b.md": "Tea costs 5 coins."}
    )

    turn = owner.ask("What does tea cost?", scope={"paths": {source: ["a/"]}})

    assert [cited["path"] for cited in turn["citations"]] == ["a/x.md"]
    assert owner.get(f"conversations/{turn['conversation_id']}")["scope"]["paths"] == {source: ["a"]}
    missing = {"question": "Tea?", "scope": {"paths": {source: ["../b.md"]}}}
    assert owner.refusal("POST", "conversations", missing) == (404, "target_unavailable")


def test_search_by_meaning_keeps_to_the_limit(default_search, q, repo):
    q.add(repo)

    limited = q.ask("When are refunds accepted?", ["shop/src"])

    assert (limited.status, limited.degraded) == ("no_answer", [])
