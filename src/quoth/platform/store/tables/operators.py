"""Operators of the console. They share no row with members, so neither's secret can be taken for the other's."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of


class Operator(Base):
    """Disabled but never deleted, as the audit log names them."""

    __tablename__ = "operators"
    id: Mapped[str] = id_column("opr")
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    active: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[datetime] = created_column()


class Passkey(Base):
    __tablename__ = "passkeys"
    id: Mapped[str] = id_column("key")
    operator_id: Mapped[str] = part_of("operators")
    # Both in base64url.
    credential_id: Mapped[str] = mapped_column(unique=True)
    public_key: Mapped[str]
    sign_count: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = created_column()
    used_at: Mapped[datetime] = created_column()


class OperatorSession(Base):
    __tablename__ = "operator_sessions"
    id: Mapped[str] = id_column("ops")
    hash: Mapped[str] = mapped_column(unique=True)
    operator_id: Mapped[str] = part_of("operators")
    seen_at: Mapped[datetime]
    # When a passkey was last checked.
    verified_at: Mapped[datetime]
    expires_at: Mapped[datetime]


class Ticket(Base):
    """A secret that works once: an operator's invitation, or a WebAuthn challenge."""

    __tablename__ = "operator_tickets"
    hash: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    # Empty for signing in, where the passkey says who it is.
    operator_id: Mapped[str | None] = part_of("operators")
    # The admin on whose authority it rests. Empty for the command line's.
    issued_by: Mapped[str | None] = part_of("operators")
    session_id: Mapped[str | None] = part_of("operator_sessions")
    expires_at: Mapped[datetime]
