"""Connecting a mock Confluence below the interfaces, for the tests of what follows from that."""

from quoth.knowledge.connections import management
from quoth.knowledge.connectors import connected
from quoth.platform.store.tables.connections import Connection


def register(db, app, actor, base_id, url, token, **options):
    """Returns the id of a new connection called wiki, whose first round is queued."""
    connection = Connection(
        knowledge_base_id=base_id,
        url=url,
        organisation="",
        choice={},
        embed=False,
        sealed_credentials=app.vault.seal(connected.as_stored(token)),
        credentials_by=actor.person_id,
        **{"kind": "confluence", "follows_host": True, "is_hosted": False} | options,
    )
    management.register(db, actor, connection, "wiki")
    return connection.id
