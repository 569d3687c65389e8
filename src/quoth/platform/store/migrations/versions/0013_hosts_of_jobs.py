"""Which jobs nobody waits for, the hosts that jobs talk to, and where a repository's pages are."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("is_background", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("host", sa.Text()))
    op.create_table(
        "host_pauses",
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["organisation_id"],
            ["organisations.id"],
            name="fk_host_pauses_organisation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("organisation_id", "host", name="pk_host_pauses"),
    )
    op.create_index("ix_host_pauses_organisation_id", "host_pauses", ["organisation_id"])
    op.add_column("sources", sa.Column("host_kind", sa.Text()))
    op.add_column("sources", sa.Column("web_url", sa.Text()))
