"""The definition or section around a closest place."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("passages", sa.Column("scope", sa.JSON()))
