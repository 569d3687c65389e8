"""Feedback on a piece of knowledge, waiting for an operator or reviewed by one."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of


class KnowledgeFeedback(Base):
    __tablename__ = "knowledge_feedback"
    __table_args__ = (Index(None, "reviewed_at", "created_at"),)
    id: Mapped[str] = id_column("kfb")
    person_id: Mapped[str] = part_of("people")
    organisation_id: Mapped[str] = part_of("organisations")
    # It goes when what it is about is deleted.
    source_id: Mapped[str | None] = part_of("sources")
    memory_id: Mapped[str | None] = part_of("memories")
    kind: Mapped[str]
    # The reference's id, which binds it to one version.
    reference: Mapped[str]
    revision: Mapped[str]
    strategy: Mapped[str]
    category: Mapped[str]
    comment: Mapped[str]
    created_at: Mapped[datetime] = created_column()
    reviewer: Mapped[str | None]
    conclusion: Mapped[str | None]
    reviewed_at: Mapped[datetime | None]
