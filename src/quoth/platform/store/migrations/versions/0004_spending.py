"""List prices, failed tool checks, estimates for unfinished calls, and totals that outlive a person."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # A stored model keeps its own price or none: its operator's credits may not be the list's dollars.
    op.add_column("models", sa.Column("list_prices", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("models", sa.Column("tool_failure", sa.Text()))
    op.add_column("model_calls", sa.Column("cost_so_far", sa.BigInteger()))
    op.add_column(
        "model_calls", sa.Column("for_person", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    # Calls for these purposes were always somebody's, so those without a person have lost theirs.
    op.execute(
        "UPDATE model_calls SET for_person = TRUE"
        " WHERE person_id IS NOT NULL OR purpose IN ('answer', 'summary', 'wiki')"
    )
    op.create_table(
        "credit_requests",
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("atoms", sa.BigInteger(), nullable=False),
        _of_organisation("credit_requests"),
        sa.PrimaryKeyConstraint("organisation_id", "request_id", name="pk_credit_requests"),
    )
    op.create_index("ix_credit_requests_organisation_id", "credit_requests", ["organisation_id"])
    op.create_table(
        "deleted_attempts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("failure_code", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        _of_organisation("deleted_attempts"),
        sa.PrimaryKeyConstraint("id", name="pk_deleted_attempts"),
    )
    op.create_index("ix_deleted_attempts_organisation_id", "deleted_attempts", ["organisation_id"])


def _of_organisation(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["organisation_id"], ["organisations.id"], name=f"fk_{table}_organisation_id", ondelete="CASCADE"
    )
