"""Connections to a whole organisation at a host, and what each last found there."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class Connection(Base):
    __tablename__ = "connections"
    id: Mapped[str] = id_column("cnx")
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases")
    name: Mapped[str]
    # Which program the host runs.
    kind: Mapped[str]
    # Where the host's pages are, with no slash at the end. It never changes, so credentials go nowhere else.
    url: Mapped[str]
    organisation: Mapped[str]
    # Which repositories are imported: a `Choice`.
    choice: Mapped[dict[str, Any]]
    embed: Mapped[bool] = mapped_column(default=True)
    # Whether the host's permissions decide who reads its sources, or else grants made in Quoth.
    follows_host: Mapped[bool] = mapped_column(default=True)
    # Made over HTTP: it reaches only allowed addresses, and with nothing of the machine's own access.
    is_hosted: Mapped[bool] = mapped_column(default=False)
    # It follows settings.toml, and is changed only there.
    is_declared: Mapped[bool] = mapped_column(default=False)
    sealed_credentials: Mapped[str | None]
    # Who gave them. They are erased with that person.
    credentials_by: Mapped[str | None] = refers_to("people")
    sealed_webhook_secret: Mapped[str | None]
    # The application at the host through which people link their accounts.
    oauth_client_id: Mapped[str | None]
    sealed_oauth_secret: Mapped[str | None]
    created_at: Mapped[datetime] = created_column()

    # When the last round that succeeded began.
    listed_at: Mapped[datetime | None]
    # Why the last round failed: its code, message and remedy.
    error: Mapped[dict[str, Any] | None]
    rate_limit: Mapped[dict[str, Any] | None]
    delivered_at: Mapped[datetime | None]
    # When the host is next asked who may read what, and why that last failed.
    readers_due_at: Mapped[datetime | None]
    readers_error: Mapped[dict[str, Any] | None]


class ConnectedRepository(Base):
    """A repository as its host last listed it. It has sources if it is chosen."""

    __tablename__ = "connected_repositories"
    connection_id: Mapped[str] = part_of("connections", primary_key=True)
    external_id: Mapped[str] = mapped_column(primary_key=True)
    details: Mapped[dict[str, Any]]
    # False once a complete listing has lacked it. The row goes with its last source.
    is_listed: Mapped[bool] = mapped_column(default=True)
