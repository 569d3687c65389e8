"""A model's own headers, and signing in to its cloud."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("models", sa.Column("sign_in", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("models", sa.Column("sealed_headers", sa.JSON()))
