"""What proves who someone is. Secrets are stored only as hashes."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of


class Token(Base):
    __tablename__ = "tokens"
    id: Mapped[str] = id_column("tok")
    # "cookie", "api", or "password": a one-time link that sets the person's password.
    kind: Mapped[str]
    hash: Mapped[str] = mapped_column(unique=True)
    person_id: Mapped[str] = part_of("people")
    name: Mapped[str]
    created_at: Mapped[datetime] = created_column()
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Invitation(Base):
    __tablename__ = "invitations"
    id: Mapped[str] = id_column("inv")
    hash: Mapped[str] = mapped_column(unique=True)
    workspace_id: Mapped[str] = part_of("workspaces")
    # Empty when an operator made it, who may also make the person an organisation admin.
    invited_by: Mapped[str | None] = part_of("people")
    email: Mapped[str]
    role: Mapped[str]
    organisation_role: Mapped[str]
    expires_at: Mapped[datetime]


class SignOn(Base):
    """Someone's account at the sign-on provider. Their address can change there; this pair cannot."""

    __tablename__ = "sign_ons"
    issuer: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = part_of("people")


class RateMark(Base):
    """One use of something that is rate-limited. In the database, so that limits hold across processes."""

    __tablename__ = "rate_marks"
    __table_args__ = (Index(None, "key", "expires_at"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str]
    expires_at: Mapped[datetime]
