"""Permissions that follow a host: how they change with it, and that nothing in Quoth widens them."""

import threading

import pytest
from sqlalchemy import select

import quoth
from quoth.platform.access.lookups import sources_for
from quoth.platform.store.tables.connections import Connection
from quoth.service.backup.restoring import restore
from quoth.service.backup.saving import save_to
from tests.support.hosts.mock import Refusal
from tests.support.mirroring import Mirror, let_minutes_pass, settle
from tests.support.model_server import answer
from tests.support.server import Server, wait_for

QUESTION = "What is the launch code?"
CODE_ONLY = {"discussions": False}


@pytest.fixture
def acme(gitlab, monkeypatch):
    """Ada and Bo read skunkworks, Guest reads only its issues, and anyone reads site. Returns the first two's team."""
    monkeypatch.setattr("quoth.lib.hosts.api.RETRY_SECONDS", 0)
    gitlab.add_organisation("acme", "public")
    gitlab.add_repository("acme/skunkworks", {"plan.md": "# Launch\n\nThe launch code is heron.\n"})
    gitlab.add_repository("acme/site", {"index.md": "Our mascot is a heron.\n"}, private=False)
    for login in ("ada", "bo", "guest"):
        gitlab.add_user(login)
    gitlab.add_team("acme", "guests", ["guest"], ["skunkworks"], parts=["issues"])
    return gitlab.add_team("acme", "devs", ["ada", "bo"], ["skunkworks"])


def names(person):
    return {source["name"] for source in person.get("sources")}


def test_access_follows_the_host_and_an_error_neither_widens_nor_erases(q, server, model, gitlab, acme):
    model.add_to(q)
    gitlab.add_issue("acme/skunkworks", "Rename the project", "Call it egret.")
    ada, bo, guest = map(server.member, ("Ada", "Bo", "Guest"))
    mirror = Mirror(server, gitlab, ada)
    for person, login in (ada, "ada"), (bo, "bo"), (guest, "guest"):
        mirror.link(person, login)
    assert ada.found("heron") == ["index.md", "plan.md"] and ada.found("egret")
    assert guest.found("heron") == ["index.md"] and guest.found("egret")
    assert server.owner.found("heron") == ["index.md"] and not server.owner.found("egret")
    cited = ada.ask(QUESTION, model="quotes")
    share = ada.share(cited)

    gitlab.remove_member(acme, "bo")
    let_minutes_pass(server, 5)
    assert bo.found("heron") == ["index.md"]

    # By webhook, with no time passing, and in the middle of an answer.
    gitlab.add_member(acme, "bo")
    hook = ada.post(f"{mirror.path}/webhook")
    gitlab.add_webhook("acme", hook["url"], hook["secret"])
    gitlab.add_collaborator("acme/site", "bo")
    settle(server)
    is_answering, may_go_on = threading.Event(), threading.Event()

    def reply_later(request):
        is_answering.set()
        may_go_on.wait(120)
        return answer("It is heron. [E1]")

    model.script(reply_later)
    turn = bo.post("conversations", question=QUESTION, model="scripted")
    assert is_answering.wait(120) and "launch code is heron" in model.requests[0].text
    gitlab.remove_member(acme, "bo")
    wait_for(lambda: "skunkworks" not in names(bo))
    may_go_on.set()
    stopped = bo.finished(turn)
    assert (stopped["error"]["code"], stopped["text"]) == ("access_revoked", "")

    # An addition that Quoth cannot hear of gives nothing, and what it had lapses only after the stated hour.
    gitlab.fail(503)
    gitlab.add_member(acme, "bo")
    let_minutes_pass(server, 55)
    assert "skunkworks" in names(ada) - names(bo)
    assert ada.get(f"{mirror.path}/permissions")["error"]["code"] == "host_failed"
    let_minutes_pass(server, 6)
    assert names(ada) == set() and ada.cited(cited)["reason"] == "forbidden"
    assert ada.refusal("POST", "conversations", {"question": QUESTION}) == (409, "host_access_lapsed")
    # As a proxy might: the host then answers as it would a stranger.
    gitlab.fail(None)
    gitlab.drops_credentials = True
    let_minutes_pass(server, 5)
    assert names(ada) == set()

    gitlab.drops_credentials, fetched = False, gitlab.fetches
    let_minutes_pass(server, 1)
    assert ada.cited(cited)["mode"] == "source" and bo.post("/shares/open", token=share)
    assert gitlab.fetches == fetched and ada.get(f"{mirror.path}/permissions")["error"] is None

    # One becomes private, and the host stops telling its readers.
    site = gitlab.repositories["acme/site"]
    site.visibility = "private"

    def keep_members_secret(request):
        if request.path.startswith(f"/projects/{site.id}/members"):
            raise Refusal(403)

    gitlab.on_request = keep_members_secret
    let_minutes_pass(server, 5)
    assert ada.found("heron") == ["plan.md"] and names(server.owner) == set()
    assert ada.get(f"{mirror.path}/permissions")["untold"] == 1
    gitlab.transfer("acme/skunkworks", "elsewhere/skunkworks")
    let_minutes_pass(server, 5)
    assert names(ada) == set()
    log = server.owner.request("GET", f"{server.owner.organisation}/audit").text
    assert f"followed {gitlab.url}: 0 added, " in log


