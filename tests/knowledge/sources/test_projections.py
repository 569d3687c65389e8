import shutil
import socket

import pytest

import quoth
from quoth.knowledge.sources import projections
from quoth.platform.metering import endpoints as embedding_calls
from tests.support.model_server import Http, answer, call, completion, read
from tests.support.repository import write_files
from tests.support.sources import cite, embedded, embeddings, let_pass, use_embedder


@pytest.fixture
def opened(home, model, monkeypatch):
    """Opens the data folder anew, as the next command would, with the scripted embedder."""

    def open_with(progress=lambda step: None, **settings):
        use_embedder(monkeypatch, model, **settings)
        return quoth.open(home, progress=progress)

    return open_with


def directories(home):
    return [path for path in home.glob("sources/*/projections/*") if not path.name.startswith("checkpoint")]


def test_a_new_commit_branch_or_tag_costs_only_its_changed_files(opened, repo, model):
    steps = []
    with opened(steps.append) as q:
        q.add(repo.url)
        repo.git("tag", "v1")
        repo.commit({"new.txt": "gift cards"})
        steps.clear(), embedded(model)

        q.sync("shop")

        totals = {step.stage: step.total for step in steps if step.total}
        assert totals == {"reading_files": 1, "indexing": 1, "embedding": 1}
        assert ["gift cards" in text for text in embedded(model)] == [True]
        steps.clear()
        model.add_to(q)
        model.script(embeddings, completion(call("ref", root="r1", kind="tag", name="v1")))
        model.script(read("README.md", root="r2"), answer("30 [R1]"))
        assert "(tag v1)" in q.ask("Refunds in v1?").citations[0].revision_label
        assert not {"reading_files", "indexing", "embedding"} & {step.stage for step in steps}


@pytest.mark.parametrize("harm", ["missing", "damaged"])
@pytest.mark.parametrize("use", [lambda q: q.search("refunds")[0], cite, lambda q: q.sync("shop")])
def test_lost_indexes_and_vectors_are_rebuilt_unasked(opened, home, repo, monkeypatch, harm, use):
    monkeypatch.setattr("quoth.knowledge.sources.foreground.BRIEF_EMBEDDING_SECONDS", 60)
    with opened() as q:
        q.add(repo)
    lost = directories(home)
    for directory in lost:
        if harm == "missing":
            shutil.rmtree(directory)
        for file in directory.glob("*"):
            file.write_bytes(file.read_bytes()[:20])

    with opened() as q:
        use(q)

        assert [(s.search_state, s.vector_state) for s in q.sources()] == [("ready", "ready")]
        assert len(set(directories(home)) - set(lost)) == 2
        assert q.search("refunds").degraded == []


def test_an_outdated_index_is_rebuilt_and_searches_work_meanwhile(q, home, repo, monkeypatch):
    q.add(repo)
    monkeypatch.setattr(projections, "LEXICAL_SPEC", "newer")
    assert q.sources()[0].search_state == "pending"
    meanwhile = []

    def search_elsewhere(step):
        if step.stage == "indexing" and not meanwhile:
            meanwhile.extend(q.search("Refunds are", mode="exact"))

    with quoth.open(home, progress=search_elsewhere) as other:
        assert other.search("refunds")[0].path == "README.md"

    assert [hit.path for hit in meanwhile] == ["README.md"]
    assert q.sources()[0].search_state == "ready" and len(directories(home)) == 1


@pytest.mark.parametrize("route", ["lexical", "shadow", "hybrid"])
def test_each_route_embeds_at_most_the_query_and_only_hybrid_uses_it(opened, repo, model, route):
    with opened(search_route=route, embedding_instruction="query: ") as q:
        q.add(repo)
        assert bool(embedded(model)) == (route != "lexical")

        hits = q.search("reimbursement")

    assert embedded(model) == ([] if route == "lexical" else ["query: reimbursement"])
    assert hits.route == ("hybrid" if route == "hybrid" else "lexical") and hits.degraded == []
    assert [hit.path for hit in hits[:1]] == (["README.md"] if route == "hybrid" else [])


def test_an_endpoint_finds_meaning_but_nothing_for_nonsense(default_search, opened, repo):
    repo.commit({"amalgam.c": "int a;\n" * 150_000})
    with opened() as q:
        [note] = q.add(repo).partly_read

        assert q.search("reimbursement")[0].path == "README.md"
        assert not any(
            q.search(keys) for keys in ("xqzvk wprtl", "asdkjh qwpoeiz zmxncb", "jjjkq vvxzz pfft")
        )
    assert note.path == "amalgam.c" and "only by exact search" in note.reason


