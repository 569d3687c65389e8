"""Claims that are shown while a reply arrives, with the reply cut at every character."""

import json
import threading
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.answers.answering import markdown
from quoth.answers.answering.citing import Citer
from quoth.answers.answering.destinations import has_links
from quoth.answers.answering.early import MAX_PARTS, EarlyClaims
from quoth.answers.answering.following import ExploreFollower
from quoth.answers.answering.markers import CITATION_LINK, SCHEME, without_citation_routes
from quoth.answers.answering.narrowing import Nearness
from quoth.answers.answering.research import Draft
from quoth.answers.answering.validation import is_prose
from quoth.lib.documents import Document
from quoth.lib.llm.messages import Partial, ToolCall
from tests.support.evidence import evidence, verified
from tests.support.model_server import Streamed, answer, call, completion, read

LONG = "\n".join(f"def rule_{n}(order):\n    return order.limit_{n} > {n}00\n\n" for n in range(30))
ISSUED = {"E1": evidence("MAX_ITEMS = 25"), "E2": evidence("DAYS = 30", "a.py"), "E3": evidence(LONG, "b.py")}


class Screen:
    """Plays a reply to the verifier one character at a time."""

    def __init__(self, claims, *, as_prose=False, step=1):
        self.parts, self.withdrawals = [], 0
        numbers = count(1)
        early = EarlyClaims(
            lambda: Citer(ISSUED, lambda cited: Document(cited.text), Nearness(None)),
            lambda: f"cit_{next(numbers)}",
            self,
        )
        follow = ExploreFollower(early, "knowledge_answer", is_prose)
        # A last claim that cites nothing, so that every other one is followed by something.
        claims = [*claims, "That is all."]
        self.claims = ["\n\n".join(claims)] if as_prose else claims
        text = self.claims[0] if as_prose else json.dumps({"claims": claims})
        for end in range(1, len(text) + 1, step):
            calls = () if as_prose else (ToolCall("", "knowledge_answer", text[:end]),)
            follow(Partial(text[:end] if as_prose else "", calls))
        self.whole = early.whole(Draft(self.claims))
        self.text = "".join(part.text for part in self.parts)
        self.shown = [without_citation_routes(part.text).strip() for part in self.parts]

    def show(self, parts):
        self.parts += parts

    def withdraw(self):
        self.parts, self.withdrawals = [], self.withdrawals + 1


@pytest.mark.parametrize("as_prose", [False, True])
@pytest.mark.parametrize(
    ("claims", "shown"),
    [
        (['It is "25" \\ 件 [E1].', "Thirty [E2][E1]."], ['It is "25" \\ 件 [1].', "Thirty [2][1]."]),
        (["## Limits", "25 [E1].", "I think."], ["## Limits\n\n25 [1]."]),
        (["As follows [E1]:", "- 30 [E2]"], ["As follows [1]:\n\n- 30 [2]"]),
        (["![x](http://evil.test/a) [E1]"], ["![x]\\(http://evil.test/a) [1]"]),
        (["```\nDAYS\n\n= 30\n```\n[E2]"], ["```\nDAYS\n\n= 30\n```\n[1]"]),
        # The lines that the first marker cites depend on the code after it.
        (
            ["A rule [E3].", "```\nreturn order.limit_7 > 700\n```", "25 [E1]."],
            ["A rule [1].\n\n```\nreturn order.limit_7 > 700\n```\n\n25 [2]."],
        ),
        # From the first claim that would be warned of, all waits for the whole answer and its warning.
        (["25 [E1].", "Never read [E9].", "30 [E2]."], ["25 [1]."]),
        (["25 [E1].", 'It says "nothing of the kind at all" [E2].'], ["25 [1]."]),
        (["25 [E1].", "```\nMAX_ITEMS = 99\n```", "30 [E2]."], ["25 [1]."]),
    ],
)
def test_claims_are_shown_as_the_beginning_of_the_answer_that_they_would_make_anyway(claims, shown, as_prose):
    screen = Screen(claims, as_prose=as_prose)

    assert screen.shown == shown
    assert screen.whole.text.startswith(screen.text)
    unstreamed = verified(screen.claims, ISSUED)
    assert without_citation_routes(screen.whole.text) == without_citation_routes(unstreamed.text)
    assert [c.evidence for c in screen.whole.citations] == [c.evidence for c in unstreamed.citations]
    assert screen.whole.warnings == unstreamed.warnings


