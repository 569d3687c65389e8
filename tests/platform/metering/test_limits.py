"""A knowledge base's limit on which models may see its text, for every kind of call."""

import pytest

import quoth
from quoth.base.errors import Forbidden, InvalidInput
from quoth.platform.access.lookups import access_source
from quoth.platform.access.tenancy import personal_knowledge_base
from quoth.platform.metering import credits
from quoth.platform.metering.limits import RecipientLimit
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.sources import SourceShare
from tests.support.metering import credits_of, grant, ledger_rows, search_reply
from tests.support.model_server import ModelServer, answer, call, completion, read

SECRET = "zebrafish"
QUESTION = "What is the refunds code word?"
LOCAL_ONLY = RecipientLimit(local_only=True)


@pytest.fixture
def vault(tmp_path):
    (folder := tmp_path / "vault").mkdir()
    (folder / "plan.md").write_text(f"The refunds code word is {SECRET}.\n")
    return folder


@pytest.fixture
def both(q, repo, vault):
    q.add(repo.path)
    q.add(vault, kb="Legal")
    return q


@pytest.fixture
def endpoint():
    with ModelServer() as server:
        server.fallback = search_reply
        yield server


@pytest.fixture
def searching(home, endpoint, monkeypatch):
    """Opens the data folder with an embedder and a reranker that are reached over HTTP."""

    def open_with(**more):
        settings = {"search_route": "hybrid", "embedding_url": endpoint.url, "embedding_model": "embed"}
        settings |= {"embedding_dimensions": "2", "rerank_url": endpoint.url, "rerank_model": "judge"}
        for name, value in (settings | more).items():
            monkeypatch.setenv(f"QUOTH_{name.upper()}", value)
        return quoth.open(home)

    return open_with


def heard(server):
    return " ".join(request.text for request in server.requests)


def test_a_barred_model_answers_from_the_other_sources_and_says_so(both, model):
    model.add_to(both)
    both.limit_models("legal", LOCAL_ONLY)
    model.script(completion(call("search", query="code word")), read("README.md"), answer("Not said. [R1]"))

    result = both.ask(QUESTION)

    assert (result.status, result.degraded) == ("completed", ["sources_withheld"])
    assert not any(word in heard(model) for word in (SECRET, "plan.md", "vault"))


def test_naming_a_barred_source_is_refused_but_a_local_model_and_quotes_may_read_it(both, model):
    model.add_to(both)
    model.add_to(both, "near", profile="ollama", context_window=32_000)
    both.limit_models("Legal", LOCAL_ONLY)

    with pytest.raises(Forbidden, match="does not let scripted see"):
        both.ask(QUESTION, ["shop", "vault"])
    assert not model.requests

    model.script(read("plan.md"), answer("It is given. [R1]"))
    assert both.ask(QUESTION, ["vault"], "near").status == "completed"
    assert SECRET in both.ask(QUESTION, ["vault"], "quotes").text


def test_with_every_source_barred_the_cause_is_named(q, vault, model):
    q.add(vault)
    model.add_to(q)
    q.limit_models("Private", RecipientLimit(allowed=[]))

    assert (q.ask(QUESTION).error.code, model.requests) == ("model_not_allowed", [])


def test_a_limit_set_during_an_answer_stops_the_next_call(both, model):
    model.add_to(both)
    model.script(lambda request: (both.limit_models("Legal", LOCAL_ONLY), read("plan.md"))[1])

    result = both.ask("Anything?", ["vault"])

    assert result.error.code == "model_not_allowed" and SECRET not in heard(model)


def test_earlier_answers_from_a_source_that_is_now_barred_are_not_sent_again(both, model):
    model.add_to(both)
    model.script(read("plan.md", root="r2"), answer(f"It is {SECRET}. [R1]"), answer("I cannot say."))
    first = both.ask(QUESTION)
    both.limit_models("Legal", LOCAL_ONLY)

    both.ask("Say it again?", conversation=first.conversation_id)

    assert SECRET in first.text and SECRET not in model.requests[-1].text


def test_the_owning_knowledge_base_decides_for_a_shared_source(both, model):
    model.add_to(both)
    with both.app.database.write() as db:
        personal = personal_knowledge_base(db, both.actor).id
        db.add(
            SourceShare(
                source_id=access_source(db, both.actor, "see", "vault").id, knowledge_base_id=personal
            )
        )
    both.limit_models("Private", LOCAL_ONLY)
    model.script(answer("Yes."))
    assert both.ask(QUESTION, ["vault"]).status == "completed"

    both.limit_models("Private", RecipientLimit())
    both.limit_models("Legal", LOCAL_ONLY)
    with pytest.raises(Forbidden):
        both.ask(QUESTION, ["vault"])


def test_a_new_model_under_an_allowed_name_inherits_nothing(both, model):
    model.add_to(both)
    assert [
        each.admitted for each in both.limit_models("Legal", RecipientLimit(allowed=["scripted"])).recipients
    ] == [True]
    with pytest.raises(InvalidInput, match="There are: scripted"):
        both.limit_models("Legal", RecipientLimit(allowed=["misspelt"]))

    both.remove_model("scripted")
    model.add_to(both)

    assert both.limit_models("Legal").allowed == []
    with pytest.raises(Forbidden):
        both.ask(QUESTION, ["vault"])


def test_a_barred_embedder_and_reranker_see_nothing_and_search_goes_on(both, searching, endpoint):
    both.limit_models("Legal", LOCAL_ONLY)
    with searching() as q:
        q.sync("shop"), q.sync("vault")
        hits = q.search("refunds code word")
        quoted = q.ask(QUESTION)

        assert "30 days" in heard(endpoint) and SECRET not in heard(endpoint)
        assert SECRET in hits[0].text and SECRET in quoted.text
        assert "reranker_unavailable" in hits.degraded
        assert q.search("refunds", ["shop"]).degraded == []

    with searching(embedding_is_local="1") as q:
        q.sync("vault")
        assert SECRET in heard(endpoint)


def test_a_models_search_words_do_not_reach_a_barred_embedder(both, searching, endpoint, model):
    with searching() as q:
        q.sync("shop")
        model.add_to(q, local=True)
        q.limit_models("Legal", LOCAL_ONLY)
        model.script(
            read("plan.md", root="r2"), completion(call("search", query=f"refunds {SECRET}", roots=["r1"]))
        )
        model.script(answer("It is given. [E1]"))

        assert q.ask(QUESTION).status == "completed"
        assert SECRET not in heard(endpoint)


def test_an_embedder_that_moves_is_no_longer_allowed(both, searching, endpoint):
    with searching() as q:
        q.limit_models("Legal", RecipientLimit(allowed=["embed"]))
    with searching(embedding_url=f"{endpoint.url}/elsewhere") as q:
        q.sync("vault")
    assert SECRET not in heard(endpoint)


def test_embedding_and_reranking_are_priced_and_stop_when_credits_do(both, searching, endpoint):
    with searching(embedding_price="0.1", rerank_price="1") as q:
        grant(q, 1)
        q.sync("vault")
        q.search("refunds", ["vault"])

        assert [(row.purpose, row.cost) for row in ledger_rows(q)] == [
            *[("embedding", 5000)] * 2,
            ("rerank", 70_000),
        ]
        assert (credits_of(q).settled, len(endpoint.requests)) == ("0.00008", 3)

        with q.app.database.write() as db:
            credits.grant(db, q.actor.organisation_id, -to_atoms(credits_of(q).balance))
        hits = q.search("refunds", ["vault"])

        assert hits and hits.degraded == ["embedder_unavailable", "reranker_unavailable"]
        assert len(endpoint.requests) == 3
