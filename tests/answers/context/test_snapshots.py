import json
from dataclasses import replace
from pathlib import Path

import pytest

import quoth
from quoth.answers.context.snapshot import ROLE_BUDGETS
from tests.support.model_server import answer, completion
from tests.support.talk import reference

SAMPLE = Path(__file__).with_name("conversation-context-v1.json")
CART_TEST = "def test_a_full_cart_refuses():\n    with raises(ValueError):\n        add_item([0] * 25, 1)\n"
OTHER_TEST = "def test_refunds_are_tested():\n    assert refund(days=3), 'tested, and tested again'\n"


def test_an_outside_agent_gets_what_the_answerer_gets_in_the_published_shape(talk, q, server):
    memory = server.owner.post("memories", text="I prefer short answers.", valid_from="2020-01-02T00:00:00Z")
    first = talk.cite("Never mention lorries. How long do refunds take?")
    asked = {"question": "Why so long?", "conversation_id": talk.id}

    snapshot = server.owner.post("context", **asked)
    second = talk.say(asked["question"])

    text = json.dumps(snapshot).replace(memory["id"], "MEMORY").replace(talk.id, "CONVERSATION")
    assert json.loads(text.replace(first.id, "TURN")) == json.loads(SAMPLE.read_text("utf-8"))
    assert snapshot["manifest"] == server.owner.get(f"turns/{second.id}")["context"]
    assert [m["text"] for m in snapshot["history"]] == [
        m["content"] for m in talk.last.body["messages"][2:-1]
    ]
    assert (
        "short answers" in reference(talk.last)
        and "short answers" not in talk.last.body["messages"][0]["content"]
    )
    assert (
        server.owner.refusal("POST", "context", asked | {"version": "conversation-context-v2"})[1]
        == "context_version_unknown"
    )
    assert server.member("Other").refusal("POST", "context", asked) == (404, "not_found")
    with pytest.raises(quoth.QuothError, match="does not know"):
        replace(q.context("Why?"), version="v2").messages()


def test_each_role_gets_whole_turns_within_its_budget_and_always_the_last(q, repo, model):
    q.add(repo)
    model.add_to(q)
    model.fallback = answer("That is so. " * 200 + "But not on Sundays.")
    conversation = None
    for number in range(9):
        conversation = q.ask(f"Never use word{number}x. Is it so?", conversation=conversation).conversation_id

    def snapshot(role):
        return q.context("And?", conversation=conversation, role=role)

    for role, budget in ROLE_BUDGETS.items():
        given = snapshot(role)
        turns = given.manifest.recent_turns
        assert given.manifest.recent_tokens <= budget < given.manifest.recent_tokens * (turns + 1) / turns
        assert [message.id for message in given.history] == [
            f"{r}{n}" for n in range(10 - turns, 10) for r in "qa"
        ]
        assert all(message.text.endswith(("so?", "not on Sundays.")) for message in given.history)
        assert given.manifest.constraints == 9 - turns

    q.ask("Is it so? " * 2000, conversation=conversation)
    assert [message.id for message in snapshot("router").history] == ["q10", "a10"]


@pytest.mark.parametrize("answerer", ["quotes", "quick", "explore"])
def test_a_follow_up_searches_for_its_subject(q, repo, model, answerer):
    repo.commit({"tests/test_cart.py": CART_TEST, "tests/test_refunds.py": OTHER_TEST})
    q.add(repo)
    if answerer != "quotes":
        model.add_to(q, answerer=answerer)
    claim = {"text": "`add_item` puts an item in the cart.", "evidence": "E1"}
    model.fallback = (
        answer(claim["text"])
        if answerer == "explore"
        else completion(content=json.dumps({"claims": [claim]}))
    )
    first = q.ask("What puts an item in the cart?")

    def found(question):
        answered = q.ask(question, conversation=first.conversation_id)
        return answered.text if answerer == "quotes" else model.requests[-1].body["messages"][-1]["content"]

    tested = found("and where is that tested?")
    best = {"quotes": "```py\ndef test_a_full_cart", "quick": "E1, from tests/test_cart.py"}
    assert best.get(answerer, '[{"file":"f1","root":"r1","path":"tests/test_cart.py"') in tested
    other = found("Within how many days are refunds accepted?")
    assert "30 days" in other and "add_item" not in other
