"""Issues beside code in a search, and a question over very many sources."""

import pytest

from quoth.answers.answering import commits, research
from tests.support.model_server import answer, call, completion

pytestmark = pytest.mark.only_sqlite

QUESTION = "how is the session cookie signed"


def test_issues_leave_the_order_of_code_alone_and_are_still_found(q, acme, model):
    code = {
        f"part{n}.py": f"def sign_{n}(cookie):\n    {'session; ' * n}return cookie\n" for n in range(1, 10)
    }
    acme.commit("acme/web", code)
    q.connect("github", acme.url, "acme", token=acme.token())
    alone = [hit.path for hit in q.search(QUESTION)]
    for number in range(40):
        acme.add_issue("acme/web", f"How is the session cookie signed? ({number})", f"{QUESTION}? " * 3)
    only = acme.add_issue(
        "acme/web", "Logout loop", "Safari drops the cookie after seven days in private browsing."
    )
    q.sync("web#issues")

    found = [hit.path for hit in q.search(QUESTION)]
    assert [path for path in found if path.endswith(".py")] == alone[:8]
    assert [place for place, path in enumerate(found, 1) if path.startswith("issue")] == [5, 10]
    exact = q.search("cookie", mode="exact", limit=20)
    assert [hit.source for hit in exact] == ["web"] * 18 + ["web#issues"] * 2
    assert exact.truncated

    only_there = "when does Safari drop the cookie in private browsing"
    assert q.search(only_there)[0].path == f"issue-{only}.md"

    model.add_to(q)
    model.fallback = lambda request: completion(call("no_answer"))
    q.ask(QUESTION)
    shown = [file["path"] for file in model.requests[-1].opening["found"]]
    assert set(alone) < set(shown)
    assert sum(path.startswith("issue") for path in shown) <= 2
    q.ask(only_there)
    assert "after seven days" in model.requests[-1].text


def test_of_very_many_sources_a_model_is_told_only_of_those_that_it_meets(q, acme, model, monkeypatch):
    monkeypatch.setattr(research, "MAX_LISTED_ROOTS", 2)
    acme.add_repository("acme/billing", {"tax.py": "VAT_RATE = 21\n"})
    acme.add_repository("acme/unrelated", {"b.py": "B = 1\n"})
    q.connect("github", acme.url, "acme", token=acme.token(), discussions=False)
    added = "When was VAT_RATE added?"
    assert q.ask(added).degraded == []
    monkeypatch.setattr(commits, "MAX_HISTORIES", 2)
    likeliest = q.ask(added)
    assert {each.source for each in likeliest.citations if each.kind == "commit"} == {"billing"}
    assert likeliest.degraded == ["histories_left_out"]

    model.add_to(q)
    model.script(completion(call("read", root="web", path="redirect.py")), answer("It redirects. [R1]"))

    answered = q.ask("Is VAT_RATE used in web?")

    opening = model.requests[0].opening
    assert [root["source"] for root in opening["roots"]] == ["web"]
    assert [(file["source"], file["path"]) for file in opening["found"]] == [("billing", "tax.py")]
    assert "unrelated" not in model.requests[0].text
    assert (answered.citations[0].source, answered.citations[0].path) == ("web", "redirect.py")
