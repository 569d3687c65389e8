import io
import json
import zipfile
from datetime import timedelta

from sqlalchemy import func, select, update
from typer.testing import CliRunner

import quoth
from quoth.answers.conversations.retention import CONVERSATIONS_AT_ONCE, EXPIRY_BATCHES
from quoth.interfaces.cli import app as command
from quoth.knowledge.sources.work import ERASE
from quoth.platform.access.predicate import Actor
from quoth.platform.metering import credits
from quoth.platform.store.tables.base import Base, now
from quoth.platform.store.tables.conversations import Citation, Conversation
from quoth.platform.store.tables.metering import CreditAccount, ModelCall
from quoth.platform.store.tables.sources import Passage
from quoth.service.people.deletion import delete_person
from quoth.service.people.personal_data import RECORDS
from tests.support.model_server import answer, read
from tests.support.repository import files_holding
from tests.support.server import PASSWORD, Server, secret_of, wait_for

# Passing state that says nothing about its person.
NOT_EXPORTED = {
    "events.person_id",
    "jobs.person_id",
    "memory_counters.person_id",
    "installation.owner_id",
    "sources.credentials_by",
    "connections.credentials_by",
}
# These rows stay when their person goes.
OUTLIVE = {
    "verified_answers.keeper_id",
    "audit_events.actor_id",
    "model_calls.person_id",
    "wiki_versions.person_id",
    "sources.credentials_by",
    "connections.credentials_by",
}


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


def tables_holding(q, word):
    with q.app.database.read() as db:
        return {
            name
            for name, table in Base.metadata.tables.items()
            if word in repr(db.execute(select(table)).all())
        }


def test_every_table_that_refers_to_a_person_is_exported_and_deleted():
    columns = [column for table in Base.metadata.tables.values() for column in table.columns]
    references = {
        str(key.parent): key.ondelete
        for column in columns
        for key in column.foreign_keys
        if key.column.table.name == "people"
    }
    exported = {str(owner.property.columns[0]) for owner, _ in RECORDS} - {"people.id"}

    assert references.keys() - NOT_EXPORTED == exported
    assert references == {name: "SET NULL" if name in OUTLIVE else "CASCADE" for name in references}
    named_like_one = {
        str(c) for c in columns if c.name.endswith(("person_id", "owner_id", "actor_id", "author_id"))
    }
    assert named_like_one <= references.keys()


def test_git_credentials_go_with_the_person_who_gave_them(q, server, upstream):
    leaver = server.member("Leaver", "admin")
    base = server.owner.knowledge_base()
    theirs, kept = (
        person.source(base, kind="git", url=upstream, credentials={"token": "a-token"}, name=name)
        for name, person in (("theirs", leaver), ("kept", server.owner))
    )

    delete_person(q.app.database, leaver.id)

    assert [server.owner.get(f"sources/{s}")["settings"]["has_credentials"] for s in (theirs, kept)] == [
        False,
        True,
    ]


def test_a_person_takes_their_data_and_deletes_their_account(q, server, model, home):
    owner, browser = server.owner, server.browser()
    model.add_to(q, input_price="2", output_price="8")
    with q.app.database.write() as db:
        credits.grant(db, q.actor.organisation_id, 10**15)
    link = owner.post("invitations", email="zelda@example.com", role="admin")["url"]
    browser.enter("/invitation/accept", token=secret_of(link), name="Zelda", password=PASSWORD)
    mine = server.client(Actor(browser.id, q.actor.workspace_id, q.actor.organisation_id))
    [private] = [base["id"] for base in mine.get("knowledge-bases") if base["personal"]]
    team = owner.knowledge_base()
    diary = mine.source(private, {"notes/diary.md": "The xylophone is hidden.\n"})
    lent = mine.source(private, {"lent.md": "Lanterns are lent.\n"})
    mine.put(f"sources/{lent}/shared-into/{team}")
    revoked = owner.source(team, {"plan.md": "Quasars are planned.\n"})
    model.script(read("notes/diary.md"), answer("A xylophone. [R1]"), read("plan.md"), answer("Stars. [R1]"))
    turn = mine.ask("Where is the xylophone?", scope={"sources": [diary]})
    mine.ask("What is planned?", scope={"sources": [revoked]})
    mine.put(
        f"turns/{turn['id']}/feedback", rating="problem", reasons=["incorrect"], comment="Wrong xylophone."
    )
    share = owner.post("/shares/open", token=mine.share(turn))["id"]
    mine.post("memories", text="I play the xylophone.")
    owner.post("memories", text="Ocelots are mine.")
    owner.put(f"knowledge-bases/{team}/roles/person/{mine.id}", role="viewer")
    owner.delete(f"sources/{revoked}/readers/knowledge_base/{team}")

    export = zipfile.ZipFile(io.BytesIO(mine.request("GET", "/me/export").content))
    files = {name: export.read(name).decode() for name in export.namelist()}
    [exported] = json.loads(files[f"conversations/{turn['conversation_id']}.json"])["turns"]
    assert exported["answer"].startswith("A xylophone.") and exported["shared_at"]
    assert exported["citations"][0]["text"].startswith("The xylophone is hidden.")
    assert files[f"uploads/{diary}/notes/diary.md"] == "The xylophone is hidden.\n"
    assert "I play" in files["memories.json"] and "Wrong xylophone" in files["feedback.json"]
    assert len(json.loads(files["model_calls.json"])) == 4
    assert [
        word for word in ("Quasars", "Ocelots", "argon2", "hash") if word in "".join(files.values())
    ] == []

    model.script(model.stall)
    mine.post("conversations", question="One more xylophone?", scope={"sources": [diary]})
    assert model.stalled.wait(60)
    confirmed = {"email": " Zelda@example.com", "password": PASSWORD}
    assert mine.refusal("POST", "/me/deletion", confirmed)[0] == 403
    assert browser.refusal("POST", "/me/deletion", confirmed | {"email": "z@example.com"})[0] == 422
    assert browser.refusal("POST", "/me/deletion", confirmed | {"password": None})[1] == "wrong_password"
    owner.patch(f"{owner.organisation}/members/{mine.id}", role="admin")
    mine.patch(f"{owner.organisation}/members/{owner.id}", role="member")
    assert browser.refusal("POST", "/me/deletion", confirmed)[1] == "last_admin"
    mine.patch(f"{owner.organisation}/members/{owner.id}", role="admin")
    browser.post("/me/deletion", **confirmed)

    assert mine.refusal("GET", "/me")[0] == 401 and owner.refusal("GET", f"/shares/{share}")[0] == 404
    assert tables_holding(q, mine.id) == {"audit_events"}
    assert (
        tables_holding(q, "Zelda") == tables_holding(q, "zelda@") == tables_holding(q, "xylophone") == set()
    )
    wait_for(lambda: not (home / "sources" / diary).exists())
    q.app.runner.run_now(ERASE)
    assert files_holding(home, "xylophone") == files_holding(home, "zelda@") == []
    assert owner.found("Lanterns") == ["lent.md"] and [m.text for m in q.memory.list()] == [
        "Ocelots are mine."
    ]
    with q.app.database.read() as db:
        account = db.scalars(select(CreditAccount)).one()
        assert db.execute(select(func.count(), func.sum(ModelCall.charged))).one() == (5, account.settled)
        assert account.reserved == 0


