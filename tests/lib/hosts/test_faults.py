"""GitHub and GitLab when they page, throttle, refuse and break off."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from quoth.base.errors import QuothError
from quoth.lib.hosts.errors import Throttled
from quoth.lib.hosts.opening import open_host

pytestmark = pytest.mark.only_sqlite


@pytest.fixture(params=["github", "gitlab"])
def site(request, monkeypatch):
    """One private repository and four public ones, two to a page."""
    monkeypatch.setattr("quoth.lib.hosts.api.RETRY_SECONDS", 0)
    site = request.getfixturevalue(request.param)
    site.page_size = 2
    site.add_organisation("acme", "public")
    for number in range(5):
        site.add_repository(f"acme/r{number}", private=number == 0)
    for number in range(5):
        site.add_user(f"u{number}")
        site.add_collaborator("acme/r0", f"u{number}")
        site.add_issue("acme/r0", f"Issue {number}")
        site.add_comment("acme/r0", 1, f"Comment {number}")
    return site


@pytest.fixture
def host(site):
    with closing(open_host(site.kind, site.url, "acme", site.token())) as host:
        yield host


def code_of(action):
    with pytest.raises(QuothError) as failure:
        action()
    assert failure.value.remedy
    return failure.value.code


def test_every_page_is_read(site, host):
    repositories = host.repositories()
    assert [each.full_name for each in repositories] == [f"acme/r{number}" for number in range(5)]
    assert len(dict(host.readers(repositories))[repositories[0].id]["code"].account_ids) == 6
    threads = list(host.threads(repositories[0], "issues"))
    assert [(each.number, len(each.comments)) for each in threads] == [(1, 5), (2, 0), (3, 0), (4, 0), (5, 0)]


def test_a_listing_can_grow_and_shrink_after_a_page_that_is_unchanged(site, host):
    site.page_size = 100
    for number in range(5, 100):
        site.add_repository(f"acme/r{number}")
    assert len(host.repositories()) == 100
    site.add_repository("acme/new")
    assert len(host.repositories()) == 101
    site.delete_repository("acme/new")
    assert len(host.repositories()) == 100


@pytest.mark.parametrize("page", [2, 3])
def test_a_listing_that_is_cut_short_is_an_error(site, host, page):
    private = host.repositories()[0]
    site.cut_at_page = page
    assert code_of(host.repositories) == "host_listing_incomplete"
    assert code_of(lambda: list(host.readers([private]))) == "host_listing_incomplete"
    assert code_of(lambda: list(host.threads(private, "issues"))) == "host_listing_incomplete"


def test_a_short_wait_is_obeyed_and_a_long_one_says_when_to_come_back(site, host, monkeypatch):
    waits = []
    monkeypatch.setattr(
        "quoth.base.cancellation.Cancellation.sleep", lambda self, seconds: waits.append(seconds)
    )
    site.throttle(3, times=2)
    private = host.repositories()[0]
    assert waits == [3, 3]
    # GitHub throttles with a 403, which must not pass for a refusal to name the readers.
    site.throttle(1800)
    with pytest.raises(Throttled) as throttled:
        list(host.readers([private, private]))
    assert abs(throttled.value.until - datetime.now(UTC) - timedelta(minutes=30)) < timedelta(minutes=1)


@pytest.mark.parametrize("cause", ["expired", "dropped on the way"])
def test_a_token_that_does_not_count_is_never_served_as_anonymous(site, host, cause):
    private = host.repositories()[0]
    if cause == "expired":
        site.expire(next(iter(site.tokens)))
    else:
        site.drops_credentials = True
    assert code_of(host.repositories) == "host_credentials_rejected"
    assert code_of(lambda: host.thread(private, "issues", 1)) in (
        "host_credentials_rejected",
        "host_not_found",
    )
    assert code_of(lambda: list(host.threads(private, "issues"))) in (
        "host_credentials_rejected",
        "host_not_found",
    )


def test_a_failing_host_is_an_error_and_no_empty_answer(site, host):
    private, public, *_ = host.repositories()
    site.fail(502)
    for ask in (
        host.repositories,
        lambda: list(host.readers([private])),
        lambda: list(host.readers([public])),
        lambda: host.thread(private, "issues", 1),
        lambda: host.changed_threads([private], datetime.now(UTC)),
    ):
        assert code_of(ask) == "host_failed"


def test_public_is_for_anyone_only_where_no_sign_in_is_needed(site, host):
    public = host.repositories()[1]
    assert dict(host.readers([public]))[public.id]["code"].anyone
    site.needs_sign_in = True
    readers = dict(host.readers([public]))[public.id]["code"]
    assert (readers.anyone, readers.every_account, len(readers.account_ids)) == (False, False, 1)
