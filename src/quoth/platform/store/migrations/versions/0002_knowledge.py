"""Context, memory, the wiki, history and operators."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "operators",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_operators"),
        sa.UniqueConstraint("name", name="uq_operators_name"),
    )
    op.create_table(
        "memory_counters",
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("changes", sa.Integer(), nullable=False),
        sa.Column("erasures", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_memory_counters_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", name="pk_memory_counters"),
    )
    with op.batch_alter_table("memory_counters") as batch_op:
        batch_op.create_index("ix_memory_counters_person_id", ["person_id"], unique=False)

    op.create_table(
        "operator_sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("operator_id", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("verified_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["operator_id"], ["operators.id"], name="fk_operator_sessions_operator_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_operator_sessions"),
        sa.UniqueConstraint("hash", name="uq_operator_sessions_hash"),
    )
    with op.batch_alter_table("operator_sessions") as batch_op:
        batch_op.create_index("ix_operator_sessions_operator_id", ["operator_id"], unique=False)

    op.create_table(
        "passkeys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("operator_id", sa.Text(), nullable=False),
        sa.Column("credential_id", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("sign_count", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("used_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["operator_id"], ["operators.id"], name="fk_passkeys_operator_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_passkeys"),
        sa.UniqueConstraint("credential_id", name="uq_passkeys_credential_id"),
    )
    with op.batch_alter_table("passkeys") as batch_op:
        batch_op.create_index("ix_passkeys_operator_id", ["operator_id"], unique=False)

    op.create_table(
        "sign_ons",
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_sign_ons_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("issuer", "subject", name="pk_sign_ons"),
    )
    with op.batch_alter_table("sign_ons") as batch_op:
        batch_op.create_index("ix_sign_ons_person_id", ["person_id"], unique=False)

    op.create_table(
        "operator_tickets",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("operator_id", sa.Text(), nullable=True),
        sa.Column("issued_by", sa.Text(), nullable=True),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["issued_by"], ["operators.id"], name="fk_operator_tickets_issued_by", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["operator_id"], ["operators.id"], name="fk_operator_tickets_operator_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["operator_sessions.id"],
            name="fk_operator_tickets_session_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("hash", name="pk_operator_tickets"),
    )
    with op.batch_alter_table("operator_tickets") as batch_op:
        batch_op.create_index("ix_operator_tickets_issued_by", ["issued_by"], unique=False)
        batch_op.create_index("ix_operator_tickets_operator_id", ["operator_id"], unique=False)
        batch_op.create_index("ix_operator_tickets_session_id", ["session_id"], unique=False)

    op.create_table(
        "conversation_summaries",
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("through", sa.Integer(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("drew_on", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("remembered", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
            name="fk_conversation_summaries_conversation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation_id", name="pk_conversation_summaries"),
    )
    with op.batch_alter_table("conversation_summaries") as batch_op:
        batch_op.create_index("ix_conversation_summaries_conversation_id", ["conversation_id"], unique=False)

    op.create_table(
        "memories",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("chain", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=True),
        sa.Column("valid_from", sa.DateTime(), nullable=False),
        sa.Column("valid_until", sa.DateTime(), nullable=True),
        sa.Column("superseded_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.Column("vector_spec", sa.Text(), nullable=True),
        sa.Column("changed", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversations.id"], name="fk_memories_conversation_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_memories_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_memories"),
    )
    with op.batch_alter_table("memories") as batch_op:
        batch_op.create_index("ix_memories_chain", ["chain"], unique=False)
        batch_op.create_index("ix_memories_conversation_id", ["conversation_id"], unique=False)
        batch_op.create_index("ix_memories_person_id", ["person_id"], unique=False)
        batch_op.create_index("ix_memories_person_id_changed", ["person_id", "changed"], unique=False)

    op.create_table(
        "wiki_indexes",
        sa.Column("knowledge_base_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("directory", sa.Text(), nullable=False),
        sa.Column("holds_erased_text", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["knowledge_base_id"],
            ["knowledge_bases.id"],
            name="fk_wiki_indexes_knowledge_base_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("knowledge_base_id", "kind", name="pk_wiki_indexes"),
    )
    with op.batch_alter_table("wiki_indexes") as batch_op:
        batch_op.create_index("ix_wiki_indexes_knowledge_base_id", ["knowledge_base_id"], unique=False)

    op.create_table(
        "wikis",
        sa.Column("knowledge_base_id", sa.Text(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["knowledge_base_id"],
            ["knowledge_bases.id"],
            name="fk_wikis_knowledge_base_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("knowledge_base_id", name="pk_wikis"),
    )
    with op.batch_alter_table("wikis") as batch_op:
        batch_op.create_index("ix_wikis_knowledge_base_id", ["knowledge_base_id"], unique=False)

    op.create_table(
        "knowledge_feedback",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("organisation_id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=True),
        sa.Column("memory_id", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("strategy", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=True),
        sa.Column("conclusion", sa.Text(), nullable=True),
        sa.Column("reviewed_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["memory_id"], ["memories.id"], name="fk_knowledge_feedback_memory_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["organisation_id"],
            ["organisations.id"],
            name="fk_knowledge_feedback_organisation_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_knowledge_feedback_person_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_knowledge_feedback_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_knowledge_feedback"),
    )
    with op.batch_alter_table("knowledge_feedback") as batch_op:
        batch_op.create_index("ix_knowledge_feedback_memory_id", ["memory_id"], unique=False)
        batch_op.create_index("ix_knowledge_feedback_organisation_id", ["organisation_id"], unique=False)
        batch_op.create_index("ix_knowledge_feedback_person_id", ["person_id"], unique=False)
        batch_op.create_index(
            "ix_knowledge_feedback_reviewed_at_created_at", ["reviewed_at", "created_at"], unique=False
        )
        batch_op.create_index("ix_knowledge_feedback_source_id", ["source_id"], unique=False)

    op.create_table(
        "memory_conflicts",
        sa.Column("newer_id", sa.Text(), nullable=False),
        sa.Column("older_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["newer_id"], ["memories.id"], name="fk_memory_conflicts_newer_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["older_id"], ["memories.id"], name="fk_memory_conflicts_older_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("newer_id", "older_id", name="pk_memory_conflicts"),
    )
    with op.batch_alter_table("memory_conflicts") as batch_op:
        batch_op.create_index("ix_memory_conflicts_newer_id", ["newer_id"], unique=False)
        batch_op.create_index("ix_memory_conflicts_older_id", ["older_id"], unique=False)

    op.create_table(
        "wiki_notes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_wiki_notes_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wiki_notes"),
    )
    with op.batch_alter_table("wiki_notes") as batch_op:
        batch_op.create_index("ix_wiki_notes_source_id", ["source_id"], unique=False)

    op.create_table(
        "wiki_pages",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("knowledge_base_id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("current", sa.Integer(), nullable=True),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("is_held", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["knowledge_base_id"],
            ["knowledge_bases.id"],
            name="fk_wiki_pages_knowledge_base_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_wiki_pages_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wiki_pages"),
    )
    with op.batch_alter_table("wiki_pages") as batch_op:
        batch_op.create_index("ix_wiki_pages_knowledge_base_id", ["knowledge_base_id"], unique=False)
        batch_op.create_index("ix_wiki_pages_source_id", ["source_id"], unique=False)

    op.create_table(
        "wiki_sources",
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("compiled", sa.Text(), nullable=False),
        sa.Column("run", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_wiki_sources_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source_id", name="pk_wiki_sources"),
    )
    with op.batch_alter_table("wiki_sources") as batch_op:
        batch_op.create_index("ix_wiki_sources_source_id", ["source_id"], unique=False)

    op.create_table(
        "wiki_disputes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("page_id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("other_source_id", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("other_file", sa.Text(), nullable=False),
        sa.Column("start_line", sa.Integer(), nullable=False),
        sa.Column("end_line", sa.Integer(), nullable=False),
        sa.Column("other_start_line", sa.Integer(), nullable=False),
        sa.Column("other_end_line", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["other_source_id"], ["sources.id"], name="fk_wiki_disputes_other_source_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["page_id"], ["wiki_pages.id"], name="fk_wiki_disputes_page_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_wiki_disputes_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wiki_disputes"),
    )
    with op.batch_alter_table("wiki_disputes") as batch_op:
        batch_op.create_index("ix_wiki_disputes_file", ["file"], unique=False)
        batch_op.create_index("ix_wiki_disputes_other_file", ["other_file"], unique=False)
        batch_op.create_index("ix_wiki_disputes_other_source_id", ["other_source_id"], unique=False)
        batch_op.create_index("ix_wiki_disputes_page_id", ["page_id"], unique=False)
        batch_op.create_index("ix_wiki_disputes_source_id", ["source_id"], unique=False)

    op.create_table(
        "wiki_versions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("page_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("written_by", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("disagreements", sa.Integer(), nullable=False),
        sa.Column("links", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("citations", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["page_id"], ["wiki_pages.id"], name="fk_wiki_versions_page_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_wiki_versions_person_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wiki_versions"),
        sa.UniqueConstraint("page_id", "number", name="uq_wiki_versions_page_id_number"),
    )
    with op.batch_alter_table("wiki_versions") as batch_op:
        batch_op.create_index("ix_wiki_versions_page_id", ["page_id"], unique=False)
        batch_op.create_index("ix_wiki_versions_person_id", ["person_id"], unique=False)

    op.create_table(
        "wiki_dependencies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Text(), nullable=True),
        sa.Column("note_id", sa.Text(), nullable=True),
        sa.Column("passage_id", sa.Text(), nullable=True),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("start_line", sa.Integer(), nullable=False),
        sa.Column("end_line", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["note_id"], ["wiki_notes.id"], name="fk_wiki_dependencies_note_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["passage_id"], ["passages.id"], name="fk_wiki_dependencies_passage_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_wiki_dependencies_source_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["wiki_versions.id"], name="fk_wiki_dependencies_version_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wiki_dependencies"),
    )
    with op.batch_alter_table("wiki_dependencies") as batch_op:
        batch_op.create_index("ix_wiki_dependencies_note_id", ["note_id"], unique=False)
        batch_op.create_index("ix_wiki_dependencies_passage_id", ["passage_id"], unique=False)
        batch_op.create_index("ix_wiki_dependencies_source_id", ["source_id"], unique=False)
        batch_op.create_index("ix_wiki_dependencies_source_id_path", ["source_id", "path"], unique=False)
        batch_op.create_index("ix_wiki_dependencies_version_id", ["version_id"], unique=False)

    with op.batch_alter_table("attempts") as batch_op:
        batch_op.add_column(sa.Column("remembered", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("context", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("memory", sa.JSON(none_as_null=True), nullable=True))

    with op.batch_alter_table("audit_events") as batch_op:
        batch_op.add_column(sa.Column("operator_id", sa.Text(), nullable=True))
        batch_op.alter_column("organisation_id", existing_type=sa.Text(), nullable=True)

    with op.batch_alter_table("groups") as batch_op:
        batch_op.add_column(sa.Column("mapped_as", sa.Text(), nullable=True))

    with op.batch_alter_table("inbox_entries") as batch_op:
        batch_op.create_index(
            "ix_inbox_entries_person_id_workspace_id_unread_created_at",
            ["person_id", "workspace_id", "unread", "created_at"],
            unique=False,
        )

    with op.batch_alter_table("jobs") as batch_op:
        batch_op.add_column(sa.Column("subject", sa.Text(), server_default="", nullable=False))
        batch_op.drop_column("payload")

    with op.batch_alter_table("passages") as batch_op:
        batch_op.add_column(sa.Column("parent_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("provenance", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("state", sa.Text(), server_default="same", nullable=False))
        batch_op.add_column(sa.Column("current_path", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("ref", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("compared_with", sa.Text(), nullable=True))
        batch_op.alter_column("source_id", existing_type=sa.Text(), nullable=True)
        batch_op.create_index("ix_passages_parent_id", ["parent_id"], unique=False)
        batch_op.create_index(
            "ix_passages_source_id_current_path", ["source_id", "current_path"], unique=False
        )
        batch_op.create_index(
            "ix_passages_watched", ["source_id", "path", "ref", "current_path", "compared_with"], unique=False
        )
        batch_op.create_foreign_key(
            "fk_passages_parent_id", "passages", ["parent_id"], ["id"], ondelete="CASCADE"
        )

    with op.batch_alter_table("people") as batch_op:
        batch_op.add_column(sa.Column("deactivated_by_operator", sa.Boolean(), nullable=True))

    with op.batch_alter_table("sources") as batch_op:
        batch_op.add_column(sa.Column("credentials_by", sa.Text(), nullable=True))
        batch_op.create_index("ix_sources_credentials_by", ["credentials_by"], unique=False)
        batch_op.create_foreign_key(
            "fk_sources_credentials_by", "people", ["credentials_by"], ["id"], ondelete="SET NULL"
        )

    op.execute("UPDATE jobs SET subject = substr(key, length(kind) + 2)")
