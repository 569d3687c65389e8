"""Asking a connection's host who may read its sources, apart from their content, and mirroring that as grants."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from quoth.base.cancellation import Canceled, DeadlineExceeded
from quoth.base.errors import Unavailable, explained
from quoth.base.sequences import in_groups
from quoth.base.settings import Settings
from quoth.knowledge.connections import audiences
from quoth.knowledge.connectors import connected
from quoth.lib.hosts.errors import Throttled
from quoth.lib.hosts.protocol import Host, Part, Readers, Repository
from quoth.lib.sites.protocol import Audience, Site
from quoth.platform.access import grants, linked_accounts, mirrored
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import organisation_of
from quoth.platform.jobs import kinds, queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.jobs.queue import Work
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import PAGES_PART, Connection
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.vault import Vault

# The schedule is looked at each minute, which leaves five for asking before a removal is ten minutes old.
ASK_EVERY = timedelta(minutes=4)
# A site whose permissions are followed is listed at least this often, since that is what shows a restriction.
LIST_EVERY = timedelta(minutes=15)
# Repositories in one transaction, so that a removal need not wait until the host has told about all the others.
APPLIED_AT_ONCE = 25
# Fewer if they have this many readers, whose first grants would keep other writers waiting.
GRANTS_AT_ONCE = 10_000
# In one run. After so many of these errors, the trouble is taken to be the whole host's.
MOST_FAILURES = 10
_MAYBE_OF_ONE_REPOSITORY = ("host_failed", "host_listing_incomplete", "host_reply_invalid")

# By a repository's id, or an audience's key: the readers of each of its parts, or None if the host does not tell them.
Told = dict[str, Mapping[Any, Readers] | None]


def queue_refresh(db: Session, connection_id: str, repository_id: str | None = None) -> None:
    """Have the host asked about one repository, or about all."""
    connection = db.get_one(Connection, connection_id)
    if connection.follows_host:
        subject = connection.id if repository_id is None else f"{connection.id} {repository_id}"
        owner = {"organisation_id": organisation_of(db, connection.knowledge_base_id)}
        queue.enqueue(db, Work(kinds.READERS, subject, owner=owner))


def queue_scheduled_refreshes(db: Session) -> None:
    is_due = or_(Connection.readers_due_at.is_(None), Connection.readers_due_at <= now())
    for connection_id in db.scalars(select(Connection.id).where(Connection.follows_host, is_due)).all():
        queue_refresh(db, connection_id)


def admit_new(db: Session, connection: Connection, source: Source, by: str | None = None) -> None:
    """A source's first grants: none until its host has been asked, or else those of any new source."""
    everyone = grants.Holder("knowledge_base", source.knowledge_base_id)
    grants.grant_new_source(db, by or connection.credentials_by, source, [everyone])


def set_following(db: Session, connection: Connection, by: str | None, *, follows_host: bool) -> None:
    """Choose between the host's permissions and Quoth's own grants. Either way, its sources start afresh."""
    if connection.follows_host == follows_host:
        return
    connection.follows_host, connection.readers_error = follows_host, None
    mirrored.forget_grants(db, connection)
    if not connected.is_site(connection.kind):
        for source in db.scalars(select(Source).filter_by(connection_id=connection.id)).all():
            source.open_to_questions = None
            admit_new(db, connection, source, by)
    elif not follows_host:
        audiences.close_to_all_but(db, connection, by or connection.credentials_by)
    queue_refresh(db, connection.id)
    _audit(db, connection, by, "connection_permissions", follows_host=follows_host)


