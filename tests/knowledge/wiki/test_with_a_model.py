import json

import pytest
from sqlalchemy import select

import quoth
from quoth.knowledge.wiki import debate
from quoth.platform.store.tables.wiki import WikiNote
from quoth.service.wiki import stop_wiki_run
from tests.support.model_server import Http, completion


def says(**fields):
    return completion(content=json.dumps(fields))


def chunks(request):
    return [
        json.loads(line) for line in request.body["messages"][-1]["content"].split("\n") if line[0] == "{"
    ]


def written(title, *paragraphs, kind="topic"):
    return {"kind": kind, "title": title, "paragraphs": [{"text": t, "chunks": c} for t, c in paragraphs]}


def test_a_page_with_an_uncited_paragraph_or_an_unknown_chunk_is_dropped(q, repo, model, page):
    q.add(repo)
    model.add_to(q)
    good = written("Refunds", ("Within 30 days. [x](http://example.com) <b>", ["c1"]), kind="decision")
    bad = [
        written("Uncited", ("Cited.", ["c1"]), ("Not cited.", [])),
        written("Unknown", ("Cited.", ["c1", "c99"])),
        written("T" * 121, ("Cited.", ["c1"])),
        written("Long", ("word " * 2000, ["c1"])),
    ]
    model.script(says(pages=[good, *bad, *(written(f"More {n}", ("Text.", ["c2"])) for n in range(8))]))

    (built,) = q.wiki.build(model="scripted", only="topics")

    assert [each.title for each in q.wiki.pages(only="written")] == [
        *(f"More {n}" for n in range(7)),
        "Refunds",
    ]
    refunds = page("Refunds")
    assert refunds.text == "# Refunds\n\nWithin 30 days. x \\<b\\> [1](cite:1)\n"
    assert (refunds.info.written_by, refunds.citations[0].path) == ("model", "README.md")
    assert "breaking a limit: 5." in q.wiki.read(built.coverage_id).text
    assert "Refunds are accepted" not in model.requests[0].body["messages"][0]["content"]


def test_a_run_stops_at_its_budget_shows_its_gaps_and_pays_for_no_batch_twice(q, add, model):
    book = "".join(f"# Part {n}\n\n{'Some words go here. ' * 60}\n\n" for n in range(60))
    add("book", {"book.md": book})
    model.add_to(q, input_price="1", output_price="1", local=True)
    model.fallback = lambda request: says(pages=[written(chunks(request)[0]["text"][2:9], ("Text.", ["c1"]))])

    def build(**budget):
        model.requests.clear()
        (built,) = q.wiki.build(model="scripted", only="topics", **budget)
        return built.run.state, len(model.requests), q.wiki.read(built.coverage_id).text

    estimate = q.wiki.estimate("book", only="topics")
    assert (estimate.batches, estimate.calls, model.requests) == (4, 4, [])
    assert build(max_credits="0.0001")[:2] == ("budget_spent", 0)
    model.script(Http(400, {}))
    state, calls, coverage = build(max_calls=2)
    assert (state, calls) == ("budget_spent", 2) and "no usable reply" in coverage and "not sent" in coverage
    assert all(20_000 < sum(len(c["text"]) for c in chunks(request)) <= 24_000 for request in model.requests)

    state, calls, coverage = build(max_credits=estimate.credits)
    assert (state, calls) == ("finished", 3) and "60 of 60" in coverage and "gaps" not in coverage
    assert build()[:2] == ("finished", 0) and q.wiki.estimate("book", only="topics").kept_batches == 4
    assert q.usage()["scripted"].calls == 5

    add("book", {"book.md": "\n\n" + book.replace("Part 59", "The end")})
    assert q.wiki.pages(only="written") == []
    q.wiki.build()
    assert ["**Partial:**" in text for text in written_texts(q)] == [True] * 4
    assert "**不完整：**" in q.wiki.read(q.wiki.pages(only="written")[0].id, language="zh").text
    assert build()[:2] == ("finished", 1) and len(chunks(model.requests[0])) == 1
    assert not any("Partial" in text for text in written_texts(q))


def written_texts(q):
    return [q.wiki.read(each.id).text for each in q.wiki.pages(only="written")]


