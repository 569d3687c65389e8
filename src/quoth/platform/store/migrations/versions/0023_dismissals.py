"""Disagreements that editors have dismissed, and those that no wiki page covers."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    # The rows are derived, and the next compile finds again those that are real. Verdicts are kept in notes.
    op.execute("DELETE FROM wiki_disputes")
    with op.batch_alter_table("wiki_disputes") as disputes:
        disputes.alter_column("page_id", existing_type=sa.Text(), nullable=True)
        disputes.drop_column("verdict")
        disputes.add_column(sa.Column("key", sa.Text(), nullable=False))
    op.create_index("ix_wiki_disputes_key", "wiki_disputes", ["key"])
    sides = ("source_id", "other_source_id")
    op.create_table(
        "wiki_dismissals",
        sa.Column("key", sa.Text(), nullable=False),
        *(sa.Column(side, sa.Text(), nullable=False) for side in sides),
        *(
            sa.ForeignKeyConstraint([side], ["sources.id"], f"fk_wiki_dismissals_{side}", ondelete="CASCADE")
            for side in sides
        ),
        sa.PrimaryKeyConstraint("key", name="pk_wiki_dismissals"),
    )
    for side in sides:
        op.create_index(f"ix_wiki_dismissals_{side}", "wiki_dismissals", [side])
