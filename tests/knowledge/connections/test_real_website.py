"""Python's own documentation, from Debian's python3-doc, behind nginx."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from quoth.base.errors import QuothError
from quoth.knowledge.connections import rounds
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import Connection
from tests.support.nginx import Nginx, free_port

DOCUMENTATION = Path("/usr/share/doc/python3/html")
QUESTION = "What is the Python language named after?"


@pytest.mark.long
@pytest.mark.only_sqlite
def test_a_real_site_is_connected_asked_about_changed_and_asked_again(q, cli, tmp_path):
    if not DOCUMENTATION.is_dir():
        pytest.skip("needs Debian's python3-doc")
    tutorial = shutil.copytree(DOCUMENTATION / "tutorial", tmp_path / "site/3/tutorial")
    (tmp_path / "site/robots.txt").write_text("User-agent: *\nDisallow: /3/tutorial/venv.html\n")
    port, log = free_port(), tmp_path / "access.log"
    url = f"http://127.0.0.1:{port}/3/tutorial/"

    def fetched():
        requests = [line.split() for line in log.read_text().splitlines()]
        log.write_text("")
        return [fields[6] for fields in requests if fields[8] == "200" and fields[6] != "/robots.txt"]

    with Nginx(tmp_path, port, f"root {tmp_path}/site; access_log {log};"):
        cli("connect", "website", url, "--name", "tutorial")
        assert all(path.startswith("/3/tutorial/") and "venv" not in path for path in fetched())

        first = q.ask(QUESTION, ["tutorial"])
        cited = first.citations[0]
        assert "BBC show" in cited.text
        assert (cited.locator.title, cited.locator.url) == (
            "1. Whetting Your Appetite",
            f"{url}appetite.html",
        )
        assert cited.locator.edited_at
        assert not q.search("Previous topic", ["tutorial"], mode="exact")
        [code] = q.search("def fib2(n):  # return", ["tutorial"], mode="exact")
        assert code.locator.heading.endswith("Defining Functions")
        assert code.locator.url == f"{url}controlflow.html#defining-functions"

        q.sync("tutorial")
        assert fetched() == []

        for minutes, is_due in ((20, False), (7 * 60, True)):
            with q.app.database.write() as db:
                connection = db.scalars(select(Connection)).one()
                connection.listed_at = now() - timedelta(minutes=minutes)
                rounds.queue_scheduled_rounds(db, timedelta(minutes=15))
                assert bool(queue.find(db, rounds.round_of(db, connection))) == is_due
                db.rollback()

        page = tutorial / "appetite.html"
        page.write_text(page.read_text("utf-8").replace("BBC show", "television series"), "utf-8")
        (tutorial / "floatingpoint.html").unlink()
        assert q.search("Stop at any finite number of bits", ["tutorial"], mode="exact")
        q.sync("tutorial")
        assert fetched() == ["/3/tutorial/appetite.html"]

    assert "television series" in q.ask(QUESTION, ["tutorial"]).citations[0].text
    kept = q.show(cited.id)
    assert "BBC show" in kept.text and kept.state == "changed"
    assert not q.search("Stop at any finite number of bits", ["tutorial"], mode="exact")
    with pytest.raises(QuothError, match="cannot be reached"):
        q.sync("tutorial")
    assert q.search("television series", ["tutorial"], mode="exact")
