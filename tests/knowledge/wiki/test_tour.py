import re

import pytest
from sqlalchemy import select, update

from quoth.answers.tour.checking import sentences_in
from quoth.answers.tour.diagrams import flowchart_in
from quoth.base.errors import Conflict, InvalidInput
from quoth.knowledge.wiki.markup import readable
from quoth.knowledge.wiki.tour.drafting import OUTDATED
from quoth.platform.jobs.kinds import WRITE_WIKI
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import Model
from quoth.platform.store.tables.tenancy import AuditEvent
from quoth.service.sources import own_machine
from quoth.service.sources.changing import SourceChange
from quoth.service.wiki import WikiRunRequest, start_wiki_run
from tests.support.model_server import call, completion
from tests.support.postgres import tables_holding
from tests.support.repository import files_holding
from tests.support.tours import CHECKOUT, TourModel, planned


@pytest.fixture
def guide(q, repo, model):
    repo.commit({"src/checkout.py": CHECKOUT})
    q.add(repo)
    model.add_to(q, local=True)
    model.fallback = guide = TourModel()
    return guide


def build(q, model, **options):
    model.requests.clear()
    (built,) = q.wiki.build(model="scripted", only="tour", **options)
    return built


def test_a_tour_is_planned_written_with_the_tools_and_keeps_only_what_is_verified(
    q, model, guide, page, tmp_path
):
    guide.chapters["Paying"] += (
        "\n\n## Doubtful\n\nNobody cited this. It was never shown [E99]. "
        'It says "every order is entirely free" {src/checkout.py:5}. '
        "See [here](http://example.com) <b>now</b> [9](cite:9) `[8](cite:8)` {src/checkout.py:5}."
        '\n\n```mermaid\nflowchart TD\n  a["check_out()"] -->|"<i>sums</i>"| b[total]\n  b --> Database\n'
        '  click a href "http://example.com"\n```'
    )
    estimate = q.wiki.estimate("shop", only="tour")
    assert (estimate.chapters, estimate.calls, estimate.batches, model.requests) == (12, 49, 0, [])

    # The plan, and a chapter that reads one more file.
    model.script(guide, completion(call("read", root="r1", path="src/cart.py")))
    built = build(q, model, max_calls=3)
    assert (built.run.state, len(model.requests)) == ("budget_spent", 3)
    assert "check_out" in model.requests[0].text and "MAX_ITEMS = 25" in model.requests[2].results[0]["text"]
    assert "## Not written yet\n\n- Paying" in q.wiki.read(built.tour_id).text

    built = build(q, model)
    assert (built.run.state, len(model.requests)) == ("finished", 1)
    assert "charge(" not in model.requests[0].body["messages"][0]["content"]
    paying = page("Paying")
    doubtful = paying.text.partition("## Doubtful\n\n")[2]
    assert doubtful.startswith(
        "See \\[here\\](http://example.com) \\<b\\>now\\</b\\> \\[9\\](cite:9) `[8](cite:8)` ["
    )
    assert 'n0["check_out"]\n  n1["total"]\n  n0 -->|"#60;i#62;sums#60;/i#62;"| n1\n```' in doubtful
    assert not re.search("Database|click|Nobody|never shown|free", doubtful)
    assert [(c.path, c.start_line) for c in paying.citations[-2:]] == [
        ("src/checkout.py", 4),
        ("src/checkout.py", 9),
    ]
    assert "failed verification: 4" in q.wiki.read(built.coverage_id).text

    contents = q.wiki.contents(page("src/cart.py").id)
    assert [each.title for each in contents.tour] == ["A tour of shop", "What this is", "Paying"]
    assert [(each.title, each.depth) for each in contents.files][:3] == [
        ("src/", 0),
        ("cart.py", 1),
        ("checkout.py", 1),
    ]
    q.wiki.export(tmp_path / "out")
    assert "A tour of shop" in (tmp_path / "out/index.md").read_text()
    assert build(q, model).run.calls == q.wiki.estimate("shop", only="tour").calls == 0


