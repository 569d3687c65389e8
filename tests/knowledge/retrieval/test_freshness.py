import json
import random
from collections import Counter
from itertools import count

import pytest
from sqlalchemy import delete, select, update

from quoth.answers.conversations.inbox import list_inbox
from quoth.base.errors import NotFound
from quoth.knowledge.retrieval.browsing import browse
from quoth.platform.store.tables.conversations import Citation, Conversation
from quoth.platform.store.tables.sources import Passage, SourceGrant
from quoth.platform.store.tables.tenancy import KnowledgeBase
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import Repository, write_files


def cite(q, model, ranges, **options):
    reads = (call("read", root="r1", path=path, start_line=a, end_line=b) for path, a, b in ranges)
    model.script(completion(*reads), answer(*(f"So it says [E{n + 1}]." for n in range(len(ranges)))))
    return q.ask("What does it say?", **options).citations


def stored_states(q):
    with q.app.database.read() as db:
        return dict(db.execute(select(Citation.id, Passage.state).join(Passage)).all())


def test_after_random_edits_each_state_agrees_with_a_plain_oracle(q, repo, model):
    """The oracle follows each file through its renames, and looks for the cited lines in it."""
    chance, numbers, seen = random.Random(0), count(), Counter()

    def line():
        return f"line {next(numbers)}"

    lines = {file: [line() for _ in range(40)] for file in range(14)}
    paths = {file: f"f{file}.txt" for file in lines}
    deleted = {}

    def texts():
        return {path: "\n".join(lines[file]) + "\n" for file, path in paths.items()}

    def oracle(citation):
        file, cited = int(citation.path[1:-4]), citation.text.split("\n")
        if file not in paths:
            return "gone"
        starts = [n + 1 for n in range(len(lines[file])) if lines[file][n : n + 3] == cited]
        if not starts:
            return "changed"
        return "same" if (paths[file], starts[0]) == (citation.path, citation.start_line) else "moved"

    repo.commit(texts())
    q.add(repo)
    model.add_to(q, context_window=200_000)
    citations = [c for n in (1, 4, 7) for c in cite(q, model, [(p, n, n + 2) for p in paths.values()])]

    for _ in range(7):
        before = texts()
        for file in chance.sample(sorted(paths), 6):
            at = chance.randrange(10)
            lines[file][at : at + chance.randrange(2)] = [line()] * chance.randrange(2)
            if (fate := chance.random()) < 0.3:
                paths[file] = chance.choice([f"f{file}.txt", f"moved/{next(numbers)}.txt"])
            elif fate < 0.45 and len(paths) > 7:
                deleted[file] = paths.pop(file)
        if deleted and chance.random() < 0.3:
            paths.update([deleted.popitem()])
        repo.commit(dict.fromkeys(before) | texts())
        q.sync("shop")

        expected = {citation.id: oracle(citation) for citation in citations}
        assert stored_states(q) == expected
        assert {verdict.id: verdict.state for verdict in q.verify(sync=False).citations} == expected
        seen.update(expected.values())
    assert seen.keys() == {"same", "moved", "changed", "gone"}


def test_verify_syncs_first_and_fails_on_changed_or_gone(q, model, cli, tmp_path):
    text = "".join(f"Rule {n} of the handbook.\n" for n in range(9))
    folder = write_files(tmp_path / "notes", {"a.md": text, "b.md": "Doors open at nine.\n"})
    q.add(folder)
    model.add_to(q)
    first, second = cite(q, model, [("a.md", 2, 3), ("b.md", 1, 1)])
    write_files(folder, {"a.md": None, "rules.md": f"# Rules\n{text}"})

    moved = cli("verify")
    write_files(folder, {"b.md": "Doors open at ten.\n"})
    changed = cli("verify", "--json")

    assert moved.returncode == 0 and "notes/a.md:2-3 -> rules.md:3" in moved.stdout
    assert changed.returncode == 1
    states = [(each["id"], each["state"]) for each in json.loads(changed.stdout)["citations"]]
    assert states == [(first.id, "moved"), (second.id, "changed")]
    folder.rename(tmp_path / "elsewhere")
    assert list(q.verify().unsynced) == ["notes"]
    (tmp_path / "elsewhere").rename(folder)

    q.add(folder, exclude=["b.md"])
    [erased] = q.verify().outdated
    assert (erased.id, erased.state, erased.path) == (second.id, "gone", "b.md")
    [again] = cite(q, model, [("rules.md", 1, 1)], conversation=erased.conversation_id)
    assert [(verdict.id, verdict.state) for verdict in q.verify().citations] == [(again.id, "same")]
    q.remove("notes")
    assert q.verify().citations == []


