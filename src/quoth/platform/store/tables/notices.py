"""What people are told: the event stream and the inbox."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Index, Integer, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, now, part_of


class Event(Base):
    """Ids, states and counts; never content."""

    __tablename__ = "events"
    # Without AUTOINCREMENT, SQLite would issue ids again after a clean-up, and a resumed stream would skip them.
    __table_args__ = (Index(None, "person_id", "id"), {"sqlite_autoincrement": True})
    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    person_id: Mapped[str] = part_of("people")
    workspace_id: Mapped[str] = part_of("workspaces")
    type: Mapped[str]
    data: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


class InboxEntry(Base):
    __tablename__ = "inbox_entries"
    __table_args__ = (
        UniqueConstraint("person_id", "key"),
        Index(None, "person_id", "workspace_id", "unread", "created_at"),
    )
    id: Mapped[str] = id_column("inb")
    person_id: Mapped[str] = part_of("people")
    workspace_id: Mapped[str] = part_of("workspaces")
    # A person has one entry for each thing, however often it happens.
    key: Mapped[str]
    kind: Mapped[str]
    conversation_id: Mapped[str | None] = part_of("conversations")
    source_id: Mapped[str | None] = part_of("sources")
    unread: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[datetime] = created_column()
