"""The pages of connected sites, the readers that their sources stand for, and which page a passage is from."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "connected_pages",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("connection_id", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("source_id", sa.Text()),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("left_out", sa.Text()),
        sa.Column("seen_at", sa.DateTime()),
        sa.Column("leaving_since", sa.DateTime()),
        sa.Column("change", sa.Integer(), nullable=False),
        sa.Column("published_change", sa.Integer(), nullable=False),
        sa.Column("blob", sa.Text()),
        sa.Column("fetched_version", sa.Text()),
        sa.Column("is_refused", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name="fk_connected_pages_connection_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_connected_pages_source_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_connected_pages"),
    )
    op.create_index("ix_connected_pages_connection_id", "connected_pages", ["connection_id"])
    op.create_index("ix_connected_pages_source_id", "connected_pages", ["source_id"])
    op.add_column("connections", sa.Column("site_host", sa.Text()))
    op.add_column("sources", sa.Column("audience", sa.JSON()))
    op.add_column("passages", sa.Column("site_page_id", sa.Text()))
    op.create_index("ix_passages_site_page_id", "passages", ["site_page_id"])