def test_a_pull_requests_checkout_is_verified_and_look_alikes_do_not_pass(q, repo, model):
    limits = "[web]\nretries = 3\nport = 80\n[mail]\nretries = 3\nport = 25\n"
    repo.commit({"limits.ini": limits, "a/run.sh": "make\n", "b/run.sh": "make\n"})
    repo.git("branch", "stable")
    q.add(repo)
    model.add_to(q)
    cite(q, model, [("limits.ini", 2, 2), ("limits.ini", 5, 5), ("a/run.sh", 1, 1)])
    model.script(
        completion(call("ref", root="r1", kind="branch", name="stable")),
        completion(call("read", root="r2", path="limits.ini", start_line=2, end_line=2)),
        answer("Three times [R1]."),
    )
    q.ask("How often does stable retry?")
    q.ask("When was limits.ini added?", model="quotes")

    repo.git("switch", "--quiet", "--detach")
    repo.commit({"limits.ini": "#\n#\n#\n" + limits.replace("3", "5", 1), "a/run.sh": None})
    q.sync("shop")

    verdicts = q.verify().citations
    assert [verdict.state for verdict in verdicts] == ["changed", "moved", "gone", "same", "same"]
    assert verdicts[1].current_start_line == 8
    assert stored_states(q) == {verdict.id: verdict.state for verdict in verdicts}

    # CI checks out one commit, without the ones that came before.
    repo.commit({"later.txt": "Later.\n"})
    whole = repo.path.rename(repo.path.with_name("whole"))
    Repository(whole).git("clone", "--quiet", "--depth=1", whole.as_uri(), str(repo.path))
    assert [verdict.state for verdict in q.verify().citations] == [
        "changed",
        "moved",
        "gone",
        "changed",
        "same",
    ]


def test_a_force_pushed_commit_opens_only_through_a_citation_and_is_news_only_to_readers(q, repo, model):
    start = repo.head
    uncited = repo.commit({"token.txt": "hush\n"})
    source = q.add(repo).id
    cited = repo.commit({"token.txt": None})
    q.sync("shop")
    model.add_to(q)
    cite(q, model, [("src/cart.py", 1, 1)])
    repo.git("reset", "--quiet", "--hard", start)
    repo.commit({"other.txt": "Other.\n"})
    q.sync("shop")

    def opened(commit):
        return browse(q.app.database, q.app.trees, q.actor, source, commit).tree.revision.id

    assert [opened(start), opened(cited)] == [start, cited]
    with pytest.raises(NotFound):
        opened(uncited)

    asked = q.ask("When was other.txt added?", model="quotes")
    with q.app.database.write() as db:
        db.execute(update(KnowledgeBase).values(allow_knowledge_qa_without_source_access=True))
        db.execute(update(Conversation).values(subscribed=True))
        db.execute(delete(SourceGrant))
    repo.git("reset", "--quiet", "--hard", start)
    q.sync("shop")

    assert stored_states(q)[asked.citations[0].id] == "gone"
    assert [verdict.state for verdict in q.verify().citations] == ["same"]
    with q.app.database.read() as db:
        assert "outdated" not in [entry.kind for entry in list_inbox(db, q.actor)]


def test_an_outdated_answer_is_marked_and_its_owner_told_once(q, repo, model, server):
    q.add(repo)
    model.add_to(q)
    owner = server.owner

    def edit_and_sync(limit):
        repo.commit({"src/cart.py": f"MAX_ITEMS = {limit}\n"})
        q.sync("shop")
        owner.settled(q.sources()[0].id)

    def notices():
        return [(e["conversation_id"], e["unread"]) for e in owner.get("inbox") if e["kind"] == "outdated"]

    def overtaken(request):
        edit_and_sync(26)
        return answer("It holds 25 [R1].")

    model.script(read("src/cart.py", 1, 1), answer("It holds 25 [R1]."), read("src/cart.py", 1, 1), overtaken)
    quiet = owner.ask("How large is a cart?")
    owner.patch(f"conversations/{quiet['conversation_id']}", subscribed=False)
    assert quiet["outdated"] == []
    raced = owner.ask("How large can a cart be?")
    owner.settled(q.sources()[0].id)

    for turn in (quiet, raced):
        assert owner.get(f"turns/{turn['id']}")["outdated"] == [turn["citations"][0]["id"]]
    assert "-MAX_ITEMS = 25\n+MAX_ITEMS = 26" in owner.cited(raced)["diff"]
    assert notices() == [(raced["conversation_id"], True)]
    owner.post("inbox/read")
    edit_and_sync(27)
    assert notices() == [(raced["conversation_id"], False)]
    edit_and_sync(25)
    assert notices() == owner.get(f"turns/{raced['id']}")["outdated"] == []
