"""A source's encoding, and the guess by which a cited file was read."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("sources", sa.Column("encoding", sa.Text()))
    op.add_column("passages", sa.Column("guessed_encoding", sa.Text()))
