"""What a running attempt has to show."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("live", sa.JSON(none_as_null=True), nullable=True))