def test_a_sync_marks_only_the_changed_sections_and_a_standing_budget_rewrites_them(
    q, repo, model, guide, page
):
    build(q, model)
    model.requests.clear()

    def change(text):
        repo.commit({"src/checkout.py": text})
        q.sync("shop")
        return [each.outdated for each in q.wiki.tour("shop").chapters]

    moved = f"import math\n{CHECKOUT}"
    assert change(moved) == [[], []] and page("Paying").citations[0].start_line == 6
    assert change(moved.replace("* 1.2", "* 1.25")) == [["Tax"], ["Totals"]]
    text = page("Paying").text
    assert f"## Totals\n\n{OUTDATED}" in text and "a fifth" not in text and "Checking out charges" in text
    assert "Paying" in [hit.page.title for hit in q.wiki.search("checking out charges").hits]
    assert not any("fifth" in hit.text for hit in q.wiki.search("a fifth").hits)
    assert change(moved) == [[], []] and "a fifth" in page("Paying").text and model.requests == []

    q.wiki.set_standing_budget("shop", max_calls=2)
    guide.rewritten = "## S1\n\nTax is a quarter {src/checkout.py:11}.\n\n"
    guide.rewritten += "## S2\n\n## Totals\n\nA quarter is added {src/checkout.py:11}."
    assert change(moved.replace("* 1.2", "* 1.25")) == [[], []]
    (request,) = model.requests
    assert (
        "* 1.25" in request.text
        and "[changed]" in request.text
        and "Checking out charges" not in request.text
    )
    assert "## Totals\n\nA quarter is added" in page("Paying").text

    # A section that comes back unverified stays marked, and then the month's calls are spent.
    guide.rewritten = "## S1\n\nTax is a third.\n\n## S2\n\nA third is added {src/checkout.py:11}."
    assert change(moved.replace("* 1.2", "* 1.33")) == [["Tax"], []]
    assert change(moved.replace("* 1.2", "* 1.5")) == [["Tax"], ["Totals"]] and len(model.requests) == 2
    assert (q.wiki.status()[0].run.state, q.wiki.tour("shop").standing_budget.calls) == ("budget_spent", 2)


def test_an_outline_steers_the_tour_and_a_run_of_unusable_replies_fails(q, repo, model, guide, cli, tmp_path):
    model.fallback = completion(content="I cannot help with that.")
    failed = build(q, model).run
    assert (failed.state, failed.calls) == ("failed", 1) and "None of the model's replies" in failed.error
    model.script(planned(["Paying"]))
    run = build(q, model).run
    assert (run.state, run.calls, run.unusable) == ("failed", 5, 1)

    model.fallback = guide
    repo.commit({".quoth/tour.md": "For auditors.\r\n\r\n## Paying\r\nMention tax.\r\n"})
    q.sync("shop")
    build(q, model)
    tour = q.wiki.tour("shop")
    assert ([each.title for each in tour.chapters], tour.outline_file) == (["Paying"], ".quoth/tour.md")
    assert "For auditors.\\\\nMention tax." in model.requests[1].text

    (tmp_path / "outline.md").write_text("For auditors.\n## What this is\n## Paying\nMention tax.")
    assert (
        "steered by a saved outline"
        in cli("wiki", "tour", "shop", "--outline", str(tmp_path / "outline.md")).stdout
    )
    assert build(q, model).run.calls == 2
    assert [each.title for each in q.wiki.tour("shop").chapters] == ["What this is", "Paying"]
    with pytest.raises(InvalidInput, match="30 chapters"):
        q.wiki.steer("shop", "".join(f"## {n}\n" for n in range(31)))
    model.add_to(q, "small", answerer="quick")
    with pytest.raises(Conflict, match="calls tools"):
        q.wiki.build(model="small", only="tour")


