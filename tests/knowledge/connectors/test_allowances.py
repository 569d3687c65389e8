"""The address guard. Nothing here connects: names resolve from a table, and numbers by themselves."""

import socket

import pytest

from quoth.base.errors import Forbidden, InvalidInput
from quoth.knowledge.connectors.allowances import check_host
from quoth.lib.git.server_remote import Address, Network, ServerRemote

PUBLIC = "93.184.216.34"
NAMES = {"public.test": [PUBLIC], "mixed.test": [PUBLIC, "10.0.0.1"], "inner.test": ["192.168.1.1"]}


@pytest.fixture(autouse=True)
def no_look_ups(monkeypatch):
    real = socket.getaddrinfo

    def resolve(host, port):
        return [
            info for ip in NAMES.get(host, [host]) for info in real(ip, port, flags=socket.AI_NUMERICHOST)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


def test_only_public_or_listed_hosts_pass():
    for host in (
        *("127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "0.0.0.0", "169.254.1.1"),
        *("10.0.0.1", "172.16.0.1", "192.168.0.1", "100.64.0.1", "224.0.0.1", "255.255.255.255"),
        *("[::1]", "[::]", "[fe80::1]", "[fd00::1]", "[fec0::1]", "[::ffff:10.0.0.1]", "[::10.0.0.1]"),
        *("[64:ff9b::a00:1]", "[2002:a00:1::]", "mixed.test", "inner.test", "missing.test"),
    ):
        for url in (f"https://{host}/a.git", f"git@{host}:a.git"):
            with pytest.raises(Forbidden, match="not a public host"):
                check_host(Address.of(url), ["other.test", "inner.test:8443"])
    assert check_host(Address.of("https://Inner.test:8443/a.git"), ["inner.test:8443"]) == ()
    assert check_host(Address.of("ssh://git@inner.test/a.git"), ["inner.test"]) == ()
    assert check_host(Address.of("https://public.test/a.git"), []) == (PUBLIC,)


def test_an_address_that_programs_could_read_differently_is_refused():
    for url in (
        *("file:///srv/a.git", "file:/srv/a.git", "/srv/a.git", "git://public.test/a.git", "ext::sh -c x"),
        *(
            "https://public.test\\@inner.test/a",
            "https://public.test#@inner.test/a",
            "https://public.test:0/a",
        ),
        *(
            "ssh://-oProxyCommand=x/a",
            "-x@public.test:a",
            "public.test:-a",
            "ssh://public.test/%40[inner.test]/a",
        ),
        *("https://ｐublic.test/a", "https://public.test/a\n"),
    ):
        with pytest.raises(InvalidInput):
            Address.of(url)


def test_a_fetch_goes_to_the_address_that_was_checked(tmp_path):
    def environment(url):
        return ServerRemote(url, network=Network(), checked=(PUBLIC,), scratch=tmp_path).environment()

    assert f"public.test:443:{PUBLIC}" in environment("https://public.test/a.git").values()
    assert f"-oHostName={PUBLIC}" in environment("git@public.test:a.git")["GIT_SSH_COMMAND"]
