import json
import re
from datetime import date

import pytest
from sqlalchemy import delete, update

from quoth.base.errors import NotFound
from quoth.knowledge.retrieval.history import History, Selection
from quoth.lib.intents.details import details_of
from quoth.platform.store.tables.sources import SourceGrant
from quoth.platform.store.tables.tenancy import KnowledgeBase
from quoth.service.browsing import look_at
from tests.support.model_server import answer, call, completion
from tests.support.repository import Repository

KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64 + "\n-----END PRIVATE KEY-----\n"
PRICES = "".join(f"PRICE_{n} = {n}\n" for n in range(12))


@pytest.fixture
def commit(monkeypatch):
    def commit(repo, day, files, message, author="Ada"):
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_DATE", f"{day}T12:00:00+00:00")
        monkeypatch.setenv("GIT_AUTHOR_NAME", author)
        return repo.commit(files, message)

    return commit


@pytest.fixture
def repo(tmp_path, commit):
    """Two releases, with a merge, a rename with an edit, and a removal between them."""
    repo = Repository.create(tmp_path / "shop")
    at = repo.at = {}
    first = {
        "src/cart.py": "MAX_ITEMS = 25\n",
        "src/prices.py": PRICES,
        ".mailmap": "Linus <test@example.com> lt <test@example.com>\n",
    }
    at["start"] = commit(repo, "2024-01-10", first | {".gitattributes": "* -diff\n"}, "Start the shop")
    files = {"src/cart.py": "MAX_ITEMS = 25\nGIFT_WRAP = True\n"}
    at["wrap"] = commit(repo, "2024-02-10", files, "Offer gift wrap")
    repo.git("tag", "--annotate", "v1.0", "--message", "First")
    repo.git("switch", "--quiet", "--create", "coupons")
    at["coupons"] = commit(repo, "2024-03-10", {"src/coupons.py": "RATE = 5\n"}, "Add coupons", "Grace")
    repo.git("switch", "--quiet", "main")
    files = {"src/prices.py": None, "src/tariff.py": PRICES.replace("= 3\n", "= 33\n")}
    at["rename"] = commit(repo, "2024-04-10", files, "Call prices the [tariff](http://x.test) *now*")
    repo.git("merge", "--quiet", "--no-ff", "coupons", "--message", "Merge coupons")
    at["merge"] = repo.head
    message = "Simplify the cart\n\nThe warehouse has run out of paper."
    at["unwrap"] = commit(repo, "2024-05-10", {"src/cart.py": "MAX_ITEMS = 25\n"}, message, "lt")
    repo.git("tag", "v2.0")
    return repo


def history(**arguments):
    return call("history", root="r1", **arguments)


def diff(target, **arguments):
    return call("diff", root="r1", target=target, **arguments)


def names(repo, result):
    by_id = {commit[:12]: name for name, commit in repo.at.items()}
    return [by_id[commit["commit"]] for commit in result["commits"]]


def test_commits_are_found_by_path_range_date_and_text(repo, run):
    everything, renamed, released, dated, text, message, refs = run(
        history(),
        history(path="src/tariff.py"),
        history(since="v1.0", until=repo.at["merge"][:8]),
        history(since="2024-02-10", until="2024-03"),
        history(query="gift_wrap"),
        history(query="warehouse"),
        history(refs=True),
    )

    assert names(repo, everything) == ["unwrap", "merge", "rename", "coupons", "wrap", "start"]
    assert len({commit.pop("evidence") for commit in everything["commits"]}) == 6
    assert everything["commits"][0] == {
        "commit": repo.at["unwrap"][:12],
        "date": "2024-05-10",
        "author": "Linus",
        "release": "v2.0",
        "message": "Simplify the cart\n\nThe warehouse has run out of paper.",
        "paths": ["src/cart.py"],
    }
    assert names(repo, renamed) == ["rename", "start"]
    assert names(repo, released) == ["merge", "rename", "coupons"]
    assert names(repo, dated) == ["coupons", "wrap"]
    assert names(repo, text) == ["unwrap", "wrap"]
    assert [commit["query_was"] for commit in text["commits"]] == ["removed", "added"]
    assert names(repo, message) == ["unwrap"]
    assert {"tag": "v1.0", "commit": repo.at["wrap"][:12], "date": "2024-02-10"} in refs["refs"]
    assert refs["total"] == 4


