"""Connections to Git hosts, their repositories, and the sources that come from them."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "connections",
        *_required(sa.Text(), "id", "knowledge_base_id", "name", "kind", "url", "organisation"),
        *_required(sa.JSON(), "choice"),
        *_required(sa.Boolean(), "embed", "follows_host", "is_hosted", "is_declared"),
        *_optional(sa.Text(), "sealed_credentials", "credentials_by", "sealed_webhook_secret"),
        *_optional(sa.Text(), "oauth_client_id", "sealed_oauth_secret"),
        *_required(sa.DateTime(), "created_at"),
        *_optional(sa.DateTime(), "listed_at", "delivered_at"),
        *_optional(sa.JSON(), "error", "rate_limit"),
        _reference("connections", "knowledge_base_id", "knowledge_bases", "CASCADE"),
        _reference("connections", "credentials_by", "people", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_connections"),
    )
    op.create_table(
        "connected_repositories",
        *_required(sa.Text(), "connection_id", "external_id"),
        *_required(sa.JSON(), "details"),
        *_required(sa.Boolean(), "is_listed"),
        _reference("connected_repositories", "connection_id", "connections", "CASCADE"),
        sa.PrimaryKeyConstraint("connection_id", "external_id", name="pk_connected_repositories"),
    )
    with op.batch_alter_table("sources") as sources:
        for column in _optional(sa.Text(), "connection_id", "external_id", "part"):
            sources.add_column(column)
        sources.add_column(sa.Column("leaving_since", sa.DateTime()))
        sources.create_foreign_key(
            "fk_sources_connection_id", "connections", ["connection_id"], ["id"], ondelete="CASCADE"
        )
    for table, name in (
        ("connections", "knowledge_base_id"),
        ("connections", "credentials_by"),
        ("connected_repositories", "connection_id"),
        ("sources", "connection_id"),
    ):
        op.create_index(f"ix_{table}_{name}", table, [name])


def _required(kind: TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _reference(table: str, column: str, target: str, on_delete: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete=on_delete
    )
