"""How far a source of issues or pull requests has been read."""

from datetime import datetime

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, part_of


class ThreadCursor(Base):
    __tablename__ = "thread_cursors"
    source_id: Mapped[str] = part_of("sources", primary_key=True)
    # When the listing behind the published revision began, and when the last complete one did.
    read_at: Mapped[datetime | None]
    listed_at: Mapped[datetime | None]
    # The numbers that webhooks have named since, in order.
    announced: Mapped[list[int]] = mapped_column(JSON)
