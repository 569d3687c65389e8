"""Shared answers, feedback and the overview: all that leaves a conversation."""

import json
import re

import pytest
from sqlalchemy import delete, select, update

from quoth.platform.access.tenancy import join_workspace
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt
from quoth.platform.store.tables.sharing import Feedback, Share, ShareRecipient
from quoth.platform.store.tables.tenancy import AuditEvent, Person, Workspace
from tests.support.model_server import Http, answer, call, completion, read
from tests.support.repository import files_holding
from tests.support.server import secret_of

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
    created = member.request(
        "POST",
        f"turns/{turn['id']}/share",
        {"audience": "any_account"},
        headers={"Host": "elsewhere.example"},
    )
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

    fresh = member.share(turn, audience="any_account")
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
        team.member.share(turn, audience="any_account"),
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
    assert outsider.refusal("GET", evidence) == (404, "not_found")


def test_a_share_is_for_its_organisation_and_lasts_as_long_as_its_sharers_access(server, team, turn):
    owner, member, outsider, colleague = (
        team.owner,
        team.member,
        server.tenant("Outsider"),
        server.member("Colleague"),
    )
    sharing, role = f"turns/{turn['id']}/share", f"knowledge-bases/{team.base}/roles/person/{member.id}"
    token = secret_of(member.call("POST", sharing)["url"])
    share = colleague.post("/shares/open", token=token)["id"]

    def has(reader):
        """Whether every way to the answer is open. They all agree."""
        paths = (f"/shares/{share}", f"/shares/{share}/evidence/1")
        [is_open] = {bool(reader.get("/shares")), *(reader.request("GET", path).is_success for path in paths)}
        return is_open

    assert outsider.refusal("POST", "/shares/open", {"token": token}) == (404, "not_found")
    outsider.post("/shares/open", token=member.share(turn, audience="any_account"))
    assert has(outsider)
    token = member.share(turn)
    assert (has(outsider), has(colleague)) == (False, True)

    owner.put(role, role="none")
    assert not has(colleague) and not member.get("/me/shares")[0]["is_open"]
    assert owner.refusal("POST", "/shares/open", {"token": token}) == (404, "not_found")
    assert member.refusal("POST", sharing) == (403, "share_sources_closed")
    owner.delete(role)
    assert has(colleague)

    # Someone who moves to another organisation loses what was for this one.
    with server.app.database.write() as db:
        join_workspace(db, colleague.id, db.get_one(Workspace, outsider.actor.workspace_id))
    owner.delete(f"{owner.organisation}/members/{colleague.id}")
    assert not has(colleague)

    owner.post("/shares/open", token=token)
    owner.delete(f"sources/{team.source}")
    assert not has(owner) and member.refusal("POST", sharing) == (403, "share_sources_closed")


def test_sharers_and_admins_end_shares_and_so_does_leaving(server, team):
    owner, outsider = team.owner, server.tenant("Outsider")
    names = ("Tidy", "Overruled", "Removed", "Deactivated")
    tidy, overruled, removed, deactivated = people = [server.member(name) for name in names]
    tokens = [each.share(each.ask(QUESTION, model="quotes"), audience="any_account") for each in people]
    ids = [outsider.post("/shares/open", token=token)["id"] for token in tokens]
    listing = f"{owner.organisation}/shares"

    [own], listed = tidy.get("/me/shares"), owner.get(listing)

    assert (own["id"], own["question"], own["opened_by"], own["is_open"]) == (ids[0], QUESTION, 1, True)
    assert [(share["id"], share["owner_name"]) for share in listed] == [*zip(ids, names, strict=True)][::-1]
    assert not re.search("library|nine|con_|trn_", json.dumps(listed))
    assert outsider.get(f"{outsider.organisation}/shares") == []
    assert tidy.refusal("GET", listing)[0] == tidy.refusal("DELETE", f"{listing}/{ids[1]}")[0] == 403
    assert tidy.refusal("DELETE", f"/me/shares/{ids[1]}")[0] == 404

    tidy.delete(f"/me/shares/{ids[0]}")
    owner.delete(f"{listing}/{ids[1]}")
    owner.delete(f"members/{removed.id}")
    with server.app.database.write() as db:
        join_workspace(db, removed.id, db.get_one(Workspace, owner.actor.workspace_id))
    for active in (False, True):
        owner.patch(f"{owner.organisation}/members/{deactivated.id}", active=active)

    assert outsider.get("/shares") == owner.get(listing) == overruled.get("/me/shares") == []
    assert {outsider.refusal("POST", "/shares/open", {"token": token})[0] for token in tokens} == {404}
    with server.app.database.read() as db:
        ended = db.scalars(select(AuditEvent.detail).filter_by(action="share_ended"))
        assert {detail["share"] for detail in ended} == set(ids)


def test_only_a_completed_answer_is_shared_and_a_retry_is_another_answer(server, team, model):
    member, reader = team.member, server.member("Reader")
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
    earlier = member.share(warned)
    shared = reader.post("/shares/open", token=earlier)
    assert "quoth-citation:" not in shared["question"]
    member.finished(member.post(f"turns/{warned['id']}/retry"))
    assert reader.get(f"/shares/{shared['id']}")["text"].startswith("Warned.")
    later = team.owner.post("/shares/open", token=member.share(warned))
    assert (
        later["text"].startswith("Second thoughts.")
        and reader.refusal("GET", f"/shares/{later['id']}")[0] == 404
    )
    assert reader.get(f"/shares/{shared['id']}")["text"].startswith("Warned.")
    assert team.owner.refusal("POST", "/shares/open", {"token": earlier})[0] == 404
    member.delete(f"turns/{warned['id']}/share")
    assert reader.get("/shares") == team.owner.get("/shares") == []


def test_the_list_is_the_recipients_latest_twenty_and_deletion_cascades(server, team):
    member, reader = team.member, server.member("Reader")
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
    assert not re.search(r"library|hours", json.dumps(team.owner.get(f"{team.owner.organisation}/audit")))
    assert team.member.refusal("GET", path) == (403, "forbidden")
    assert other.get(f"{other.organisation}/overview")["requests"] == 0
