import json

import pytest

from quoth.base.errors import NotFound
from tests.knowledge.wiki.conftest import PLANS
from tests.support.model_server import completion
from tests.support.server import wait_for

BUDGET = "What is the Apollo project budget?"
PROOF = "This plan replaces the earlier one."


def test_answers_find_a_paraphrase_with_no_wiki_and_a_dismissal_outlasts_syncs(default_search, q, add):
    policy = "# Logs\n\nAudit logs are retained for 400 days.\n"
    files = {
        "policy.md": policy,
        "vendor.md": "# Vendor questionnaire\n\nWe keep audit logs for 180 days.\n",
        "tests/data/policy.md": policy.replace("400", "300"),
        "vacation.md": "# Vacation\n\nEmployees get 20 days of vacation.\n",
        "severance.md": "# Severance\n\nEmployees get 2 weeks' pay for every year of service.\n",
    }
    add("handbook", files)
    question = "How long are audit logs retained?"

    answered = q.ask(question)
    assert answered.warnings == ["disputed"] and "400 days" in answered.text and "180 days" in answered.text
    assert q.ask("How many days of vacation do employees get?").warnings == []
    [found] = q.wiki.disagreements()
    assert ({side.path for side in found.sides}, found.page_id) == ({"policy.md", "vendor.md"}, None)

    q.wiki.dismiss(found.id)
    add("handbook", {"policy.md": policy.replace("\n\n", "\n\nSecurity owns this page.\n\n")})
    assert q.ask(question).warnings == []
    q.wiki.build()
    assert q.wiki.disagreements() == q.wiki.pages(only="disputed") == []
    assert [each.id for each in q.wiki.disagreements(dismissed=True)] == [found.id]

    q.wiki.dismiss(found.id, undo=True)
    assert len(q.wiki.pages(only="disputed")) == 1 and q.ask(question).warnings == ["disputed"]
    with pytest.raises(NotFound):
        q.wiki.dismiss("wdg_0")


@pytest.mark.parametrize("mended", [PLANS["old"]["plan.md"], "# Apollo update\n\nSee the plan.\n"])
def test_an_edited_page_is_no_longer_disputed_once_its_documents_agree(q, plans, add, mended):
    q.wiki.build()
    [page] = q.wiki.pages(only="disputed")
    q.wiki.edit(page.id, q.wiki.read(page.id).text + "\nAsk Finance.\n", version=page.number)
    assert q.wiki.pages(only="disputed")

    add("new", {"plan.md": mended})
    q.wiki.build()

    assert q.wiki.pages(only="disputed") == q.wiki.disagreements() == []
    assert "Ask Finance" in q.wiki.read(page.id).text


def test_verdicts_reach_the_answer_and_an_unusable_one_is_asked_for_again(q, plans, add, model):
    model.add_to(q)

    def arbitrate(**verdict):
        def reply(request):
            newer = "s1" if request.text.index("200,000") < request.text.index("100,000") else "s2"
            return completion(content=json.dumps({"pages": [], "quote": PROOF, "newer": newer} | verdict))

        model.fallback = lambda request: (
            reply(request) if "100,000" in request.text else completion(content='{"pages": []}')
        )
        q.wiki.build("new", model="scripted", only="topics")
        return q.ask(BUDGET, model="quotes")

    add("new", {"plan.md": f"{PLANS['new']['plan.md']}\n{PROOF}\n"})
    q.wiki.build()
    assert arbitrate(label="nonsense").warnings == ["disputed"]

    superseded = arbitrate(label="superseded", reason="It says so.")
    assert superseded.warnings == ["superseded"] and superseded.text.startswith("**Superseded:**")
    assert superseded.text.index("200,000") < superseded.text.index("100,000")
    assert [side.source for side in q.wiki.disagreements()[0].sides if side.is_newer] == ["new"]
    assert q.wiki.estimate("new", "scripted").differences == 0

    add("new", {"plan.md": f"{PLANS['new']['plan.md']}\nThat covers both phases.\n"})
    scoped = arbitrate(label="different_scope", reason="One covers both phases.")
    assert scoped.warnings == [] and "**Different in scope:**" in scoped.text and "both phases" in scoped.text
    assert q.wiki.pages(only="disputed") == []


def test_a_shared_source_is_compared_and_only_an_editor_who_reads_both_dismisses(server):
    owner, member = server.owner, server.member("Member")
    home, team = owner.knowledge_base(private=True), owner.knowledge_base()
    old, new = owner.source(home, PLANS["old"], name="old"), owner.source(team, PLANS["new"], name="new")
    for source in (old, new):
        owner.post(f"sources/{source}/wiki")
    wait_for(lambda: all(wiki["state"] == "ready" for wiki in owner.get("wikis")))
    assert owner.get("wiki/disagreements") == []

    owner.put(f"sources/{old}/shared-into/{team}", grant_access=True)
    [found] = wait_for(lambda: member.get("wiki/disagreements"))
    dismissal = f"wiki/disagreements/{found['id']}/dismissal"
    assert not found["may_dismiss"] and member.refusal("PUT", dismissal)[0] == 403
    assert [wiki["disagreements"] for wiki in member.get("wikis")] == [1, 1]

    owner.upload(old, {"plan.md": PLANS["old"]["plan.md"].replace("100", "150")})
    [found] = wait_for(lambda: member.get("wiki/disagreements"))
    dismissal = f"wiki/disagreements/{found['id']}/dismissal"
    assert "150,000" in json.dumps(found)
    owner.put(f"knowledge-bases/{team}/roles/person/{member.id}", role="editor")
    member.put(dismissal)
    assert owner.get("wiki/disagreements") == [] and owner.ask(BUDGET, model="quotes")["warnings"] == []

    owner.delete(f"sources/{old}/shared-into/{team}")
    assert member.get("wiki/disagreements", dismissed=True) == []
    assert member.refusal("DELETE", dismissal)[0] == 404
