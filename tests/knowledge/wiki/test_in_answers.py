import json

import pytest
from sqlalchemy import func, select

import quoth
from quoth.platform.store.tables.conversations import Attempt, Citation
from quoth.platform.store.tables.sources import Passage
from quoth.platform.store.tables.wiki import WikiDependency
from quoth.service.backup.restoring import restore
from quoth.service.backup.saving import save_to
from tests.knowledge.wiki.conftest import PLANS
from tests.support.model_server import Streamed, answer, call, completion
from tests.support.server import wait_for


def roots_of(request):
    return request.opening["roots"]


def reading_the_subject_page(request):
    if not request.results:
        return completion(call("search", query="Apollo budget", roots=["w1"], globs=["/subject/"]))
    if len(request.results) == 1:
        return completion(call("read", file=request.results[0]["hits"][0]["file"], start_line=1, end_line=99))
    return answer(f"There are two plans. [{request.results[1]['evidence']}]")


@pytest.fixture
def team(server):
    """Two plans that disagree, in one knowledge base, with their wiki."""
    base = server.owner.knowledge_base()
    sources = [server.owner.source(base, files, name=name) for name, files in PLANS.items()]
    for source in sources:
        server.owner.post(f"sources/{source}/wiki")
    wait_for(lambda: [w["disputed"] for w in server.owner.get("wikis") if w["state"] == "ready"] == [1, 1])
    return base, *sources


def test_a_page_that_is_cited_mid_stream_opens_but_outlasts_neither_a_stop_nor_a_backup(
    q, server, team, model, tmp_path, monkeypatch
):
    def pausing(request):
        if len(request.results) < 2:
            return reading_the_subject_page(request)
        claims = f"A zebra has two plans [{request.results[1]['evidence']}].", "Only two."
        return Streamed(answer(*claims), piece=1, pause_after="Only")

    def kept(app):
        columns = Attempt.live, Citation.id, Passage.id, WikiDependency.source_id
        with app.database.read() as db:
            return [db.scalar(select(func.count(each))) for each in columns]

    model.add_to(q)
    model.fallback, owner, before = pausing, server.owner, kept(server.app)
    turn = owner.post("conversations", question="What is Apollo's budget?")
    [claim] = wait_for(lambda: owner.get(f"turns/{turn['id']}/live")["claims"])
    opened = owner.get(f"citations/{claim['citations'][0]['id']}")
    assert opened["mode"] == "wiki" and opened["originals"]
    save_to(server.app, backup := tmp_path / "backup.tar.gz")

    owner.post(f"turns/{turn['id']}/stop")
    assert kept(server.app) == before
    # Into SQLite, since the PostgreSQL database is in use.
    monkeypatch.delenv("QUOTH_DATABASE_URL", raising=False)
    with backup.open("rb") as file:
        restore(file, tmp_path / "restored")
    with quoth.open(tmp_path / "restored") as restored:
        assert kept(restored.app) == before
        with restored.app.database.read() as db:
            attempt = db.scalars(select(Attempt)).one()
            assert (attempt.failure["code"], attempt.text) == ("interrupted", "")


def test_an_answer_that_rests_on_a_disputed_passage_cites_the_other_side(q, plans, add, model):
    add("old", {"plan.md": PLANS["old"]["plan.md"] + "\nThe launch party is in the canteen.\n"})
    q.wiki.build(["old", "new"])
    model.add_to(q)
    whole = completion(call("read", root="r2", path="plan.md", start_line=1, end_line=9))
    model.script(whole, answer("It is $100,000. [R1]"), whole, answer("In the canteen. [R1]"))

    disputed, beside = q.ask("What is Apollo's budget?"), q.ask("Where is the party?")
    alone = q.ask("What is the Apollo project budget?", ["old"], "quotes")

    assert disputed.warnings == ["disputed"] and "**Disputed:** old/plan.md [2]" in disputed.text
    assert "> The Apollo project budget is $200,000. [3]" in disputed.text
    assert q.show(disputed.citations[-1].id).text == "The Apollo project budget is $200,000."
    assert (beside.warnings, alone.warnings, {c.source for c in alone.citations}) == ([], [], {"old"})
    assert "disputed" in q.ask("What is the Apollo project budget?", model="quotes").warnings


@pytest.mark.parametrize("answerer", ["quotes", "quick", "explore"])
def test_every_answerer_reads_the_overview_until_it_is_stale(q, repo, model, answerer):
    q.wiki.build([q.add(repo).name])
    if answerer != "quotes":
        model.add_to(q, answerer=answerer)
    claims = completion(
        content=json.dumps({"claims": [{"text": "Refunds are accepted within 30 days.", "evidence": "E1"}]})
    )
    opening = completion(call("read", file="f1", start_line=1, end_line=9))
    model.fallback = (
        claims if answerer == "quick" else lambda r: answer("A shop. [R1]") if r.results else opening
    )

    [cited] = q.ask("How is this repository laid out?").citations

    opened = q.show(cited.id)
    assert (cited.kind, cited.source, opened.mode) == ("wiki", "Wiki", "wiki")
    assert q.wiki.read(opened.page_id).info.kind == "overview"
    assert {original.path for original in opened.originals} == {"README.md", "src/cart.py"}

    repo.commit({"README.md": "# Shop\n\nA big shop.\n"})
    q.sync("shop")
    assert [(each.id, each.state) for each in q.verify().citations] == [(cited.id, "changed")]
    assert q.show(cited.id).changed and "30 days" in q.show(cited.id).originals[0].text
    model.fallback = (
        completion(content='{"claims": []}') if answerer == "quick" else completion(call("no_answer"))
    )
    assert "wiki" not in [each.kind for each in q.ask("How is this repository laid out?").citations]


