import json
import random
from collections import Counter
from itertools import count

import pytest
from sqlalchemy import select

from quoth.store.tables.conversations import Citation
from quoth.store.tables.sources import Passage
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import write_files


def cite(q, model, ranges):
    reads = (call("read", root="r1", path=path, start_line=a, end_line=b) for path, a, b in ranges)
    model.script(completion(*reads), answer(*(f"So it says [E{n + 1}]." for n in range(len(ranges)))))
    return q.ask("What does it say?").citations


def stored_states(q):
    with q.app.database.read() as db:
        return dict(db.execute(select(Citation.id, Passage.state).join(Passage)).all())


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_each_state_agrees_with_a_plain_oracle(q, repo, model, seed):
    """The oracle follows each file through its renames, and looks for the cited lines in it."""
    chance, numbers, seen = random.Random(seed), count(), Counter()

    def line():
        return f"line {next(numbers)}"

    lines = {file: [line() for _ in range(40)] for file in range(8)}
    paths = {file: f"f{file}.txt" for file in lines}
    deleted = {}

    def texts():
        return {path: "\n".join(lines[file]) + "\n" for file, path in paths.items()}

    def oracle(citation):
        file, cited = int(citation.path[1]), citation.text.split("\n")
        if file not in paths:
            return "gone"
        starts = [n + 1 for n in range(len(lines[file])) if lines[file][n : n + 3] == cited]
        if not starts:
            return "changed"
        return "same" if (paths[file], starts[0]) == (citation.path, citation.start_line) else "moved"

    repo.commit(texts())
    q.add(repo)
    model.add_to(q, context_window=200_000)
    citations = cite(q, model, [(path, n, n + 2) for path in paths.values() for n in (1, 4, 7)])

    for _ in range(7):
        before = texts()
        for file in chance.sample(sorted(paths), 3):
            at = chance.randrange(10)
            lines[file][at : at + chance.randrange(2)] = [line()] * chance.randrange(2)
            if (fate := chance.random()) < 0.3:
                paths[file] = chance.choice([f"f{file}.txt", f"moved/{next(numbers)}.txt"])
            elif fate < 0.45 and len(paths) > 4:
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
    q.remove("notes")
    assert [verdict.state for verdict in q.verify().citations] == ["gone", "gone"]


@pytest.mark.both_databases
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
        return answer("It holds 25 [E1].")

    model.script(read("src/cart.py", 1, 1), answer("It holds 25 [E1]."), read("src/cart.py", 1, 1), overtaken)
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
