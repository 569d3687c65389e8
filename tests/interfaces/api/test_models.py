"""The Q&A policy, model limits and the debug projection, over HTTP."""

import pytest

from quoth.platform.store.tables.metering import DebugOutput
from tests.support.metering import PRICED, grant
from tests.support.model_server import Http, answer, call, completion, read
from tests.support.statements import counting

FILES = {"hours.txt": "The library closes at nine on Fridays.\n"}
QUESTION = "When does the library close?"


@pytest.fixture
def debugging(monkeypatch):
    monkeypatch.setenv("QUOTH_DEBUG_MODEL_OUTPUT", "1")


@pytest.fixture
def library(server):
    base = server.owner.knowledge_base()
    return base, server.owner.source(base, FILES)


def test_members_see_every_model_with_its_levels_and_why_it_cannot_run(q, server, model, library):
    model.add_to(q, "dear", **PRICED)
    model.add_to(q, "reserved", restricted=True)
    model.add_to(q, "thinker", profile="deepseek", key="sk-marker")
    grant(q, "0.001")
    member = server.member("Mel")

    policy = member.get("qa-policy")

    assert (policy["status"], policy["reason"], policy["version"]) == ("available", None, 1)
    assert [(m["name"], m["available"], m["reason"] and m["reason"]["code"]) for m in policy["models"]] == [
        ("dear", False, "credits_exhausted"),
        ("reserved", False, "entitlement_missing"),
        ("thinker", True, None),
        ("quotes", True, None),
    ]
    thinker = policy["models"][2]
    assert (policy["default_model"], thinker["reasoning_levels"], thinker["default_reasoning"]) == (
        "thinker",
        ["low", "high", "max"],
        "high",
    )
    assert "sk-marker" not in str(policy) and model.url not in str(policy)
    for choice, refusal in (
        ({"model": "dear"}, (403, "credits_exhausted")),
        ({"model": "reserved"}, (403, "entitlement_missing")),
        ({"model": "absent"}, (404, "model_unavailable")),
        ({"model": "thinker", "reasoning": "medium"}, (422, "reasoning_unavailable")),
        ({"model": "quotes", "reasoning": "low"}, (422, "reasoning_unavailable")),
    ):
        assert member.refusal("POST", "conversations", {"question": QUESTION, **choice}) == refusal
    assert not model.requests


def test_the_policy_names_what_blocks_asking_and_reads_in_constant_queries(q, server, model):
    stranger = server.tenant("Elsewhere", switched_on=False)
    server.api.state.worker.stop()
    statements = []

    def policy_of(client):
        with counting(q.app.database) as counted:
            policy = client.get("qa-policy")
        statements[:] = counted
        return policy

    off = policy_of(stranger)
    assert (off["status"], off["enabled"], off["version"]) == ("organisation_disabled", False, 0)
    assert off["reason"]["remedy"] and not any(s.startswith(("INSERT", "UPDATE")) for s in statements)
    assert policy_of(server.owner)["status"] == "runtime_unavailable"
    few = len(statements)
    for number in range(10):
        model.add_to(q, f"m{number}", **PRICED)
    assert (len(policy_of(server.owner)["models"]), len(statements)) == (11, few)


def test_an_empty_scope_is_a_cause_too(server):
    assert server.owner.get("qa-policy")["status"] == "scope_empty"


def test_only_a_manager_limits_a_knowledge_base_and_it_is_audited(q, server, model, library):
    (base, source), member, owner = library, server.member("Mel"), server.owner
    model.add_to(q)
    path = f"knowledge-bases/{base}/model-limit"
    hidden = owner.knowledge_base(private=True)
    owner.source(hidden, FILES)
    owner.put(f"knowledge-bases/{hidden}/model-limit", allowed=[])

    assert member.refusal("PUT", path, {"local_only": True})[0] == 403
    assert member.refusal("GET", f"knowledge-bases/{hidden}/model-limit")[0] == 404
    assert server.tenant("Elsewhere").refusal("GET", path)[0] == 404
    assert owner.refusal("PUT", path, {"allowed": ["misspelt"]})[0] == 422
    owner.put(path, local_only=True)

    assert [each["admitted"] for each in member.get(path)["recipients"]] == [False]
    assert member.get("qa-policy")["models"][0]["withheld_sources"] == [source]
    asking = {"question": QUESTION, "scope": {"sources": [source]}}
    assert member.refusal("POST", "conversations", asking) == (403, "model_not_allowed")
    assert member.ask(QUESTION, scope={"knowledge_bases": [base]})["error"]["code"] == "model_not_allowed"
    assert not model.requests
    assert owner.get(f"{owner.organisation}/audit")[0]["detail"] == {
        "knowledge_base": base,
        "local_only": True,
        "allowed": None,
    }


def fail_a_turn(q, client, model):
    model.add_to(q, key="sk-marker")
    backwards = completion(call("read", root="r1", path="hours.txt", start_line=2, end_line=1))
    model.script(backwards, *[completion(content="Musing")] * 4, completion(content="Last words, sk-marker"))
    turn = client.ask(QUESTION)
    assert turn["status"] == "failed"
    return turn


def test_model_output_is_not_kept_by_default(q, server, model, library, home):
    turn = fail_a_turn(q, server.owner, model)

    assert server.owner.get(f"turns/{turn['id']}/debug-output") == {"text": None}
    assert not any(b"Last words" in file.read_bytes() for file in home.glob("quoth.db*"))


def test_debug_output_is_for_the_owner_of_the_latest_failed_attempt(debugging, q, server, model, library):
    member = server.member("Mel")
    turn = fail_a_turn(q, member, model)
    path = f"turns/{turn['id']}/debug-output"

    text = member.get(path)["text"]

    assert text.count("Rejection") == 6 and text.index("read_range_reversed") < text.index(
        "response_contract_invalid"
    )
    assert "Last words, [key]" in text and "Musing" not in text
    assert "Last words" not in str(member.get(f"conversations/{turn['conversation_id']}/turns"))
    assert server.owner.refusal("GET", path)[0] == 404

    model.script(Http(400, b"\xff\0 refused"), read("hours.txt"), answer("At nine. [R1]"))
    member.finished(member.post(f"turns/{turn['id']}/retry"))
    assert member.get(path)["text"] == "Last response:\n\ufffd\ufffd refused"
    assert member.finished(member.post(f"turns/{turn['id']}/retry"))["status"] == "completed"
    assert member.get(path) == {"text": None}

    member.delete(f"conversations/{turn['conversation_id']}")
    with q.app.database.read() as db:
        assert db.get(DebugOutput, turn["id"]) is None