def test_nothing_in_quoth_shows_what_the_host_would_not(server, gitlab, acme):
    manager, ada, guest = map(server.member, ("Manager", "Ada", "Guest"))
    mirror, admin = Mirror(server, gitlab, manager, choice=CODE_ONLY), server.owner
    base, source = f"knowledge-bases/{mirror.base}", f"sources/{mirror.source('skunkworks')}"
    mirror.link(ada, "ada")
    mirror.link(guest, "guest")
    manager.put(f"{base}/roles/person/{ada.id}", role="manager")
    manager.put(f"{base}/roles/person/{guest.id}", role="editor")

    # Ada manages it, and tries every way to give it to the others.
    manager.patch(base, allow_knowledge_qa_without_source_access=True)
    other = ada.knowledge_base()
    for path, body in (
        (f"readers/person/{guest.id}", None),
        (f"readers/knowledge_base/{mirror.base}", {"level": "ask"}),
        ("open-to-questions", {"open": True}),
        (f"shared-into/{other}", {}),
    ):
        assert ada.refusal("PUT", f"{source}/{path}", body) == (409, "follows_host")
    ada.put(f"{source}/shared-into/{other}", grant_access=False)
    ada.post(f"{source}/wiki")
    settle(server)
    assert "launch code is heron" in ada.request("POST", "wiki/search", {"query": "launch code"}).text
    share = {"token": ada.share(ada.ask(QUESTION, model="quotes"), audience="any_account")}

    for person in (manager, admin, guest):
        seen = [
            person.request("GET", path).text
            for path in (
                "sources",
                "wikis",
                "wiki/pages",
                "inbox",
                "connections",
                f"{base}/access",
                "/me/hand-over",
            )
        ]
        seen += [person.request("POST", "wiki/search", {"query": "launch"}).text, str(person.ask(QUESTION))]
        assert not any("skunk" in each or "code is heron" in each for each in seen), seen
        for method, path in (
            ("GET", source),
            ("GET", f"{source}/secrets"),
            ("DELETE", source),
            ("POST", f"{source}/sync"),
        ):
            assert person.refusal(method, path) == (404, "not_found")
        assert person.refusal("POST", "/shares/open", share) == (404, "not_found")
    assert "skunk" not in admin.request("GET", f"{admin.organisation}/audit").text

    # The Share dialog. Bo differs from Guest only in which account he has linked.
    bo = server.member("Bo")
    manager.put(f"{base}/roles/person/{bo.id}", role="editor")
    mirror.link(bo, "bo")
    reach = ada.get(f"{base}/access")
    assert {(each["follows_host"], each["would_gain"], each["askers"]) for each in reach} == {(True, 0, 0)}
    told = ada.get(f"{source}/access")
    assert (told["grants"], told["open_to_questions"]) == ([], False)
    assert (told["mirrored"]["host"], told["mirrored"]["accounts"], told["mirrored"]["is_confirmed"]) == (
        gitlab.url,
        3,
        True,
    )
    really = {each["person_id"]: (each["level"], each["by_host"]) for each in ada.get(f"{source}/people")}
    assert really == dict.fromkeys((ada.id, bo.id), ("read", "mirrored"))
    admin.patch(f"members/{ada.id}", role="admin")
    obstacles = {
        each["obstacle"]
        for person in (manager, guest)
        for each in ada.get(f"members/{person.id}/access")
        if each["level"] is None
    }
    assert obstacles == {"not_linked", "host_refuses"}

    # Only someone who may read it all can set the host's permissions aside.
    own_grants = "PUT", f"{mirror.path}/permissions", {"follows_host": False}
    assert manager.refusal(*own_grants) == admin.refusal(*own_grants) == (403, "host_refuses")
    # Nor just after widening the choice, while nobody knows who may read what it adds.
    with server.app.database.write() as db:
        db.scalars(select(Connection)).one().choice = {"discussions": True}
    assert ada.refusal(*own_grants) == (403, "host_refuses")
    with server.app.database.write() as db:
        db.scalars(select(Connection)).one().choice = CODE_ONLY
    # Nor with someone else's token, which would go on to bring repositories that she may not read.
    assert ada.refusal(*own_grants) == (403, "forbidden")
    ada.patch(mirror.path, credentials={"token": gitlab.token()})
    settle(server)
    ada.call(*own_grants)
    assert "heron" in guest.ask(QUESTION)["text"] and guest.post("/shares/open", **share)
    assert "Ada set acme to use Quoth’s own grants" in str(admin.get(f"{admin.organisation}/audit"))
    manager.put(f"{mirror.path}/permissions", follows_host=True)
    settle(server)
    assert "skunkworks" in names(bo) - names(guest) and ada.get(f"{source}/access")["grants"] == []


