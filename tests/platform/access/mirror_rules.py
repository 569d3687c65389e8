"""Mirrored grants in the permission state machine. They start from what a host has said, as sign-ons do from claims."""

from datetime import timedelta

from sqlalchemy import delete

from quoth.knowledge.connectors import connected
from quoth.lib.hosts.protocol import Readers, Repository
from quoth.platform.access import linked_accounts, mirrored
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import ConnectedRepository, Connection
from quoth.platform.store.tables.sources import Source, SourceGrant
from tests.platform.access.oracle import Grant, HostSays
from tests.platform.access.steps import PICKS, rule

# Nobody has listed it, so it would be refused before anything connected.
HOST = "http://127.0.0.1:9"
AUDIENCES = ["one", "one", "two", "two", "every account", "anyone"]


def mirrored_sources(machine):
    return [source for source in machine.oracle.live_sources() if source.host]


class MirrorRules:
    def __init__(self):
        super().__init__()
        # By a source's id: that of its connection.
        self.connections = {}

    @rule(when=lambda self: self.oracle.live_sources(), which=PICKS, whom=PICKS, audience=AUDIENCES)
    def host_names_readers(self, which, whom, audience):
        """Of one source at a time. Its grants to people and groups stay in the table, and must give nothing."""
        sources = mirrored_sources(self) or self.oracle.live_sources()
        source = sources[which % len(sources)]
        chosen = [self.people[(whom + n) % len(self.people)] for n in range(1 + (audience == "two"))]
        for person in chosen:
            self._link(person)
        accounts = frozenset(f"account of {person.id}" for person in chosen)
        source.host = HostSays(accounts, audience == "every account", audience == "anyone")
        with self.server.app.database.write() as db:
            row, later = db.get_one(Source, source.id), now() + timedelta(days=1)
            if row.connection_id is None:
                where = {
                    "kind": "gitea",
                    "url": HOST,
                    "organisation": "acme",
                    "choice": {},
                    "is_hosted": True,
                }
                db.add(connection := Connection(knowledge_base_id=source.base.id, name=source.id, **where))
                connection.listed_at = later
                db.flush()
                row.connection_id = self.connections[source.id] = connection.id
                # Deleting the source looks up its repository, to leave that out from then on.
                row.external_id = source.id
                listed = Repository(source.id, "acme/code", HOST, HOST, None, "private", frozenset())
                details = connected.details_of(listed)
                db.add(
                    ConnectedRepository(connection_id=connection.id, external_id=source.id, details=details)
                )
            connection = db.get_one(Connection, row.connection_id)
            connection.follows_host, connection.readers_due_at, row.readers_expire_at = True, later, later
            for base in (source.base, *source.shared_into):
                source.grants.pop(base.id, None)
                db.execute(delete(SourceGrant).filter_by(source_id=source.id, knowledge_base_id=base.id))
            readers = Readers(accounts, every_account=source.host.every_account, anyone=source.host.anyone)
            mirrored.set_readers(db, row, HOST, readers)
        self._note_mirroring(source)

    @rule(when=mirrored_sources, whom=PICKS, change=["link", "link", "swap", "lapse"])
    def change_link_or_lapse(self, whom, change):
        [source], person = mirrored_sources(self), self.people[whom % len(self.people)]
        if change == "lapse":
            with self.server.app.database.write() as db:
                db.get_one(Source, source.id).readers_expire_at = now()
            source.host.has_lapsed = True
            self.seen["host access lapsed"] += 1
        elif change == "swap":
            self._link(person, f"other account of {person.id}")
        elif self.oracle.links.pop(person.id, None):
            person.delete("/me/linked-accounts", host=HOST)
        else:
            self._link(person)
        self._note_mirroring(source)

    @rule(when=mirrored_sources, who=PICKS)
    def use_own_grants(self, who):
        [source], oracle = mirrored_sources(self), self.oracle
        request = "PUT", f"connections/{self.connections[source.id]}/permissions", {"follows_host": False}
        person, _ = self.attempt(self.people, who, lambda person: oracle.may_manage(person, source), *request)
        if person:
            source.host, source.switch, source.grants = None, "follows", {source.base.id: Grant("read")}
            if source.base.open_to_questions:
                own = Grant("read", stands_alone=bool(source.base.owner))
                source.grants = {source.base.id: Grant("ask"), person.id: own}
            self.seen["own grants chosen"] += 1

    def _link(self, person, account=None):
        self.oracle.links[person.id] = account = account or f"account of {person.id}"
        with self.server.app.database.write() as db:
            linked_accounts.link(db, person.id, HOST, account, None)

    def _note_mirroring(self, source):
        for person in self.people:
            if self.oracle.may_read(person.id, source):
                self.seen["read by mirrored grant"] += 1
            elif self.manages(source.base)(person.id):
                self.seen["manager kept out by host"] += 1
