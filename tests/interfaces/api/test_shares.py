"""Shared answers, feedback and the overview: all that leaves a conversation."""

import json
import re

import pytest
from sqlalchemy import delete, select, update

from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt
from quoth.platform.store.tables.sharing import Feedback, Share, ShareRecipient
from quoth.platform.store.tables.tenancy import Person
from tests.support.model_server import Http, answer, call, completion, read
from tests.support.repository import files_holding

QUESTION = "When does the library close on Fridays?"
LINE = "The library closes at nine on Fridays."


@pytest.fixture
def turn(team, model):
    forged = "`quoth-citation://cit_1` and [this](quoth-citation://cit_2)"
    model.script(read("hours.txt", 2, 2), read("hours.txt", 3, 3), answer("At nine. [R1]", forged))
    return team.member.ask(QUESTION)


def test_a_share_holds_the_answer_alone_and_is_bound_to_accounts(home, server, team, turn):
    member, reader, stranger = (
        team.member,
        server.tenant("Reader", switched_on=False),
        server.tenant("Stranger"),
    )
    assert team.owner.refusal("POST", f"turns/{turn['id']}/share") == (404, "not_found")
    created = member.request("POST", f"turns/{turn['id']}/share", headers={"Host": "elsewhere.example"})
    token = re.fullmatch(rf"http://localhost:{server.port}/kb/shared#([\w-]{{43}})", created.json()["url"])[1]
    assert server.browser().refusal("POST", "/shares/open", {"token": token})[0] == 401
    assert not files_holding(home, token)

    opened = reader.request("POST", "/shares/open", {"token": token})

    shared = opened.json()
    assert created.headers["Cache-Control"] == opened.headers["Cache-Control"] == "private, no-store"
    assert shared.keys() == {"id", "owner_name", "question", "text", "shared_at", "opened_at"}
    assert (shared["owner_name"], shared["question"]) == ("Member", QUESTION)
    assert shared["text"].startswith("At nine. [1](quoth-evidence://1)")
    assert not re.search(
        r"quoth-citation|(cit|src|kb|wks|org|per|trn|con)_\w|handbook|hours\.txt", opened.text
    )

    fresh = member.share(turn)
    refusals = [
        *(stranger.request("POST", "/shares/open", {"token": bad}) for bad in (token, "", "é", shared["id"])),
        *(
            stranger.request("GET", f"/shares/{path}")
            for path in (shared["id"], "shr_0", f"{shared['id']}/evidence/1")
        ),
        reader.request("GET", f"/shares/{shared['id']}/evidence/2"),
    ]
    assert {(response.status_code, response.text) for response in refusals} == {(404, refusals[0].text)}
    assert reader.get(f"/shares/{shared['id']}")["text"] == shared["text"]
    assert stranger.post("/shares/open", token=fresh)["id"] == shared["id"]

    member.delete(f"turns/{turn['id']}/share")
    assert reader.get("/shares") == []
    assert reader.refusal("POST", "/shares/open", {"token": fresh})[0] == 404


def test_shared_evidence_opens_by_the_recipients_own_access(server, team, turn):
    outsider, colleague, token = (
        server.tenant("Outsider"),
        server.member("Colleague"),
        team.member.share(turn),
    )
    [share] = {person.post("/shares/open", token=token)["id"] for person in (outsider, colleague)}
    evidence, roles = f"/shares/{share}/evidence/1", f"knowledge-bases/{team.base}/roles/person"

    bare, direct = outsider.get(evidence), colleague.get(evidence)

    assert (bare["mode"], bare["text"], direct["mode"], direct["source_id"]) == (
        "evidence",
        LINE,
        "source",
        team.source,
    )
    assert not re.search(r"src_|wks_|cit_|handbook|quokka", json.dumps(bare))
    assert colleague.refusal("GET", f"citations/{turn['citations'][0]['id']}")[0] == 404
    assert outsider.refusal("GET", team.member.url(f"sources/{team.source}/tree"))[0] == 404

    team.owner.put(f"{roles}/{colleague.id}", role="none")
    assert (colleague.get(evidence)["reason"], outsider.get(evidence)["mode"]) == ("forbidden", "evidence")
    team.owner.put(f"{roles}/{team.member.id}", role="none")
    assert outsider.get(evidence)["reason"] == "forbidden"
    team.owner.delete(f"sources/{team.source}")
    assert outsider.get(evidence)["reason"] == "source_deleted"


