"""Work that is waiting, running or has given up. A finished job leaves no row."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, false
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "kind", "organisation_id", "due_at"), Index(None, "state", "kind"))
    id: Mapped[str] = id_column("job")
    key: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    subject: Mapped[str] = mapped_column(server_default="")
    source_id: Mapped[str | None] = part_of("sources")
    # Whose capacity and queue a turn counts against.
    organisation_id: Mapped[str | None] = part_of("organisations")
    person_id: Mapped[str | None] = part_of("people")
    # Jobs in one lane never run at the same time.
    lane: Mapped[str | None] = mapped_column(index=True)
    # Scheduled or bulk work, which nobody is waiting for.
    is_background: Mapped[bool] = mapped_column(server_default=false())
    # The server that it will wait on, if any.
    host: Mapped[str | None]
    state: Mapped[str]
    # When a queued job may start, or a running job's lease ends.
    due_at: Mapped[datetime]
    # Set when the job is asked for while it runs: it then runs once more, from this time.
    again_at: Mapped[datetime | None]
    token: Mapped[int] = mapped_column(default=0)
    tries: Mapped[int] = mapped_column(default=0)
    error_code: Mapped[str | None]
    # The stage and counts that a running job last reported.
    progress: Mapped[dict[str, Any] | None]
    created_at: Mapped[datetime] = created_column()


class HostPause(Base):
    """A host that has stopped answering an organisation's jobs."""

    __tablename__ = "host_pauses"
    organisation_id: Mapped[str] = part_of("organisations", primary_key=True)
    host: Mapped[str] = mapped_column(primary_key=True)
    failures: Mapped[int]
    until: Mapped[datetime]
