"""How far each source of issues or pull requests has been read."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "thread_cursors",
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("read_at", sa.DateTime()),
        sa.Column("listed_at", sa.DateTime()),
        sa.Column("announced", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_thread_cursors_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_thread_cursors"),
    )
    op.create_index("ix_thread_cursors_source_id", "thread_cursors", ["source_id"])
