import json

import pytest

from tests.support.model_server import completion

PROOF = "This plan replaces the earlier one."


@pytest.mark.parametrize(
    ("label", "quote"), [("superseded", PROOF), ("equivalent", ""), ("contradictory", "")]
)
def test_a_verdict_labels_a_difference_and_removes_neither_side(q, plans, add, model, label, quote):
    add("new", {"plan.md": q.read("new", "plan.md").replace("$200,000.", f"$200,000. {PROOF}")})
    model.add_to(q)
    q.wiki.build()
    page = q.wiki.pages(only="disputed")[0]
    reply = {"pages": [], "label": label, "reason": "It says so.", "quote": quote, "newer": "s1"}
    model.fallback = lambda request: completion(content=json.dumps(reply))

    q.wiki.build("new", model="scripted", only="topics")

    text = q.wiki.read(page.id).text
    assert all(part in text for part in (f"**{label}**", "It says so.", "100,000", "200,000"))
