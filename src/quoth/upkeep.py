"""The job that a server repeats each minute: start scheduled syncs, and drop what has expired."""

from datetime import timedelta

from sqlalchemy import delete, func, select

from quoth.jobs import events, queue
from quoth.jobs.lease import Lease
from quoth.jobs.queue import Work
from quoth.metering import ledger
from quoth.operations.deletion import expire_conversations
from quoth.settings import Settings
from quoth.sources.storage import Storage
from quoth.sources.triggers import queue_scheduled_syncs, report_lost_syncs
from quoth.sources.uploads import sweep_incoming
from quoth.sources.work import BACKUP
from quoth.store.tables.base import now
from quoth.store.tables.identity import Invitation, RateMark, Token
from quoth.store.tables.jobs import Job
from quoth.store.tables.notices import Event
from quoth.store.tables.operators import OperatorSession, Ticket
from quoth.wiki.compiling import queue_outdated

UPKEEP = Work("upkeep", "installation")
EVERY = timedelta(minutes=1)
ABANDONED_AFTER = timedelta(hours=1)


def upkeep(lease: Lease, settings: Settings, storage: Storage) -> None:
    with lease.fenced() as db:
        queue.enqueue(db, UPKEEP, now() + EVERY)
        report_lost_syncs(db)
        queue_scheduled_syncs(db, timedelta(minutes=settings.sync_minutes))
        queue_outdated(db)
        ledger.close_expired(db)
        for table in (Token, Invitation, RateMark, Ticket, OperatorSession):
            db.execute(delete(table).where(table.expires_at <= now()))
        # The newest event stays, as the mark by which a resuming stream knows whether it missed any.
        newest = select(func.max(Event.id)).scalar_subquery()
        db.execute(delete(Event).where(Event.created_at < now() - events.KEPT_FOR, Event.id < newest))
        # A backup whose command was killed, which no worker can finish.
        db.execute(delete(Job).filter_by(kind=BACKUP).where(Job.due_at < now() - ABANDONED_AFTER))
    sweep_incoming(storage)
    expire_conversations(lease.fenced, settings)
