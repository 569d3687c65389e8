"""Connecting a mock Confluence below the interfaces, for the tests of what follows from that."""

from urllib.parse import urlsplit

from sqlalchemy import select

from quoth.knowledge.connections import management, rounds
from quoth.knowledge.connectors import allowances, connected
from quoth.platform.access import linked_accounts
from quoth.platform.jobs import queue
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source
from tests.support.mirroring import settle


def register(db, app, actor, base_id, url, token, **options):
    """Returns the id of a new connection called wiki, whose first round is queued."""
    connection = Connection(
        knowledge_base_id=base_id,
        url=url,
        organisation="",
        choice={},
        embed=False,
        sealed_credentials=app.vault.seal(connected.as_stored(token)) if token else None,
        credentials_by=actor.person_id,
        **{"kind": "confluence", "follows_host": True, "is_hosted": False} | options,
    )
    management.register(db, actor, connection, "wiki")
    return connection.id


class ConnectedSite:
    """A mock site whose permissions a server follows. `people` are linked to their accounts there, by login."""

    def __init__(self, server, site, manager, base_id, people):
        self.server, self.site = server, site
        with server.app.database.write() as db:
            allowances.allow(db, "host", urlsplit(site.url).netloc)
            where = server.app, manager.actor, base_id, site.url, site.token
            self.id = register(db, *where, kind=site.kind, is_hosted=True)
            host = db.get_one(Connection, self.id).account_host
            for login, person in people.items():
                linked_accounts.link(db, person.id, host, site.add_user(login), login)
        settle(server)

    def follow(self):
        """Have a round, and all that it causes."""
        with self.server.app.database.write() as db:
            queue.enqueue(db, rounds.round_of(db, db.get_one(Connection, self.id)))
        settle(self.server)

    def source_ids(self):
        with self.server.app.database.read() as db:
            return set(db.scalars(select(Source.id).filter_by(connection_id=self.id)))
