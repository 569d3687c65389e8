"""How operators get in, stay in and are shut out."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest

from quoth.base.errors import Unavailable
from quoth.platform.identity.passkeys import RelyingParty
from tests.support.operators import PRESENT, Authenticator, invitation, let_pass, operator, register, sign_in
from tests.support.server import secret_of

REFUSED, SPENT = (403, "passkey_refused"), (404, "challenge_spent")
A_CHANGE = ("POST", "/admin/hosts", {"host": "git.example.com"})


def is_in(browser):
    return browser.request("GET", "/admin/me").is_success


def race(requests):
    """Sends them at once. Returns the replies that succeeded."""
    barrier = Barrier(len(requests))

    def send(request):
        barrier.wait()
        return request[0].request(*request[1:])

    with ThreadPoolExecutor(len(requests)) as pool:
        replies = list(pool.map(send, requests))
    assert all(reply.status_code < 500 for reply in replies)
    return [reply for reply in replies if reply.is_success]


def test_races_have_one_winner(server):
    token, origin = secret_of(invitation(server, "Ada")), f"http://localhost:{server.port}"
    browsers = [server.browser() for _ in range(6)]

    [started] = race([(b, "POST", "/admin/registration/start", {"token": token}) for b in browsers])
    for browser in browsers:
        browser.key = Authenticator(origin)
    answers = [
        (b, "POST", "/admin/registration/finish", b.key.create(started.json(), count=0)) for b in browsers
    ]
    assert len(race(answers)) == 1
    [ada] = filter(is_in, browsers)

    # Synced passkeys count nothing, so only the challenge stands in a replay's way.
    answer = ada.key.get(ada.post("/admin/sign-in/start"), count=0)
    assert len(race([(b, "POST", "/admin/sign-in/finish", answer) for b in browsers])) == 1

    sign_in(ada, ada.key)
    bo = operator(server, "Bo")
    ousting = [(a, "PATCH", f"/admin/operators/{b.id}", {"active": False}) for a, b in ((ada, bo), (bo, ada))]
    assert len(race(ousting)) == 1 and is_in(ada) != is_in(bo)


def test_a_wrong_answer_is_refused_and_spends_its_challenge(server):
    ada, plain, finish = operator(server, "Ada"), server.browser(), "/admin/sign-in/finish"
    faults = [{"origin": server.url}, {"rp_id": "example.com"}, {"flags": PRESENT}, {"challenge": "AAAA"}]
    for number, fault in enumerate(faults):
        ceremony = plain.post(
            "/admin/registration/start", token=secret_of(invitation(server, f"No {number}"))
        )
        answer = Authenticator(ada.key.origin).create(ceremony, **fault)
        assert plain.refusal("POST", "/admin/registration/finish", answer) == REFUSED, fault
    sign_in(ada, ada.key)
    for fault in (*faults, {"count": ada.key.count}, {"count": 0}):
        ceremony = plain.post("/admin/sign-in/start")
        assert plain.refusal("POST", finish, ada.key.get(ceremony, **fault)) == REFUSED, fault
        assert plain.refusal("POST", finish, ada.key.get(ceremony)) == SPENT
    for damage in (
        {"signature": "AAAA"},
        {"userHandle": "AAAA"},
        {"userHandle": None},
        {"authenticatorData": "é"},
        {"signature": 1},
    ):
        answer = ada.key.get(plain.post("/admin/sign-in/start"))
        answer["credential"]["response"] |= damage
        assert plain.refusal("POST", finish, answer) == REFUSED, damage
    assert not is_in(plain)

    # A step-up takes this operator's passkey, and this sign-in's challenge.
    bo, elsewhere, finish = (
        operator(server, "Bo"),
        sign_in(server.browser(), ada.key),
        "/admin/step-up/finish",
    )
    assert ada.refusal("POST", finish, bo.key.get(ada.post("/admin/step-up/start"))) == REFUSED
    assert ada.refusal("POST", finish, ada.key.get(elsewhere.post("/admin/step-up/start"))) == SPENT
    assert ada.refusal("POST", finish, ada.key.get(ada.post("/admin/sign-in/start"))) == SPENT


def test_time_limits(server):
    def after(minutes):
        let_pass(server, timedelta(minutes=minutes))

    ada, token = operator(server, "Ada"), {"token": secret_of(invitation(server, "Bo"))}
    ceremony = ada.post("/admin/step-up/start")
    after(4)
    ada.call(*A_CHANGE)
    after(1)
    assert ada.refusal(*A_CHANGE) == (403, "passkey_needed")
    assert ada.refusal("POST", "/admin/step-up/finish", ada.key.get(ceremony)) == SPENT
    ada.post("/admin/step-up/finish", **ada.key.get(ada.post("/admin/step-up/start")))
    ada.call(*A_CHANGE)
    after(24)
    assert ada.call("POST", "/admin/invitation/inspect", token)["name"] == "Bo"
    after(1)
    assert ada.refusal("POST", "/admin/registration/start", token)[0] == 404

    idle = sign_in(server.browser(), ada.key)
    minutes_in = 30
    while is_in(ada):
        after(25)
        minutes_in += 25
    assert minutes_in == 8 * 60
    sign_in(idle, ada.key)
    after(30)
    assert not is_in(idle)


def test_disabling_and_recovery_revive_nothing(server):
    root, ada, plain = operator(server, "Root"), operator(server, "Ada"), server.browser()
    path = f"/admin/operators/{ada.id}"
    waiting, begun = (secret_of(ada.post("/admin/operators", name=n, role="admin")["url"]) for n in "XY")
    begun = Authenticator(ada.key.origin).create(plain.post("/admin/registration/start", token=begun))

    root.patch(path, active=False)
    assert (
        plain.refusal("POST", "/admin/sign-in/finish", ada.key.get(plain.post("/admin/sign-in/start")))
        == REFUSED
    )
    root.patch(path, active=True)
    assert not is_in(ada)
    assert plain.refusal("POST", "/admin/registration/start", {"token": waiting})[0] == 404
    assert plain.refusal("POST", "/admin/registration/finish", begun) == SPENT

    sign_in(ada, ada.key)
    replaced, link = (root.post(f"{path}/recovery")["url"] for _ in range(2))
    recovered = register(server, link)
    assert (recovered.id, is_in(ada)) == (ada.id, False)
    assert plain.refusal("POST", "/admin/registration/start", {"token": secret_of(replaced)})[0] == 404
    assert (
        plain.refusal("POST", "/admin/sign-in/finish", ada.key.get(plain.post("/admin/sign-in/start")))
        == REFUSED
    )

    # Nobody can lock themselves out, so an admin is always left.
    own, [first] = f"/admin/operators/{root.id}", root.get("/admin/passkeys")
    for request in (
        ("PATCH", own, {"role": "viewer"}),
        ("PATCH", own, {"active": False}),
        ("POST", f"{own}/recovery"),
        ("DELETE", f"/admin/passkeys/{first['id']}"),
    ):
        assert root.refusal(*request) == (409, "conflict")
    spare, lost = Authenticator(root.key.origin), sign_in(server.browser(), root.key)
    root.post("/admin/passkeys/finish", **spare.create(root.post("/admin/passkeys/start")))
    root.delete(f"/admin/passkeys/{first['id']}")
    assert (is_in(root), is_in(lost), sign_in(plain, spare).id) == (True, False, root.id)


def test_in_production_the_cookie_is_strict_and_the_origin_is_the_configured_one(server_with):
    server = server_with(public_url="https://Quoth.example.com:443/team")
    browser, key = server.browser(), Authenticator("https://quoth.example.com")
    browser.http.headers.update({"Host": "other.example", "Origin": "https://other.example"})
    ceremony = browser.post("/admin/registration/start", token=secret_of(invitation(server, "Ada")))

    cookie = browser.request("POST", "/admin/registration/finish", key.create(ceremony)).headers["Set-Cookie"]

    name, *attributes = cookie.split("; ")
    assert ceremony["options"]["rp"]["id"] == "quoth.example.com" and name.startswith(
        "__Host-quoth-operator="
    )
    assert set(attributes) == {"HttpOnly", "Max-Age=28800", "Path=/", "SameSite=strict", "Secure"}
    for url in ("http://127.0.0.1:8765", "https://192.0.2.1", "https://[::1]", "http://quoth.example.com"):
        with pytest.raises(Unavailable, match="QUOTH_PUBLIC_URL"):
            RelyingParty.at(url)
