"""A share's audience and attempt, and the accounts of people who were removed."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_SHARES_OF_LEAVERS = """
    SELECT shares.id FROM shares
    JOIN turns ON turns.id = shares.turn_id
    JOIN conversations ON conversations.id = turns.conversation_id
    WHERE NOT EXISTS (
        SELECT 1 FROM workspace_members JOIN people ON people.id = workspace_members.person_id
        WHERE people.active AND people.id = conversations.owner_id
            AND workspace_members.workspace_id = conversations.workspace_id
    )
"""
# A share holds the last answer that was begun before it was made.
_SHARED_ATTEMPT = """
    SELECT id FROM attempts WHERE turn_id = shares.turn_id AND number = (
        SELECT coalesce(max(number), 1) FROM attempts
        WHERE turn_id = shares.turn_id AND status = 'completed' AND created_at <= shares.shared_at
    )
"""


def upgrade() -> None:
    # SQLite does not cascade during a migration.
    for table, column in (
        ("share_citations", "share_id"),
        ("share_recipients", "share_id"),
        ("shares", "id"),
    ):
        op.execute(f"DELETE FROM {table} WHERE {column} IN ({_SHARES_OF_LEAVERS})")
    op.add_column("shares", sa.Column("attempt_id", sa.Text()))
    op.add_column("shares", sa.Column("audience", sa.Text(), nullable=False, server_default="organisation"))
    op.execute(f"UPDATE shares SET attempt_id = ({_SHARED_ATTEMPT})")
    with op.batch_alter_table("shares") as shares:
        shares.alter_column("attempt_id", nullable=False)
        shares.alter_column("token_hash", nullable=True)
        shares.drop_constraint("uq_shares_turn_id", type_="unique")
        shares.create_unique_constraint("uq_shares_attempt_id", ["attempt_id"])
        shares.create_foreign_key(
            "fk_shares_attempt_id", "attempts", ["attempt_id"], ["id"], ondelete="CASCADE"
        )
        shares.create_index("ix_shares_attempt_id", ["attempt_id"])
    removals = op.create_table(
        "removals",
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_removals_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", name="pk_removals"),
    )
    op.create_index("ix_removals_person_id", "removals", ["person_id"])
    op.bulk_insert(
        removals, [{"person_id": person, "organisation_id": left} for person, left in _removed().items()]
    )
    op.execute("DELETE FROM tokens WHERE person_id IN (SELECT person_id FROM removals)")


def _removed() -> dict[str, str]:
    """The audit log tells those who were removed from those whose organisation was deleted, who keep their accounts."""
    connection = op.get_bind()
    outside = "SELECT id FROM people WHERE id NOT IN (SELECT person_id FROM organisation_members)"
    outsiders = set(connection.scalars(sa.text(outside)))
    changes = sa.text(
        "SELECT organisation_id, detail FROM audit_events WHERE action = 'organisation_role' ORDER BY created_at"
    ).columns(sa.column("organisation_id"), sa.column("detail", sa.JSON))
    return {
        detail["person"]: organisation_id
        for organisation_id, detail in connection.execute(changes)
        if detail["role"] is None and detail["person"] in outsiders
    }
