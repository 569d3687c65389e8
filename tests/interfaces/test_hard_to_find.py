"""Text that is there, but that a search or a small model could miss or mistake."""

import json
from types import SimpleNamespace

import pytest

from quoth.knowledge.wiki.facts import facts_of
from tests.support.model_server import answer, call, completion

pytestmark = pytest.mark.only_sqlite


def test_look_alike_characters_find_each_other(q, tmp_path):
    # Each file's text, and a query that only looks the same.
    cases = {
        "radicals.txt": ("东\u2ed4的\u2ee2\u2ecb", "马车"),
        "typed.md": ("鱼市场", "\u2ee5市"),
        "page.html": ("<p>\u2edc机</p>", "\u2edc机"),
        "persian.csv": ("\u06a9\u0634\u062a\u06cc,1", "\u0643\u0634\u062a\u064a"),
        "mixed.txt": ("The l\u0430ntern is lit", "lantern"),
        "hyphen.txt": ("A break\xadwater", "breakwater"),
    }
    (folder := tmp_path / "notes").mkdir()
    for name, (text, _) in cases.items():
        (folder / name).write_text(text, "utf-8")
    q.add(folder)
    assert {name: [hit.path for hit in q.search(query)] for name, (_, query) in cases.items()} == {
        name: [name] for name in cases
    }


def test_a_small_model_finds_reads_and_cites_a_record_deep_in_one_line(q, model, tmp_path):
    records = [
        {"code": f"R{n}", "name": f"rope size {n}", "note": "guarantee as printed"} for n in range(900)
    ]
    records[700] |= {"name": "kelp winch", "note": "guarantee of 41 months"}
    (folder := tmp_path / "stock").mkdir()
    (folder / "stock.json").write_text(line := json.dumps(records, separators=(",", ":")))
    q.add(folder)
    question = "How long is the guarantee on the kelp winch?"
    model.add_to(q, context_window=32768)
    read = call("read", root="r1", path="stock.json", column=line.index("kelp") - 100)
    model.script(completion(read), answer("It is 41 months. [R1]"))

    [read_part] = q.ask(question).citations
    [quoted] = q.ask(question, model="quotes").citations

    model.add_to(q, "small", context_window=32768, answerer="quick")
    model.script(completion(content='{"claims": [{"text": "It is 41 months.", "evidence": "E1"}]}'))
    [quick] = q.ask(question, model="small").citations

    # The search that comes with the question already shows the record.
    assert "41 months" in model.requests[0].text
    for cited in (read_part, quoted, quick):
        assert "41 months" in cited.text and len(cited.text) < 5000
        assert q.show(cited.id).state == "same"


def test_a_struck_value_is_quoted_as_struck_and_disputes_nothing(q, cli, tmp_path):
    (folder := tmp_path / "terms").mkdir()
    (folder / "terms.html").write_text("<p>The notice period is <del>14</del>28 days.</p>")
    q.add(folder)
    asked = cli("ask", "How long is the notice period?").stdout
    assert "is ~~14~~28 days" in asked and "Warning" not in asked

    [(_, facts)] = facts_of([SimpleNamespace(path="terms.html", text="The notice period is ~~14~~28 days.")])
    assert "is 28 days" in str(facts["statements"])
