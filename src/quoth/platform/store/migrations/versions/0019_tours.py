"""How a manager steers a source's tour, and the standing budget that keeps it up to date."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("wiki_sources", sa.Column("tour_outline", sa.Text()))
    op.add_column("wiki_sources", sa.Column("standing_budget", sa.JSON(none_as_null=True)))