class ReaderMirror:
    def __init__(self, database: Database, vault: Vault, settings: Settings) -> None:
        self._database = database
        self._vault = vault
        self._settings = settings

    def run(self, lease: Lease) -> None:
        """What the host has told holds even if it then fails. The rest is not renewed, and so lapses in time."""
        connection_id, _, only = lease.subject.partition(" ")
        asked_at = now()
        with lease.fenced() as db:
            connection = db.get(Connection, connection_id)
            if connection is None or not connection.follows_host:
                return
            if connection.readers_due_at is None:
                linked_accounts.link_earlier_sign_ons(db, connection.url)
            if not only:
                connection.readers_due_at = asked_at + ASK_EVERY
            wanted = [each for each in _longest_unconfirmed(db, connection_id) if only in ("", each)]
        if not wanted:
            return
        try:
            for told in self._hear(lease, connection, wanted):
                with lease.fenced() as db:
                    self._apply(db, connection_id, told, asked_at)
        except (Canceled, DeadlineExceeded):
            raise
        except Exception as error:
            with lease.fenced() as db:
                _record_failure(db, connection_id, error)
            # Asking about all is now due, so a job for one repository is not left behind as failed.
            if not only:
                raise
        if not only:
            with lease.fenced() as db:
                db.execute(update(Connection).filter_by(id=connection_id).values(readers_error=None))

    def _hear(self, lease: Lease, connection: Connection, wanted: list[str]) -> Iterator[Told]:
        reaching = self._database, self._vault, self._settings, connection, lease.cancellation
        if connected.is_site(connection.kind):
            with self._database.read() as db:
                rules = select(Source.external_id, Source.audience).filter_by(connection_id=connection.id)
                stored = dict(db.execute(rules).all())
            with connected.site_of(*reaching) as site:
                asked = (connected.audience_from(stored.get(key)) for key in wanted)
                yield from _in_batches(_members_of(site, [each for each in asked if each is not None]))
        else:
            with self._database.read() as db:
                were_public = mirrored.open_to_anyone(db, connection)
            with connected.host_of(*reaching) as host:
                yield from _ask(host, wanted, were_public)

    def _apply(self, db: Session, connection_id: str, told: Told, asked_at: datetime) -> None:
        connection = db.get(Connection, connection_id)
        if connection is None or not connection.follows_host:
            return
        # A webhook's job may have overtaken this one, and what it heard is newer.
        is_older = or_(Source.readers_checked_at.is_(None), Source.readers_checked_at <= asked_at)
        sources = select(Source).filter_by(connection_id=connection_id)
        confirmed_at = asked_at
        if connected.is_site(connection.kind):
            # An audience's members say nothing of which pages still have it.
            confirmed_at = min(asked_at, (connection.listed_at or connection.created_at) + LIST_EVERY)
        expires_at = confirmed_at + timedelta(minutes=self._settings.host_access_minutes)
        added = removed = 0
        for source in db.scalars(sources.where(Source.external_id.in_(told), is_older)).all():
            parts = told[str(source.external_id)]
            readers = (parts or {}).get(source.part, Readers())
            more, fewer = mirrored.set_readers(db, source, connection.account_host, readers)
            added, removed = added + more, removed + fewer
            source.readers_checked_at = asked_at
            source.readers_expire_at = None if parts is None else expires_at
        if added or removed:
            _audit(db, connection, None, "readers_mirrored", added=added, removed=removed)


def _longest_unconfirmed(db: Session, connection_id: str) -> list[str]:
    """Its repositories' ids. In this order, a host that always throttles halfway still confirms each in turn."""
    query = select(Source.external_id).filter_by(connection_id=connection_id)
    ids = db.scalars(query.order_by(Source.readers_checked_at.nulls_first()))
    return list(dict.fromkeys(filter(None, ids)))


def _ask(host: Host, wanted: list[str], were_public: set[str]) -> Iterator[Told]:
    """What the host says of these repositories, a few at a time."""
    # Listed afresh, as one that was public at the last round may be private now.
    listed = {repository.id: repository for repository in host.repositories()}
    closed = [
        each
        for each in wanted
        if each not in listed or (each in were_public and listed[each].visibility != "public")
    ]
    # These close at once, whether or not the host goes on to tell their readers.
    for group in in_groups(closed):
        yield dict.fromkeys(group)
    yield from _in_batches(_readers_of(host, [listed[each] for each in wanted if each in listed]))


def _members_of(site: Site, asked: list[Audience]) -> Iterator[tuple[str, Mapping[str, Readers] | None]]:
    untold = set(asked)
    for audience, readers in site.readers(asked):
        untold.discard(audience)
        yield audiences.key_of(audience), {PAGES_PART: readers}
    for audience in untold:
        yield audiences.key_of(audience), None


def _in_batches(heard: Iterable[tuple[str, Mapping[Any, Readers] | None]]) -> Iterator[Told]:
    """What was heard before an error is given before that is raised."""
    told: Told = {}
    size = 0
    try:
        for key, parts in heard:
            told[key] = parts
            size += sum(len(readers.account_ids) for readers in (parts or {}).values())
            if len(told) == APPLIED_AT_ONCE or size >= GRANTS_AT_ONCE:
                yield told
                told, size = {}, 0
    except Exception:
        yield told
        raise
    yield told


def _readers_of(
    host: Host, repositories: list[Repository]
) -> Iterator[tuple[str, Mapping[Part, Readers] | None]]:
    """Each one's readers, or None if the host will not tell them.

    One that keeps failing is always the first to be asked about, so its error is raised only after the others.
    """
    batches = [repositories]
    failures: list[Unavailable] = []
    while batches and len(failures) < MOST_FAILURES:
        untold = {each.id: each for each in batches.pop()}
        try:
            for repository_id, parts in host.readers(list(untold.values())):
                untold.pop(repository_id, None)
                yield repository_id, parts
        except Unavailable as error:
            if error.code not in _MAYBE_OF_ONE_REPOSITORY:
                raise
            failures.append(error)
            if len(rest := list(untold.values())) > 1:
                batches += [rest[1:], rest[:1]]
        else:
            yield from dict.fromkeys(untold).items()
    if failures:
        raise failures[0]


def _record_failure(db: Session, connection_id: str, error: Exception) -> None:
    """It is tried again with the next minute's schedule, or when a host that is throttling said to."""
    problem = explained(error)
    db.execute(
        update(Connection)
        .filter_by(id=connection_id)
        .values(
            readers_error={"code": problem.code, "message": problem.message, "remedy": problem.remedy},
            readers_due_at=error.until if isinstance(error, Throttled) else now(),
        )
    )


def _audit(db: Session, connection: Connection, by: str | None, action: str, **detail: object) -> None:
    organisation_id = organisation_of(db, connection.knowledge_base_id)
    audit(db, organisation_id, by, action, connection=connection.id, host=connection.url, **detail)
