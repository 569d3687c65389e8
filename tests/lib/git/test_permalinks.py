import pytest

from quoth.knowledge.sources.origins import is_same_repository
from quoth.lib.git.permalinks import pages_of

pytestmark = pytest.mark.only_sqlite

AZURE = (
    "https://dev.azure.com/acme/My%20Shop/_git/cart?path=/a%20%26b.md&version=GCc0ffee"
    "&line=3&lineEnd=6&lineStartColumn=1&lineEndColumn=1&lineStyle=plain&_a=contents"
)
DATA_CENTER = "projects/SHOP/repos/cart/browse/a%20%26b.md?at=c0ffee#3-5"
LINKS = {
    "ssh://git@ssh.github.com:443/acme/cart.git": "https://github.com/acme/cart/blob/c0ffee/a%20%26b.md?plain=1#L3-L5",
    "git@gitlab.com:1st/sub/cart.git": "https://gitlab.com/1st/sub/cart/-/blob/c0ffee/a%20%26b.md?plain=1#L3-5",
    "https://codeberg.org/acme/cart": "https://codeberg.org/acme/cart/src/commit/c0ffee/a%20%26b.md?display=source#L3-L5",
    "git@bitbucket.org:acme/cart.git": "https://bitbucket.org/acme/cart/src/c0ffee/a%20%26b.md#lines-3:5",
    "https://code.test:8443/git/scm/shop/cart.git": f"https://code.test:8443/git/{DATA_CENTER}",
    "ssh://git@code.test:7999/shop/cart.git": f"https://code.test/{DATA_CENTER}",
    "https://code.test/scm/~ann/cart.git": "https://code.test/users/ann/repos/cart/browse/a%20%26b.md?at=c0ffee#3-5",
    "https://dev.azure.com/acme/My%20Shop/_git/cart": AZURE,
    "git@ssh.dev.azure.com:v3/acme/My%20Shop/cart": AZURE,
    "acme@vs-ssh.visualstudio.com:v3/acme/My%20Shop/cart": AZURE,
}


def test_links_for_addresses_that_tell_their_host():
    assert {url: pages_of(url).link("c0ffee", "a &b.md", (3, 5)) for url in LINKS} == LINKS


def test_other_hosts_need_their_kind_and_perhaps_their_pages():
    url = "ssh://git@code.test:2222/acme/cart.git"
    assert pages_of(url) is pages_of("file:///srv/github/cart", "github") is None
    assert pages_of(url, "gitlab").link("c0ffee") == "https://code.test/acme/cart/-/commit/c0ffee"
    assert (
        pages_of(url, "gitea", "http://web.test:3000/acme/cart/").link("c0ffee", "a", (3, 3))
        == "http://web.test:3000/acme/cart/src/commit/c0ffee/a?display=source#L3"
    )


def test_the_usual_spellings_are_one_repository():
    for one, other in (
        ("https://GitHub.com:443/Acme/cart.git", "git@github.com:acme/cart"),
        ("http://code.test/acme/cart/", "ssh://git@code.test:2222/acme/cart.git"),
        ("https://dev.azure.com/acme/My%20Shop/_git/cart", "git@ssh.dev.azure.com:v3/acme/My%20Shop/cart"),
        ("https://code.test/scm/shop/cart.git", "ssh://git@code.test:7999/shop/cart.git"),
    ):
        assert is_same_repository(one, other) and not is_same_repository(one, other.replace("cart", "till"))
    assert not is_same_repository("http://code.test:3000/a", "http://code.test:3001/a")
