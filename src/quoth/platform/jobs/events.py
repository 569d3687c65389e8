"""Each person's own stream of events, written in the transaction that causes them."""

from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam, func, insert, select
from sqlalchemy.orm import Session

from quoth.platform.store.signals import signal
from quoth.platform.store.tables.notices import Event

KEPT_FOR = timedelta(hours=24)
PAGE = 200
# It is stored with ids alone. A stream adds the claim, if its reader may see that then.
CLAIM = "turn.claim"

_INSERT = insert(Event)
_AFTER = (
    select(Event)
    .where(Event.person_id == bindparam("person"), Event.workspace_id == bindparam("workspace"))
    .where(Event.id > bindparam("after"))
    .order_by(Event.id)
    .limit(PAGE)
)
_LATEST = (
    select(Event.person_id, Event.workspace_id, func.max(Event.id))
    .where(Event.id > bindparam("after"))
    .group_by(Event.person_id, Event.workspace_id)
)
_NEWEST = select(func.max(Event.id))


def topic_of(person_id: str) -> str:
    return f"events:{person_id}"


def publish(db: Session, person_id: str, workspace_id: str, type: str, **data: Any) -> None:
    db.connection().execute(
        _INSERT, {"person_id": person_id, "workspace_id": workspace_id, "type": type, "data": data}
    )
    signal(db, topic_of(person_id))


def events_after(db: Session, person_id: str, workspace_id: str, after: int) -> list[Event]:
    return list(db.scalars(_AFTER, {"person": person_id, "workspace": workspace_id, "after": after}))


def latest_after(db: Session, after: int) -> dict[tuple[str, str], int]:
    """The id of the latest event by person and workspace, for those with any after this one."""
    rows = db.execute(_LATEST, {"after": after})
    return {(person_id, workspace_id): event_id for person_id, workspace_id, event_id in rows}


def newest_id(db: Session) -> int:
    return db.scalar(_NEWEST) or 0


def held_range(db: Session) -> tuple[int, int]:
    """The ids from which a stream can resume without a gap: from just before the oldest to the newest."""
    oldest, newest = db.scalar(select(func.min(Event.id))), newest_id(db)
    return (oldest - 1, newest) if oldest and newest else (0, 0)
