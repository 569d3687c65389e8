"""Which lines a marker cites: those that it names, or those that its claim needs."""

import pytest

from quoth.answers.answering.markers import CITATION_LINK
from tests.support.evidence import evidence, verified
from tests.support.model_server import answer, read

NUMBERED = "".join(f"line {n}\n" for n in range(1, 101))


def ranges(result):
    return [(each.start_line, each.end_line) for each in result.citations]


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("[E1:4-6]", [(4, 6)]),
        ("[E1:4]", [(4, 4)]),
        ("[E1: 4–6]", [(4, 6)]),
        ("[E1:L4-L6]", [(4, 6)]),
        ("[E1:6-4]", [(4, 6)]),
        ("[E1:4-6, 9; E2:1]", [(4, 6), (9, 9), (1, 1)]),
        ("[E1:4-6][E1:4-6] and again [E1:4-6]", [(4, 6)]),
        ("[E1:98-400]", [(98, 100)]),
    ],
)
def test_a_marker_names_its_lines(marker, expected):
    result = verified([f"It is so {marker}."], {"E1": evidence(NUMBERED[:-1]), "E2": evidence("b", "b.py")})

    assert [(each.evidence.start_line, each.evidence.end_line) for each in result.citations] == expected
    assert result.warnings == []


def test_only_lines_that_were_shown_are_cited(ask):
    result = ask(
        read("n.txt", 10, 20),
        read("n.txt", 50, 60),
        lambda request: answer(
            "Clipped [{0}:18-30], unseen [{0}:30-40], of the other read [{0}:51].".format(
                request.results[0]["evidence"]
            )
        ),
        files={"n.txt": NUMBERED},
    )

    assert [each.text for each in result.citations] == ["line 18\nline 19\nline 20", "line 51"]
    assert ":30-40], of" in CITATION_LINK.sub("", result.text)
    assert result.warnings == ["unknown_evidence"]


def test_the_locator_and_the_table_header_follow_the_lines(ask):
    text = "# Shop\n\nWelcome.\n\n## Prices\n\n| Item | Price |\n|---|---|\n| Tea | 3 |\n| Jam | 5 |\n"

    result = ask(
        read("prices.md"),
        lambda request: answer(f"Jam costs 5 [{request.results[0]['evidence']}:10]."),
        files={"prices.md": text},
    )

    [cited] = result.citations
    assert (cited.text, cited.locator.heading) == ("| Jam | 5 |", "Prices")
    assert cited.table_header.startswith("| Item | Price |")


def test_a_rule_between_claims_is_no_fault_and_a_definition_is_text(ask):
    result = ask(answer("[Timeout]: 30s", "---", "", "That is all."))

    assert (result.status, result.text) == ("completed", "[Timeout]\\: 30s\n\n---\n\nThat is all.")


@pytest.mark.parametrize("claim", ["---", "&nbsp;", "```python\n```", "[E1]", "quoth-citation://cit_1"])
def test_what_says_nothing_is_no_answer(claim):
    result = verified([claim], {"E1": evidence("one")})

    assert (result.text, result.citations) == ("", [])