def test_embedding_calls_carry_the_key_and_are_in_the_ledger(opened, repo, model):
    with opened(embedding_key="sk-embed", embedding_url=f"{model.url}/embeddings") as q:
        q.add(repo)
        q.search("refunds")
        usage = q.usage()["counting"]

    assert {request.headers["authorization"] for request in model.requests} == {"Bearer sk-embed"}
    assert (usage.calls, usage.input_tokens) == (len(model.requests), len(embedded(model)))


def test_two_specs_never_mix_and_the_unused_one_goes_after_a_day(opened, home, repo, model):
    with opened() as q:
        q.add(repo)
    first = embedded(model)

    with opened(embedding_revision="2") as q:
        hits = q.search("refunds")
        assert (hits.route, hits.degraded) == ("lexical", ["vectors_incomplete"])
        q.sync("shop")
        assert embedded(model) == first
        let_pass(q, hours=23)
        q.sync("shop")
        assert len(directories(home)) == 3
        let_pass(q, hours=1)
    with opened(embedding_revision="2") as q:
        assert len(directories(home)) == 2 and q.search("refunds").route == "hybrid"


def test_an_interrupted_embedding_resumes(opened, tmp_path, model):
    folder = write_files(tmp_path / "notes", {f"{n}.txt": f"Parcel {n} is on its way." for n in range(200)})

    def interrupt(step):
        if step.stage == "embedding" and step.done:
            raise KeyboardInterrupt

    with opened(interrupt) as q, pytest.raises(KeyboardInterrupt):
        q.add(folder)
    before = embedded(model)
    with opened() as q:
        assert q.search("parcel 7").degraded == ["vectors_incomplete"]
        assert q.add(folder).vector_state == "ready"
    after = embedded(model)

    assert before and after and not set(before) & set(after)


def test_no_embed_lasts_and_a_first_question_does_not_wait_for_vectors(opened, repo, model, tmp_path):
    with opened() as q:
        q.add(repo.url, embed=False)
        assert q.sync("shop").vector_state == "off" and q.search("refunds").degraded == []
        assert cite(q, sources=q.scope([repo])).path == "README.md"

    assert model.requests == []


@pytest.mark.parametrize(
    "reply", [Http(401, {}), {"data": []}, {"data": [{"index": 0, "embedding": [1]}]}, "stall"]
)
def test_a_failing_embedder_leaves_search_lexical_and_says_so(opened, repo, model, monkeypatch, reply):
    with opened() as q:
        q.add(repo)
        if reply == "stall":
            monkeypatch.setattr(embedding_calls, "SEARCH_WAIT_SECONDS", 0.3)
        model.fallback = model.stall if reply == "stall" else reply

        hits = q.search("refunds")

        assert (hits[0].path, hits.route, hits.degraded) == ("README.md", "lexical", ["embedder_unavailable"])
        assert cite(q).path == "README.md"


@pytest.mark.parametrize("embedder", ["endpoint", "built-in"])
def test_with_no_network_add_succeeds_and_says_what_is_missing(
    cli, repo, tmp_path, model, monkeypatch, embedder
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", nowhere)
        monkeypatch.delenv("QUOTH_EMBEDDER_FOLDER")
        url = nowhere if embedder == "endpoint" else ""
        use_embedder(monkeypatch, model, embedding_url=url, cache_dir=tmp_path / "cache")

        added = cli("add", repo)

    assert added.returncode == 0 and "by words alone" in added.stderr and "--base-url" not in added.stderr
    assert "search ready, vectors failed" in added.stdout


def test_a_reranker_reorders_hits_and_its_failure_only_degrades(opened, repo, model):
    def worst_first(request):
        assert (request.path, request.body["query"]) == ("/v1/rerank", "shop cart")
        positions = range(len(request.body["documents"]))
        return {"results": [{"index": n, "relevance_score": n / 10} for n in reversed(positions)]}

    with opened(search_route="lexical", rerank_url=model.url, rerank_model="judge") as q:
        q.add(repo)
        model.script(worst_first, Http(500, {}))

        reranked, plain = q.search("shop cart"), q.search("shop cart")

        assert len(plain) > 1 and reranked == plain[::-1]
        assert (reranked.degraded, plain.degraded) == ([], ["reranker_unavailable"])
        assert q.usage()["judge"].calls == 2