def test_what_is_code_alone_but_a_link_after_a_list_is_not_shown_early():
    screen = Screen(["- 25 [E1]", "    ![x](http://evil.test/a)\n\n30 [E2]"])

    assert screen.shown == ["- 25 [1]"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Limits:\n- 25 [E1]\n  - each\n- 30 [E2]\n- none", ["Limits:\n- 25 [1]\n  - each", "- 30 [2]"]),
        ("1. 25 [E1]  \r\n2. `rule_7` [E3]\r\n3. 30 [E2]", ["1. 25 [1]", "2. `rule_7` [2]", "3. 30 [3]"]),
        ("- 25 [E1]\n```\n- 25\n```\n- 30 [E2]", []),
        ("It was 25 [E1] until\n2019. Now 30 [E2].", ["It was 25 [1] until\n2019. Now 30 [2]."]),
        # Alone this is a table with code in a cell. As an item it holds an image.
        ("- 25 [E1]\n- a [E2] ` | `![x](http://evil.test)`\n-|-", ["- 25 [1]"]),
    ],
)
def test_a_tight_list_is_shown_item_by_item(text, shown):
    screen = Screen([text], as_prose=True)

    assert screen.shown == shown
    assert screen.whole.text.startswith(screen.text)
    unstreamed = verified(screen.claims, ISSUED)
    assert [c.evidence for c in screen.whole.citations] == [c.evidence for c in unstreamed.citations]


def test_thinking_that_turns_up_in_the_text_is_withdrawn():
    screen = Screen(["Perhaps 25 [E1].", "Hm.</think>", "30 [E2]."], as_prose=True)

    assert (screen.shown, screen.withdrawals) == ([], 1)


PIECES = [
    *(
        "a",
        " ",
        "    ",
        "\n",
        "\n\n",
        "\r",
        "\x01",
        "`",
        "```",
        "~~~",
        "- ",
        "> ",
        "|",
        ":",
        "\\",
        "!",
        "[",
        "]",
    ),
    *("\n- ", "\n2. ", "\n-|-"),
    *("[E1]", " [E2]", "[E9]", "[x]", "(http://evil.test)", "[x]: http://evil.test", "<http://evil.test>"),
]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), max_size=5), st.booleans())
def test_no_run_of_shown_claims_holds_a_link_but_its_own_citations(texts, as_prose):
    screen = Screen([f"{text} so [E1]{text[::-1][:2]}" for text in texts], as_prose=as_prose)

    text, allowed = "", set()
    for part in screen.parts:
        text += part.text
        allowed |= {f"{SCHEME}//{cited.id}" for cited in part.citations}
        assert not has_links(text, frozenset(allowed))
        assert markdown.open_fence(text) is None
        assert {f"{SCHEME}//{link[2]}" for link in CITATION_LINK.finditer(text)} == allowed


@pytest.mark.parametrize("as_prose", [False, True])
def test_parsing_grows_no_faster_than_the_reply(monkeypatch, as_prose):
    parse, parsed = markdown.PARSER.parse, []
    monkeypatch.setattr(
        markdown.PARSER, "parse", lambda text, *rest: parsed.append(text) or parse(text, *rest)
    )

    def characters_parsed(claims):
        parsed.clear()
        assert len(Screen(["At most 25 [E1]."] * claims, as_prose=as_prose, step=3).parts) == claims
        return sum(map(len, parsed))

    assert characters_parsed(MAX_PARTS) < 11 * characters_parsed(MAX_PARTS // 10)


@pytest.fixture
def watch(q, repo, model):
    """Ask, letting each paused reply go on once its claims are shown. Gives what stood at each change."""

    def watch(*steps, **entry):
        q.add(repo)
        model.add_to(q, **entry)
        model.script(*steps)
        paused, seen = [step for step in steps if isinstance(step, Streamed)], []

        def on_claims(claims):
            seen.append(without_citation_routes("".join(claim.text for claim in claims)))
            if claims and paused:
                paused.pop(0).resume.set()

        # So that a claim that is never shown fails the test, and does not hang it.
        rescue = threading.Timer(60, lambda: [step.resume.set() for step in paused])
        rescue.start()
        try:
            return q.ask("How many items can a cart hold?", on_claims=on_claims), seen
        finally:
            rescue.cancel()

    return watch


def test_a_reply_that_is_broken_off_rejected_or_followed_by_a_call_is_withdrawn(watch, q):
    def paused(reply, **plan):
        return Streamed(reply, piece=1, pause_after="And", **plan)

    result, seen = watch(
        read("src/cart.py", 1, 1),
        paused(completion(call("list", root="r1"), content="Prose [R1].\n\nAnd I will look further.")),
        paused(answer("Broken [R1].", "And more."), cut_after="And m"),
        paused(answer("Rejected [R1].", "And more.", colour="red")),
        paused(answer("Right [R1].", "And more.")),
    )

    assert seen == ["Prose [1].", "", "Broken [1].", "", "Rejected [1].", "", "Right [1]."]
    assert without_citation_routes(result.text) == "Right [1].\n\nAnd more."
    assert q.show(result.citations[0].id).text == "MAX_ITEMS = 25"


def test_quick_shows_only_the_claims_that_a_passage_supports(watch):
    texts = ["A cart holds 99 items.", "MAX_ITEMS is 25.", "MAX_ITEMS is 25.", "Then the cart is full."]
    reply = json.dumps({"claims": [{"text": text, "evidence": "E1"} for text in texts]})

    result, seen = watch(Streamed(completion(content=reply), piece=1, pause_after="Then"), answerer="quick")

    assert seen[0] == "MAX_ITEMS is 25. [1]"
    assert all(without_citation_routes(result.text).startswith(text) for text in seen)
    assert result.warnings == ["unsupported_claim"]
