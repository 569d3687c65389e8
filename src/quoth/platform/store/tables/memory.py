"""What a person has asked Quoth to remember."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class Memory(Base):
    """Its text never changes: a correction is a new row in the same chain."""

    __tablename__ = "memories"
    __table_args__ = (Index(None, "person_id", "changed"),)
    id: Mapped[str] = id_column("mem")
    person_id: Mapped[str] = part_of("people")
    # The id of the first memory in its line of corrections.
    chain: Mapped[str] = mapped_column(index=True)
    text: Mapped[str]
    # "typed", "conversation" or "proposal".
    origin: Mapped[str]
    conversation_id: Mapped[str | None] = refers_to("conversations")
    valid_from: Mapped[datetime]
    valid_until: Mapped[datetime | None]
    superseded_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = created_column()
    # In the row, so that no vector outlives its text.
    vector: Mapped[bytes | None] = mapped_column(deferred=True)
    vector_spec: Mapped[str | None]
    # Its owner's count of changes when this row was last written.
    changed: Mapped[int]


class MemoryCounter(Base):
    """Tells every process whether its index of a person's memories is behind."""

    __tablename__ = "memory_counters"
    person_id: Mapped[str] = part_of("people", primary_key=True)
    changes: Mapped[int] = mapped_column(default=0)
    erasures: Mapped[int] = mapped_column(default=0)


class MemoryConflict(Base):
    __tablename__ = "memory_conflicts"
    newer_id: Mapped[str] = part_of("memories", primary_key=True)
    older_id: Mapped[str] = part_of("memories", primary_key=True)
