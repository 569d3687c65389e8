import hashlib

import pytest

import quoth
from quoth.base.errors import InvalidInput
from quoth.knowledge.unified import review
from tests.support.server import wait_for

PLAN = (
    "# Plan\n\n"
    + "".join(f"Step {n} is routine, 没有问题.\n\n" for n in range(300))
    + "## Sharing\n\nWe share an answer on Fridays.\n"
)
FILES = {"[new] plan.MD": PLAN, "share.py": "def share_answer(answer):\n    return answer\n"}


@pytest.fixture
def team(server):
    return server.owner.source(server.owner.knowledge_base(), FILES)


def found(person, query="share an answer", **options):
    return [
        (hit["reference"]["kind"], hit["path"] * bool(hit["document_id"]))
        for hit in person.post("knowledge/search", query=query, **options)["hits"]
    ]


def plan_of(person):
    return person.post("knowledge/search", query="share an answer", kinds=["document"])["hits"][0]


def test_one_search_covers_every_kind_within_its_scope_and_budgets(server, team):
    owner, colleague = server.owner, server.member("Colleague")
    [private] = [base["id"] for base in owner.get("knowledge-bases") if base["name"] == "Private"]
    owner.source(private, {"diary.txt": "I share an answer now and then."})
    owner.post("memories", text="I share every answer with the auditors.")
    code, plan, diary = ("code", "share.py"), ("document", "[new] plan.MD"), ("document", "diary.txt")
    memory, guide = ("memory", ""), ("guide", "")

    assert set(found(owner)) == {code, plan, diary, memory, guide}
    assert set(found(owner, scope="personal")) == {diary, memory, guide}
    assert set(found(owner, scope="team")) == set(found(colleague)) == {code, plan, guide}
    assert found(owner, kinds=["code"]) == [code]
    assert found(owner, document_ids=[plan_of(colleague)["document_id"]]) == [plan]
    assert set(found(owner, document_ids=[team])) == {code, plan}
    for mixed in ({"document_ids": [team], "kinds": ["guide"]}, {"scope": "team", "kinds": ["memory"]}):
        assert owner.refusal("POST", "knowledge/search", {"query": "share", **mixed})[0] == 422

    few = owner.post("knowledge/search", query="share an answer", limit=3)
    assert [hit["reference"]["kind"] for hit in few["hits"]][::2] == ["memory", "guide"]
    candidates = sum(few["manifest"]["candidates"].values())
    assert few["manifest"]["omitted"] == candidates - 3 >= 2
    small = owner.post("knowledge/search", query="share an answer", max_tokens=400)
    assert (
        0 < small["manifest"]["tokens"] <= 400
        and len(small["hits"]) + small["manifest"]["omitted"] == candidates
    )


def test_a_hit_is_read_in_pages_validated_and_traced_until_it_changes(server, team):
    owner, hit = server.owner, plan_of(server.owner)
    reference = hit["reference"]["id"]

    def fault(quotation=None, reference=reference):
        return owner.post("knowledge/validate", reference=reference, quotation=quotation)["fault"]

    assert hit["reference"]["content_hash"] == hashlib.sha256(PLAN.encode()).hexdigest()
    assert "Fridays" in owner.post("knowledge/read", reference=reference)["text"]
    pages = [owner.post("knowledge/read", reference=reference, offset=0)]
    while pages[-1]["next_offset"]:
        pages.append(owner.post("knowledge/read", reference=reference, offset=pages[-1]["next_offset"]))
    assert "".join(page["text"] for page in pages) == PLAN and len(pages[0]["text"]) == 2400
    assert (fault("answer on Fridays"), fault("answer on fridays")) == (None, "quotation_not_found")
    assert (
        fault(
            reference=reference.replace(
                hit["reference"]["content_hash"][:16] + f":{hit['start_line']}",
                "0" * 16 + f":{hit['start_line']}",
            )
        )
        == "hash_mismatch"
    )
    assert [o["reference"] for o in owner.post("knowledge/trace", reference=reference)["originals"]] == [
        hit["reference"]
    ]

    owner.upload(team, {"other.txt": "Nothing."})
    assert fault() is None
    owner.upload(team, {"[new] plan.MD": PLAN + "And Mondays.\n"})
    assert fault() == "revision_changed"
    for route, more in (("read", {"offset": 2400}), ("trace", {}), ("feedback", {"category": "helpful"})):
        assert owner.refusal("POST", f"knowledge/{route}", {"reference": reference, **more}) == (
            409,
            "superseded",
        )