def test_a_chapter_keeps_nothing_of_a_replaced_passage_or_of_an_erased_file_that_it_saw(q, add, model, page):
    files = {
        "README.md": "# Desk\n\nWe answer in a day.\n\nThe rota is okapiwise.\n",
        "hr.md": "# Zanzibarquux\n",
    }
    add("desk", files)
    model.add_to(q)
    guide = model.fallback = TourModel(
        {
            "Desk": "## Speed\n\nA day, says Zanzibarquux {README.md:3}.\n\n## Rota\n\nIt is okapiwise {README.md:5}."
        }
    )
    guide.reads = list(files)
    build(q, model)

    add(
        "desk", {"README.md": files["README.md"].replace("okapiwise", "weekly"), "hr.md": "# Zanzibarquux!\n"}
    )
    q.sync("desk")
    assert "A day" in page("Desk").text and tables_holding(q, "okapiwise") == []
    q.remove("desk", file="hr.md")
    assert tables_holding(q, "Zanzibarquux") == [] and q.wiki.tour("desk").chapters == []


def test_a_chapter_goes_when_a_file_that_it_saw_is_found_to_hold_a_secret(q, repo, model, guide):
    guide.reads.append("src/cart.py")
    build(q, model)
    repo.commit({"src/cart.py": f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n-----END PRIVATE KEY-----\n"})
    q.sync("shop")
    assert q.wiki.tour("shop").chapters == [] and tables_holding(q, "Checking out charges") == []
    assert build(q, model).tour_id and "cart.py" not in model.requests[0].body["messages"][1]["content"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It calls `a. B` first [E1:2-3].", "Then, e.g. Flask 3.1, stops. [E2][E3]", "`run` is last."],
        ["It ends.[E1]", "nobody cited this"],
        ["先读取配置[E1]。", "然后启动。[E2]", "没有引用。"],
    ],
)
def test_a_marker_stays_with_its_sentence(sentences):
    assert sentences_in(" ".join(sentences)) == sentences


def test_only_the_arrows_of_a_flowchart_are_read():
    chart = flowchart_in("graph LR\n a(A.run) -- starts --> B::go -.-> c[[#95;C]];\n style a fill:red")
    assert chart.arrows == {("A.run", "B::go"): "starts", ("B::go", "_C"): ""}
    assert flowchart_in("sequenceDiagram\n A --> B").arrows == {}


def test_until_a_sync_is_compiled_a_chapter_is_read_with_a_label_and_searched_in_part(
    q, repo, model, guide, page
):
    guide.chapters["What this is"] += "\n\n```mermaid\nflowchart TD\n  check_out -->|okapi| total\n```"
    build(q, model)
    chapter = page("What this is")
    repo.commit({"src/checkout.py": CHECKOUT.replace("* 1.2", "* 1.25")})
    own_machine.sync(q.app, q.actor, "shop", SourceChange())

    now = q.wiki.read(chapter.id)
    assert now.info.is_stale and now.text == chapter.text

    def found(query):
        return [hit for hit in q.knowledge.search(query, kinds=["wiki"]).hits if hit.title == "What this is"]

    (hit,) = found("small shop")
    assert "It is a small shop" in (text := q.knowledge.read(hit.reference.id).text)
    assert "fifth" not in text and found("fifth") == found("okapi") == []


def test_an_edit_of_a_chapter_outlasts_a_sync_a_rewrite_and_a_deleted_file(q, add, model, page):
    readme = "# Desk\n\nWe answer in a day.\n\nThe rota is weekly.\n"
    add("desk", {"README.md": readme, "hr.md": "# Zanzibarquux\n"})
    model.add_to(q)
    text = "## Speed\n\nA day, says Zanzibarquux {README.md:3}.\n\n## Rota\n\nIt is weekly {README.md:5}."
    guide = model.fallback = TourModel({"Desk": text})
    guide.reads = ["README.md", "hr.md"]
    build(q, model)

    def change(files):
        add("desk", files)
        q.sync("desk")
        return page("Desk")

    now = change({"README.md": readme.replace("weekly", "daily")})
    q.wiki.edit(now.id, now.text.replace(OUTDATED, "Ask Mirela."), version=now.info.number)
    guide.rewritten = "## S1\n\nIt is daily {README.md:5}."
    build(q, model)
    assert all(words in page("Desk").text for words in ("Ask Mirela.", "It is daily", "Zanzibarquux"))
    later = change({"README.md": readme.replace("weekly", "hourly")})
    assert "It is daily" not in later.text and OUTDATED in later.text and "Ask Mirela." in later.text

    add("desk", {"hr.md": None})
    assert tables_holding(q, "Zanzibarquux") == []
    assert [hit.id for hit in q.wiki.search("Mirela").hits] == [now.id]
    guide.chapters["Desk"] = "It takes a day {README.md:3}."
    build(q, model)
    assert all(words in page("Desk").text for words in ("Ask Mirela.", "It takes a day"))


def test_a_standing_budget_is_audited_resumes_no_failed_run_and_fails_no_sync(q, repo, model, guide):
    built = build(q, model, max_calls=2)
    q.wiki.set_standing_budget("shop", max_calls=5)

    def change(rate):
        model.requests.clear()
        repo.commit({"src/checkout.py": CHECKOUT.replace("1.2", rate)})
        q.sync("shop")

    # A run with a chapter left to write, whose job gives up.
    start_wiki_run(q.app, q.actor, built.source_id, WikiRunRequest(only="tour"))
    with q.app.database.write() as db:
        db.execute(update(Job).filter_by(kind=WRITE_WIKI).values(state="failed"))
    assert q.wiki.status()[0].run.state == "failed"
    guide.rewritten = "## S1\n\nTax is a quarter {src/checkout.py:10}."
    change("1.25")
    assert [each.title for each in q.wiki.tour("shop").chapters] == ["What this is"]
    assert len(model.requests) == q.wiki.tour("shop").standing_budget.calls == 1

    with q.app.database.write() as db:
        db.execute(update(Model).values(answerer="quick"))
    change("1.33")
    assert "calls tools" in q.wiki.status()[0].run.error and model.requests == []

    q.wiki.end_standing_budget("shop")
    with q.app.database.read() as db:
        assert {"tour_budget_set", "tour_budget_ended"} <= set(db.scalars(select(AuditEvent.action)))

    coverage = q.wiki.read(built.coverage_id, language="zh").text
    assert re.findall("[a-z]+ [a-z]+", readable(coverage)) == [] and "README.md" in coverage


@pytest.mark.parametrize("is_planned_again", [False, True])
def test_words_that_only_the_planner_saw_go_with_their_file(q, home, add, model, is_planned_again):
    readme = "# Desk\n\nWe answer in a day.\n"
    add("desk", {"README.md": readme, "hr.md": "# Zanzibarquux\n", "rota.md": "# Desk\n"})
    model.add_to(q)
    guide = model.fallback = TourModel(
        {
            "Zanzibarquux": "It takes a day {README.md:3}.",
            "Pointing": "As Zanzibarquux says, a day {README.md:3}.",
            "Answers": "The desk takes a day {README.md:3}.",
        }
    )
    guide.reads = ["README.md"]
    build(q, model, max_calls=1)
    # From here on, only the plan holds the word, so no writer's search finds its file.
    add("desk", {"hr.md": "# Staff\n"})
    build(q, model)
    assert len(model.requests) == 3 and not any("hr.md" in request.text for request in model.requests)
    if is_planned_again:
        q.wiki.steer("desk", "Be brief.")
        assert build(q, model).run.calls == 4

    q.remove("desk", file="hr.md")
    assert tables_holding(q, "Zanzibarquux") == files_holding(home, "Zanzibarquux") == []
    q.remove("desk", file="rota.md")
    assert [each.title for each in q.wiki.tour("desk").chapters] == ["Answers"]
