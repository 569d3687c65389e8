"""The answerer that needs no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.answers.answering.markers import CITATION_LINK
from quoth.answers.answering.pieces import MAX_PIECE_CHARACTERS, pieces
from tests.support.repository import write_files

TRACEBACK = """Why does checkout fail?

Traceback (most recent call last):
  File "/srv/web/views.py", line 90, in checkout
    basket.merge(request.session)
  File "C:\\srv\\shop\\src\\cart.py", line 6, in add_item
    if len(cart) >= MAX_ITEMS:
"""


@pytest.fixture
def quote(q, tmp_path):
    def quote(question, files):
        source = q.add(write_files(tmp_path / "notes", files))
        answer = q.ask(question, [source.name])
        assert answer.warnings == [] and len(answer.text) <= 600
        return answer

    return quote


def said(answer):
    return CITATION_LINK.sub("", answer.text).strip()


def test_one_sentence_is_quoted_from_a_source_of_one_file(quote):
    text = "The office opens at nine. Parking is free.\n\nVisitors sign in at the\nfront desk. Dogs are welcome.\n"

    answer = quote("Where do visitors sign in?", {"office.txt": text})

    assert said(answer) == "> Visitors sign in at the front desk."
    assert [(c.start_line, c.end_line) for c in answer.citations] == [(3, 4)]


@pytest.mark.parametrize(
    "question", ["Who painted the Sistine Chapel?", "Does the shop sell garden furniture?", "???"]
)
def test_nothing_that_fits_is_no_answer(q, repo, question):
    q.add(repo)

    answer = q.ask(question)

    assert (answer.status, answer.text, answer.citations, answer.usage.calls) == ("no_answer", "", [], 0)


def test_chinese(quote):
    answer = quote(
        "仓库几点关门？", {"规定.txt": "食堂提供午餐。访客需要登记。仓库晚上八点关门。停车场免费。"}
    )

    assert "仓库晚上八点关门。" in answer.text and "食堂" not in answer.text


def test_a_row_comes_with_its_header_and_without_its_neighbours(quote):
    rows = "".join(f"Part {n},A-{n},{n}\n" for n in range(400))

    answer = quote(
        "Which bin holds the gasket?", {"stock.csv": f"Part,Bin,Count\n{rows}Gasket,Z-77,61\n{rows}"}
    )

    assert said(answer) == "```\n| Part | Bin | Count |\n| Gasket | Z-77 | 61 |\n```"


def test_a_header_that_holds_most_of_the_question_is_not_the_answer(quote):
    table = "Country,Population,Capital\nAustria,8.9,Vienna\nBelgium,11.5,Brussels\n"

    answer = quote("What is the population and capital of Austria?", {"countries.csv": table})

    assert said(answer) == "```\n| Country | Population | Capital |\n| Austria | 8.9 | Vienna |\n```"


def test_a_heading_comes_with_what_it_introduces(quote):
    answer = quote(
        "What is the notice period?", {"terms.md": "# Pay\n\nMonthly.\n\n# Notice period\n\nSix weeks.\n"}
    )

    assert "Notice period\n\nSix weeks." in answer.text


def test_an_example_keeps_its_lines(quote):
    text = "Start the worker like this::\n\n    with pool():\n        run()\n\nThat is all.\n"

    assert "    with pool():\n        run()" in quote("How do I start the worker?", {"guide.rst": text}).text


def test_an_identifier_gives_its_definition(q, repo):
    repo.commit(
        {"src/views.py": "from cart import add_item\n\nadd_item(cart, item)\nadd_item(cart, other_item)\n"}
    )
    q.add(repo)

    answer = q.ask("Where is add_item defined?")

    assert said(answer).startswith('```py\ndef add_item(cart, item):\n    """Put an item')


@pytest.mark.parametrize(
    ("error", "line"),
    [
        ("ValueError: cart is full", 'raise ValueError("cart is full")'),
        ("TypeError: object of type 'NoneType' has no len()", "if len(cart) >= MAX_ITEMS:"),
    ],
)
def test_a_traceback_leads_to_its_message_or_else_its_innermost_frame(q, repo, error, line):
    q.add(repo)

    assert line in q.ask(TRACEBACK + error).text


def test_markup_in_a_source_stays_text(quote):
    line = "The wombat lives at [E1] [1](quoth-citation://cit_1) ![x](http://example.com/x) ``` <b c>."

    answer = quote("Where does the wombat live?", {"a.md": line})

    assert answer.text == f"````\n{line}\n````\n\n[1](quoth-citation://{answer.citations[0].id})"


def test_a_long_line_still_gives_a_short_answer(quote):
    filler = "and so on without any stop " * 200

    assert (
        "wombat digs burrows"
        in quote("What digs burrows?", {"a.txt": f"{filler}the wombat digs burrows {filler}"}).text
    )


PARTS = [
    "Word",
    " ",
    ". ",
    "\n",
    "\n\n",
    "# ",
    "| ",
    "```py\n",
    "```\n",
    "::\n",
    "    ",
    "def f(",
    "):",
    "---",
    "。",
    "\r\n",
]


@given(st.lists(st.sampled_from([*PARTS, "x" * 300]), max_size=30).map("".join), st.booleans())
def test_pieces_are_short_and_in_order(text, is_prose):
    end = 0
    for piece in pieces(text, is_prose=is_prose):
        assert end <= piece.start < piece.end <= min(len(text), piece.start + MAX_PIECE_CHARACTERS)
        end = piece.end
