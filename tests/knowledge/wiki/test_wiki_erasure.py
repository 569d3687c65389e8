import json

import pytest
from sqlalchemy import select

import quoth
from quoth.base.errors import NotFound
from quoth.knowledge.sources import derived
from quoth.knowledge.wiki import indexing, views
from quoth.platform.jobs import kinds
from quoth.platform.store.tables.wiki import WikiIndex
from quoth.service.sources.changing import delete_file
from tests.knowledge.wiki.conftest import PLANS
from tests.support.model_server import completion
from tests.support.postgres import tables_holding
from tests.support.repository import files_holding
from tests.support.server import wait_for
from tests.support.sources import embedded, embeddings, let_pass, use_embedder

# Stemming leaves it whole, so that it shows in an index too.
WORD = "zanzibarquux"
SECRET = {
    "keep.txt": "Lunch is at noon.",
    "secret.md": f"# {WORD} at heart\n\nThe Apollo project budget is $300,000.\n",
}


@pytest.fixture
def q(home, model, monkeypatch):
    use_embedder(monkeypatch, model)
    with quoth.open(home) as opened:
        yield opened


def reply(request):
    if request.path.endswith("embeddings"):
        return embeddings(request)
    said = WORD if WORD in request.text else "Nothing"
    pages = [{"kind": "topic", "title": said, "paragraphs": [{"text": said, "chunks": ["c1"]}]}]
    return completion(
        content=json.dumps({"pages": pages, "label": "contradictory", "reason": said, "quote": ""})
    )


@pytest.mark.parametrize("how", ["source", "document", "exclude", "vanish"])
def test_deleted_text_leaves_pages_history_and_caches(q, home, model, plans, add, page, tmp_path, how):
    add("papers", SECRET)
    model.add_to(q)
    model.fallback = reply
    q.wiki.build(model="scripted")
    (shared,) = q.wiki.pages(only="disputed")
    assert WORD in q.wiki.read(shared.id).text
    if how != "vanish":
        q.wiki.edit(shared.id, f'It is "{WORD} at heart".', version=shared.number)
        q.wiki.build()
    assert "wikis" in {part for file in files_holding(home, WORD) for part in file.parts}
    assert "wiki_versions" in tables_holding(q, WORD)
    embedded(model)

    if how == "exclude":
        q.add(tmp_path / "papers", exclude=["secret.md"])
    elif how == "vanish":
        add("papers", {"secret.md": None})
    else:
        q.remove("papers", file="secret.md" if how == "document" else None)

    assert files_holding(home, WORD) == tables_holding(q, WORD) == embedded(model) == []
    assert not [file for file in files_holding(home, "secret-md") if "wikis" in file.parts]
    if how != "vanish":
        assert q.wiki.read(shared.id).text.endswith('It is "███".\n')
        q.wiki.release(shared.id, version=shared.number + 1)
    else:
        with pytest.raises(NotFound):
            q.wiki.history(shared.id)
    assert q.wiki.search("Apollo").hits
    q.wiki.build()
    (shared,) = q.wiki.pages(only="disputed")
    assert sorted(shared.sources) == ["new", "old"] and files_holding(home, WORD) == []
    assert not any("Apollo update" in text and "Lines" in text for text in embedded(model))


def test_an_edit_can_be_read_and_released_after_one_of_its_files_gains_a_secret(q, add, page):
    add("papers", SECRET)
    q.wiki.build()
    q.wiki.edit(page("papers").id, page("papers").text + "\nAsk Mirela.\n", version=1)

    add(
        "papers",
        {"secret.md": f"-----BEGIN PRIVATE KEY-----\n{'MIIEvQIBADANBgkq' * 4}\n-----END PRIVATE KEY-----\n"},
    )
    q.wiki.build()

    assert "Ask Mirela." in page("papers").text and WORD not in page("papers").text