@pytest.mark.only_sqlite
def test_one_failing_repository_holds_up_no_removal_and_does_not_stay_public(server, gitlab, acme):
    ada, bo = server.member("Ada"), server.member("Bo")
    mirror, site = Mirror(server, gitlab, ada, choice=CODE_ONLY), gitlab.repositories["acme/site"]
    mirror.link(ada, "ada")
    mirror.link(bo, "bo")

    def fail_for(repository):
        def fail(request):
            if request.path.startswith(f"/projects/{repository.id}"):
                raise Refusal(500)

        gitlab.on_request = fail

    fail_for(site)
    let_minutes_pass(server, 5)
    gitlab.remove_member(acme, "bo")
    let_minutes_pass(server, 5)
    assert (names(ada), names(bo)) == ({"site", "skunkworks"}, {"site"})
    assert ada.get(f"{mirror.path}/permissions")["error"]["code"] == "host_failed"

    site.visibility = "private"
    let_minutes_pass(server, 5)
    assert (names(ada), names(bo)) == ({"skunkworks"}, set())


def test_a_choice_tells_another_manager_no_hidden_name(server, gitlab, acme):
    gitlab.add_repository("acme/takeover", {"bid.md": "Ten million.\n"})
    gitlab.add_user("stranger")
    giver, admin = server.member("Giver"), server.owner
    mirror = Mirror(server, gitlab, giver, choice=CODE_ONLY | {"exclude": ["acme/takeover", "tmp-*"]})
    shown, preview = admin.get(mirror.path)["choice"], f"{mirror.path}/preview"
    assert shown["exclude"] == ["tmp-*", "(hidden)"] and "takeover" not in str(admin.get("connections"))
    assert admin.post(preview, choice=shown)["found"] == 1

    guess = {"choice": shown | {"exclude": [*shown["exclude"], "sk*"]}}
    assert admin.refusal("POST", preview, guess) == admin.refusal("PATCH", mirror.path, guess)
    assert admin.refusal("POST", preview, guess) == (403, "forbidden")
    assert (
        admin.post(preview, **guess, credentials={"token": gitlab.token("stranger")})["sources_removed"] == 0
    )

    # Whoever sees all that is imported may narrow the choice, and the hidden names stay in it.
    mirror.link(admin, "ada")
    for name in ("acme/takeover", "acme/no-such"):
        named = {"choice": shown | {"exclude": ["tmp-*", name]}}
        assert admin.refusal("POST", preview, named) == (403, "forbidden")
    admin.patch(mirror.path, **guess)
    assert giver.get(mirror.path)["choice"]["exclude"] == ["tmp-*", "sk*", "acme/takeover"]

    # Nor does giving it a token that cannot see them show the names, before the next listing or after.
    changed = admin.patch(mirror.path, credentials={"token": gitlab.token("stranger")})
    settle(server)
    assert changed["choice"] == admin.get(mirror.path)["choice"]
    assert changed["choice"]["exclude"] == ["tmp-*", "sk*", "(hidden)"]


@pytest.mark.only_sqlite
def test_the_owner_reads_what_their_token_sees_and_a_restore_trusts_no_old_grant(q, gitlab, acme, tmp_path):
    connection = q.connect("gitlab", gitlab.url, "acme", token=gitlab.token(), kb="Code", discussions=False)
    assert {hit.source for hit in q.search("heron")} == {"site", "skunkworks"}

    with Server(q) as server:
        colleague = server.member("Colleague", "admin")
        settle(server)
        assert names(colleague) == {"site"} and server.owner.get("/me/linked-accounts") == []
        save_to(q.app, tmp_path / "backup.tar.gz")
        gitlab.fail(503)
        let_minutes_pass(server, 24 * 60)
        assert (names(server.owner), names(colleague)) == ({"site", "skunkworks"}, set())

    gitlab.fail(None)
    gitlab.transfer("acme/skunkworks", "elsewhere/skunkworks")
    q.sync_connection(connection.name)
    assert {hit.source for hit in q.search("heron")} == {"site"}
    assert {source.name for source in q.sources()} == {"site", "skunkworks"}

    with (tmp_path / "backup.tar.gz").open("rb") as backup:
        restore(backup, tmp_path / "restored")
    with quoth.open(tmp_path / "restored") as restored, restored.app.database.read() as db:
        assert [len(sources_for(db, each, "read")) for each in (restored.actor, colleague.actor)] == [2, 0]
