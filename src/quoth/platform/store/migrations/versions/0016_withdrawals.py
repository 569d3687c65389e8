"""What each answer was shown, answers that wait to be rewritten, and the earlier revisions of documents."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("sources", sa.Column("remasked_version", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("attempts", sa.Column("shown", sa.JSON()))
    _create(
        "pending_erasures",
        "conversation_id",
        "conversations",
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("erasures", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("conversation_id", name="pk_pending_erasures"),
    )
    _create(
        "earlier_revisions",
        "source_id",
        "sources",
        sa.Column("number", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("revision_id", sa.Text(), nullable=False),
        sa.Column("changed", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "number", name="pk_earlier_revisions"),
    )


def _create(table: str, key: str, parent: str, *rest: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column(key, sa.Text(), nullable=False),
        *rest,
        sa.ForeignKeyConstraint([key], [f"{parent}.id"], name=f"fk_{table}_{key}", ondelete="CASCADE"),
    )
    op.create_index(f"ix_{table}_{key}", table, [key])
