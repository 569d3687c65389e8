import pytest
from sqlalchemy import select

import quoth
from quoth import QuothError
from quoth.knowledge.connections import rounds
from quoth.knowledge.sources import work
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source
from quoth.service.backup import restoring, saving
from tests.support.connecting import connect, found_in, let_pass, organisation, states
from tests.support.hosts.mock import Refusal


def scheduled_round(q, connection):
    with q.app.database.read() as db:
        job = rounds.round_of(db, db.get_one(Connection, connection.id))
    q.app.foreground.run(job)


@pytest.mark.only_sqlite
@pytest.mark.parametrize(
    ("choice", "chosen"),
    [
        ({}, ["Api-Gateway", "billing"]),
        ({"include": "api-*"}, ["Api-Gateway"]),
        # It does not match by the organisation's name.
        ({"include": "a*", "forks": True, "archived": True}, ["Api-Gateway", "attic"]),
        ({"exclude": ["acme/api-*"], "forks": True}, ["billing", "copy"]),
        ({"topics": ["Money", "other"]}, ["billing"]),
    ],
)
def test_the_preview_tells_what_is_chosen_and_stores_nothing(q, github, choice, chosen):
    github.add_organisation("acme")
    facts = {
        "Api-Gateway": {},
        "billing": {"topics": ("money",)},
        "copy": {"fork": True},
        "attic": {"archived": True},
    }
    for name, of_it in facts.items():
        github.add_repository(f"acme/{name}", **of_it)
    previews = []

    def stop(preview):
        previews.append(preview)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        connect(q, github, on_preview=stop, **choice)

    [preview] = previews
    assert [each.name for each in preview.repositories if each.left_out is None] == chosen
    assert (preview.found, preview.chosen, sum(preview.left_out.values())) == (
        4,
        len(chosen),
        4 - len(chosen),
    )
    assert (q.connections(), q.sources(), github.fetches) == ([], [], 0)


def test_repositories_are_followed_by_their_ids(q, github, monkeypatch):
    monkeypatch.setattr(rounds, "REREAD_AT_ONCE", 0)
    organisation(github, "billing", "secret", "moving")
    connection = connect(q, github, exclude="secret")
    organisation(github, called="other")
    connect(q, github, "other")
    ids = {source.name: source.id for source in q.sources()}
    assert states(connection) == {"billing": "ready", "moving": "ready"}

    fetches = github.fetches
    q.sync_connection("acme")
    assert github.fetches == fetches

    github.rename("acme/billing", "invoices")
    github.commit("acme/invoices", {"tax.py": "VAT = 21\n"})
    github.rename("acme/secret", "renamed-secret")
    github.add_repository("acme/billing", {"main.py": "newcomer = 1\n"})
    github.transfer("acme/moving", "other/moved")
    for name in ("acme", "other"):
        q.sync_connection(name)

    now = {source.name: source.id for source in q.sources()}
    assert now.keys() == {"invoices", "billing", "moved"}
    assert (now["invoices"], now["moved"]) == (ids["billing"], ids["moving"])
    assert [found_in(q, text) for text in ("VAT", "newcomer", "moving_marker")] == [
        ["invoices"],
        ["billing"],
        ["moved"],
    ]
    assert states(q.connections(["other"])[0]) == {"moved": "ready"}


@pytest.mark.only_sqlite
def test_a_repository_that_takes_anothers_name_is_not_read_as_that_one(q, github):
    connect(q, organisation(github, "billing"))
    [source] = q.sources()
    github.rename("acme/billing", "invoices")
    github.add_repository("acme/billing", {"pay.py": "salaries = 1\n"})

    # As a push's webhook would have it, before any round.
    with pytest.raises(QuothError, match="no longer shows this"):
        q.app.foreground.run(work.refresh(source.id))

    assert found_in(q, "salaries") == []


def test_a_source_goes_only_after_complete_listings_have_lacked_it_for_the_grace_period(
    q, github, monkeypatch
):
    monkeypatch.setattr("quoth.lib.hosts.api.RETRY_SECONDS", 0)
    organisation(github, "billing", "docs")
    connection = connect(q, github, token=(token := github.token()))
    docs = github.repositories.pop("acme/docs")
    assert states(q.sync_connection("acme")) == {"billing": "ready", "docs": "leaving"}
    let_pass(q.app, days=6)
    scheduled_round(q, connection)

    # Coming back starts the period afresh.
    github.repositories["acme/docs"] = docs
    scheduled_round(q, connection)
    github.delete_repository("acme/docs")
    scheduled_round(q, connection)
    let_pass(q.app, days=6)
    scheduled_round(q, connection)
    assert len(q.sources()) == 2

    let_pass(q.app, days=2)
    github.add_repository("acme/second-page")
    faults = {"drops_credentials": True}, {"page_size": 1, "cut_at_page": 2}, {"tokens": {}}
    for fault in faults:
        with monkeypatch.context() as patch, pytest.raises(QuothError) as raised:
            for name, value in fault.items():
                patch.setattr(github, name, value)
            q.sync_connection("acme")
        [failing] = q.connections()
        assert (failing.error.code, bool(failing.error.remedy)) == (raised.value.code, True)
        assert states(failing) == {"billing": "ready", "docs": "leaving"}
        assert token not in str(raised.value)

    github.delete_repository("acme/second-page")
    recovered = q.sync_connection("acme")
    assert (states(recovered), recovered.error) == ({"billing": "ready"}, None)
    assert found_in(q, "docs_marker") == []


