import json
import random
from pathlib import Path

import pytest

from quoth.statements import Statement, extract, gather

PAIRS = [
    line.split(" ", 1)
    for line in (Path(__file__).parent / "pairs.txt").read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
]


def subjects(*texts):
    return gather({number: extract(text) for number, text in enumerate(texts)})


@pytest.mark.parametrize("verdict", ["differ", "agree", "apart"])
def test_pairs_of_documents(verdict):
    wrong = []
    for pair in (pair for label, pair in PAIRS if label == verdict):
        texts = pair.replace("\\n", "\n").split(" <> ")
        for found in (subjects(*texts), subjects(*reversed(texts))):
            disputed = any(subject.disagreements for subject in found)
            if disputed != (verdict == "differ") or (verdict == "agree" and not found):
                wrong.append(pair)
    assert wrong == []


def test_statements_are_verbatim_and_located():
    text = (
        "# Atlas\r\n\r\nIt began well. The **budget** is\r\n$1.2 million. Nothing else.\r\n\r\n"
        "```\r\nretries: 5\r\n```\r\n\r\n- Launch: 3 March 2025\r\n\r\n"
        "| Part | Version |\r\n|---|---|\r\n| PostgreSQL | 16.2 |\r\n\r\n工期为三十天。"
    )
    found = extract(text, "atlas.md")
    stated = [s for subject in gather({1: found, 2: found}) for key, s in subject.statements if key == 1]
    assert sorted((s.start_line, s.end_line, s.value, s.text) for s in stated) == [
        (3, 4, "$1.2 million", "The **budget** is\n$1.2 million."),
        (10, 10, "3 March 2025", "- Launch: 3 March 2025"),
        (14, 14, "16.2", "| PostgreSQL | 16.2 |"),
        (16, 16, "三十天", "工期为三十天。"),
    ]
    assert [Statement.from_json(json.loads(json.dumps(s.to_json()))) for s in found] == found
    assert extract(text, "docs/CHANGELOG.md") == []


def test_a_subject_gathers_every_side_and_keeps_its_key():
    texts = {
        "a": "The Atlas budget is $5,000.",
        "b": "Atlas has a budget of $5k.",
        "c": "Atlas budget: $7,000",
    }
    documents = {key: extract(text) for key, text in texts.items()}
    [subject] = gather(documents)
    assert subject.title == "Atlas budget"
    assert [key for key, _ in subject.statements] == ["a", "b", "c"]
    assert subject.disagreements == [(0, 2), (1, 2)]
    assert gather(dict(reversed(documents.items()))) == [subject]

    [mended] = gather(documents | {"c": extract("Atlas budget: $5,000")})
    assert (mended.key, mended.disagreements) == (subject.key, [])


def test_one_document_does_not_disagree_with_itself():
    assert subjects("The Atlas budget is $5,000.\n\nThe Atlas budget is $7,000.", "", "No figures.") == []


def test_one_disagreement_is_found_among_many_documents_of_one_form():
    plans = [
        f"# Project Zeta{n}x\n\nBudget: ${1000 + n}\nLaunch date: 3 March {1900 + n % 99}" for n in range(400)
    ]
    [subject] = subjects(*plans, "# Steering notes\n\nFunding for Zeta77x is $2,500.")
    assert [key for key, _ in subject.statements] == [400, 77]
    assert subject.disagreements == [(0, 1)]


def test_sections_and_rows_of_long_documents_are_compared():
    filler = "".join(f"## Topic {n}\n\n{'Nothing is settled here. ' * 20}\n\n" for n in range(10))
    handbook = f"# Handbook\n\n{filler}## Logs\n\nAudit logs are retained for 90 days.\n"
    runbook = f"# Runbook\n\n## Storage\n\nWe keep audit logs for 60 days.\n\n{filler}"
    for other in (runbook, "We keep audit logs for 60 days."):
        [subject] = subjects(handbook, other)
        assert ([s.value for _, s in subject.statements], subject.disagreements) == (
            ["90 days", "60 days"],
            [(0, 1)],
        )

    rows = [f"| Part{n}x | ${100 + n} | {n + 2} kg |\n" for n in range(200)]
    old, new = ("| Part | Price | Weight |\n|---|---|---|\n" + "".join(each) for each in (rows, rows[::-1]))
    disputed = [subject for subject in subjects(old, new.replace("$177", "$190")) if subject.disagreements]
    assert [[s.value for _, s in subject.statements] for subject in disputed] == [["$177", "$190"]]


def test_one_dissent_is_found_among_many_that_agree():
    found = subjects(*["The Atlas budget is $5,000."] * 100, "The Atlas budget is $7,000.")
    sides = [{s.statements[i][0], s.statements[j][0]} for s in found for i, j in s.disagreements]
    assert sides
    assert all(100 in pair for pair in sides)


def test_any_text_gives_statements_within_its_lines():
    pieces = [
        *"0 1 12 2024 3.5 1,000 9999999999999999 ² ٣ ① １２ one half a an may March first of to from and v q".split(),  # noqa: SIM905
        *"$ % . , : / - ( ) | # ``` :: _ İ ß 一 十 万 亿 点 半 年 月 日 个 第 分之 成 折".split(),  # noqa: SIM905
        *["million", "hour", "budget", "version"],
        *["\n", "\n\n", "\t", "\ud800", *[" "] * 25],
    ]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=40)) for _ in range(1500)]
    documents = {number: extract(text, text[:9]) for number, text in enumerate(texts)}
    assert sum(map(len, documents.values())) > 500
    for number, statements in documents.items():
        lines = texts[number].split("\n")
        for s in statements:
            assert s.text.split("\n")[0] in lines[s.start_line - 1]
            assert s.text.split("\n")[-1] in lines[s.end_line - 1]
    for subject in gather(documents):
        assert all(subject.statements[i][0] != subject.statements[j][0] for i, j in subject.disagreements)
