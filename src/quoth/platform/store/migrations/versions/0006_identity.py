"""Tokens' scopes, service accounts, sign-ons that lapse, and SCIM."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("people", sa.Column("is_service", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("tokens", sa.Column("scope", sa.Text(), nullable=False, server_default="manage"))
    op.add_column("tokens", sa.Column("sent_by", sa.Text()))
    _start_lapsing()
    _add_directories()


def _start_lapsing() -> None:
    """Nobody's last sign-on is known, so the upgrade counts as one."""
    lapse = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=14)
    for table, condition in {
        "sign_ons": "person_id NOT IN (SELECT owner_id FROM installation)",
        "group_members": "person_id IN (SELECT person_id FROM sign_ons) "
        "AND group_id IN (SELECT id FROM groups WHERE mapped_as IS NOT NULL)",
    }.items():
        op.add_column(table, sa.Column("lapses_at", sa.DateTime()))
        statement = sa.text(f"UPDATE {table} SET lapses_at = :lapse WHERE {condition}")
        op.execute(statement.bindparams(sa.bindparam("lapse", lapse, sa.DateTime())))


def _add_directories() -> None:
    op.create_table(
        "directories",
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text()),
        sa.Column("changed_at", sa.DateTime()),
        _part_of("directories", "organisation_id", "organisations.id"),
        _part_of("directories", "workspace_id", "workspaces.id"),
        sa.PrimaryKeyConstraint("organisation_id", name="pk_directories"),
        sa.UniqueConstraint("hash", name="uq_directories_hash"),
    )
    op.create_table(
        "directory_users",
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text()),
        sa.Column("external_id", sa.Text()),
        sa.Column("profile", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        _part_of("directory_users", "person_id", "people.id"),
        _part_of("directory_users", "organisation_id", "directories.organisation_id"),
        sa.ForeignKeyConstraint(
            ["organisation_id", "person_id"],
            ["organisation_members.organisation_id", "organisation_members.person_id"],
            name="fk_directory_users_member",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("person_id", "organisation_id", name="pk_directory_users"),
        sa.UniqueConstraint(
            "organisation_id", "user_name", name="uq_directory_users_organisation_id_user_name"
        ),
    )
    op.create_table(
        "directory_groups",
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        _part_of("directory_groups", "group_id", "groups.id"),
        _part_of("directory_groups", "organisation_id", "directories.organisation_id"),
        sa.PrimaryKeyConstraint("group_id", name="pk_directory_groups"),
    )
    for table, *columns in (
        ("directories", "organisation_id"),
        ("directories", "workspace_id"),
        ("directory_users", "person_id"),
        ("directory_users", "organisation_id", "external_id"),
        ("directory_groups", "group_id"),
        ("directory_groups", "organisation_id"),
    ):
        op.create_index("_".join(["ix", table, *columns]), table, columns)


def _part_of(table: str, column: str, whole: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [whole], name=f"fk_{table}_{column}", ondelete="CASCADE")
