"""Leaving a host alone when it does not answer.

Each organisation keeps its own account of a host, so that none can slow another's work, or learn of it.
"""

from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.jobs import HostPause, Job

FIRST_PAUSE = timedelta(seconds=30)
LONGEST_PAUSE = timedelta(minutes=15)
# The errors that say more about a host than about the one repository that was asked for.
HOST_TROUBLE = frozenset({"git_timeout", "git_unreachable", "git_busy", "host_unreachable", "host_throttled"})

# Of a job, given `now`. What a person asks for is always tried: they may just have mended the host.
IS_PAUSED = (
    select(HostPause.host)
    .where(HostPause.organisation_id == Job.organisation_id, HostPause.host == Job.host)
    .where(HostPause.until > bindparam("now"), Job.is_background)
    .exists()
)
_TROUBLED = select(HostPause.organisation_id, HostPause.host)


def troubled_hosts(db: Session) -> set[tuple[str | None, str | None]]:
    """By organisation, the hosts that have not answered since they last failed to."""
    return {(organisation_id, host) for organisation_id, host in db.execute(_TROUBLED)}


def note_outcome(db: Session, job: Job, error_code: str | None, until: datetime | None = None) -> None:
    """Pause a job's host if it was the trouble: until the time that it named, or twice as long as last time.

    Any answer ends the pause.
    """
    if job.host is None:
        return
    of_host = {"organisation_id": job.organisation_id, "host": job.host}
    if error_code not in HOST_TROUBLE:
        end_pause(db, job.organisation_id, job.host)
        return
    # Nobody is waiting for the next try.
    job.is_background = job.is_background or job.again_at is None
    pause = db.get(HostPause, of_host)
    if pause is None:
        db.add(HostPause(**of_host, failures=1, until=until or now() + FIRST_PAUSE))
    elif until is not None:
        pause.until = until
    elif pause.until <= now():
        pause.until = now() + min(FIRST_PAUSE * 2 ** min(pause.failures, 16), LONGEST_PAUSE)
        pause.failures += 1


def end_pause(db: Session, organisation_id: str | None, host: str | None) -> None:
    db.execute(delete(HostPause).filter_by(organisation_id=organisation_id, host=host))
