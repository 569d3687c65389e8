"""Released secrets, and the sources that were read before any were masked."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    _create("released_secrets", "source_id", "fingerprint")
    _create("unmasked_sources", "source_id")
    op.execute("INSERT INTO unmasked_sources SELECT id FROM sources WHERE manifest IS NOT NULL")


def _create(table: str, *key: str) -> None:
    op.create_table(
        table,
        *(sa.Column(name, sa.Text(), nullable=False) for name in key),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name=f"fk_{table}_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_source_id", table, ["source_id"])