@pytest.mark.only_sqlite
def test_the_choice_and_the_token_can_be_changed(q, gitlab, home):
    organisation(gitlab, "billing", "docs")
    first = connect(q, gitlab, token=(token := gitlab.token()), include="billing")
    gitlab.expire(token)

    with pytest.raises(QuothError, match="did not accept"):
        connect(q, gitlab, token="wrong", include="docs")
    assert q.connections()[0].choice.include == ["billing"]

    previews = []
    second = connect(
        q, gitlab, token=(token := gitlab.token()), include="docs", embed=False, on_preview=previews.append
    )
    assert (second.id, states(second), previews[0].sources_removed) == (first.id, {"docs": "ready"}, 1)
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert token.encode() not in stored and b"billing_marker" not in stored

    with q.app.database.read() as db:
        assert db.scalars(select(Source.embed)).all() == [False]

    q.remove("docs")
    assert states(q.sync_connection("acme")) == {}


@pytest.mark.only_sqlite
def test_a_github_app_imports_a_repository_with_its_parts(q, github):
    organisation(github, "billing")
    app_id, key = github.add_app()

    q.connect("github", f"{github.url}/api/v3/", "acme", app_id=app_id, app_key=key)

    assert {(each.name, each.part) for each in q.sources()} == {
        ("billing", "code"),
        ("billing#issues", "issues"),
        ("billing#pulls", "pulls"),
    }
    with pytest.raises(QuothError, match="comes with its repository"):
        q.remove("billing#issues")
    q.remove("billing")
    assert q.sources() == []


@pytest.mark.only_sqlite
def test_a_restored_backup_still_syncs(q, github, tmp_path):
    connect(q, organisation(github, "billing"))
    saving.save_to(q.app, tmp_path / "all.tar.gz")
    github.commit("acme/billing", {"tax.py": "VAT = 21\n"})

    with (tmp_path / "all.tar.gz").open("rb") as backup:
        restoring.restore(backup, tmp_path / "restored")

    with quoth.open(tmp_path / "restored") as restored:
        restored.sync_connection("acme")
        assert found_in(restored, "VAT") == ["billing"]


@pytest.mark.only_sqlite
def test_what_fails_holds_back_nothing_else(q, github):
    organisation(github, "a", "b", "c", "d")
    for name in "abc":
        (github.git_folder(github.repositories[f"acme/{name}"]) / "HEAD").unlink()
    first = connect(q, github)
    assert states(first) == {"a": "failed", "b": "failed", "c": "failed", "d": "ready"}
    assert "no Git repository" in first.repositories[0].error

    def refuse_issues(request):
        if "issues" in request.path:
            raise Refusal(403)

    github.on_request = refuse_issues
    connect(q, github, include="d", discussions=True)
    github.commit("acme/d", {"tax.py": "VAT = 21\n"})
    assert "does not let these credentials" in q.sync_connection("acme").repositories[0].error
    assert found_in(q, "VAT") == ["d"]


@pytest.mark.only_sqlite
def test_a_new_choice_keeps_what_has_just_come_to_fit_it(q, github):
    connect(q, organisation(github, "billing", "docs"), embed=False)
    billing = next(each.id for each in q.sources() if each.name == "billing")
    github.repositories["acme/billing"].topics = ("money",)
    previews = []

    connect(q, github, topics=["money"], on_preview=previews.append)

    assert ([each.id for each in q.sources()], previews[0].sources_removed) == ([billing], 1)


@pytest.mark.only_sqlite
def test_a_token_that_loses_its_access_is_an_error_until_it_is_mended(q, github):
    connect(q, organisation(github, "billing", "docs"), embed=False)
    github.add_user("leaver")

    with pytest.raises(QuothError, match="no longer lists 2 of the 2"):
        connect(q, github, token=github.token("leaver"))

    mended = connect(q, github)
    assert (states(mended), mended.error) == ({"billing": "ready", "docs": "ready"}, None)
