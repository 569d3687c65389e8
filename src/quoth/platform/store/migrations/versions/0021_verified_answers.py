"""Verified answers, and questions that were reported as unanswered."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("turns", sa.Column("asks_anyway", sa.Boolean(), nullable=False, server_default=sa.false()))
    _create(
        "verified_answers",
        ["id"],
        {"workspace_id": ("workspaces", "CASCADE"), "keeper_id": ("people", "SET NULL")},
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("questions", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("is_all_quoted", sa.Boolean(), nullable=False),
        sa.Column("was_cut", sa.Boolean(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    _create(
        "verified_sources",
        ["id"],
        {"answer_id": ("verified_answers", "CASCADE"), "source_id": ("sources", "SET NULL")},
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("is_cited", sa.Boolean(), nullable=False),
        sa.Column("with_history", sa.Boolean(), nullable=False),
        sa.Column("repeated", sa.JSON(), nullable=False),
    )
    _create(
        "verified_citations",
        ["answer_id", "marker"],
        {"answer_id": ("verified_answers", "CASCADE"), "passage_id": ("passages", "CASCADE")},
        sa.Column("marker", sa.Integer(), nullable=False, autoincrement=False),
    )
    _create(
        "unanswered_reports",
        ["id"],
        {
            "workspace_id": ("workspaces", "CASCADE"),
            "person_id": ("people", "CASCADE"),
            "turn_id": ("turns", "CASCADE"),
        },
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("source_ids", sa.JSON(), nullable=False),
        sa.Column("vector", sa.JSON()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )


def _create(table: str, key: list[str], references: dict[str, tuple[str, str]], *columns: Any) -> None:
    """`references` has, for each further column, the table that it refers to and what a deletion there does."""
    referring = [
        sa.Column(
            name,
            sa.Text(),
            sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}", ondelete=on_delete),
            nullable=on_delete == "SET NULL",
        )
        for name, (target, on_delete) in references.items()
    ]
    op.create_table(table, *columns, *referring, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"))
    for name in references:
        op.create_index(f"ix_{table}_{name}", table, [name])
