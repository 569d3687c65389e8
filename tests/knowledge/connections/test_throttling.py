from types import SimpleNamespace

import pytest
from sqlalchemy import select

from quoth.platform.jobs import kinds, queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import HostPause, Job
from quoth.platform.store.tables.sources import Source
from quoth.service.connections import own_machine
from quoth.service.connections.requests import NewConnection
from tests.support.connecting import connect, organisation, request_for, states


def throttle_at(github, ending):
    def refuse(request):
        if request.path.endswith(ending):
            raise github.throttling(1800)

    github.on_request = refuse


@pytest.mark.only_sqlite
def test_a_command_waits_for_the_host_and_finishes_the_import(q, github, monkeypatch):
    throttle_at(organisation(github, "a", "b"), "/b/issues")
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        github.fail(None)

    monkeypatch.setattr(own_machine, "time", SimpleNamespace(sleep=sleep))

    connection = connect(q, github, discussions=True, embed=False)

    assert (states(connection), connection.error) == ({"a": "ready", "b": "ready"}, None)
    assert waits == [pytest.approx(1800, abs=60)]


@pytest.mark.only_sqlite
def test_an_import_leaves_requests_for_asking_who_may_read(q, github):
    organisation(github, "a").add_issue("acme/a", "Slow", "It takes a minute.")
    app, request = q.app, request_for(github, permissions="host", choice={}, embed=False)
    own_machine.connect(app, app.owner, None, NewConnection(**request))
    github.counted = 4100

    app.runner.run_due((kinds.ROUND, kinds.SYNC, kinds.REFRESH))
    app.runner.run_due((kinds.READERS,))

    asked = {path for path, _ in github.requests}
    assert "/repos/acme/a/collaborators" in asked and "/repos/acme/a/issues" not in asked
    assert (q.connections()[0].error.retry_at - now()).total_seconds() == pytest.approx(3600, abs=60)


def test_a_worker_asks_nothing_until_the_named_time_and_then_goes_on(q, github):
    throttle_at(organisation(github, "a", "b", "c"), "/acme/b")
    app = q.app
    own_machine.connect(app, app.owner, None, NewConnection(**request_for(github), embed=False))

    def work():
        app.runner.run_due((kinds.ROUND, kinds.SYNC, kinds.REFRESH, kinds.INDEX))
        return q.connections()[0]

    waiting = work()
    assert states(waiting) == {"a": "ready", "b": "importing", "c": "importing"}
    assert (waiting.error.retry_at - now()).total_seconds() == pytest.approx(1800, abs=60)
    assert github.requests[-1] == ("/repos/acme/b", 403)

    github.fail(None)
    with app.database.write() as db:
        assert not any(db.scalars(select(Source.sync_error)))
        db.scalars(select(HostPause)).one().until = now()
        db.scalars(select(Job).filter_by(error_code="host_throttled")).one().due_at -= queue.FIRST_BACKOFF
    done = work()
    assert (set(states(done).values()), done.error) == ({"ready"}, None)
