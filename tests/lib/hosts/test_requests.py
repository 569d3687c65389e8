"""Where requests go, and what is refused on the way."""

import gzip
from contextlib import closing

import pytest

from quoth.base.cancellation import Canceled, Cancellation
from quoth.base.errors import Forbidden, InvalidInput, QuothError
from quoth.lib.git.server_remote import Address, Network
from quoth.lib.hosts.addresses import api_url, host_url
from quoth.lib.hosts.events import events_of
from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import Event
from quoth.lib.hosts.wire import ServerRules
from tests.support.hosts.github import GitHub
from tests.support.network import internal_tls, proxy_to, serving

pytestmark = pytest.mark.only_sqlite


@pytest.mark.parametrize(
    ("kind", "typed", "api"),
    [
        ("github", "GitHub.com/acme", "https://api.github.com"),
        ("github", "http://api.github.com/", "https://api.github.com"),
        ("github", "https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("github", "https://Git.Acme.test:443/api/v3/", "https://git.acme.test/api/v3"),
        ("gitlab", " https://gitlab.com/acme/money ", "https://gitlab.com/api/v4"),
        ("gitea", "http://[::1]:3000/git/", "http://[::1]:3000/git/api/v1"),
    ],
)
def test_an_address_is_taken_as_people_type_it(kind, typed, api):
    assert api_url(kind, host_url(kind, typed)) == api


@pytest.mark.parametrize(
    "mistake",
    [
        {"url": "https://me:secret@git.test"},
        {"url": "https://git.test/a/../b"},
        {"url": "https://git.test:99999"},
        {"url": "ftp://git.test"},
        {"organisation": "../user"},
        {"organisation": "acme?x"},
        {"credentials": "one\ntwo"},
        {"credentials": " "},
    ],
)
def test_what_is_no_address_name_or_token_is_refused(mistake):
    with pytest.raises(InvalidInput):
        open_host(
            "gitea", **{"url": "https://git.test", "organisation": "acme", "credentials": "t"} | mistake
        )


def test_a_server_connects_only_to_what_it_checked_with_its_own_ca_and_proxy(tmp_path):
    ca_file, tls = internal_tls(tmp_path)
    checked = []

    def check(address):
        checked.append(address)
        return ("127.0.0.1",)

    def refuse(address):
        raise Forbidden("Not allowed.")

    with GitHub(tls) as github, proxy_to(github.port) as (proxy, tunnels):
        github.add_organisation("acme")
        github.add_repository("acme/shop")

        def listed(name="git.test", check=check, **network):
            rules = ServerRules(Network(**network), check)
            with closing(
                open_host("github", f"https://{name}:{github.port}", "acme", github.token(), rules=rules)
            ) as host:
                return [each.clone_url for each in host.repositories()]

        # The name is looked up nowhere, and the host's own idea of its address is not used.
        assert listed(ca_file=ca_file) == [f"https://git.test:{github.port}/acme/shop.git"]
        assert checked == [Address("https", "git.test", github.port)]
        assert listed(ca_file=ca_file, proxy=proxy, no_proxy="a.test, git.test") and not tunnels
        assert listed(ca_file=ca_file, proxy=proxy) and tunnels[0].startswith("CONNECT git.test:")
        github.requests.clear()
        for mistake in ({}, {"name": "other.test", "ca_file": ca_file}):
            with pytest.raises(QuothError, match="No trusted, secure connection"):
                listed(**mistake)
        with pytest.raises(Forbidden):
            listed(check=refuse)
        assert github.requests == []


def test_no_reply_leads_credentials_elsewhere_or_on_without_end(github, monkeypatch):
    monkeypatch.setattr("quoth.lib.hosts.wire.MAX_REPLY_BYTES", 10_000)

    def code_after(head, body=b"", cancellation=None):
        def answer(connection):
            connection.recv(65536)
            connection.sendall(f"HTTP/1.1 {head}\r\nConnection: close\r\n\r\n".encode() + body)

        with serving(answer) as port, pytest.raises(QuothError) as failure:
            url = f"http://127.0.0.1:{port}"
            with closing(open_host("github", url, "acme", "secret", cancellation=cancellation)) as host:
                host.repositories()
        assert "secret" not in str(failure.value)
        return failure.value.code

    elsewhere = f"{github.url}/api/v3/user?page=2"
    assert code_after(f"302 Found\r\nLocation: {elsewhere}") == "host_organisation_not_found"
    assert code_after(f'200 OK\r\nLink: <{elsewhere}>; rel="next"', b"[]") == "host_listing_incomplete"
    assert github.requests == []
    assert code_after("200 OK", b"<html>Sign in, secret</html>") == "host_reply_invalid"
    assert code_after("200 OK\r\nContent-Length: 99", b"[]") == "host_unreachable"
    assert (
        code_after("200 OK\r\nContent-Encoding: gzip", gzip.compress(bytes(99_999))) == "host_reply_too_large"
    )
    stopped = Cancellation()
    stopped.cancel()
    assert code_after("200 OK", b"[]", stopped) == Canceled.code


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_deliveries_about_members_nothing_and_nonsense(request, kind):
    site = request.getfixturevalue(kind)
    assert events_of(kind, *site.delivery("secret", "member")) == [Event("readers")]
    assert events_of(kind, {f"X-{kind}-Event": "ping"}, b"payload=%7B%7D") == []
    for body in (b"[]", b"{", b"[" * 100_000, b'{"repository": {"id": "x"}, "project": 1}'):
        with pytest.raises(InvalidInput):
            events_of(kind, {}, body)
