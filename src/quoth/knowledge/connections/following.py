"""Bringing a connection's sources into line with a complete listing of its repositories, by the host's ids."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, count

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.names import MAX_NAME_LENGTH
from quoth.knowledge.connections import readers
from quoth.knowledge.connections.choice import Choice, short_name
from quoth.knowledge.connectors import connected
from quoth.knowledge.connectors.git_url import GIT_URL
from quoth.knowledge.connectors.threads import THREADS
from quoth.knowledge.sources import work
from quoth.lib.hosts.protocol import Part, Repository
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import organisation_of
from quoth.platform.access.predicate import MAY_SEE, Actor
from quoth.platform.jobs import queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import ConnectedRepository, Connection
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase

# The parts that become sources, in the order in which they are imported.
PARTS: tuple[Part, ...] = ("code", "issues", "pulls")

Wanted = tuple[Repository, Part]


def wanted_parts(choice: Choice, organisation: str, repositories: Sequence[Repository]) -> list[Wanted]:
    """What should be a source: all code first, and the smallest first, so that there is soon something to ask."""
    chosen = [each for each in repositories if choice.why_left_out(each, organisation) is None]
    chosen.sort(key=lambda each: (each.size_bytes or 0, each.full_name))
    parts = [part for part in PARTS if part == "code" or choice.discussions]
    return [(repository, part) for part in parts for repository in chosen if part in repository.parts]


def sources_of(db: Session, connection_id: str) -> list[Source]:
    return list(db.scalars(select(Source).filter_by(connection_id=connection_id).order_by(Source.name)))


def parts_of(db: Session, source: Source) -> list[Source]:
    """A source, and then any others that hold a part of its repository."""
    if source.connection_id is None:
        return [source]
    same = select(Source).filter_by(connection_id=source.connection_id, external_id=source.external_id)
    return [source, *db.scalars(same.where(Source.id != source.id).order_by(Source.part))]


def rows_of(db: Session, connection_id: str) -> dict[str, ConnectedRepository]:
    rows = db.scalars(select(ConnectedRepository).filter_by(connection_id=connection_id))
    return {row.external_id: row for row in rows}


def lacks_sources(db: Session, connection: Connection) -> bool:
    """Whether the choice takes something that no round has made a source of yet."""
    rows = rows_of(db, connection.id).values()
    listed = [connected.repository_from(row.details) for row in rows if row.is_listed]
    present = {(source.external_id, source.part) for source in sources_of(db, connection.id)}
    wanted = wanted_parts(Choice.of(connection), connection.organisation, listed)
    return any((repository.id, part) not in present for repository, part in wanted)


def take_listing(db: Session, connection: Connection, listed: Sequence[Repository]) -> list[Wanted]:
    """Follow renames, pushes and departures. Returns the parts that have no source yet."""
    rows = rows_of(db, connection.id)
    _adopt_transferred(db, connection, [each for each in listed if each.id not in rows], rows)
    sources = sources_of(db, connection.id)
    by_repository = defaultdict(list)
    for source in sources:
        by_repository[source.external_id].append(source)

    moved = []
    for repository in listed:
        details = connected.details_of(repository)
        if (row := rows.get(repository.id)) is None:
            db.add(
                ConnectedRepository(connection_id=connection.id, external_id=repository.id, details=details)
            )
            continue
        before = connected.repository_from(row.details)
        if (before.full_name, before.web_url) != (repository.full_name, repository.web_url):
            moved.append((before, repository))
        if not row.is_listed or _may_have_new_commits(before, repository):
            for source in by_repository[repository.id]:
                if source.part == "code" or not row.is_listed:
                    queue.enqueue(db, work.refresh(source.id))
        row.details, row.is_listed = details, True
    note_missing(db, connection, listed)
    if moved:
        _follow_moves(db, connection, moved, by_repository)

    wanted = wanted_parts(Choice.of(connection), connection.organisation, listed)
    staying = {(repository.id, part) for repository, part in wanted}
    for source in sources:
        stays = (source.external_id, source.part) in staying
        source.leaving_since = None if stays else source.leaving_since or now()
    present = {(source.external_id, source.part) for source in sources}
    return [(repository, part) for repository, part in wanted if (repository.id, part) not in present]


def note_missing(db: Session, connection: Connection, listed: Sequence[Repository]) -> None:
    """Mark the repositories that a complete listing lacks, and forget those that nothing refers to.

    One that the choice names is remembered, so that its name can be kept from whoever gave these credentials.
    """
    choice, rows = Choice.of(connection), rows_of(db, connection.id)
    imported = set(db.scalars(select(Source.external_id).filter_by(connection_id=connection.id)))
    for external_id in rows.keys() - {repository.id for repository in listed}:
        row = rows[external_id]
        is_named = choice.names_exactly(connected.repository_from(row.details), connection.organisation)
        if is_named or external_id in imported:
            row.is_listed = False
        else:
            db.delete(row)


def add_sources(db: Session, connection: Connection, new: Sequence[Wanted]) -> None:
    """Create a source for each part that is still chosen, and queue its first sync."""
    choice, taken = Choice.of(connection), _taken_names(db, connection)
    organisation_id = organisation_of(db, connection.knowledge_base_id)
    for repository, part in new:
        if (repository, part) not in wanted_parts(choice, connection.organisation, [repository]):
            continue
        source = Source(
            knowledge_base_id=connection.knowledge_base_id,
            name=_free_name(connection, repository, part, taken),
            kind=GIT_URL.kind if part == "code" else THREADS.kind,
            host_kind=connection.kind,
            location=repository.clone_url,
            web_url=repository.web_url,
            is_hosted=connection.is_hosted,
            embed=connection.embed,
            connection_id=connection.id,
            external_id=repository.id,
            part=part,
        )
        db.add(source)
        db.flush()
        readers.admit_new(db, connection, source)
        queue.enqueue(db, work.sync(source.id))
        if part == "code":
            audit(db, organisation_id, None, "source_imported", source=source.id, connection=connection.id)


def _may_have_new_commits(before: Repository, after: Repository) -> bool:
    has_moved = (before.push_mark, before.default_branch) != (after.push_mark, after.default_branch)
    return has_moved or after.push_mark is None


def _adopt_transferred(
    db: Session, connection: Connection, new: Sequence[Repository], rows: dict[str, ConnectedRepository]
) -> None:
    """Take over the sources of repositories that came from another connected organisation, with their citations."""
    same = ("knowledge_base_id", "kind", "url", "is_hosted", "follows_host")
    siblings = select(Connection.id).filter_by(**{name: getattr(connection, name) for name in same})
    theirs = select(ConnectedRepository).where(
        ConnectedRepository.connection_id.in_(siblings.where(Connection.id != connection.id))
    )
    arrived = {repository.id: repository for repository in new}
    for row in db.scalars(theirs).all() if arrived else ():
        former = db.get_one(Connection, row.connection_id)
        repository = arrived.get(row.external_id)
        # A group and its subgroup may both be connected, and then both list it.
        if repository is None or repository.full_name.casefold().startswith(
            f"{former.organisation}/".casefold()
        ):
            continue
        del arrived[row.external_id]
        for source in db.scalars(
            select(Source).filter_by(connection_id=former.id, external_id=repository.id)
        ):
            source.connection_id = connection.id
        row.connection_id = connection.id
        rows[row.external_id] = row


def _follow_moves(
    db: Session,
    connection: Connection,
    moved: Sequence[tuple[Repository, Repository]],
    by_repository: dict[str | None, list[Source]],
) -> None:
    if not connection.is_declared:
        connection.choice = asdict(Choice.of(connection).after_renaming(moved, connection.organisation))
    renamed = []
    for before, repository in moved:
        for source in by_repository[repository.id]:
            source.location, source.web_url = repository.clone_url, repository.web_url
            if source.kind == THREADS.kind:
                # Its documents hold links to the old address, which another repository may take.
                queue.enqueue(db, work.sync(source.id))
            # A name that somebody chose stays.
            if source.name in _usual_names(connection, before, source.part):
                renamed.append((source, repository))
    # Their old names are free first, as two may have swapped.
    taken = _taken_names(db, connection) - {source.name for source, _ in renamed}
    for source, repository in renamed:
        source.name = _free_name(connection, repository, source.part, taken)


def _usual_names(connection: Connection, repository: Repository, part: str | None) -> list[str]:
    """`billing`, or `acme/billing` if that is taken; and `billing#issues`, which no repository can be called."""
    suffix = "" if part == "code" else f"#{part}"
    names = (short_name(repository, connection.organisation), repository.full_name)
    return [name[-(MAX_NAME_LENGTH - 15) :] + suffix for name in names]


def _free_name(connection: Connection, repository: Repository, part: str | None, taken: set[str]) -> str:
    """A name that is not in `taken`, to which it is added."""
    usual = _usual_names(connection, repository, part)
    numbered = (f"{usual[-1]}-{number}" for number in count(2))
    name = next(each for each in chain(usual, numbered) if each not in taken)
    taken.add(name)
    return name


def _taken_names(db: Session, connection: Connection) -> set[str]:
    """Those in its knowledge base, and those that whoever gave its credentials can see."""
    base = db.get_one(KnowledgeBase, connection.knowledge_base_id)
    taken = set(db.scalars(select(Source.name).filter_by(knowledge_base_id=base.id)))
    if connection.credentials_by is not None:
        actor = Actor(connection.credentials_by, base.workspace_id, organisation_of(db, base.id))
        taken.update(db.scalars(select(Source.name).where(MAY_SEE), actor.binding))
    return taken