def test_hunks_messages_and_old_files_are_cited_and_outlive_a_force_push(q, repo, model, ask, cli):
    result = ask(
        completion(diff("v2.0", base="v1.0"), diff(repo.at["unwrap"][:12])),
        completion(diff("v2.0", base="v1.0", path="src/tariff.py")),
        completion(call("ref", root="r1", kind="commit", name=repo.at["wrap"][:12])),
        completion(call("read", root="r2", path="src/cart.py", start_line=2, end_line=2)),
        answer("The paper ran out [R1], a price rose [R2], and there was wrapping [R3]."),
    )

    between, alone, *_ = model.requests[-1].results
    assert between["files"] == [
        {"path": "src/cart.py", "status": "modified", "added": 0, "removed": 1},
        {"path": "src/coupons.py", "status": "added", "added": 1, "removed": 0},
        {"path": "src/tariff.py", "status": "renamed", "from": "src/prices.py", "added": 1, "removed": 1},
    ]
    assert alone["author"] == "Linus" and len(alone["files"]) == 1
    message, hunk, old = result.citations
    assert [citation.kind for citation in result.citations] == ["commit", "diff", "past"]
    assert "2024-05-10" in message.text and old.text == "GIFT_WRAP = True"
    assert hunk.text.startswith("@@ -1,7 +1,7 @@") and "\n-PRICE_3 = 3\n+PRICE_3 = 33\n" in hunk.text
    assert (hunk.path, hunk.start_line, hunk.end_line) == ("src/tariff.py", 1, 7)
    assert q.verify().outdated == []

    repo.git("tag", "--delete", "v2.0")
    repo.git("reset", "--quiet", "--hard", repo.at["merge"])
    q.sync("shop")
    q.app.storage.files_of(q.sources()[0].id, "checkout").git.must("gc", "--quiet", "--prune=now")

    assert [verdict.state for verdict in q.verify().citations] == ["gone", "gone", "same"]
    shown = cli("show", hunk.id).stdout
    assert "    +PRICE_3 = 33\n" in shown and "no longer on any branch" in shown
    model.script(completion(diff(repo.at["unwrap"])), completion(call("no_answer")))
    q.ask("And now?")
    assert model.requests[-1].results[0]["error"] == "ref_not_found"

    # Its removed lines are the old file's.
    q.add(repo, exclude=["prices.py"])
    with pytest.raises(NotFound):
        q.show(hunk.id)
    assert q.show(message.id).text == message.text
    assert not [file for file in q.app.home.glob("quoth.db*") if b"+PRICE_3 = 33" in file.read_bytes()]


def test_nothing_hidden_shows_at_any_revision(q, repo, commit, run):
    hidden = {
        "src/.env": "TOKEN=hush\n",
        "src/deploy.txt": f"hush\n{KEY}",
        "src/vendor/lib.py": "hush\n",
        "outside.txt": "hush\n",
        "moving.py": "SHARED = 1\nALSO = 2\nAGAIN = 3\nhush\n",
    }
    secret = commit(repo, "2024-06-01", hidden, "Only hush-hush things")
    commit(
        repo, "2024-06-02", {"src/.env": "TOKEN=hush hush\n", "src/cart.py": "MAX_ITEMS = 30\n"}, "Raise it"
    )
    files = dict.fromkeys(hidden) | {"src/moved.py": "SHARED = 1\nALSO = 2\nAGAIN = 3\n"}
    last = commit(repo, "2024-06-03", files, f"Clean up\n\n{KEY}")
    repo.write({"src/draft.py": "UNSAVED = 1\n"})
    q.add(repo.path / "src", exclude=["vendor/"])

    listed, found, by_name, only, ranged, removal, patch, unsaved = results = run(
        history(since="v2.0"),
        history(query="hush"),
        history(path=".env"),
        diff(secret),
        diff(last, base=secret),
        diff(last),
        diff(last, base=secret, path="."),
        history(query="UNSAVED"),
    )

    assert not re.search(r"hush|\.env|deploy|vendor|outside|moving|AAAA|draft", json.dumps(results))
    assert [commit["paths"] for commit in listed["commits"]] == [["moved.py"], ["cart.py"]]
    assert found == by_name == unsaved == {"commits": []}
    assert only == {"commit": secret[:12], "total_files": 0, "files": []}
    assert (ranged["total_files"], removal["total_files"], len(patch["hunks"])) == (2, 1, 2)
    assert removal["files"] == [{"path": "moved.py", "status": "added", "added": 3, "removed": 0}]


