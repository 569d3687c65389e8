"""A new kind of source needs a connector and a line in the registry, and nothing else."""

import pytest
from sqlalchemy import select

from quoth.base.errors import NotFound, Unavailable
from quoth.knowledge.connectors import registry
from quoth.knowledge.connectors.protocol import Connector
from quoth.knowledge.sources import management
from quoth.knowledge.sources.origins import Origin
from quoth.platform.access.grants import Holder
from quoth.platform.store.tables.sources import SourceGrant
from tests.support.model_server import answer, read
from tests.support.repository import files_holding
from tests.support.sources import cite, paths, skipped

REFUNDS = "Refunds are accepted within 30 days.\n"


class Notebook(Connector):
    kind = "notebook"
    public_kind = "folder"

    def __init__(self):
        self.pages = {"refunds.md": REFUNDS, "launch.html": "<p>The launch code is zanzibarquux.</p>"}
        self.fails_after_one_page = False

    def read(self, sync):
        for path, text in self.pages.items():
            sync.files.add(path, text.encode())
            if self.fails_after_one_page:
                raise Unavailable("The notebook cannot be reached.")

    def permalink(self, source, revision_id, path=None, lines=None):
        return f"https://notes.example/{source.location}/{path}"


@pytest.fixture
def notebook(monkeypatch):
    notebook = Notebook()
    monkeypatch.setattr(registry, "CONNECTORS", [*registry.CONNECTORS, notebook])
    return notebook


def add(q):
    app, origin = q.app, Origin("notebook", "team", "notes")
    with app.database.write() as db:
        management.add(db, app.vault, app.storage, q.actor, None, origin, management.Options())
    return q.sync("notes")


def test_it_is_synced_screened_and_searched(q, notebook):
    notebook.pages[".env"] = "TOKEN=zanzibarquux\n"

    source = add(q)

    assert (source.files, source.search_state, skipped(source)) == (2, "ready", {".env": "secret"})
    assert paths(q, "zanzibarquux") == ["launch.html"]
    assert q.sync("notes").revision == source.revision


def test_a_citation_keeps_its_text_and_goes_stale_when_that_changes(q, notebook):
    add(q)
    citation = cite(q)
    assert citation.path == "refunds.md" and not q.show(citation.id).changed

    notebook.pages["refunds.md"] = REFUNDS.replace("30", "14")
    q.sync("notes")

    opened = q.show(citation.id)
    assert opened.changed and "30 days" in opened.text


def test_a_sync_that_fails_half_way_deletes_nothing(q, notebook):
    add(q)
    notebook.fails_after_one_page = True

    with pytest.raises(Unavailable, match="cannot be reached"):
        q.sync("notes")

    assert paths(q, "zanzibarquux") == ["launch.html"]


def test_a_page_that_its_origin_drops_leaves_the_disk(q, home, notebook):
    add(q)
    assert files_holding(home, "zanzibarquux")

    del notebook.pages["launch.html"]
    q.sync("notes")

    assert files_holding(home, "zanzibarquux") == []


@pytest.mark.parametrize("file", [None, "launch.html"])
def test_removing_erases_cited_text(q, home, notebook, model, file):
    add(q)
    model.add_to(q)
    model.script(read("launch.html"), answer("There is a code [R1]."))
    citation = cite(q, "What is the launch code?")
    assert "zanzibarquux" in citation.text

    q.remove("notes", file=file)

    assert files_holding(home, "zanzibarquux") == []
    with pytest.raises(NotFound):
        q.show(citation.id)


def test_it_names_its_readers(q, notebook):
    notebook.readers = lambda source: [Holder("person", q.actor.person_id)]

    add(q)

    with q.app.database.read() as db:
        assert list(map(Holder.of, db.scalars(select(SourceGrant)))) == [Holder("person", q.actor.person_id)]


def test_the_api_links_to_its_pages(q, server, notebook):
    source = add(q)

    file = server.owner.get(f"sources/{source.id}/file", path="refunds.md")

    assert file["upstream_url"] == "https://notes.example/team/refunds.md"
