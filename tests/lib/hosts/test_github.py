"""What is particular to GitHub."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from quoth.base.errors import QuothError
from quoth.lib.hosts.errors import Denied
from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import AppKey
from tests.support.hosts.github_description import description
from tests.support.hosts.mock import Request

pytestmark = pytest.mark.only_sqlite


@pytest.fixture
def host(github):
    github.add_organisation("acme")
    github.add_repository("acme/shop", {"cart.py": "MAX = 20\n"})
    with closing(open_host("github", github.url, "acme", github.token())) as host:
        yield host


def test_the_description_refuses_what_github_would_not_take_or_give():
    def faults(template, query, reply):
        return "\n".join(description().faults(Request("GET", "", query, {}, b""), template, 200, reply))

    assert faults("/orgs/{org}/repos", {"type": "all"}, []) == ""
    assert "not described" in faults("/orgs/{org}/projects/all", {}, [])
    assert "type cannot be some" in faults("/orgs/{org}/repos", {"type": "some"}, [])
    assert "limit cannot be" in faults("/orgs/{org}/repos", {"limit": "1"}, [])
    assert "full_name" in faults("/orgs/{org}/repos", {}, [{"id": 1}])


def test_an_app_buys_one_token_for_many_jobs_and_another_when_that_is_revoked(github, host):
    app_id, key = github.add_app()

    def listed(organisation="acme", app_id=app_id, key=key.replace("\n", "\\n")):  # noqa: B008
        with closing(open_host("github", github.url, organisation, AppKey(app_id, key))) as host:
            return [each.full_name for each in host.repositories()], host.git_credentials()

    first = listed()
    assert first == listed() and first[0] == ["acme/shop"]
    github.expire(first[1].removeprefix("x-access-token:"))
    with pytest.raises(QuothError, match="did not accept"):
        listed()
    assert listed()[1] != first[1]
    for mistake, message in [
        ({"organisation": "other"}, "not installed"),
        ({"app_id": "99"}, "did not accept"),
        ({"key": "ghp_token"}, "not a GitHub App's private key"),
    ]:
        with pytest.raises(QuothError, match=message):
            listed(**mistake)


def test_a_classic_token_that_cannot_see_private_repositories_is_refused(github, host):
    github.scopes = "public_repo, read:org"
    with pytest.raises(Denied, match="lacks the scope repo"):
        host.repositories()
    github.scopes = "read:org, repo"
    assert host.repositories()


def test_readers_include_base_permission_and_outsiders_but_not_all_of_an_enterprise(github, host):
    member, outsider = (str(github.add_user(name)["id"]) for name in ("member", "outsider"))
    github.add_team("acme", "all", ["member"])
    github.add_repository("acme/wiki", visibility="internal")
    github.add_collaborator("acme/shop", "outsider")
    repositories = host.repositories()

    def readers():
        found = [parts["issues"] for _, parts in host.readers(repositories)]
        assert not any(each.every_account for each in found)
        return [each.account_ids & {member, outsider} for each in found]

    assert readers() == [{outsider}, set()]
    github.base_permission = "read"
    assert readers() == [{member, outsider}, {member}]
    # Someone who may only read is not told who else may.
    with closing(open_host("github", github.url, "acme", github.token("member"))) as reader:
        assert list(reader.readers(repositories)) == []


def test_an_unchanged_round_uses_none_of_the_hourly_limit(github, host):
    since = datetime.now(UTC)
    for _ in range(2):
        before = github.counted
        repositories = host.repositories()
        list(host.readers(repositories)), host.changed_threads(repositories, since)
    assert github.counted == before > 0
    assert host.rate_limit.remaining == 5000 - before


def test_threads_cost_a_few_requests_however_many_they_are(github, host, monkeypatch):
    monkeypatch.setattr("quoth.lib.hosts.github_threads.STRETCH", 20)
    times = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=each) for each in range(1000))
    github.clock = lambda: next(times)
    for each in range(30):
        github.add_comment(
            "acme/shop", github.add_issue("acme/shop", "Issue", labels=("bug",)), f"Comment {each}"
        )
    for style in ["squash", "merge"] * 3 + ["rebase"]:
        number = github.add_pull(
            "acme/shop", style, "Fixes #1, but `fixes #2` and fixes a/b#3", {style: style}
        )
        github.add_review_comment("acme/shop", number, "Why?", style, 1)
        github.merge("acme/shop", number, style)
    github.add_pull("acme/shop", "open", "Fixes #4", {"a": "b"})
    [shop] = host.repositories()
    github.requests.clear()
    issues, pulls = list(host.threads(shop, "issues")), list(host.threads(shop, "pulls"))
    assert len(github.requests) <= 10
    assert [each.comments[0].body for each in issues] == [f"Comment {each}" for each in range(30)]
    assert [(len(each.comments), each.closes) for each in pulls] == [(1, (1,))] * 7 + [(0, ())]
    assert [each.title for each in pulls if each.commits] == ["rebase"]
    assert pulls[-1].merge_commit is None