def test_only_real_differences_are_called_disputed(q, add, model):
    add(
        "notes",
        {
            "a.md": "# Errors\n\nIf no error handler is found, the server returns a 500 error response.\n",
            "b.md": "# Errors\n\nIf no error handler is found, the server returns a 413 error response.\n",
            "c.md": "# Apollo\n\nThe Apollo pilot lasts 3 weeks.\n\nLunch is in room 3.\n",
            "d.md": "# Apollo\n\nThe Apollo pilot lasts 5 weeks.\n",
        },
    )
    q.wiki.build()
    model.add_to(q)
    whole = completion(call("read", root="r1", path="c.md", start_line=1, end_line=9))
    model.script(whole, answer("In room 3. [R1]"), whole, answer("3. [R1]"))

    assert ["pilot" in q.wiki.read(each.id).text for each in q.wiki.pages(only="disputed")] == [True]
    assert [q.ask(each).warnings for each in ("Where is lunch?", "How long is the pilot?")] == [
        [],
        ["disputed"],
    ]


def test_a_question_about_decisions_is_answered_from_their_pages(q, repo, model):
    q.add(repo)
    model.add_to(q)
    decided = {"Refund period": "Refunds are accepted for 30 days.", "Cart size": "A cart has a limit."}
    pages = [
        {"kind": "decision", "title": title, "paragraphs": [{"text": text, "chunks": ["c1"]}]}
        for title, text in decided.items()
    ]
    model.script(completion(content=json.dumps({"pages": pages})))
    q.wiki.build(model="scripted", only="topics")

    def titles(question):
        answered = q.ask(question, model="quotes")
        return [title for title in decided if f"**{title}**" in answered.text]

    assert titles("What has been decided?") == titles("我们做了哪些决定？") == list(decided)
    assert titles("What did we decide about refunds?") == ["Refund period"]
    assert titles("What did we decide about shipping?") == titles("Which function decides the limit?") == []

    model.script(completion(call("no_answer")))
    q.ask("What has been decided?")
    assert all(f"decision/{name}" in model.requests[-1].text for name in ("refund-period", "cart-size"))


def test_a_persons_edit_answers_what_the_sources_do_not_and_never_passes_for_an_original(q, repo, page):
    q.wiki.build([q.add(repo).name])
    cart = page("src/cart.py")
    q.wiki.edit(
        cart.id, cart.text + "\nThe trolley ceiling was chosen by the warehouse.\n", version=cart.info.number
    )

    answered = q.ask("Who chose the trolley ceiling?")

    assert "warehouse" in answered.text and [c.kind for c in answered.citations] == ["wiki"]
    assert not q.show(answered.citations[0].id).originals
    assert [c.kind for c in q.ask("Within how many days are refunds accepted?").citations] == ["source"]


def test_a_cited_page_takes_all_its_sources_in_both_modes_and_goes_with_any(q, server, model, team, home):
    (base, _, new), owner, asker = team, server.owner, server.member("Asker")
    model.add_to(q)
    model.fallback = reading_the_subject_page
    turn = asker.ask("What about Apollo?")
    share = server.tenant("Reader")
    shared = f"/shares/{share.post('/shares/open', token=asker.share(turn, audience='any_account'))['id']}/evidence/1"
    assert [root["kind"] for root in roots_of(model.requests[0])][:3] == ["documents", "documents", "wiki"]
    assert {original["source"] for original in asker.cited(turn)["originals"]} == {"old", "new"}
    assert share.get(shared)["mode"] == "evidence"

    owner.delete(f"sources/{new}/readers/knowledge_base/{base}")
    assert (asker.cited(turn)["reason"], share.refusal("GET", shared)[0]) == ("forbidden", 404)
    assert asker.get(f"turns/{turn['id']}")["citations"] == []
    model.requests.clear()
    model.fallback = completion(call("no_answer"))
    asker.follow_up(turn, "And then?")
    assert "two plans" not in model.requests[0].text

    owner.patch(f"knowledge-bases/{base}", allow_knowledge_qa_without_source_access=True)
    restricted = asker.cited(turn)
    assert (restricted["mode"], restricted["kind"]) == ("evidence", "wiki") and "$200,000" in restricted[
        "text"
    ]
    assert not {"page_id", "originals"} & restricted.keys()

    owner.delete(f"sources/{new}/files", path="plan.md")
    assert asker.cited(turn)["mode"] == "unavailable"
    wait_for(lambda: not [f for f in home.rglob("*") if f.is_file() and b"200,000" in _bytes(f)])


def _bytes(file):
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""


def test_unified_search_finds_a_page_traces_it_and_takes_feedback_on_its_version(server, team):
    (_, old, new), owner = team, server.owner

    def hits(**options):
        return owner.post("knowledge/search", query="Apollo budget", **options)["hits"]

    [page] = [hit for hit in hits(kinds=["wiki"]) if hit["assessment"] == "disputed"]
    reference = page["reference"]["id"]
    originals = owner.post("knowledge/trace", reference=reference)["originals"]
    assert not page["is_original"] and {(o["source"], o["assessment"]) for o in originals} == {
        ("old", "disputed"),
        ("new", "disputed"),
    }
    assert "$200,000" not in json.dumps(hits(document_ids=[f"{old}/plan.md", f"{new}/other.md"]))
    version = owner.get(f"wiki/pages/{page['reference']['source_id']}")["reference"]
    owner.post("knowledge/feedback", reference=version, category="outdated")

    owner.upload(new, {"plan.md": "# Apollo update\n\nThe Apollo project budget is $300,000.\n"})

    assert "$200,000" not in json.dumps(hits())
    for stale in (reference, version):
        assert owner.refusal("POST", "knowledge/read", {"reference": stale})[0] in (404, 409)
