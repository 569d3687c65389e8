"""Single sign-on, against a provider on loopback."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc.jwk import ECKey
from sqlalchemy import update

from quoth.base.errors import Forbidden
from quoth.base.settings import Settings
from quoth.platform.identity.accounts import issue_password_link
from quoth.platform.identity.claims import identity_from
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import SignOn
from quoth.platform.store.tables.tenancy import GroupMember
from tests.support.scim import Scim
from tests.support.server import PASSWORD, secret_of
from tests.support.sign_on_provider import Provider

FINISH = "/sign-on/finish"
ADA = {"sub": "1", "email": "Ada@Example.com", "email_verified": True, "name": "Ada"}


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def server(server_with, provider):
    groups = '{"eng": "Engineers", "sre": "Engineers", "hr": "People"}'
    return server_with(**provider.settings, oidc_domains="@Example.com, example.org", oidc_groups=groups)


@pytest.fixture
def reply(provider):
    """What the provider sends back to a browser that starts signing on."""

    def start(browser, **claims):
        provider.person = ADA | claims
        return dict(parse_qsl(urlsplit(provider.authorise(browser.post("/sign-on/start")["url"])).query))

    return start


def test_a_newcomer_joins_and_only_mapped_groups_follow_the_provider(server, provider, reply):
    owner, ada = server.owner, server.browser()

    def groups_after(**claims):
        me = ada.enter(FINISH, **reply(ada, **claims))
        return me, [group["name"] for group in owner.get("groups") if me["id"] in group["member_ids"]]

    first, groups = groups_after(groups=["sre", "hr", "Chess"])
    assert (first["email"], first["name"], groups) == ("ada@example.com", "Ada", ["Engineers", "People"])
    assert [(w["id"], w["role"]) for w in first["workspaces"]] == [(owner.actor.workspace_id, "member")]
    assert provider.asked[0]["redirect_uri"] == f"http://localhost:{server.port}/sign-on"
    owner.put(f"groups/{owner.post('groups', name='Chess')['id']}/members/{ada.id}")
    [people] = [group["id"] for group in owner.get("groups") if group["name"] == "People"]
    owner.patch(f"groups/{people}", name="Renamed")

    again, groups = groups_after(groups="eng", email="lovelace@example.org")
    assert (again["id"], again["email"], groups) == (
        first["id"],
        "lovelace@example.org",
        ["Chess", "Engineers"],
    )
    provider.userinfo = {"groups": ["hr"]}
    assert groups_after()[1] == ["Chess", "Renamed"]
    provider.userinfo = {}
    assert groups_after()[1] == ["Chess"]

    owner.delete(f"members/{ada.id}")
    removed, groups = groups_after(groups=["eng"])
    assert (removed["workspaces"], groups) == ([], [])
    owner.patch(f"{owner.organisation}/members/{ada.id}", active=False)
    for subject in ("1", "2"):
        assert ada.refusal("POST", FINISH, reply(ada, sub=subject)) == (403, "account_deactivated")


def test_what_the_provider_does_not_vouch_for_lets_nobody_in(server, provider, reply):
    browser = server.browser()

    def refusal(**claims):
        return browser.refusal("POST", FINISH, reply(browser, **claims))[1]

    for claims in ({"nonce": "old"}, {"aud": "another"}, {"iss": "https://other.example"}, {"exp": 1}):
        assert refusal(**claims) == "sign_on_failed", claims
    for claims in ({"email_verified": False}, {"email_verified": "false"}, {"email": None}):
        assert refusal(**claims) == "email_unverified", claims
    for email in ("ada@example.com.other.example", "ada@sub.example.com", "ada@notexample.com"):
        assert refusal(email=email) == "domain_not_allowed"
    provider.userinfo = {"email_verified": True}
    assert refusal(email_verified=False) == "email_unverified"
    provider.userinfo = {"sub": "someone else", "groups": ["eng"]}
    assert refusal() == "sign_on_failed"
    provider.userinfo, provider.signing_key = {}, ECKey.generate_key("P-256")
    assert refusal() == "sign_on_failed"
    provider.signing_key = provider.key
    assert refusal(_claim_names={"groups": "src1"}) == "groups_left_out"
    begun, provider.issuer = reply(browser), "https://other.example"
    assert browser.refusal("POST", FINISH, begun)[1] == "sign_on_failed"
    provider.issuer = provider.url
    assert len(server.owner.get("members")) == 1

    # A reply is good only in the browser that asked for it, and only once.
    mine, other = reply(browser), server.browser()
    assert other.refusal("POST", FINISH, mine)[1] == "sign_on_expired"
    theirs = reply(other)
    assert other.refusal("POST", FINISH, mine)[1] == "sign_on_expired"
    assert browser.refusal("POST", FINISH, mine | {"code": theirs["code"]})[1] == "sign_on_failed"
    browser.enter(FINISH, **mine)
    assert browser.refusal("POST", FINISH, mine)[1] == "sign_on_expired"
    provider.__exit__()
    assert browser.refusal("POST", "/sign-on/start")[1] == "sign_on_unreachable"


def test_an_address_alone_opens_no_existing_account(server, reply):
    ada, stranger = server.browser(), server.browser()
    link = server.owner.post("invitations", email="ada@example.com")["url"]
    account = ada.enter("/invitation/accept", token=secret_of(link), name="Ada", password=PASSWORD)["id"]
    token = {"Authorization": f"Bearer {ada.post('/me/tokens', name='t')['token']}"}

    assert stranger.refusal("POST", FINISH, reply(stranger)) == (409, "account_exists")
    assert stranger.refusal("POST", FINISH, reply(stranger), headers=token) == (409, "account_exists")
    assert ada.refusal("POST", FINISH, reply(ada, email="bo@example.com"))[1] == "sign_on_mismatch"
    replaced = {"Cookie": f"quoth={ada.http.cookies['quoth']}"}
    ada.enter(FINISH, **reply(ada))

    assert stranger.refusal("GET", "/me", headers=replaced)[0] == 401
    assert ada.get("/me/sign-in-methods") == {"password": True, "sign_on": True}
    # The address has passed to someone else at the provider.
    assert stranger.refusal("POST", FINISH, reply(stranger, sub="2")) == (409, "account_exists")
    assert stranger.enter(FINISH, **reply(stranger))["id"] == account
    ada.enter(FINISH, **reply(ada, sub="2"))
    assert stranger.refusal("GET", "/me")[0] == 401
    audited = server.owner.get(f"/organisations/{server.owner.actor.organisation_id}/audit")
    assert [entry["actor_id"] for entry in audited if entry["action"] == "sign_on_connected"] == [account] * 2


def test_a_password_reset_leaves_an_intruder_no_way_in(server, provider, reply):
    intruder, ada = server.browser(), server.browser()
    account = intruder.enter(FINISH, **reply(intruder))["id"]
    token = {"Authorization": f"Bearer {intruder.post('/me/tokens', name='t')['token']}"}
    with server.app.database.write() as db:
        link = issue_password_link(db, account)

    provider.meanwhile = lambda: ada.enter("/password-link/use", token=link, password=PASSWORD)
    assert intruder.refusal("POST", FINISH, reply(intruder)) == (401, "unauthenticated")
    provider.meanwhile = lambda: None

    assert intruder.refusal("GET", "/me", headers=token)[0] == 401
    assert intruder.refusal("POST", FINISH, reply(intruder)) == (409, "account_exists")
    assert ada.get("/me/sign-in-methods") == {"password": True, "sign_on": False}


def test_a_private_google_account_with_a_company_address_is_refused():
    settings, claims = Settings(oidc_domains=["example.com"]), ADA | {"iss": "https://accounts.google.com"}

    assert identity_from(settings, [claims | {"hd": "example.com"}]).email == "ada@example.com"
    with pytest.raises(Forbidden, match="may not sign in"):
        identity_from(settings, [claims])


def test_an_operator_can_trust_their_provider_for_named_domains():
    def email(claims, **settings):
        stated = ADA | {"iss": "https://login.example.com", "email_verified": False} | claims
        try:
            return identity_from(Settings(oidc_domains=["*"], **settings), [stated]).email
        except Forbidden:
            return None

    trusted, entra = {"oidc_trusted_domains": ["Example.com"]}, {"oidc_verified_claim": "xms_edov"}
    assert email({}) is None and email({}, **trusted) == "ada@example.com"
    for address in ("ada@example.org", "ada@sub.example.com", "ada@example.org@example.com"):
        assert email({"email": address}, **trusted) is None
    assert [bool(email({"xms_edov": word}, **entra)) for word in ("1", "True", "0", None)] == [
        True,
        True,
        False,
        False,
    ]
    with pytest.raises(ValueError, match="name each domain"):
        Settings(oidc_trusted_domains=["*"])


def let_days_pass(server, days, tables=(SignOn, GroupMember)):
    with server.app.database.write() as db:
        for table in tables:
            is_due = table.lapses_at <= now() + timedelta(days=days)
            db.execute(update(table).where(is_due).values(lapses_at=now()))


def test_tokens_and_mapped_groups_lapse_unless_a_sign_on_or_scim_vouches_for_them(server, reply):
    owner, browser = server.owner, server.browser()
    browser.enter(FINISH, **reply(browser, groups=["eng", "hr"]))
    ada = server.client(owner.actor)
    ada.http.headers["Authorization"] = f"Bearer {browser.post('/me/tokens', name='t')['token']}"
    groups = {group["name"]: group["id"] for group in owner.get("groups")}
    granted, denied = owner.knowledge_base(private=True), owner.knowledge_base()
    owner.put(f"knowledge-bases/{granted}/roles/group/{groups['Engineers']}", role="viewer")
    owner.put(f"knowledge-bases/{denied}/roles/group/{groups['People']}", role="none")

    def reach(client):
        return {base["id"] for base in client.get(owner.url("knowledge-bases"))} & {granted, denied}

    let_days_pass(server, 13)
    assert reach(ada) == {granted}
    let_days_pass(server, 14, [GroupMember])
    # The group that gave is gone, and the one that denied still does.
    assert reach(browser) == set()
    assert [group["lapsed_ids"] for group in owner.get("groups")] == [[browser.id]] * 2
    let_days_pass(server, 14)
    assert ada.refusal("GET", "/me") == (401, "sign_on_lapsed")
    assert ada.http.get(f"{server.url}/v1/models").status_code == 401
    browser.enter(FINISH, **reply(browser, groups=["eng", "hr"]))
    assert reach(ada) == {granted}

    scim = Scim(server, owner)
    scim.add_user("ada@example.com")
    let_days_pass(server, 14)
    assert reach(ada) == set()
    scim.add_group("Engineers", browser.id)
    browser.enter(FINISH, **reply(browser, groups=["hr"]))
    let_days_pass(server, 14)
    assert reach(ada) == {granted}
    owner.delete(f"{owner.organisation}/directory")
    assert ada.refusal("GET", "/me") == (401, "sign_on_lapsed")


def test_a_password_and_its_sign_ins_pause_with_the_sign_on(server, reply):
    ada, laptop = server.browser(), server.browser()
    link = server.owner.post("invitations", email="ada@example.com")["url"]
    account = ada.enter("/invitation/accept", token=secret_of(link), name="Ada", password=PASSWORD)["id"]
    ada.enter(FINISH, **reply(ada))
    typed = {"email": "ada@example.com", "password": PASSWORD}
    laptop.enter("/sign-in", **typed)

    let_days_pass(server, 14)

    assert laptop.refusal("GET", "/me")[0] == 401
    assert laptop.refusal("POST", "/sign-in", typed) == (403, "password_paused")
    assert laptop.refusal("POST", "/sign-in", typed | {"password": "a guess"})[1] == "wrong_password"
    ada.enter(FINISH, **reply(ada))
    assert laptop.enter("/sign-in", **typed)["id"] == account

    let_days_pass(server, 14)
    with server.app.database.write() as db:
        link = issue_password_link(db, account)
    laptop.enter("/password-link/use", token=link, password=PASSWORD)
    assert laptop.get("/me/sign-in-methods") == {"password": True, "sign_on": False}


def test_a_first_sign_on_opens_only_what_the_organisations_own_directory_made(server, reply):
    ours, theirs, browser = (
        Scim(server, server.owner),
        Scim(server, server.tenant("Tenant")),
        server.browser(),
    )
    ada = ours.add_user("ada@example.com")
    theirs.add_user("bo@example.com")

    assert (
        browser.refusal("POST", FINISH, reply(browser, sub="2", email="bo@example.com"))[1]
        == "account_exists"
    )
    assert browser.enter(FINISH, **reply(browser))["id"] == ada
    namesake = server.browser()
    assert namesake.refusal("POST", FINISH, reply(namesake, sub="3"))[1] == "account_exists"
