"""What Git is told to send to each host. Nothing here connects."""

import base64

import pytest

from quoth.lib.git.remote import Remote
from quoth.lib.git.server_remote import Address, Network, ServerRemote

pytestmark = pytest.mark.only_sqlite

TOKEN = "t" * 48


def sent(remote):
    """The bearer token, or the user and password."""
    headers = [value for value in remote.environment().values() if value.startswith("Authorization: ")]
    if not headers:
        return None
    _, scheme, value = headers[0].split()
    return f"Bearer {value}" if scheme == "Bearer" else base64.b64decode(value).decode()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"https://{TOKEN}@github.com/acme/cart.git", f"{TOKEN}:"),
        (f"https://{TOKEN}@gitlab.com/acme/cart.git", f"git:{TOKEN}"),
        (f"https://{TOKEN}@bitbucket.org/acme/cart.git", f"x-token-auth:{TOKEN}"),
        (f"https://git:ATAT{TOKEN}@bitbucket.org/acme/cart.git", f"x-bitbucket-api-token-auth:ATAT{TOKEN}"),
        (f"https://ann:{TOKEN}@bitbucket.org/acme/cart.git", f"ann:{TOKEN}"),
        (f"https://git:{TOKEN}@code.test/scm/shop/cart.git", f"Bearer {TOKEN}"),
        (f"https://{TOKEN}@dev.azure.com/acme/My%20Shop/_git/cart", f"git:{TOKEN}"),
        ("https://a-rather-long-organisation@dev.azure.com/acme/shop/_git/cart", None),
    ],
)
def test_a_token_is_sent_as_its_host_wants_it(url, expected, tmp_path):
    own = Remote.parse(url)
    hosted = ServerRemote(own.url, own.credentials, network=Network(), checked=(), scratch=tmp_path)
    assert sent(own) == sent(hosted) == expected


def test_azures_ssh_addresses_may_hold_spaces():
    for url in (
        "git@ssh.dev.azure.com:v3/acme/My%20Shop/cart",
        "ssh://git@ssh.dev.azure.com/v3/a/Caf%C3%A9%20(old)/b",
    ):
        assert Address.of(Remote.parse(url).url) == Address("ssh", "ssh.dev.azure.com", 22)
