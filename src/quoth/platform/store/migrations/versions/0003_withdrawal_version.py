"""A source's withdrawal version."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE sources RENAME COLUMN deletions TO withdrawal_version")
    # Answers and summaries stored this sum as a source's version, so each stays usable, or revoked, as it was.
    op.execute("UPDATE sources SET withdrawal_version = withdrawal_version + json_array_length(excludes)")