def test_only_a_completed_answer_is_shared_and_a_retry_is_another_answer(server, team, model):
    member, reader = team.member, server.tenant("Reader")
    model.script(completion(call("no_answer")), Http(400, {}), model.stall)
    turns = [member.ask(QUESTION), member.ask(QUESTION), member.post("conversations", question=QUESTION)]
    assert model.stalled.wait(60)
    for turn in turns:
        assert member.refusal("POST", f"turns/{turn['id']}/share") == (409, "conflict")
        assert member.refusal("PUT", f"turns/{turn['id']}/feedback", {"rating": "helpful"}) == (
            409,
            "conflict",
        )

    model.script(answer("Warned. [E9]"), answer("Second thoughts."))
    nested = "quoth-citation" * 3000 + "quoth-citation:" + ":" * 3000
    warned = member.ask(f"{QUESTION} {nested}")
    shared = reader.post("/shares/open", token=member.share(warned))
    assert "quoth-citation:" not in shared["question"]
    member.finished(member.post(f"turns/{warned['id']}/retry"))
    assert reader.get(f"/shares/{shared['id']}")["text"].startswith("Warned.")
    member.share(warned)
    assert reader.get("/shares") == []


def test_the_list_is_the_recipients_latest_twenty_and_deletion_cascades(server, team):
    member, reader = team.member, server.tenant("Reader")
    turns = [member.ask(f"{QUESTION} {'?' * n}", model="quotes") for n in range(21)]
    ids = [reader.post("/shares/open", token=member.share(turn))["id"] for turn in turns]
    reader.get(f"/shares/{ids[0]}")

    listed = reader.get("/shares")

    assert [share["id"] for share in listed] == [ids[0], *ids[:1:-1]]
    assert "text" not in listed[0]
    assert member.get("/shares") == []
    member.delete(f"conversations/{turns[0]['conversation_id']}")
    assert reader.refusal("GET", f"/shares/{ids[0]}")[0] == 404
    with server.app.database.write() as db:
        db.execute(delete(Person).filter_by(id=member.id))
        assert db.scalars(select(Share)).all() == db.scalars(select(ShareRecipient)).all() == []


def test_feedback_is_one_record_with_a_snapshot_that_the_server_builds(server, team, turn, cli):
    member, path = team.member, f"turns/{turn['id']}/feedback"

    def stored():
        with server.app.database.read() as db:
            return [(row.rating, row.state) for row in db.scalars(select(Feedback))]

    assert team.owner.refusal("PUT", path, {"rating": "problem"})[0] == 404
    for bad in ({"snapshot": {}}, {"reasons": ["made up"]}, {"comment": "x" * 2001}):
        assert member.refusal("PUT", path, {"rating": "problem", **bad})[0] == 422
    member.put(path, rating="helpful")
    assert stored() == [("helpful", "closed")]
    own = member.put(path, rating="problem", reasons=["outdated", "outdated"], comment=" It is ten now. ")
    assert stored() == [("problem", "new")]
    assert member.get(f"turns/{turn['id']}")["feedback"] == own
    assert own.keys() == {"rating", "reasons", "comment", "updated_at"}

    [report] = cli.json("admin", "feedback")["feedback"]

    snapshot = report["snapshot"]
    assert (report["reasons"], report["comment"]) == (["outdated"], "It is ten now.")
    assert (snapshot["question"], snapshot["answer"], snapshot["model"]) == (
        QUESTION,
        turn["text"],
        "scripted",
    )
    assert [(cited["path"], cited["start_line"]) for cited in snapshot["citations"]] == [("hours.txt", 2)]
    assert list(snapshot["roots"]) == [team.source]
    assert not any(word in json.dumps(snapshot) for word in (LINE, "quokka", "tokens"))
    assert cli("admin", "triage", report["id"], "fixed").returncode == 0
    assert stored() == [("problem", "fixed")]
    member.delete(path)
    assert stored() == []


def test_the_overview_counts_thirty_days_of_one_organisation_without_content(server, team, model, turn):
    model.script(Http(400, {}), completion(call("no_answer")), model.stall)
    failed, old = team.member.ask(QUESTION), team.owner.ask(QUESTION)
    team.member.post("conversations", question=QUESTION)
    assert model.stalled.wait(60)
    with server.app.database.write() as db:
        db.execute(
            update(Attempt).filter_by(turn_id=old["id"]).values(created_at=now().replace(year=2000, day=1))
        )
    path, other = f"{team.owner.organisation}/overview", server.tenant("Other")

    overview = team.owner.get(path)

    assert overview["by_status"] == {"completed": 1, "failed": 1, "generating": 1}
    assert (overview["requests"], overview["success_rate"], overview["running"]) == (3, 0.5, 1)
    assert overview["failures"] == {failed["error"]["code"]: 1}
    assert overview["input_tokens"] >= 300
    assert 0 < overview["median_seconds"] <= overview["p95_seconds"]
    assert not re.search(r"library|Member|per_|src_|trn_", json.dumps(overview))
    assert not re.search(
        r"library|handbook|hours", json.dumps(team.owner.get(f"{team.owner.organisation}/audit"))
    )
    assert team.member.refusal("GET", path) == (403, "forbidden")
    assert other.get(f"{other.organisation}/overview")["requests"] == 0
