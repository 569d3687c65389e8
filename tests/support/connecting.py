"""For tests of connections: an organisation at a mock host, and what a server would do with time."""

from datetime import timedelta

from sqlalchemy import select

from quoth.knowledge.connectors import allowances
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source
from tests.support.server import wait_for


def organisation(host, *names, called="acme"):
    """Each repository has one file, which says `NAME_marker`."""
    host.add_organisation(called)
    for name in names:
        host.add_repository(f"{called}/{name}", {"main.py": f"{name}_marker = 1\n"})
    return host


def connect(q, host, org="acme", **options):
    """Its code alone, which is a third of the work."""
    return q.connect(host.kind, host.url, org, **{"token": host.token(), "discussions": False, **options})


def states(connection):
    return {each.name: each.state for each in connection.repositories}


def found_in(q, text):
    return sorted({hit.source for hit in q.search(text, mode="exact")})


def let_pass(app, **how_long):
    with app.database.write() as db:
        for source in db.scalars(select(Source).where(Source.leaving_since.is_not(None))):
            source.leaving_since -= timedelta(**how_long)
        for connection in db.scalars(select(Connection).where(Connection.listed_at.is_not(None))):
            connection.listed_at -= timedelta(**how_long)


def allow(server, host):
    with server.app.database.write() as db:
        allowances.allow(db, "host", f"127.0.0.1:{host.port}")


def request_for(host, **options):
    """Its grants are Quoth's own, so that nobody need link an account."""
    where = {"kind": host.kind, "url": host.url, "organisation": "acme", "permissions": "quoth"}
    return where | {"credentials": {"token": host.token()}, "choice": {"discussions": False}} | options


def settled(client, connection):
    def if_idle():
        now = client.get(f"connections/{connection['id']}")
        return not now["is_listing"] and not now["counts"]["importing"] and now

    return wait_for(if_idle)
