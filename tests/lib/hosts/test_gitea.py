"""What is particular to Gitea, against a real one."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from quoth.base.errors import QuothError
from quoth.lib.hosts.linking import OAuthApp
from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import ANYONE, Account

pytestmark = [pytest.mark.long, pytest.mark.only_sqlite]


def test_readers_come_from_teams_units_and_collaborators(gitea):
    ids = {str(gitea.add_user(f"r-{name}")["id"]): name for name in ("dev", "desk", "guest", "shy", "barred")}
    gitea.add_organisation("readers")
    gitea.add_repository("readers/vault")
    gitea.add_repository("readers/handbook", private=False)
    gitea.add_team("readers", "devs", ["r-dev", "r-barred"], ["vault"])
    gitea.add_team("readers", "desk", ["r-desk", "r-shy"], ["vault"], parts=["issues"])
    gitea.api("PUT", "/repos/readers/vault/collaborators/r-guest", permission="read")
    gitea.api("PATCH", "/admin/users/r-shy", login_name="r-shy", restricted=True)
    gitea.api("PATCH", "/admin/users/r-barred", login_name="r-barred", prohibit_login=True)

    def readers(host):
        repositories = host.repositories()
        found = dict(host.readers(repositories))
        return {
            (repository.full_name, part): who
            if who.anyone
            else {ids[id] for id in who.account_ids if id in ids}
            for repository in repositories
            for part, who in found[repository.id].items()
        }

    with closing(open_host("gitea", gitea.url, "readers", gitea.token())) as host:
        found = readers(host)
        assert found["readers/vault", "code"] == {"dev", "guest"}
        assert found["readers/vault", "issues"] == {"dev", "guest", "desk", "shy"}
        assert found["readers/handbook", "code"] == {"dev", "desk"}
        gitea.api("PATCH", "/orgs/readers", visibility="limited")
        assert readers(host)["readers/handbook", "code"] == {"dev", "desk"}
        gitea.api("PATCH", "/orgs/readers", visibility="public")
        assert readers(host)["readers/handbook", "code"] == ANYONE

    for name, token, code in [
        ("readers", "0" * 40, "host_credentials_rejected"),
        ("readers", gitea.token(scopes=["read:issue"]), "host_denied"),
        ("nowhere", gitea.token(), "host_organisation_not_found"),
    ]:
        with (
            closing(open_host("gitea", gitea.url, name, token)) as host,
            pytest.raises(QuothError) as refusal,
        ):
            host.repositories()
        assert refusal.value.code == code


def test_a_merged_pull_request_has_its_sent_reviews_and_what_it_closed(gitea):
    gitea.add_organisation("threads")
    gitea.add_repository("threads/shop", {"cart.py": "MAX = 20\n"})
    issue = gitea.add_issue("threads/shop", "Carts are too small", "Twenty is not enough.")
    comment = gitea.add_comment("threads/shop", issue, "Wholesale needs 25.")
    number = gitea.add_pull("threads/shop", "Raise the limit", f"Fixes #{issue}", {"cart.py": "MAX = 25\n"})
    reviews = f"/repos/threads/shop/pulls/{number}/reviews"
    on_line = [{"path": "cart.py", "new_position": 1, "body": "Why 25?"}]
    gitea.api("POST", reviews, event="COMMENT", body="One question.", comments=on_line)
    gitea.api("POST", reviews, event="PENDING", body="Unsent", comments=[on_line[0] | {"body": "Unsent"}])
    commit = gitea.merge("threads/shop", number)

    with closing(open_host("gitea", gitea.url, "threads", gitea.token())) as host:
        [shop] = host.repositories()
        [pull] = host.threads(shop, "pulls")
        assert (pull.state, pull.merge_commit, pull.closes) == ("merged", commit, (issue,))
        assert [(each.id, each.title) for each in pull.commits] == [(pull.head_commit, "Raise the limit")]
        assert {(each.body, each.path, each.line) for each in pull.comments} == {
            ("One question.", None, None),
            ("Why 25?", "cart.py", 1),
        }
        assert len({urlsplit(each.web_url).fragment for each in pull.comments} - {""}) == 2
        assert host.thread(shop, "pulls", number) == pull
        assert host.thread(shop, "issues", number) is None
        earlier, later = (datetime.now(UTC) + timedelta(hours=hours) for hours in (-1, 1))
        assert host.changed_threads([shop], earlier) == {shop.id}
        assert host.changed_threads([shop], later) == set()
        assert list(host.threads(shop, "pulls", earlier)) == [pull]
        [found] = host.threads(shop, "issues")
        assert found.comments[0].web_url == f"{gitea.url}/threads/shop/issues/1#issuecomment-{comment}"
        gitea.api("DELETE", f"/repos/threads/shop/issues/{issue}")
        assert host.thread(shop, "issues", issue) is None


def test_signing_in_proves_an_account_once(gitea):
    user = gitea.add_user("linker")
    app = OAuthApp("gitea", gitea.url, *gitea.add_oauth_app("http://localhost/back"), "http://localhost/back")
    verifier = "v" * 43
    back = dict(parse_qsl(urlsplit(gitea.authorise(app.sign_in_url("mine", verifier), "linker")).query))
    assert back["state"] == "mine"
    with pytest.raises(QuothError, match="did not confirm"):
        app.account(back["code"], "w" * 43)
    assert app.account(back["code"], verifier) == Account(str(user["id"]), "linker")
    with pytest.raises(QuothError, match="did not confirm"):
        app.account(back["code"], verifier)
