"""Where an erased citation pointed, and what answers repeat without citing it."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("citations", sa.Column("gone", sa.JSON(none_as_null=True), nullable=True))
    op.create_table(
        "repetitions",
        sa.Column("attempt_id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("phrases", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["attempt_id"], ["attempts.id"], name="fk_repetitions_attempt_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_repetitions_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("attempt_id", "source_id", "path", name="pk_repetitions"),
    )
    op.create_index("ix_repetitions_attempt_id", "repetitions", ["attempt_id"])
    op.create_index("ix_repetitions_source_id", "repetitions", ["source_id"])
