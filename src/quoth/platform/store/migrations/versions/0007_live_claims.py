"""What a running attempt has to show."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("live", sa.JSON(none_as_null=True), nullable=True))