def test_a_page_goes_stale_with_what_it_cites_is_erased_with_what_was_seen_and_spans_sources(
    q, add, model, page
):
    first = {
        "a/notes.md": "# Notes\n\nKestrel is a bird.\n",
        "README.md": "# Shop\n\nWe refund in a month.\n",
    }
    add("shop", first)
    add("desk", {"README.md": "# Desk\n\nRefunds need a ticket.\n"})
    model.add_to(q)
    model.fallback = says(pages=[])
    model.script(says(pages=[written("Uncited", ("No chunk says so.", []))]))
    (failed,) = q.wiki.build("desk", model="scripted", only="topics")
    assert (failed.run.state, failed.run.unusable) == ("failed", 1) and "None of" in failed.run.error

    model.fallback = lambda request: says(pages=[written("Refunds", (chunks(request)[0]["text"], ["c1"]))])
    q.wiki.build(model="scripted", only="topics")
    merged = page("Refunds")
    assert [(each.source, each.path) for each in merged.citations] == [
        ("desk", "README.md"),
        ("shop", "README.md"),
    ]
    assert merged.info.source_id is None and "## desk" in merged.text and "## shop" in merged.text
    of_one = q.wiki.search("Refunds ticket", "shop").hits
    assert "Refunds" in [hit.page.title for hit in of_one] and not any("ticket" in hit.text for hit in of_one)

    add("shop", {"a/notes.md": "# Notes\n\nKestrel is a falcon.\n"})
    assert page("Refunds").text == merged.text
    q.wiki.build()
    assert "We refund in a month" in page("Refunds").text

    q.remove("shop", file="a/notes.md")
    assert "We refund in a month" not in page("Refunds").text


NOTES = "".join(
    f"\n## Note {n}\n\nThe Apollo budget footnote {'ABC'[n]} covers one site only.\n" for n in range(3)
)


@pytest.fixture
def arguing(q, plans, add, model):
    """Two plans that disagree, and a model that finds every new chunk relevant."""
    add("new", {"plan.md": q.read("new", "plan.md") + NOTES})
    model.add_to(q)
    q.wiki.build()

    def reply(request):
        if "You speak for" in request.text:
            return says(argument="It may.", relevant=True)
        return says(
            pages=[], label="superseded", reason="It is newer.", quote="budget is $200,000", newer="s1"
        )

    model.fallback = reply
    return reply


def verdict(q):
    return q.wiki.read(q.wiki.pages(only="subjects")[0].id).text


def test_superseded_needs_proof_and_a_debate_is_optional_and_bounded(q, model, arguing):
    q.wiki.build("new", model="scripted", only="topics")
    assert "**to be checked**." in verdict(q) and "newer" not in verdict(q) and len(model.requests) == 2

    model.requests.clear()
    q.wiki.build("new", model="scripted", only="topics", debate=True)
    assert len(model.requests) == 6 and "after a debate" in verdict(q)
    assert [len(chunks(request)) for request in model.requests] == [5, 5, 5, 6, 6, 6]
    assert "100,000" in verdict(q) and "200,000" in verdict(q)

    q.wiki.build("new", model="scripted", only="topics", debate=True)
    assert len(model.requests) == 6


@pytest.mark.parametrize(
    ("steps", "label"),
    [
        ([says(relevant=True), says(relevant=False)], "to be checked"),
        ([Http(503, {})], "to be checked"),
        (
            [*[says(relevant=True)] * 2, says(label="different_scope", reason="One site.", quote="")],
            "different in scope",
        ),
        *(
            (
                [
                    *[says(relevant=True)] * 2,
                    says(label=label, reason=reason, quote=""),
                    *[says(relevant=False)] * 2,
                ],
                "to be checked",
            )
            for label, reason in (("different_scope", "different_scope"), ("equivalent", "Both are budgets."))
        ),
    ],
)
def test_a_debate_ends_without_agreed_evidence_or_with_a_ruling(q, model, arguing, steps, label):
    q.wiki.build("new", model="scripted", only="topics")
    model.requests.clear()
    model.script(*steps)
    q.wiki.build("new", model="scripted", only="topics", debate=True)
    assert len(model.requests) == len(steps) and f"**{label}**" in verdict(q)


@pytest.mark.parametrize("ending", ["stopped", "deadline"])
def test_a_debate_never_resends_a_call_whose_outcome_is_unknown(q, home, model, arguing, monkeypatch, ending):
    q.wiki.build("new", model="scripted", only="topics")
    model.requests.clear()
    monkeypatch.setattr(debate, "DEADLINE_SECONDS", 1 if ending == "deadline" else 60)

    def stall(request):
        if ending == "stopped":
            stop_wiki_run(q.app, q.actor, "new")
        return model.stall(request)

    model.script(stall)
    q.wiki.build("new", model="scripted", only="topics", debate=True)
    with quoth.open(home) as restarted:
        assert (
            restarted.wiki.build("new", model="scripted", only="topics", debate=True)[0].run.state
            == "finished"
        )

    assert len(model.requests) == 1 and "after a debate" not in verdict(q)


def test_a_page_outlasts_a_release_that_cuts_its_unchanged_file_into_other_chunks(q, repo, model, page):
    q.add(repo)
    model.add_to(q)
    model.fallback = says(pages=[written("Refunds", ("Within 30 days.", ["c1"]))])
    q.wiki.build(model="scripted", only="topics")
    with q.app.database.write() as db:
        batch = db.scalars(select(WikiNote).filter_by(kind="batch")).one()
        batch.data = batch.data | {"contents": ["cut elsewhere", *batch.data["contents"][1:]]}

    repo.commit({"other.md": "# Other\n"})
    q.sync("shop")
    q.wiki.build()

    assert page("Refunds").citations[0].path == "README.md"
