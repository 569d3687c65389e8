"""What is particular to Gitea, against a real one."""

from contextlib import closing
from urllib.parse import urlsplit

import httpx2
import pytest

from quoth.lib.hosts.errors import Denied
from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import ANYONE
from tests.support.gitea import PAGE_SIZE
from tests.support.server import PASSWORD

pytestmark = [pytest.mark.long, pytest.mark.only_sqlite]


def test_readers_are_those_whom_gitea_lets_read(gitea):
    names = ("dev", "desk", "guest", "shy", "barred", "narrowed", "stranger")
    ids = {name: str(gitea.add_user(f"r-{name}")["id"]) for name in names}
    gitea.add_organisation("readers")
    gitea.add_repository("readers/vault")
    gitea.add_repository("readers/handbook", private=False)
    gitea.add_team("readers", "devs", ["r-dev", "r-barred"], ["vault"])
    gitea.add_team("readers", "desk", ["r-desk", "r-shy"], ["vault"], parts=["issues"])
    narrow = gitea.add_team("readers", "narrow", ["r-narrowed"], ["handbook"])
    gitea.api(
        "PATCH", f"/teams/{narrow}", name="narrow", units_map={"repo.code": "none", "repo.issues": "read"}
    )
    gitea.add_collaborator("readers/vault", "r-guest")
    gitea.api("PATCH", "/admin/users/r-shy", login_name="r-shy", restricted=True)
    gitea.api("PATCH", "/admin/users/r-barred", login_name="r-barred", prohibit_login=True)

    def readers(host, name, part):
        repositories = host.repositories()
        [id] = (each.id for each in repositories if each.full_name == f"readers/{name}")
        found = dict(host.readers(repositories))[id][part]
        return ANYONE if found == ANYONE else {name for name in names if ids[name] in found.account_ids}

    def let_in(path):
        url = f"{gitea.url}/api/v1/repos/readers/{path}"
        return {name for name in names if client.get(url, auth=(f"r-{name}", PASSWORD)).is_success}

    with (
        closing(open_host("gitea", gitea.url, "readers", gitea.token())) as host,
        httpx2.Client(trust_env=False) as client,
    ):
        assert readers(host, "vault", "code") == let_in("vault/languages") == {"dev", "guest"}
        assert readers(host, "vault", "issues") == let_in("vault/issues") == {"dev", "guest", "desk", "shy"}
        # Some releases let in a member whose team says "no access".
        assert (
            readers(host, "handbook", "code")
            == let_in("handbook/languages") - {"narrowed"}
            == {"dev", "desk"}
        )
        gitea.api("PATCH", "/orgs/readers", visibility="limited")
        assert readers(host, "handbook", "code") == {"dev", "desk"}
        gitea.api("PATCH", "/orgs/readers", visibility="public")
        assert readers(host, "handbook", "code") == ANYONE

    for token in (gitea.token(scopes=["read:issue"]), gitea.token("r-dev")):
        with (
            closing(open_host("gitea", gitea.url, "readers", token)) as host,
            pytest.raises(Denied, match="owners"),
        ):
            readers(host, "vault", "code")


def test_sent_reviews_are_given_with_every_page_of_comments(gitea):
    gitea.add_organisation("reviews")
    gitea.add_repository("reviews/shop", {"cart.py": "MAX = 20\n"})
    number = gitea.add_pull("reviews/shop", "Raise the limit", "", {"cart.py": "MAX = 25\n"})
    counted = {(str(each), None) for each in range(PAGE_SIZE + 1)}
    for text, _ in counted:
        gitea.add_comment("reviews/shop", number, text)
    for event, text in [("COMMENT", "Sent"), ("PENDING", "Unsent")]:
        on_line = [{"path": "cart.py", "new_position": 1, "body": f"{text} on a line"}]
        gitea.api(
            "POST", f"/repos/reviews/shop/pulls/{number}/reviews", event=event, body=text, comments=on_line
        )
    with closing(open_host("gitea", gitea.url, "reviews", gitea.token())) as host:
        [pull] = host.threads(host.repositories()[0], "pulls")
    assert {(each.body, each.line) for each in pull.comments} == {
        ("Sent", None),
        ("Sent on a line", 1),
    } | counted
    assert len({urlsplit(each.web_url).fragment for each in pull.comments} - {""}) == len(pull.comments)
