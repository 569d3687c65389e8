"""Controls that people come back to: a source's webhook, the overview's refresh, and a long answer's fold."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.model_server import answer, call, completion
from tests.support.rules import REQUIREMENTS

WORDS = Path(__file__).parents[2] / "web/src/i18n"


def test_a_webhook_is_created_replaced_and_removed(server, shop, visit):
    owner, host = visit(server.owner), server.browser()

    def shown():
        url, secret = (owner.field(name).input_value() for name in ("Webhook URL", "Secret"))
        owner.button("Close").click()
        headers = {"X-Gitlab-Token": secret, "X-Gitlab-Event": "Push Hook"}
        return lambda: host.request("POST", url.partition("/api/v1")[2], headers=headers).status_code

    def confirm(name):
        owner.button(name).click()
        owner.dialog.get_by_role("button", name=name).click()

    owner.go(f"sources/{shop}")
    owner.button("Create webhook").click()
    first = shown()
    assert first() == 202
    owner.check_accessibility()

    confirm("Replace secret")
    second = shown()
    assert (first(), second()) == (404, 202)

    confirm("Remove webhook")
    expect(owner.button("Create webhook")).to_be_visible()
    assert second() == 404


def test_a_long_answer_stays_folded_a_broken_rule_is_explained_and_the_overview_refreshes(
    server, shop, scripted, visit
):
    scripted.script(
        answer("A cart holds 25 items. " * 80), *[completion(call("answer", claims=["[E1]"]))] * 6
    )
    turn = server.owner.ask("How many items fit in a cart?")
    owner = visit(server.owner)
    owner.open(turn)
    owner.button("Collapse").click()
    owner.ask("And refunds?")
    owner.sees("Retry, or start a question with another model.")
    expect(owner.button("Expand")).to_be_visible()

    owner.go("organisation")
    expect(owner.main).to_contain_text(re.compile(r"Requests\s*2"))
    server.owner.ask("How many items fit in a cart?", model="quotes")
    owner.button("Refresh").click()
    expect(owner.main).to_contain_text(re.compile(r"Requests\s*3"))


def test_every_rule_that_a_turn_can_fail_by_has_words():
    worded = "".join((WORDS / name).read_text("utf-8") for name in ("rejections.ts", "en/problems.ts"))

    assert REQUIREMENTS.keys() <= set(re.findall(r"\w+", worded))
