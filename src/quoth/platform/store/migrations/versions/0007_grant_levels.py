"""Levels of grants, sources that the questions switch passes over, and closing a knowledge base to MCP."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("source_grants", sa.Column("level", sa.Text(), nullable=False, server_default="read"))
    # Every grant so far needed a role, so one that gave nothing on a personal source still gives nothing.
    op.add_column(
        "source_grants", sa.Column("needs_role", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("sources", sa.Column("open_to_questions", sa.Boolean(), nullable=True))
    op.execute(
        """
        UPDATE sources SET open_to_questions = false
        WHERE id IN (SELECT source_id FROM source_grants WHERE knowledge_base_id IS NULL)
        AND NOT EXISTS (
            SELECT 1 FROM source_grants
            WHERE source_id = sources.id AND source_grants.knowledge_base_id = sources.knowledge_base_id
        )
        """
    )
    op.add_column(
        "knowledge_bases", sa.Column("closed_to_mcp", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("attempts", sa.Column("over_mcp", sa.Boolean(), nullable=False, server_default=sa.false()))
