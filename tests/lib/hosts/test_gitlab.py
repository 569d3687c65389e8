"""What is particular to GitLab."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from quoth.lib.hosts.opening import open_host
from quoth.lib.hosts.protocol import ANYONE

pytestmark = pytest.mark.only_sqlite


@pytest.fixture
def host(gitlab):
    gitlab.add_organisation("acme", "public")
    gitlab.add_repository("acme/money/billing", {"a.py": "a = 1\n"})
    with closing(open_host("gitlab", gitlab.url, "acme", gitlab.token())) as host:
        yield host


def test_a_subgroup_can_be_connected_alone(gitlab, host):
    gitlab.add_repository("acme/site", fork=True)
    assert [(each.full_name, each.is_fork) for each in host.repositories()] == [
        ("acme/money/billing", False),
        ("acme/site", True),
    ]
    with closing(open_host("gitlab", gitlab.url, "acme/money", gitlab.token())) as money:
        assert [each.clone_url for each in money.repositories()] == [f"{gitlab.url}/acme/money/billing.git"]


def test_readers_go_by_role_state_visibility_and_each_feature(gitlab, host):
    today = datetime.now(UTC).date()
    gitlab.member_facts = {
        "reporter": {"expires_at": str(today + timedelta(days=2))},
        "guest": {"access_level": 10},
        "planner": {"access_level": 15},
        "minimal": {"access_level": 5},
        "expired": {"expires_at": str(today)},
        "blocked": {"state": "blocked"},
        "locked": {"locked": True},
        "awaiting": {"membership_state": "awaiting"},
    }
    names = {str(gitlab.add_user(name)["id"]): name for name in gitlab.member_facts}
    gitlab.add_team("acme", "all", names.values(), ["money/billing"])
    project = gitlab.repositories["acme/money/billing"]

    def readers():
        [(_, parts)] = host.readers(host.repositories())
        return {
            part: found if found.every_account else {names[id] for id in found.account_ids if id in names}
            for part, found in parts.items()
        }

    of_members = {"code": {"reporter"}, "pulls": {"reporter"}, "issues": {"reporter", "guest", "planner"}}
    for project.visibility in ("private", "internal"):
        assert readers() == of_members
    project.visibility = "public"
    project.levels = {"code": "private", "issues": "enabled", "pulls": "disabled"}
    assert readers() == {"code": {"reporter"}, "issues": ANYONE}


def test_confidential_issues_and_internal_notes_stay_out(gitlab, host):
    name = "acme/money/billing"
    plain, secret = gitlab.add_issue(name, "Plain"), gitlab.add_issue(name, "Secret", confidential=True)
    gitlab.add_comment(name, plain, "For all")
    gitlab.add_comment(name, plain, "For staff", internal=True)
    gitlab.add_comment(name, plain, "mentioned in issue #2", system=True)
    gitlab.merge(name, gitlab.add_pull(name, "Mend", f"Closes #{plain}, closes #{secret}", {"a.py": ""}))
    [project] = host.repositories()
    [issue], [pull] = host.threads(project, "issues"), host.threads(project, "pulls")
    assert (issue.title, [each.body for each in issue.comments], pull.closes) == (
        "Plain",
        ["For all"],
        (plain,),
    )
    since = datetime.now(UTC)
    gitlab.edit_issue(name, plain, confidential=True)
    assert plain in host.withdrawn(project, "issues", since)
    assert list(host.threads(project, "issues", since)) == []
    assert host.thread(project, "issues", plain) is None


def test_a_push_within_an_hour_of_noted_activity_is_not_missed(gitlab, host):
    def marks():
        return {host.repositories()[0].push_mark for _ in range(2)}

    assert len(marks()) == 1
    gitlab.repositories["acme/money/billing"].pushed_at = datetime.now(UTC) - timedelta(minutes=50)
    assert len(marks()) == 2
