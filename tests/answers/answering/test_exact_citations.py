"""Which lines a marker cites: those that it names, or those that its claim needs."""

import pytest

from quoth.answers.answering.markers import CITATION_LINK
from tests.support.evidence import evidence, verified
from tests.support.model_server import answer, read

NUMBERED = "".join(f"line {n}\n" for n in range(1, 101))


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


FILLER = "".join(
    f"def step_{n}(order):\n    order.total += {n + 100}\n    return None\n\n\n" for n in range(12)
)
BILLING = f"""RETRY_LIMIT = 7


{FILLER}def refund(order):
    if order.age > 30:
        raise TooLate("Refunds end after thirty days")
    bank.pay_back(order)


{FILLER.replace("step", "stage")}"""


def cited(*claims, text=BILLING, path="billing.py", embedder=None):
    result = verified(claims, {"E1": evidence(text.rstrip(), path)}, embedder)
    return [each.evidence.text for each in result.citations]


@pytest.mark.parametrize(
    ("claim", "needed"),
    [
        ("`RETRY_LIMIT` is 7 [E1].", ["RETRY_LIMIT = 7"]),
        (
            'The error says "Refunds end after thirty days" [E1].',
            ["order.age > 30", "raise TooLate", "pay_back"],
        ),
        ("[E1] shows that `refund` gives the money back.", ["def refund", "bank.pay_back"]),
        ("It does this [E1]:\n\n```python\nbank.pay_back(order)\n```", ["bank.pay_back"]),
        ("```python\nbank.pay_back(order)\n```\n\n[E1]", ["bank.pay_back"]),
        ("`refund` 不看 `RETRY_LIMIT`[E1]。", ["RETRY_LIMIT = 7", "def refund", "bank.pay_back"]),
        ("It raises `TooLate` [E1:1-120].", ["raise TooLate"]),
    ],
)
def test_a_bare_marker_keeps_what_its_claim_needs_and_little_else(claim, needed):
    lines = "\n".join(cited(claim))

    assert all(each in lines for each in needed)
    assert lines.count("\n") < 8


def test_each_claim_gets_its_own_lines_and_equal_ones_merge():
    first, second = cited(
        "`RETRY_LIMIT` is 7 [E1], and it raises `TooLate` [E1].", "`RETRY_LIMIT` is 7 [E1]."
    )

    assert (first, "TooLate" in second) == ("RETRY_LIMIT = 7", True)


def test_a_claim_that_cannot_be_placed_keeps_every_line():
    assert cited("这样做很安全 [E1]。") == [BILLING.rstrip()]


def test_the_encoder_places_a_claim_that_shares_no_word(builtin_embedder):
    topics = [
        "Parcels leave on Mondays.",
        "Staff park behind the shop.",
        "The cafe serves soup.",
        "We sell tea.",
    ]
    text = "\n\n".join([*topics, "Customers get their money back within a month.", "Dogs wait outside."])

    [lines] = cited("顾客可以在一个月内退款 [E1]。", text=text, path="shop.md", embedder=builtin_embedder)

    assert lines == "Customers get their money back within a month."


def test_a_long_read_is_encoded_only_for_a_claim_in_other_words(builtin_embedder, monkeypatch):
    encoded, embed = [], builtin_embedder.embed
    monkeypatch.setattr(builtin_embedder, "embed", lambda texts: encoded.extend(texts) or embed(texts))
    refund = "Customers get their money back within a month."
    text = "\n\n".join([refund, *["Parcels leave the shop on Mondays, and arrive in the same week."] * 40])

    assert cited("Parcels arrive [E1].", text=text, path="shop.md", embedder=builtin_embedder) == [text]
    assert not encoded
    assert cited("顾客可以在一个月内退款 [E1]。", text=text, path="shop.md", embedder=builtin_embedder) == [
        refund
    ]


def test_staleness_and_context_follow_the_narrow_lines(ask, q, repo, cli):
    result = ask(
        read("billing.py"),
        answer("It raises `TooLate` [R1].", "Nothing [R1:11]."),
        files={"billing.py": BILLING},
    )
    late, nothing = result.citations
    # Its twins stay, and one more appears.
    edited = BILLING.replace("101\n    return None", "101\n    return 1").replace("= 7", "= 8")
    repo.commit({"billing.py": f"{edited}def last():\n    return None\n"})

    assert nothing.text == "    return None"
    assert [q.show(each.id).state for each in (late, nothing)] == ["same", "changed"]
    opened = q.show(nothing.id)
    assert (opened.before[-1], opened.after[2]) == ("    order.total += 101", "def step_2(order):")
    shown = cli("show", nothing.id).stdout.splitlines()
    assert [line.split(None, 1)[1] for line in shown if line.lstrip().startswith((">", "❱"))] == [
        "11     return None"
    ]
    assert any("def step_1" in line for line in shown)