def test_operators_export_and_delete_and_admins_remove_empty_workspaces(q, server, home, tmp_path):
    owner, tenant, leaver = server.owner, server.tenant("Tenant"), server.member("Leaver")
    owner.source(owner.knowledge_base(), {"pay.md": "Salaries are paid on the ninth day.\n"})
    assert "ninth" in leaver.ask("When are salaries paid?")["text"]
    owner.delete(f"members/{leaver.id}")

    assert run("admin", "export-person", "leaver@example.com", tmp_path / "leaver.zip").exit_code == 0
    export = zipfile.ZipFile(tmp_path / "leaver.zip")
    words = b"".join(map(export.read, export.namelist()))
    assert b"When are salaries paid?" in words and b"ninth" not in words
    assert "Add --yes" in str(run("admin", "delete-person", leaver.id).exception)
    assert "owner cannot" in str(run("admin", "delete-person", owner.id, "--yes").exception)
    assert run("admin", "delete-person", leaver.id, "--yes").exit_code == 0
    assert tables_holding(q, "When are") == set()

    workspaces = f"{tenant.organisation}/workspaces"
    spare = tenant.post(workspaces, name="Spare")["id"]
    tenant.source(tenant.knowledge_base(), {"t.md": "Tapirs swim in rivers.\n"})
    tenant.ask("Where do tapirs swim?")
    assert tenant.refusal("DELETE", f"{workspaces}/{tenant.actor.workspace_id}")[0] == 409
    tenant.delete(f"{workspaces}/{spare}")
    assert [workspace["name"] for workspace in tenant.get(workspaces)] == ["Tenant"]

    assert "stays" in str(run("admin", "delete-organisation", "My organisation", "--yes").exception)
    assert run("admin", "delete-organisation", "Tenant", "--yes").exit_code == 0
    assert tables_holding(q, "apirs") == set() and files_holding(home / "sources", "Tapirs") == []
    assert tenant.get("/me")["workspaces"] == [] and owner.found("Salaries") == ["pay.md"]


def test_idle_conversations_expire_in_batches_only_when_asked(q, home, repo, monkeypatch):
    q.add(repo)
    old, fresh = (q.ask("Within how many days are refunds accepted?").conversation_id for _ in range(2))
    place = {"workspace_id": q.actor.workspace_id, "owner_id": q.actor.person_id, "title": "Old"}
    with q.app.database.write() as db:
        db.add_all(Conversation(**place) for _ in range(CONVERSATIONS_AT_ONCE * EXPIRY_BATCHES + 2))
        db.flush()
        db.execute(
            update(Conversation).values(created_at=now() - timedelta(90), updated_at=now() - timedelta(31))
        )
    q.ask("How many items fit?", conversation=fresh)

    def left():
        return {conversation.id for conversation in q.conversations(1000)}

    quoth.open(home).close()
    assert old in left()
    monkeypatch.setenv("QUOTH_CONVERSATION_RETENTION_DAYS", "30")
    with quoth.open(home) as opened:
        assert len(left()) == 4
        with Server(opened):
            wait_for(lambda: left() == {fresh})
    with q.app.database.read() as db:
        assert db.scalar(select(func.count(Passage.id))) == db.scalar(select(func.count(Citation.id))) > 0
