"""What holds for every kind of host."""

import subprocess
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from http.client import parse_headers
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from quoth.base.errors import QuothError
from quoth.lib.git.deliveries import Delivery, random_secret
from quoth.lib.git.remote import Remote
from quoth.lib.hosts.errors import Missing
from quoth.lib.hosts.events import events_of
from quoth.lib.hosts.linking import OAuthApp, host_sign_in
from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import Account, Event
from tests.support.network import serving
from tests.support.server import wait_for

pytestmark = pytest.mark.only_sqlite


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.long)])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def webhook(site):
    """Its address and secret, and the events of the authentic deliveries that it gets."""
    hook = SimpleNamespace(secret=random_secret(), events=[])

    def receive(connection):
        stream = connection.makefile("rb")
        stream.readline()
        headers = parse_headers(stream)
        delivery = Delivery(hook.secret, headers)
        delivery.update(body := stream.read(int(headers["Content-Length"])))
        if delivery.is_authentic:
            hook.events += events_of(site.kind, headers, body)
        connection.sendall(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")

    with serving(receive) as port:
        hook.url = f"http://127.0.0.1:{port}/"
        yield hook


def test_repositories_readers_and_threads_follow_the_host(site, webhook):
    people = {str(site.add_user(name)["id"]): name for name in ("ines", "otto", "nils")}
    site.add_organisation("whole")
    site.add_webhook("whole", webhook.url, webhook.secret)
    site.add_repository("whole/shop", {"cart.py": "MAX = 20\n"})
    site.add_repository("whole/vault")
    team = site.add_team("whole", "devs", ["ines"], ["shop"])
    site.add_collaborator("whole/shop", "otto")
    issue = site.add_issue("whole/shop", "Carts are too small", "Twenty is not enough.")
    kept, dropped = (site.add_comment("whole/shop", issue, text) for text in ("Make it 24.", "Oops."))
    number = site.add_pull("whole/shop", "Raise the limit", f"Fixes #{issue}", {"cart.py": "MAX = 25\n"})
    site.add_review_comment("whole/shop", number, "Why 25?", "cart.py", 1)
    merge_commit = site.merge("whole/shop", number, "rebase")
    earlier, later = (datetime.now(UTC) + timedelta(hours=hours) for hours in (-1, 1))

    with closing(open_host(site.kind, site.url, "whole", site.token())) as host:
        shop, vault = host.repositories()
        assert (shop.full_name, shop.visibility, shop.default_branch) == ("whole/shop", "private", "main")
        environment = Remote(shop.clone_url, host.git_credentials()).environment()
        refs = subprocess.run(
            ["git", "ls-remote", shop.clone_url], env=environment, capture_output=True, text=True
        )
        assert f"{merge_commit}\trefs/heads/main" in refs.stdout

        def readers():
            found = dict(host.readers([shop, vault]))
            assert not any(
                each.every_account or each.anyone for parts in found.values() for each in parts.values()
            )
            return [
                {people[id] for id in found[each.id]["code"].account_ids if id in people}
                for each in (shop, vault)
            ]

        assert readers() == [{"ines", "otto"}, set()]
        site.remove_member(team, "ines")
        assert readers() == [{"otto"}, set()]

        [pull] = host.threads(shop, "pulls")
        assert (pull.title, pull.state, pull.author) == ("Raise the limit", "merged", "boss")
        assert (pull.merge_commit, pull.closes) == (merge_commit, (issue,))
        assert [(each.id, each.title) for each in pull.commits] == [(pull.head_commit, "Raise the limit")]
        assert [(each.body, each.path, each.line) for each in pull.comments] == [("Why 25?", "cart.py", 1)]
        assert host.thread(shop, "pulls", number) == pull
        assert list(host.threads(shop, "pulls", earlier)) == [pull]
        assert host.thread(shop, "issues", number) is None
        assert (
            list(host.threads(shop, "pulls", skip={number})) == list(host.threads(shop, "pulls", later)) == []
        )
        assert host.changed_threads([shop, vault], earlier) == {shop.id}
        assert host.changed_threads([shop, vault], later) == set()

        announced = {
            Event("push", shop.id),
            Event("thread", shop.id, "issues", issue),
            Event("thread", shop.id, "pulls", number),
        }
        wait_for(lambda: announced <= set(webhook.events))
        assert {each for each in webhook.events if each.about in ("push", "thread")} == announced
        assert "repositories" in {each.about for each in webhook.events}

        site.edit_comment("whole/shop", kept, "Make it 25.")
        site.delete_comment("whole/shop", dropped)
        [found] = host.threads(shop, "issues")
        [comment] = found.comments
        assert (found.body, comment.body) == ("Twenty is not enough.", "Make it 25.")
        assert comment.web_url.startswith(f"{found.web_url}#") and comment.web_url.endswith(str(kept))
        site.delete_issue("whole/shop", issue)
        assert host.thread(shop, "issues", issue) is None

        # Another repository takes the name, and its issues are not given as the first one's.
        host.confirm(shop)
        site.rename("whole/shop", "store")
        site.add_repository("whole/shop")
        site.add_issue("whole/shop", "Secret")
        with pytest.raises(Missing):
            host.confirm(shop)
        with suppress(Missing):
            assert list(host.threads(shop, "issues")) == []
        assert {each.id: each.full_name for each in host.repositories()}[shop.id] == "whole/store"
        site.delete_repository("whole/store")
        with pytest.raises(Missing):
            host.thread(shop, "pulls", number)


def test_a_wrong_token_or_name_is_told_apart(site):
    site.add_organisation("open", "public")
    for name, token, code in [
        ("open", "0" * 40, "host_credentials_rejected"),
        ("nowhere", site.token(), "host_organisation_not_found"),
    ]:
        with (
            closing(open_host(site.kind, site.url, name, token)) as host,
            pytest.raises(QuothError) as refusal,
        ):
            host.repositories()
        assert refusal.value.code == code


def test_signing_in_proves_an_account_once(site):
    user = site.add_user("linker")
    back = "http://localhost/back"
    app = OAuthApp(host_sign_in(site.kind, site.url), *site.add_oauth_app(back), back)
    verifier = "v" * 43

    def sign_in():
        reply = dict(parse_qsl(urlsplit(site.authorise(app.sign_in_url("mine", verifier), "linker")).query))
        assert reply["state"] == "mine"
        return reply["code"]

    with pytest.raises(QuothError, match="did not confirm"):
        app.account(sign_in(), "w" * 43)
    code = sign_in()
    assert app.account(code, verifier) == Account(str(user["id"]), "linker")
    with pytest.raises(QuothError, match="did not confirm"):
        app.account(code, verifier)
