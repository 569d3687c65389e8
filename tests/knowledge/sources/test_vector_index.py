"""pgvector behind the same ranking as the scan."""

import os
import random

import numpy as np
import pytest
from sqlalchemy import make_url, text

import quoth
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.lib.index import ranking, similarity
from quoth.service import doctor
from tests.support.postgres import administer
from tests.support.repository import write_files
from tests.support.sources import DIMENSIONS, embedded, use_embedder

pytestmark = pytest.mark.only_postgresql

TOPICS = np.random.default_rng(1).normal(size=(12, DIMENSIONS))


def by_topic(request):
    """The last word is a number, which gives a topic and a place near it. No query shares a word with a file."""
    numbers = [int(each.split()[-1]) for each in request.body["input"]]
    vectors = [TOPICS[n % len(TOPICS)] + np.random.default_rng(n).normal(size=DIMENSIONS) for n in numbers]
    return {"data": [{"index": index, "embedding": vector.tolist()} for index, vector in enumerate(vectors)]}


def rows(q):
    with q.app.database.read() as db:
        return dict(db.execute(text("SELECT key, xmin::text FROM vectors")).all())


def test_recall_holds_under_any_filter_and_rows_follow_their_files(home, model, monkeypatch, tmp_path):
    use_embedder(monkeypatch, model)
    model.fallback = by_topic
    # The proportions of a large installation, in a small one.
    monkeypatch.setattr(ranking, "SHORTLIST", 40)
    monkeypatch.setattr(ranking, "SHORTLIST_FILES", 10)
    monkeypatch.setattr(similarity, "MOST_CANDIDATES", 320)
    proposals, nearest = [], VectorIndex.nearest
    monkeypatch.setattr(
        VectorIndex, "nearest", lambda *given: proposals.append(nearest(*given)) or proposals[-1]
    )

    def sections(numbers):
        return "".join(f"# Part\n\n{'Filler. ' * 30}{number}\n\n" for number in numbers)

    numbers = random.Random(1).sample(range(10_000), 1300)
    wide = {
        f"{'odd' if n % 2 else 'even'}/{n}.md": sections(numbers[10 * n : 10 * n + 10]) for n in range(120)
    }
    # One file that would fill every shortlist for its topic.
    wide["crowd.md"] = sections(range(12_000, 15_600, 12))
    narrow = {f"{n}.md": sections(numbers[10 * n : 10 * n + 10]) for n in range(120, 130)}
    with quoth.open(home) as q:
        q.add(folder := write_files(tmp_path / "wide", wide))
        q.add(write_files(tmp_path / "narrow", narrow))
        assert len(held := rows(q)) == 1600

        def found(scanned_rows, **filters):
            monkeypatch.setattr(similarity, "SCANNED_ROWS", scanned_rows)
            hits = {n: q.search(f"wanted {n}", limit=10, **filters) for n in range(24_000, 24_006)}
            return {(n, hit.source, hit.path, hit.start_line) for n, own in hits.items() for hit in own}

        for filters, is_indexed in (
            ({}, True),
            ({"sources": ["narrow"]}, True),
            ({"globs": ["odd/**"]}, True),
            ({"globs": ["odd/7.md", "odd/9.md", "odd/11.md"]}, False),
        ):
            proposals.clear()
            exact, indexed = found(10**9, **filters), found(0, **filters)
            assert len(exact) > 40 and len(exact & indexed) >= 0.95 * len(exact), filters
            assert any(keys is not None and len(keys) for keys in proposals) == is_indexed

        write_files(folder, {"new.md": sections([20_000])})
        q.sync("wide")
        assert len(rows(q).items() - held.items()) == 1
        q.remove("wide", file="crowd.md")
        q.remove("narrow")
        assert len(held := rows(q)) == 1201

        embedded(model)
        with q.app.database.write() as db:
            db.execute(text("DROP TABLE vectors, vector_sets"))
        q.sync("wide")
        assert rows(q).keys() == held.keys() and embedded(model) == []


@pytest.fixture
def ordinary_role(database_kind, monkeypatch):
    """May create tables, but not the extension."""
    url = make_url(os.environ["QUOTH_DATABASE_URL"])
    with administer(url) as run:
        run(f"CREATE ROLE {url.database} LOGIN PASSWORD 'test'; GRANT ALL ON SCHEMA public TO {url.database}")
        as_role = url.set(username=url.database, password="test")
        monkeypatch.setenv("QUOTH_DATABASE_URL", as_role.render_as_string(hide_password=False))
        yield
        run(f"DROP OWNED BY {url.database}; DROP ROLE {url.database}")


def test_without_the_extension_search_scans_and_doctor_says_why(
    ordinary_role, home, repo, model, monkeypatch
):
    use_embedder(monkeypatch, model)
    monkeypatch.setattr(similarity, "SCANNED_ROWS", 0)
    with quoth.open(home) as q:
        q.add(repo)
        assert q.search("reimbursement")[0].path == "README.md"

    [check] = [check for check in doctor.examine(home) if check.name == "pgvector"]
    assert check.status == "warning" and "CREATE EXTENSION vector" in check.remedy
