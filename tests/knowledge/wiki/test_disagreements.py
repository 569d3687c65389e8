import json

import pytest

import quoth
from quoth.base.errors import NotFound
from quoth.interfaces.telling import WITHDRAWN
from quoth.service.backup.restoring import restore
from quoth.service.backup.saving import save_to
from tests.knowledge.wiki.conftest import PLANS
from tests.support.model_server import Streamed, answer, call, completion
from tests.support.server import wait_for
from tests.support.sites.connecting import ConnectedSite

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


@pytest.mark.only_sqlite
def test_a_dismissal_outlasts_a_rename_and_a_restore_and_the_scope_hides_a_side(q, add, cli, tmp_path):
    add("plans", {f"{name}/plan.md": files["plan.md"] for name, files in PLANS.items()})
    inside = q.ask(BUDGET, sources=["plans/old"]).text
    assert "100,000" in inside and "200,000" not in inside and "Disputed" not in inside

    listed = cli("wiki", "disagreements").stdout
    assert "plans: old/plan.md:3" in listed and "$200,000" in listed
    key = listed.split()[0]
    assert cli("wiki", "dismiss", key).stdout == "Dismissed.\n"
    (tmp_path / "plans/new").rename(tmp_path / "plans/newer")
    add("plans", {})
    save_to(q.app, backup := tmp_path / "backup.tar.gz")
    with backup.open("rb") as file:
        restore(file, tmp_path / "restored")

    with quoth.open(tmp_path / "restored") as restored:
        assert restored.ask(BUDGET).warnings == []
        restored.wiki.dismiss(key, undo=True)
        assert restored.ask(BUDGET).warnings == ["disputed"]
        restored.remove("plans")
        assert restored.wiki.disagreements() == restored.wiki.disagreements(dismissed=True) == []


def test_pages_of_a_site_disagree_only_for_those_who_read_both(server, confluence, cli, monkeypatch):
    owner, ada, bob = server.owner, server.member("Ada"), server.member("Bob")
    for login in ("ada", "bob"):
        confluence.add_user(login)
    confluence.add_page("Apollo plan", "The Apollo project budget is $100,000.")
    update = confluence.add_page("Apollo update", "The Apollo project budget is $200,000.")
    confluence.restrict(update, users=["ada", "cy"])
    ConnectedSite(server, confluence, owner, owner.knowledge_base(), {"ada": ada, "bob": bob, "cy": owner})

    assert ada.ask(BUDGET, model="quotes")["warnings"] == ["disputed"]
    [found] = ada.get("wiki/disagreements")
    unaware = bob.ask(BUDGET, model="quotes")
    assert "100,000" in unaware["text"] and "200,000" not in json.dumps(unaware)
    assert bob.get("wiki/disagreements") == unaware["warnings"] == []

    monkeypatch.setenv("QUOTH_URL", server.url)
    monkeypatch.setenv("QUOTH_TOKEN", owner.token)
    assert "$200,000" in cli("wiki", "disagreements").stdout
    assert "$200,000" in cli("wiki", "disagreements", "--in", "wiki").stdout
    cli("wiki", "dismiss", found["id"])
    assert ada.ask(BUDGET, model="quotes")["warnings"] == []


def test_a_streamed_claim_that_is_superseded_is_withdrawn(q, plans, add, model, cli):
    model.add_to(q)
    add("new", {"plan.md": f"{PLANS['new']['plan.md']}\n{PROOF}\n"})
    q.wiki.build()

    def judge(request):
        newer = "s1" if request.text.find("200,000") < request.text.find("100,000") else "s2"
        verdict = {"label": "superseded", "reason": "It says so.", "quote": PROOF, "newer": newer}
        return completion(content=json.dumps({"pages": []} | verdict))

    model.fallback = judge
    q.wiki.build("new", model="scripted", only="topics")
    replies = []

    def reply(request):
        if not request.results:
            return completion(call("search", query="Apollo plan budget 100,000", mode="ranked"))
        if len(request.results) == 1:
            hit = next(h for h in request.results[0]["hits"] if "200,000" not in json.dumps(h))
            return completion(call("read", file=hit["file"], start_line=1, end_line=3))
        claims = f"The budget is $100,000 [{request.results[1]['evidence']}].", "Ask Finance."
        replies.append(Streamed(answer(*claims), piece=1, pause_after="Ask"))
        return replies[0]

    model.fallback = reply
    process = cli.start("ask", BUDGET)
    assert "$100,000" in process.stdout.readline()
    replies[0].resume.set()
    whole = process.stdout.read().partition(WITHDRAWN)[2]
    process.communicate()
    assert whole.index("Superseded") < whole.index("200,000") < whole.index("100,000")
