"""Context, memory, the wiki, history and operators."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    with op.batch_alter_table("passages") as batch_op:
        batch_op.alter_column("source_id", existing_type=sa.Text(), nullable=True)
