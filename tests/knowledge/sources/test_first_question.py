"""What a question does about the models and vectors that are not there yet."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sqlalchemy import select, update

from quoth.knowledge.sources import foreground
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.platform.jobs import kinds
from quoth.platform.store.tables.sources import Projection
from quoth.platform.store.tables.wiki import WikiIndex
from tests.support.server import Server, wait_for


@pytest.fixture
def hub(monkeypatch):
    """A model hub that has nothing. Gives the paths that it was asked for."""
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("QUOTH_EMBEDDER_FOLDER")
        monkeypatch.delenv("QUOTH_SEARCH_ROUTE")
        yield asked
        server.shutdown()


def test_without_the_hub_questions_go_by_words_and_only_the_first_tries_it(hub, cli, repo):
    first = cli("ask", "Within how many days are refunds accepted?", "--in", repo)
    tries = len(hub)
    second = cli("ask", "Within how many days are refunds accepted?", "--in", repo)

    assert "30 days" in first.stdout and "30 days" in second.stdout
    assert "could not be downloaded" in first.stderr and len(hub) == tries > 0
    cli("sync", "shop")
    assert len(hub) > tries


def test_a_question_embeds_prose_first_and_the_next_carries_on(default_search, q, repo, monkeypatch):
    embedded, embed = [], BuiltinEmbedder.embed
    out_of_time = threading.Event()

    def until_the_first_file_is_done(self, texts, *, query=False):
        of_the_source = bool(jobs) and jobs[-1].kind == kinds.EMBED and not query
        if of_the_source and embedded and not out_of_time.is_set():
            out_of_time.set()
            jobs[-1].cancellation.limit_to(0)
        embedded.extend(texts if of_the_source else [])
        return embed(self, texts, query=query)

    jobs, run = [], q.app.runner.run
    monkeypatch.setattr(q.app.runner, "run", lambda lease: (jobs.append(lease), run(lease), jobs.pop()))
    monkeypatch.setattr(BuiltinEmbedder, "embed", until_the_first_file_is_done)
    monkeypatch.setattr(foreground, "FIRST_EMBEDDING_SECONDS", 600)
    monkeypatch.setattr(foreground, "BRIEF_EMBEDDING_SECONDS", 600)

    q.ask("Can I get my money back?", q.scope([repo.path]))
    assert "Shop" in embedded[0] and q.sources()[0].vector_state == "pending"
    with monkeypatch.context() as in_no_time:
        in_no_time.setattr(foreground, "BRIEF_EMBEDDING_SECONDS", 0)
        hits = q.search("getting money back for a purchase")
    assert (hits[0].path, hits.degraded) == ("README.md", ["vectors_incomplete"])

    q.ask("Can I get my money back?", q.scope([repo.path]))
    assert q.sources()[0].vector_state == "ready" and len(embedded) == len(set(embedded))


def test_vectors_of_an_earlier_model_are_replaced_unasked(default_search, q, repo, monkeypatch):
    monkeypatch.setattr(foreground, "FIRST_EMBEDDING_SECONDS", 600)
    q.add(repo)

    def outdate(spec):
        with q.app.database.write() as db:
            db.execute(update(Projection).filter_by(spec=q.app.embeddings.digest).values(spec=spec))
        assert q.sources()[0].vector_state == "pending"

    outdate("first model")
    q.ask("How long do refunds take?")
    assert q.sources()[0].vector_state == "ready"

    q.wiki.build("shop")
    with q.app.database.write() as db:
        db.execute(update(WikiIndex).values(spec="an earlier release's"))
    q.wiki.catch_up()
    with q.app.database.read() as db:
        assert q.app.embeddings.digest in set(db.scalars(select(WikiIndex.spec)))

    outdate("second model")
    with Server(q):
        wait_for(lambda: q.sources()[0].vector_state == "ready")