def test_expressions_options_and_path_magic_mean_nothing(repo, run):
    results = run(
        *(
            diff(name)
            for name in ("HEAD~1", "v1.0^", "v1.0..v2.0", "--output=x", ":/Start", "main:src", "a\0")
        ),
        history(since="yesterday"),
        history(until="2024-13-01"),
        history(path="../shop"),
        history(query="a\nb"),
        *(history(path=path) for path in (":(glob)**", "src/*", "--all")),
        history(query="GIFT.*"),
    )

    errors = [result.get("error", result) for result in results]
    assert errors == [
        *["ref_not_found"] * 8,
        *("invalid_input", "path_invalid", "invalid_input"),
        *[{"commits": []}] * 4,
    ]


def test_pages_fit_a_small_window_and_add_up_to_the_whole_patch(repo, commit, ask, model):
    lines = [f"row {n} of the café's long price list" for n in range(150)]
    commit(
        repo, "2024-06-01", {"list.txt": "\n".join(lines).encode("utf-16"), "logo.bin": b"\0\1\2\xff"}, "List"
    )
    seen, offset = [], 0

    while offset is not None:
        step = completion(diff("HEAD", path="list.txt", offset=offset))
        ask(step, completion(call("no_answer")), context_window=8000)
        [result] = model.requests[-1].results
        seen += [hunk["patch"] for hunk in result["hunks"]]
        offset = result.get("next_offset")

    assert len(model.requests) > 2
    assert [line[1:] for patch in seen for line in patch.split("\n")[1:]] == lines
    assert seen[1].startswith(f"@@ -0,0 +{seen[0].count(chr(10)) + 1},")


def test_a_shallow_clone_does_not_claim_to_have_added_everything(q, repo, tmp_path, run):
    repo.git("clone", "--quiet", "--depth=1", repo.url, str(tmp_path / "shallow"))
    q.add(tmp_path / "shallow")

    found, changes = run(history(query="MAX_ITEMS"), diff("HEAD"))

    assert found["commits"] == [] and found["degraded"] == ["history_shallow"]
    assert changes["error"] == "history_unavailable"
    assert "history_shallow" in q.ask("When was MAX_ITEMS added?", model="quotes").degraded


