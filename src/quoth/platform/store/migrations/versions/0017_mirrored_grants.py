"""Linked accounts, and grants that mirror a host's permissions."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_HOLDERS = ("person_id", "group_id", "knowledge_base_id", "account_id")


def upgrade() -> None:
    op.create_table(
        "linked_accounts",
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("account_id", sa.Text(), nullable=False),
        sa.Column("login", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_linked_accounts_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", "host", name="pk_linked_accounts"),
        sa.UniqueConstraint("host", "account_id", name="uq_linked_accounts_host_account_id"),
    )
    op.create_index("ix_linked_accounts_person_id", "linked_accounts", ["person_id"])

    one_holder = " + ".join(f"CASE WHEN {name} IS NULL THEN 0 ELSE 1 END" for name in _HOLDERS) + " = 1"
    with op.batch_alter_table("source_grants") as grants:
        grants.add_column(sa.Column("origin", sa.Text()))
        grants.add_column(sa.Column("account_id", sa.Text()))
        grants.drop_constraint(op.f("ck_source_grants_one_holder"), type_="check")
        grants.create_check_constraint(op.f("ck_source_grants_one_holder"), one_holder)
    op.create_index(
        "ix_source_grants_account_id_origin_source_id", "source_grants", ["account_id", "origin", "source_id"]
    )

    op.add_column("sources", sa.Column("readers_checked_at", sa.DateTime()))
    op.add_column("sources", sa.Column("readers_expire_at", sa.DateTime()))
    op.add_column("sources", sa.Column("readers_digest", sa.Text()))
    op.add_column("connections", sa.Column("readers_due_at", sa.DateTime()))
    op.add_column("connections", sa.Column("readers_error", sa.JSON(none_as_null=True)))
