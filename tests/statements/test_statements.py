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
    assert [(s.start_line, s.end_line, s.kind, s.value, s.text) for s in found] == [
        (3, 4, "amount", "$1.2 million", "The **budget** is\n$1.2 million."),
        (10, 10, "date", "3 March 2025", "- Launch: 3 March 2025"),
        (14, 14, "version", "16.2", "| PostgreSQL | 16.2 |"),
        (16, 16, "amount", "三十天", "工期为三十天。"),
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
