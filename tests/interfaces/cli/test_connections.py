import threading

import pytest

from tests.support.connecting import found_in, organisation

pytestmark = pytest.mark.only_sqlite


@pytest.mark.long
def test_an_import_can_be_asked_about_halfway_and_resumes_after_a_kill(q, cli, github, monkeypatch):
    organisation(github, "alpha", "beta")
    monkeypatch.setenv("ACME_TOKEN", github.token())
    connect = (
        "connect",
        "github",
        github.url,
        "--org",
        "acme",
        "--token-env",
        "ACME_TOKEN",
        "--no-discussions",
    )
    monkeypatch.setenv("QUOTH_JOB_LEASE_SECONDS", "3")
    reached, killed, serve = threading.Event(), threading.Event(), github.serve

    def hold_beta(request, target):
        if "beta.git" in target:
            reached.set()
            killed.wait(120)
        return serve(request, target)

    monkeypatch.setattr(github, "serve", hold_beta)
    importing = cli.start(*connect)
    try:
        assert reached.wait(120)
        assert found_in(q, "_marker") == ["alpha"]
    finally:
        importing.kill()
        killed.set()
    assert "2 of 2 repositories chosen" in importing.communicate()[1]

    [connection] = cli.json("sync")["connections"]
    assert connection["counts"] == {"ready": 2, "importing": 0, "failed": 0, "leaving": 0}
    assert found_in(q, "_marker") == ["alpha", "beta"]

    narrowed = cli(*connect, "--exclude", "beta")
    assert (narrowed.returncode, "Add --yes" in narrowed.stderr, len(q.sources())) == (2, True, 2)
    assert cli("disconnect", "acme", "--yes").returncode == 0
    assert (q.connections(), q.sources()) == ([], [])