@pytest.mark.parametrize("shorter", ["# Plan\n", ""])
def test_a_hit_whose_lines_were_cut_off_has_changed(server, team, shorter):
    reference = plan_of(server.owner)["reference"]["id"]
    server.owner.upload(team, {"[new] plan.MD": shorter})

    assert server.owner.post("knowledge/validate", reference=reference)["fault"] == "revision_changed"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda q: q.knowledge.search(" "),
        lambda q: q.knowledge.search("plan", scope="everyone"),
        lambda q: q.knowledge.search("plan", kinds=["video"]),
        lambda q: q.knowledge.search("plan", limit=51),
        lambda q: q.knowledge.read("plan"),
        lambda q: q.memory.add("x" * 1001),
        lambda q: q.wiki.search(" "),
        lambda q: q.wiki.search("plan", limit=0),
        lambda q: q.wiki.pages(only="secret"),
    ],
)
def test_python_refuses_bad_input_with_its_own_error(q, mistake):
    with pytest.raises(InvalidInput):
        mistake(q)


def test_someone_who_may_only_ask_gets_nothing(server):
    owner, asker = server.owner, server.member("Asker")
    base = owner.knowledge_base()
    owner.patch(f"knowledge-bases/{base}", allow_knowledge_qa_without_source_access=True)
    source = owner.source(base, FILES)
    reference = {"reference": plan_of(owner)["reference"]["id"]}
    assert asker.ask("On which days do we share an answer?")["citations"]

    assert asker.post("knowledge/search", query="routine step")["manifest"]["candidates"].keys() <= {"guide"}
    assert found(asker, document_ids=[source]) == []
    assert asker.post("knowledge/validate", **reference, quotation="Fridays")["fault"] == "unavailable"
    for route, more in (("read", {}), ("trace", {}), ("feedback", {"category": "helpful"})):
        assert asker.refusal("POST", f"knowledge/{route}", reference | more) == (404, "not_found")


def test_feedback_is_bound_to_a_revision_reviewed_once_and_erased_with_its_source(q, server, team):
    reference = plan_of(server.owner)["reference"]
    for category in ("helpful", "incorrect", "outdated", "missing", "unsupported", "wrong_visibility"):
        server.owner.post(
            "knowledge/feedback", reference=reference["id"], category=category, comment="Too open."
        )

    with q.app.database.write() as db:
        [item] = review.pending(db)
        assert (item.category, item.revision) == ("wrong_visibility", reference["source_revision"])
        assert "Fridays" not in repr(item)
        review.resolve(db, item.id, "operator", "Narrowed.")
        with pytest.raises(quoth.QuothError, match="reviewed already"):
            review.resolve(db, item.id, "another", "Left.")

    server.owner.post("knowledge/feedback", reference=reference["id"], category="helpful")
    server.owner.delete(f"sources/{team}")
    with q.app.database.read() as db:
        assert review.pending(db) == []


def test_a_conclusion_on_an_older_page_is_told_to_its_submitter_and_to_editors(q, cli, server):
    owner, reader, other = server.owner, server.member("Reader"), server.member("Other")
    base = owner.knowledge_base()
    source = owner.source(base, {"plan.md": "# Apollo\n\nThe launch is in May.\n"})
    owner.post(f"sources/{source}/wiki")
    [wiki] = wait_for(lambda: [each for each in owner.get("wikis") if each["state"] == "ready"])
    older = reader.get(f"wiki/pages/{wiki['overview_id']}")
    q.wiki.edit(older["id"], "Start with the plan.", version=older["info"]["number"])
    assert reader.get(f"wiki/pages/{older['id']}", version=older["info"]["number"])["reference"]
    reader.post("knowledge/feedback", reference=older["reference"], category="outdated", comment="Mine.")

    [item] = cli.json("admin", "review")["review"]
    assert item["title"] == older["info"]["title"]
    assert cli("admin", "conclude", item["id"], "It is June.").returncode == 0

    def told(person):
        return [(each["title"], each["detail"], each["review"]["is_own"]) for each in person.get("inbox")]

    assert told(reader) == [(item["title"], "It is June.", True)] and told(other) == []
    assert told(owner) == [(item["title"], "It is June.", False)]
    assert "Mine." not in str(owner.get("inbox")) and q.knowledge.reviews()[0].page_id == older["id"]
    owner.put(f"knowledge-bases/{base}/roles/person/{reader.id}", role="none")
    assert told(reader) == [("", "It is June.", True)]
    again = {"reference": older["reference"], "category": "helpful"}
    assert reader.refusal("POST", "knowledge/feedback", again) == (404, "not_found")
    owner.delete(f"sources/{source}")
    assert told(reader) == []
