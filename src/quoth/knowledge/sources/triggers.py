"""What starts a sync on a server, the schedule and push webhooks, and who hears when one fails."""

from datetime import timedelta

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict
from quoth.knowledge.connectors.registry import connector_for, kinds_taking_uploads
from quoth.knowledge.sources import work
from quoth.lib.git.deliveries import random_secret
from quoth.platform.access.lookups import managers_of
from quoth.platform.jobs import inbox, kinds, queue
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.notices import InboxEntry
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.vault import Vault


def queue_scheduled_syncs(db: Session, every: timedelta) -> None:
    cutoff = now() - every
    in_hand = select(Job.id).where(Job.source_id == Source.id, Job.kind.in_((kinds.SYNC, kinds.REFRESH)))
    in_hand = in_hand.where(or_(Job.state != "failed", Job.due_at > cutoff))
    is_stale = or_(Source.synced_at.is_(None), Source.synced_at <= cutoff)
    # A connection's round knows which of its sources have changed.
    has_origin = Source.kind.not_in(kinds_taking_uploads()) & Source.connection_id.is_(None)
    with queue.in_background(db):
        for source_id in db.scalars(select(Source.id).where(has_origin, is_stale, ~in_hand.exists())).all():
            queue.enqueue(db, work.refresh(source_id))


def report_lost_syncs(db: Session) -> None:
    """Record a failure for each sync that died with its worker, and so could not record its own."""
    lost = (
        select(Source).join(Job, Job.source_id == Source.id).where(Job.kind.in_((kinds.SYNC, kinds.REFRESH)))
    )
    lost = lost.where(Job.state == "failed", Job.error_code == "worker_lost", Source.sync_error.is_(None))
    for source in db.scalars(
        lost.where(or_(Source.synced_at.is_(None), Source.synced_at < Job.due_at))
    ).all():
        record_sync(db, source, "Quoth stopped while it was syncing this. Sync it again.")


def new_webhook_secret(vault: Vault, source: Source) -> str:
    """Give a source a new webhook secret, and return it. The one before stops working."""
    if not connector_for(source.kind).follows_branch:
        raise Conflict("Only a Git URL has pushes to be told about.", "Other sources sync on their schedule.")
    if source.connection_id is not None:
        raise Conflict(
            f"{source.name} comes from a connection.", "That has one webhook for all its repositories."
        )
    secret = random_secret()
    source.sealed_webhook_secret = vault.seal(secret)
    return secret


def record_sync(db: Session, source: Source, error: str | None) -> None:
    """Note how a sync ended. Managers each hear once that a source is failing, until it recovers.

    Of a connection's sources, which tend to fail together, they hear of one at a time.
    """
    if error is not None:
        alike = (
            Source.connection_id == source.connection_id if source.connection_id else Source.id == source.id
        )
        entries = select(InboxEntry.person_id).filter_by(kind="sync_failed").join(Source).where(alike)
        told = set(db.scalars(entries))
        for manager in managers_of(db, source.knowledge_base_id):
            if manager.person_id not in told:
                inbox.notify(db, manager.person_id, manager.workspace_id, "sync_failed", source_id=source.id)
    elif source.sync_error is not None:
        inbox.withdraw(db, "sync_failed", source.id)
    source.sync_error = error
