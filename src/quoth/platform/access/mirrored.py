"""Grants that mirror a host's own permissions.

Each is held by an account at the host and not by a person, so linking and unlinking hold at once. All of a source's
share one expiry, so renewing them writes one row, however many readers there are.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, insert, select, update
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict
from quoth.base.sequences import in_groups
from quoth.lib.hosts.protocol import Readers
from quoth.platform.access.predicate import ANYONE, EVERY_ACCOUNT, FOLLOWS_HOST, HOST_ALLOWS, Actor
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.sources import Source, SourceGrant

_KEPT_BY_HOST = select(Source.id).where(FOLLOWS_HOST, ~HOST_ALLOWS)


@dataclass(frozen=True, slots=True)
class HostReaders:
    """What a host last said about one source's readers."""

    host: str
    # Whether it shows the source without a sign-in, or else to every account, or else to how many.
    is_public: bool
    every_account: bool
    accounts: int
    # None until the host has been asked.
    checked_at: datetime | None
    expires_at: datetime | None
    # False once that time has passed, and then the grants give nothing.
    is_confirmed: bool


def followed_host(db: Session, source: Source) -> str | None:
    """The address of the host whose permissions the source follows, if there is one."""
    connection = db.get(Connection, source.connection_id) if source.connection_id else None
    return connection.account_host if connection and connection.follows_host else None


def refuse_if_mirrored(db: Session, source: Source) -> None:
    if host := followed_host(db, source):
        raise Conflict(
            f"Who may read this source follows {host}, so it takes no grants here.",
            "Give access there. To share it into another knowledge base, set `grant_access` to false.",
            code="follows_host",
        )


def host_readers(db: Session, source: Source) -> HostReaders | None:
    if (host := followed_host(db, source)) is None:
        return None
    holders = _holders(db, source.id)
    accounts = len(holders - {ANYONE, EVERY_ACCOUNT})
    until = source.readers_expire_at
    times = source.readers_checked_at, until, until is not None and until > now()
    return HostReaders(host, ANYONE in holders, EVERY_ACCOUNT in holders, accounts, *times)


def kept_by_host(db: Session, actor: Actor) -> set[str]:
    """The ids of all the sources that their hosts would not show the actor, whatever roles they have."""
    return set(db.scalars(_KEPT_BY_HOST, actor.binding))


def open_to_anyone(db: Session, connection: Connection) -> set[str]:
    """The host's ids of the repositories of which it last showed some part without a sign-in."""
    public = select(Source.external_id).filter_by(connection_id=connection.id).join(SourceGrant)
    return set(filter(None, db.scalars(public.where(SourceGrant.account_id == ANYONE))))


def set_readers(db: Session, source: Source, host: str, readers: Readers) -> tuple[int, int]:
    """Make a source's mirrored grants these. Returns how many were added, and how many removed."""
    if readers.anyone:
        wanted: Collection[str] = [ANYONE]
    else:
        wanted = [EVERY_ACCOUNT] if readers.every_account else readers.account_ids
    digest = fingerprint("\n".join(sorted(wanted)))
    if digest == source.readers_digest:
        return 0, 0
    source.readers_digest, held = digest, _holders(db, source.id)
    added, removed = set(wanted) - held, held - set(wanted)
    for group in in_groups(list(removed)):
        db.execute(
            delete(SourceGrant).filter_by(source_id=source.id).where(SourceGrant.account_id.in_(group))
        )
    if added:
        rows = [{"source_id": source.id, "origin": host, "account_id": each} for each in added]
        db.execute(insert(SourceGrant), rows)
    return len(added), len(removed)


def forget_grants(db: Session, connection: Connection) -> None:
    """Delete every grant on a connection's sources, whether mirrored or made by hand."""
    is_its = Source.connection_id == connection.id
    db.execute(delete(SourceGrant).where(SourceGrant.source_id.in_(select(Source.id).where(is_its))))
    db.execute(update(Source).where(is_its).values(readers_digest=None))
    lapse(db, is_its)


def lapse(db: Session, *which: ColumnElement[bool]) -> None:
    """End the mirrored access to these sources, or to all, until their hosts have been asked again."""
    db.execute(update(Source).where(*which).values(readers_checked_at=None, readers_expire_at=None))
    theirs = select(Source.connection_id).where(*which)
    db.execute(update(Connection).where(Connection.id.in_(theirs)).values(readers_due_at=None))


def _holders(db: Session, source_id: str) -> set[str]:
    held = db.scalars(select(SourceGrant.account_id).filter_by(source_id=source_id))
    return set(filter(None, held))
