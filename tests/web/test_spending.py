"""Credits as people see them: the warning, the refusal's figures, estimates, and a deleted account's spending."""

import re

import pytest
from playwright.sync_api import expect

from quoth.service.people.deletion import delete_person
from tests.support.model_server import answer, completion
from tests.support.streams import Streamed

QUESTION = "How many items fit in a cart?"


@pytest.mark.long
def test_from_few_credits_to_none(server, shop, scripted, visit):
    server.q.change_model("scripted", input_price=15, output_price=75)
    organisation = f"/organisations/{server.owner.actor.organisation_id}"
    leaver = server.member("Lee")
    scripted.script(answer("It is 25."))
    leaver.ask(QUESTION)
    delete_person(server.q.app.database, leaver.id)
    server.owner.put(f"{organisation}/monthly-limit", credits="0.5")

    owner = visit(server.owner)
    owner.go()
    owner.sees("Only 0.5 credits are left for you to use")
    owner.sees("A credit is worth 1 US dollar.")
    scripted.script(writing := Streamed(answer("Well, " * 50 + "then."), pause_after="then"))
    owner.ask(QUESTION)
    assert writing.paused.wait(60)
    owner.button("Stop").click()
    expect(owner.button("Retry")).to_be_visible()
    expect(owner.main).to_contain_text("credits · estimated")
    owner.sees("Only 0.4")

    scripted.script(completion(content="Hi", usage={"prompt_tokens": -1}))
    owner.button("Retry").click()
    owner.sees("reported usage figures that cannot be right")

    owner.go("organisation")
    owner.sees("Deleted accounts")
    owner.sees("2 calls are estimated")
    owner.check_accessibility()

    server.owner.put(f"{organisation}/monthly-limit", credits="0.2")
    scripted.add_to(server.q, "free")
    owner.go()
    owner.sees("scripted is not available, so free is selected. Too little is left of the monthly limit.")
    expect(owner.main).to_contain_text(re.compile(r"use 0\.1\d+ credits, and scripted needs at least 0\.\d"))

    chinese = visit(server.owner, locale="zh-CN")
    chinese.go()
    expect(chinese.main).to_contain_text(re.compile(r"你可用的积分为 0\.1\d+，而 scripted 至少需要 0\.\d"))
