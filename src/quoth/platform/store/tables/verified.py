"""Answers that an editor vouches for, and the questions that askers have reported as lacking one."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class VerifiedAnswer(Base):
    """It has its own copy of the text and the passages, so it outlives the conversation that it came from."""

    __tablename__ = "verified_answers"
    id: Mapped[str] = id_column("ver")
    workspace_id: Mapped[str] = part_of("workspaces")
    # Whoever last published, corrected or confirmed it.
    keeper_id: Mapped[str | None] = refers_to("people")
    # The question, and then its other wordings.
    questions: Mapped[list[str]]
    # Markdown, in which a citation is a link to its marker.
    text: Mapped[str]
    # Whether the text is nothing but quotations, as an uncorrected answer with no model is.
    is_all_quoted: Mapped[bool]
    # Whether erasure has taken a citation or some words from it since it was last confirmed.
    was_cut: Mapped[bool]
    version: Mapped[int]
    confirmed_at: Mapped[datetime]
    created_at: Mapped[datetime] = created_column()


class VerifiedSource(Base):
    """A source that a verified answer may repeat, cited or not."""

    __tablename__ = "verified_sources"
    id: Mapped[str] = id_column("vsr")
    answer_id: Mapped[str] = part_of("verified_answers")
    # Emptied when the source is deleted, which closes the answer to all but its keeper.
    source_id: Mapped[str | None] = refers_to("sources")
    is_cited: Mapped[bool]
    with_history: Mapped[bool]
    # By path: the phrases that the answer repeats from that file without citing it.
    repeated: Mapped[dict[str, Any]]
    # For a site: the ids of the pages here that the answer may repeat. Each takes the answer along when it moves.
    site_pages: Mapped[list[str] | None]


class VerifiedCitation(Base):
    __tablename__ = "verified_citations"
    answer_id: Mapped[str] = part_of("verified_answers", primary_key=True)
    marker: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    passage_id: Mapped[str] = part_of("passages")


class UnansweredReport(Base):
    """A question that its asker has chosen to show to the editors of the sources that it was put to."""

    __tablename__ = "unanswered_reports"
    id: Mapped[str] = id_column("unq")
    workspace_id: Mapped[str] = part_of("workspaces")
    person_id: Mapped[str] = part_of("people")
    turn_id: Mapped[str] = part_of("turns")
    question: Mapped[str]
    source_ids: Mapped[list[str]]
    # The built-in embedder's, for grouping. None if there was no embedder.
    vector: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[datetime] = created_column()