@pytest.mark.parametrize("is_restricted", [False, True])
def test_an_edit_outlives_one_of_its_sources_only_if_it_gains_no_reader(server, is_restricted):
    owner, member = server.owner, server.member("Member")
    base = owner.knowledge_base()
    old, new = (owner.source(base, files, name=name) for name, files in PLANS.items())
    for source in (old, new):
        owner.post(f"sources/{source}/wiki")
    (shared,) = wait_for(lambda: owner.get("wiki/pages", group="disputed")["pages"])
    owner.put(f"wiki/pages/{shared['id']}", text="Ask Mirela.", expected_version=1)
    if is_restricted:
        owner.delete(f"sources/{new}/readers/knowledge_base/{base}")

    owner.delete(f"sources/{new}")

    assert ("Mirela" in member.request("GET", f"wiki/pages/{shared['id']}").text) != is_restricted


@pytest.mark.parametrize("moment", ["reading", "publishing", "indexing", "asking"])
def test_deleting_a_source_in_mid_compile_leaves_none_of_its_text(q, home, model, plans, add, moment):
    add("papers", SECRET)
    model.add_to(q)

    def remove_at(now):
        if now == moment and len(q.sources()) == 3:
            with quoth.open(home) as other:
                other.remove("papers")

    def progress(step):
        if step.subject in ("papers", "the wiki"):
            remove_at({"compiling": "reading" if step.total else "publishing"}.get(step.stage, step.stage))

    def slow_reply(request):
        remove_at("asking" if "messages" in request.body else "")
        return reply(request)

    q.progress, model.fallback = progress, slow_reply
    q.wiki.build(["old", "new"]) if moment != "indexing" else None
    with pytest.raises(NotFound):
        q.wiki.build(["papers", "old"], model="scripted" if moment == "asking" else None)

    assert len(q.sources()) == 2 and files_holding(home, WORD) == []
    q.wiki.build()
    assert len(q.wiki.pages(only="disputed")) == 1 and files_holding(home, WORD) == []


def test_a_source_that_changes_in_mid_compile_is_read_again(q, home, add, page, tmp_path):
    add("papers", SECRET)
    changes = ["# Dinner\n"]

    def progress(step):
        if step.stage == "compiling" and not step.total and changes:
            (tmp_path / "papers/keep.txt").write_text(changes.pop())
            with quoth.open(home) as other:
                other.sync("papers")

    q.progress = progress
    q.wiki.build()

    assert "Dinner" in page("keep.txt").text and page("keep.txt").info.number == 1


def test_changes_to_many_documents_share_a_later_compile_but_old_pages_go_at_once(q, add, monkeypatch):
    monkeypatch.setattr(derived, "MANY_DOCUMENTS", 2)
    add("notes", {"a.md": "# Otters\n\nThey like zanzibarquux.\n", "b.md": "# Herons\n\nThey wade.\n"})
    q.wiki.build()
    assert "wiki_versions" in tables_holding(q, "zanzibarquux")

    add("notes", {"a.md": "# Otters\n\nThey like marzipan.\n"})
    q.app.runner.run_due([kinds.COMPILE_WIKI])
    assert tables_holding(q, "zanzibarquux") == [] and tables_holding(q, "marzipan") == []

    let_pass(q, minutes=5)
    q.app.runner.run_due([kinds.COMPILE_WIKI])
    assert "wiki_versions" in tables_holding(q, "marzipan")


def test_an_erasure_from_a_large_wiki_leaves_loading_its_pages_for_later(q, home, model, add, monkeypatch):
    monkeypatch.setattr(indexing, "MANY_DOCUMENTS", 1)
    model.fallback = reply
    source = add("papers", {"keep.txt": SECRET["keep.txt"], f"{WORD}.md": SECRET["secret.md"]})
    q.wiki.build()
    assert any("wikis" in file.parts for file in files_holding(home, WORD))
    monkeypatch.setattr(views.Views, "whole", lambda *_, **__: pytest.fail("The pages were loaded."))

    delete_file(q.app.for_server(), q.actor, source.id, f"{WORD}.md")
    q.app.runner.run_due([kinds.ERASE, kinds.INDEX_WIKI])

    assert not any("wikis" in file.parts for file in files_holding(home, WORD))
    with q.app.database.read() as db:
        assert set(db.scalars(select(WikiIndex.kind))) == {"lexical", "vectors"}