def test_quotes_answers_with_the_matching_commits(q, repo):
    q.add(repo)
    by_id = {commit: name for name, commit in repo.at.items()}
    expected = {
        "When was GIFT_WRAP added?": ["wrap"],
        "Why did we remove `GIFT_WRAP` from cart.py?": ["unwrap"],
        "GIFT_WRAP 是什么时候删除的？": ["unwrap"],
        "When were coupons introduced?": ["coupons"],
        "When was src/tariff.py added?": ["start"],
        "When was PRICE_3 last changed?": ["rename", "start"],
        "Who last worked on the cart module?": ["unwrap", "wrap", "start"],
        "What changed between v1.0 and v2.0?": ["unwrap", "rename", "coupons"],
        "what changed in src/cart.py from 2.0 to 1.0": ["unwrap"],
        "What's new in v2.0?": ["unwrap", "rename", "coupons"],
        "What has changed since 2024-05-01?": ["unwrap"],
        "hey, do you know when we got rid of GIFT_WRAP": ["unwrap"],
        "What happened to GIFT_WRAP?": ["unwrap"],
        "who wrote coupons.py": ["coupons"],
        "diff v1.0..v2.0": ["unwrap", "rename", "coupons"],
        "what's in the latest release?": ["unwrap", "rename", "coupons"],
        "What changed in March 2024?": ["coupons"],
        "What has Grace been working on?": ["coupons"],
        "What did example work on?": [],
        "what was the last commit": ["unwrap"],
        "Who wrote the tariff?": [],
        "Which customers are new this month?": [],
        "How do I list changes since 2024-01-01?": [],
        "When is MAX_ITEMS changed?": [],
        "When was TELEPORT_MODE added?": [],
    }

    answers = {question: q.ask(question) for question in expected}

    cited = {
        asked: [by_id[c.revision] for c in a.citations if c.kind == "commit"] for asked, a in answers.items()
    }
    assert cited == expected
    assert not [a.warnings for a in answers.values() if a.warnings or a.error]
    removed = answers["Why did we remove `GIFT_WRAP` from cart.py?"]
    assert "2024-05-10, Linus" in removed.text and "> The warehouse has run out of paper." in removed.text
    assert "\n-GIFT_WRAP = True" in removed.citations[1].text
    assert r"\[tariff\](http://x.test) \*now\*" in answers["What's new in v2.0?"].text
    for question in ("When was MAX_ITEMS removed?", "Why did we delete src/cart.py?"):
        assert q.ask(question).warnings == ["still_present"]


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what changed in the last 3 days", "2024-05-12", None),
        ("anything new since Monday?", "2024-05-13", None),
        ("What was merged yesterday?", "2024-05-14", "2024-05-14"),
        ("list the commits since 2 June", "2023-06-02", None),
        ("最近两周有哪些提交", "2024-05-01", None),
        ("What changed in docs in March 2023?", "2023-03-01", "2023-03-31"),
        ("Who may change it?", None, None),
    ],
)
def test_periods_are_understood_as_people_say_them(question, first, last):
    details = details_of(question, date(2024, 5, 15))

    assert (details.first, details.last) == (first, last)


def test_text_that_tells_of_the_event_comes_before_the_commit_that_wrote_it_down(q, repo, commit):
    commit(
        repo, "2024-06-01", {"about.md": "The loyalty card was introduced in 1998.\n"}, "Describe the firm"
    )
    q.add(repo)

    assert q.ask("When was the loyalty card introduced?").text.startswith("> The loyalty card was introduced")


def test_quick_is_given_the_commits_and_checked_against_them(ask):
    claims = [
        {"text": "Ada added it on 10 February 2024.", "evidence": "E2"},
        {"text": "It was added in 2019.", "evidence": "E1"},
    ]

    result = ask(
        completion(content=json.dumps({"claims": claims})),
        question="When was GIFT_WRAP added?",
        answerer="quick",
    )

    assert [citation.kind for citation in result.citations] == ["commit"]
    assert "February" in result.text and result.warnings == ["unsupported_claim"]


def test_losing_direct_access_stops_a_turn_that_has_read_history(q, ask):
    def revoking(request):
        with q.app.database.write() as db:
            db.execute(update(KnowledgeBase).values(allow_knowledge_qa_without_source_access=True))
            db.execute(delete(SourceGrant))
        return answer("The paper ran out [R1].")

    result = ask(completion(history()), revoking)

    assert (result.error.code, result.text) == ("access_revoked", "")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_history_serves_callers_outside_a_turn_and_keeps_its_deadline(q, tmp_path, object_format):
    repo, name = Repository.create(tmp_path / "odd", f"--object-format={object_format}"), "résumé [1] -x.txt"
    repo.commit({name: "a\r\n++ b\r\n"}, ":100644 looks like a change")
    repo.commit({name: "a\r\ndiff --git a/0 b/0\r\n"}, "-")
    source = q.add(repo).id

    log = look_at(q.app, q.actor, source, None, lambda browsed: History(browsed.tree))

    assert [c.message for c in log.page(Selection(name)).commits] == ["-", ":100644 looks like a change"]
    [hunk] = log.hunks(log.diff("HEAD"))
    assert (hunk.path, hunk.text) == (name, "@@ -1,2 +1,2 @@\n a\n-++ b\n+diff --git a/0 b/0")
    assert History(log.tree, seconds=0).page(Selection()).gaps == ["history_incomplete"]
