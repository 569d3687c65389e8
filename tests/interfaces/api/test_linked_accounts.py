"""Linking an account at a connected host, and what people are told until they have."""

import io
import json
import zipfile
from urllib.parse import parse_qsl, urlsplit

import pytest

from quoth.platform.identity.accounts import issue_password_link
from quoth.platform.store.tables.connections import Connection
from tests.support.mirroring import ACCOUNTS, Mirror, let_minutes_pass
from tests.support.server import PASSWORD
from tests.support.sign_on_provider import Provider

FINISH = f"{ACCOUNTS}/finish"
CODE_ONLY = {"discussions": False}


@pytest.fixture
def mirror(server, github):
    github.add_organisation("acme")
    github.add_repository("acme/skunkworks", {"plan.md": "The launch code is heron.\n"})
    for login in ("ada", "bo"):
        github.add_user(login)
    github.add_team("acme", "devs", ["ada"], ["skunkworks"])
    return Mirror(server, github, server.member("Manager"), choice=CODE_ONLY)


def test_only_signing_in_at_the_host_links_an_account_and_it_is_one_persons(server, mirror, github):
    # Her name and address are those of the account at the host.
    ada, bo = server.member("ada"), server.member("Bo")
    browser, question = mirror.browser(ada), {"question": "What is the launch code?"}
    agent = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "ask", "arguments": question},
    }
    chat = {"model": "quoth", "messages": [{"role": "user", "content": question["question"]}]}
    told = [
        ada.request("POST", "conversations", question).text,
        ada.http.post(f"{server.url}/mcp", json=agent).text,
        ada.http.post(f"{server.url}/v1/chat/completions", json=chat).text,
        ada.request("POST", "search", {"query": "heron", "sources": ["other"]}).text,
    ]
    assert all(github.url in each and "Account page" in each and "skunk" not in each for each in told), told
    assert (
        ada.get("sources") == [] and ada.refusal("POST", f"{ACCOUNTS}/start", {"host": github.url})[0] == 403
    )
    ada.source(ada.knowledge_base(private=True), {"hours.txt": "We close at nine.\n"})
    assert ada.ask(**question)["warnings"] == ["account_not_linked"]
    assert server.tenant("Outsider").get(ACCOUNTS) == []

    # A reply counts only with the cookie, the sign-in and the host that it was started with.
    reply, elsewhere = mirror.reply(browser, "ada"), mirror.browser(bo)
    mirror.reply(elsewhere, "bo")
    assert elsewhere.refusal("POST", FINISH, reply) == (403, "linking_expired")
    assert elsewhere.refusal("POST", FINISH, mirror.reply(elsewhere, "bo") | {"code": reply["code"]}) == (
        403,
        "link_failed",
    )
    reply = mirror.reply(browser, "ada")
    elsewhere.http.cookies.delete("quoth-linking")
    elsewhere.http.cookies.set("quoth-linking", browser.http.cookies["quoth-linking"])
    assert elsewhere.refusal("POST", FINISH, reply) == (403, "linking_expired")
    assert browser.refusal("POST", FINISH, reply | {"host_name": "git.example.com"}) == (
        403,
        "linking_expired",
    )

    asked_before = len(github.requests)
    assert browser.post(FINISH, **reply) == {"host": github.url, "login": "ada"}
    assert ada.found("heron") == ["plan.md"] and [path for path, _ in github.requests[asked_before:]] == [
        "/user"
    ]
    assert browser.refusal("POST", FINISH, reply) == (403, "linking_expired")
    second = mirror.browser(bo)
    assert second.refusal("POST", FINISH, mirror.reply(second, "ada")) == (409, "account_taken")
    assert bo.found("heron") == []

    exported = zipfile.ZipFile(io.BytesIO(ada.request("GET", "/me/export").content))
    [record] = json.loads(exported.read("linked_accounts.json"))
    assert (record["host"], record["account_id"]) == (github.url, str(github.users["ada"]["id"]))
    ada.delete(ACCOUNTS, host=github.url)
    assert ada.found("heron") == [] and ada.get(ACCOUNTS)[0]["linked_at"] is None

    # An admin who uses someone's password link does not get their repositories.
    mirror.link(bo, "ada")
    assert bo.found("heron") == ["plan.md"]
    with server.app.database.write() as db:
        token = issue_password_link(db, bo.id)
    server.browser().enter("/password-link/use", token=token, password=PASSWORD)
    assert server.client(bo.actor).found("heron") == []

    # Erasing a person frees their account at the host.
    mirror.link(ada, "ada")
    browser.post("/me/deletion", email="ada@example.com")
    assert mirror.link(mirror.manager, "ada")["login"] == "ada"

    # Inheriting the knowledge base and its connection gives none of its repositories.
    manager, heir = mirror.manager, server.client(bo.actor)
    manager.put(f"knowledge-bases/{mirror.base}/roles/person/{bo.id}", role="viewer")
    manager.patch(f"knowledge-bases/{mirror.base}", private=True)
    mirror.browser(manager).post("/me/deletion", email="manager@example.com", heir=bo.id)
    assert len(heir.get("connections")) == 1 and heir.get("sources") == []

    log = server.owner.request("GET", f"{server.owner.organisation}/audit").text
    assert f"Bo linked their account at {github.url}." in log
    assert f"The account of Bo at {github.url} was unlinked." in log


@pytest.mark.only_sqlite
def test_a_members_own_application_vouches_for_nobody_beside_an_older_one(server, mirror, github):
    bo = server.member("Bo")
    his = Mirror(server, github, bo, choice=CODE_ONLY | {"include": ["none-*"]})
    older = mirror.manager.get(f"{mirror.path}/permissions")["oauth_client_id"]
    mirror.manager.delete(f"{mirror.path}/oauth-app")
    reply = his.reply(browser := his.browser(bo), "ada")
    mirror.manager.put(f"{mirror.path}/oauth-app", client_id=older, client_secret="secret")

    assert browser.refusal("POST", FINISH, reply) == (403, "linking_expired")


def test_signing_on_links_the_account_only_if_the_provider_is_the_connected_host(server_with):
    def sign_on(subject):
        provider.person = {"sub": subject, "email": f"user{subject}@example.com", "email_verified": True}
        browser = server.browser()
        back = provider.authorise(browser.post("/sign-on/start")["url"])
        browser.enter("/sign-on/finish", **dict(parse_qsl(urlsplit(back).query)))
        return browser

    def connect(url):
        """With no credentials, so nothing is asked of it."""
        base = server.owner.knowledge_base()
        with server.app.database.write() as db:
            db.add(
                Connection(
                    knowledge_base_id=base, name=base, kind="gitea", url=url, organisation="acme", choice={}
                )
            )
        let_minutes_pass(server, 0)

    def linked(browser):
        return {each["host"]: each["linked_at"] is not None for each in browser.get(ACCOUNTS)}

    with Provider() as provider:
        server, other = server_with(**provider.settings, oidc_domains="example.com"), f"{provider.url}/other"
        connect(other)
        early = sign_on("1")
        assert linked(early) == {other: False}

        connect(provider.url)
        assert linked(early) == linked(sign_on("2")) == {other: False, provider.url: True}
        early.delete(ACCOUNTS, host=provider.url)
        assert [each["way"] for each in early.get(ACCOUNTS)] == ["sign_on", None]
