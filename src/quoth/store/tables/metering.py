"""The model catalogue, and the ledger of every call."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from quoth.store.tables.base import Base, created_column, id_column, now, part_of, refers_to


class Model(Base):
    __tablename__ = "models"
    id: Mapped[str] = id_column("mod")
    name: Mapped[str] = mapped_column(unique=True)
    profile: Mapped[str]
    base_url: Mapped[str]
    model_id: Mapped[str]
    key_env: Mapped[str | None]
    answerer: Mapped[str]
    context_window: Mapped[int]
    reasoning: Mapped[str | None]
    created_at: Mapped[datetime] = created_column()


class ModelCall(Base):
    """One physical request: reserved before it is sent, and closed after. It holds no content."""

    __tablename__ = "model_calls"
    id: Mapped[str] = id_column("cal")
    idempotency_key: Mapped[str] = mapped_column(unique=True)
    organisation_id: Mapped[str] = part_of("organisations")
    person_id: Mapped[str | None] = refers_to("people")
    attempt_id: Mapped[str | None] = refers_to("attempts")
    purpose: Mapped[str]
    model: Mapped[str]
    # "reserved", then "settled", "released" (refused, no usage) or "unknown" (no reply came).
    state: Mapped[str]
    usage: Mapped[dict[str, Any] | None]
    reference: Mapped[str | None]
    error_code: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(index=True, default=now)
