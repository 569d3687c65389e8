import io
import zipfile
from functools import partial

from quoth.knowledge.wiki.disputes import disputes
from quoth.platform.access.lookups import sources_for
from tests.knowledge.wiki.conftest import PLANS
from tests.knowledge.wiki.test_with_a_model import chunks, says, written
from tests.support.server import wait_for


def ready(client):
    return wait_for(lambda: all(wiki["state"] == "ready" for wiki in client.get("wikis")))


def test_a_page_takes_access_to_all_its_sources_on_every_read(server):
    owner, member = server.owner, server.member("Member")
    base = owner.knowledge_base()
    old, new = (owner.source(base, files, name=name) for name, files in PLANS.items())
    for source in (old, new):
        member.post(f"sources/{source}/wiki")
    ready(owner)

    def seen():
        """All that the member can learn."""
        archive = zipfile.ZipFile(io.BytesIO(member.request("GET", "wiki/export").content))
        pages = member.get("wiki/pages")
        read = [member.get(f"wiki/pages/{each['id']}") for each in pages["pages"]]
        exported = [(name, archive.read(name)) for name in archive.namelist()]
        return repr([member.get("wikis"), pages, read, member.post("wiki/search", query="budget"), exported])

    def against(right):
        with server.app.database.read() as db:
            view = server.app.wikis.views.view_of(db, member.actor, sources_for(db, member.actor, right))
            assert not disputes(db, view, old, "plan.md", 1, 2)
            return [
                (side.source_id, each.page_id)
                for each in disputes(db, view, old, "plan.md", 3, 9)
                for side in each.sides
                if side.source_id != old
            ]

    (shared,) = member.get("wiki/pages", group="disputed")["pages"]
    address = f"wiki/pages/{shared['id']}"
    before, _, disagreements = member.get(address)["text"].partition("## Disagreements")
    assert "100,000" in disagreements and "200,000" in disagreements and "000" not in before
    assert shared["id"] in seen() and against("read") == [(new, shared["id"])]
    assert member.request("PUT", address, {"text": "Mine", "expected_version": 1}).status_code == 403
    assert member.request("POST", f"sources/{old}/wiki/run", {}).status_code == 403

    owner.delete(f"sources/{new}/readers/knowledge_base/{base}")

    learnt = seen()
    assert "Apollo plan" in learnt and against("read") == against("ask") == []
    assert not any(secret in learnt for secret in (shared["id"], new, "200,000", "update"))
    assert member.get("wikis")[0]["disputed"] == 0
    for rest in ("", "?version=1", "/links", "/history", "/diff?old=1&new=1"):
        assert member.refusal("GET", address + rest) == member.refusal("GET", f"wiki/pages/wpg_0{rest}")

    owner.patch(f"knowledge-bases/{base}", allow_knowledge_qa_without_source_access=True)
    assert against("ask") == [(new, shared["id"])] and shared["id"] not in seen()

    # A server follows a change by itself, and agreement ends the dispute.
    owner.upload(old, {"plan.md": PLANS["new"]["plan.md"]})
    ready(member)
    assert against("ask") == [] and "Apollo update" in seen()


def test_a_merged_page_is_nowhere_for_a_reader_of_one_of_its_sources(q, server, model):
    owner, member = server.owner, server.member("Member")
    base = owner.knowledge_base()
    texts = {"shop": "We refund in a month.", "desk": "Refunds need a zanzibarquux."}
    shop, desk = (owner.source(base, {"README.md": text}, name=name) for name, text in texts.items())
    model.add_to(q)
    model.fallback = lambda request: says(pages=[written("Refunds", (chunks(request)[0]["text"], ["c1"]))])
    for source in (shop, desk):
        owner.post(f"sources/{source}/wiki/run", model="scripted", only="topics")
    pages = partial(owner.get, "wiki/pages", kind="topic")
    (merged,) = wait_for(lambda: [each for each in pages()["pages"] if len(each["sources"]) == 2])
    ready(owner)
    address = f"wiki/pages/{merged['id']}"

    def seen():
        """Each way of learning of a page, apart."""
        listed = member.get("wiki/pages")["pages"]
        ways = [
            listed,
            [member.get(f"wiki/pages/{each['id']}/contents") for each in listed],
            member.post("wiki/search", query="refunds"),
            member.post("knowledge/search", query="refunds", kinds=["wiki"]),
            [member.get(f"wiki/pages/{each['id']}{rest}") for each in listed for rest in ("", "/links")],
        ]
        return [repr(way).lower() for way in ways]

    # Each source has a page of the model's title too, so the merged one is given its own.
    now = owner.get(address)
    owner.put(
        address, text=now["text"].replace("# Refunds", "# Okapis"), expected_version=now["info"]["number"]
    )
    ready(owner)
    assert all("okapis" in way for way in seen())

    owner.delete(f"sources/{desk}/readers/knowledge_base/{base}")

    ways = seen()
    assert all("refunds" in way for way in ways)
    assert not [
        secret for secret in ("okapis", merged["id"], "zanzibarquux", desk) if secret in "".join(ways)
    ]
    for rest in ("", "/contents", "/links", "/history"):
        assert member.refusal("GET", address + rest) == member.refusal("GET", f"wiki/pages/wpg_0{rest}")
