"""Which pages of sites an answer may repeat, since its readers must follow theirs."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    for table in ("attempts", "verified_sources"):
        op.add_column(table, sa.Column("site_pages", sa.JSON()))
