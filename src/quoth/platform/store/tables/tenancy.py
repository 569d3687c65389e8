"""Who owns what: organisation, workspace, knowledge base, and the people and groups in them."""

from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class Person(Base):
    __tablename__ = "people"
    id: Mapped[str] = id_column("per")
    name: Mapped[str]
    # Both are empty for the data folder's owner, until they set up a sign-in.
    email: Mapped[str | None] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    active: Mapped[bool] = mapped_column(default=True)
    deactivated_by_operator: Mapped[bool | None]
    # A program's account. It has no address, and acts only through API tokens.
    is_service: Mapped[bool] = mapped_column(default=False, server_default=false())
    created_at: Mapped[datetime] = created_column()


class Organisation(Base):
    __tablename__ = "organisations"
    id: Mapped[str] = id_column("org")
    name: Mapped[str]


class OrganisationMember(Base):
    __tablename__ = "organisation_members"
    organisation_id: Mapped[str] = part_of("organisations", primary_key=True)
    person_id: Mapped[str] = part_of("people", primary_key=True)
    role: Mapped[str]


class QaSwitch(Base):
    """Sparse: an organisation without a row has Q&A switched off."""

    __tablename__ = "qa_switches"
    organisation_id: Mapped[str] = part_of("organisations", primary_key=True)
    enabled: Mapped[bool]
    version: Mapped[int]


class Workspace(Base):
    __tablename__ = "workspaces"
    id: Mapped[str] = id_column("wks")
    organisation_id: Mapped[str] = part_of("organisations")
    name: Mapped[str]


class WorkspaceMember(Base):
    __tablename__ = "workspace_members"
    workspace_id: Mapped[str] = part_of("workspaces", primary_key=True)
    person_id: Mapped[str] = part_of("people", primary_key=True)
    role: Mapped[str]


class Group(Base):
    __tablename__ = "groups"
    __table_args__ = (UniqueConstraint("workspace_id", "name"),)
    id: Mapped[str] = id_column("grp")
    workspace_id: Mapped[str] = part_of("workspaces")
    name: Mapped[str]
    # Its name in the mapping of single sign-on, so that renaming it does not stop people being taken out.
    mapped_as: Mapped[str | None]


class GroupMember(Base):
    __tablename__ = "group_members"
    group_id: Mapped[str] = part_of("groups", primary_key=True)
    person_id: Mapped[str] = part_of("people", primary_key=True)
    # Set where only a sign-on vouches for the place. After it the group grants nothing, but still denies.
    lapses_at: Mapped[datetime | None]


class KnowledgeBase(Base):
    __tablename__ = "knowledge_bases"
    __table_args__ = (UniqueConstraint("workspace_id", "personal_to"),)
    id: Mapped[str] = id_column("kb")
    workspace_id: Mapped[str] = part_of("workspaces")
    name: Mapped[str]
    private: Mapped[bool]
    # Set on the knowledge base that each member has to themselves.
    personal_to: Mapped[str | None] = part_of("people")
    allow_knowledge_qa_without_source_access: Mapped[bool] = mapped_column(default=False)
    closed_to_mcp: Mapped[bool] = mapped_column(default=False, server_default=false())


class RoleGrant(Base):
    __tablename__ = "role_grants"
    __table_args__ = (
        CheckConstraint("(person_id IS NULL) <> (group_id IS NULL)", name="one_holder"),
        UniqueConstraint("knowledge_base_id", "person_id"),
        UniqueConstraint("knowledge_base_id", "group_id"),
    )
    id: Mapped[str] = id_column("rol")
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases")
    person_id: Mapped[str | None] = part_of("people")
    group_id: Mapped[str | None] = part_of("groups")
    role: Mapped[str]


class Installation(Base):
    """One row, naming who the CLI and the Python API act as."""

    __tablename__ = "installation"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    owner_id: Mapped[str] = part_of("people")
    workspace_id: Mapped[str] = part_of("workspaces")
    # Where `quoth serve` last listened, for the links that other commands print.
    port: Mapped[int | None]


class AuditEvent(Base):
    __tablename__ = "audit_events"
    id: Mapped[str] = id_column("aud")
    # Empty for what concerns the whole installation.
    organisation_id: Mapped[str | None] = part_of("organisations")
    actor_id: Mapped[str | None] = refers_to("people")
    operator_id: Mapped[str | None]
    action: Mapped[str]
    detail: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = created_column()
