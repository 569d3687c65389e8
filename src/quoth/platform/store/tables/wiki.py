"""Each knowledge base's wiki. All its text is in versions and notes, which are erased by their dependencies."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class Wiki(Base):
    __tablename__ = "wikis"
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases", primary_key=True)
    # Raised by every change to its pages, so that processes know when to load them again.
    generation: Mapped[int] = mapped_column(default=0)


class WikiSource(Base):
    """A source that has a wiki, or is about to."""

    __tablename__ = "wiki_sources"
    source_id: Mapped[str] = part_of("sources", primary_key=True)
    # Names the compiler and the manifest that its pages were made from. Anything else asks for a compile.
    compiled: Mapped[str]
    # The last run with a model: who asked, its budget, what it has spent and how it ended.
    run: Mapped[dict[str, Any] | None]
    # What a manager wrote to steer its tour.
    tour_outline: Mapped[str | None]
    # Who lets which model spend how much in a month to keep its tour up to date, and what it has spent.
    standing_budget: Mapped[dict[str, Any] | None]


class WikiPage(Base):
    __tablename__ = "wiki_pages"
    id: Mapped[str] = mapped_column(primary_key=True)
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases")
    # None for a cross-source page.
    source_id: Mapped[str | None] = part_of("sources")
    kind: Mapped[str]
    # A hash of what it is about. A cross-source page shares it with each source's own page on that subject.
    topic: Mapped[str]
    # The number of the present version; None when that was erased or the compiler no longer makes the page.
    current: Mapped[int | None]
    last_number: Mapped[int]
    # A person's edit stands, and the compiler leaves the page alone.
    is_held: Mapped[bool] = mapped_column(default=False)


class WikiVersion(Base):
    __tablename__ = "wiki_versions"
    __table_args__ = (UniqueConstraint("page_id", "number"),)
    id: Mapped[str] = id_column("wvn")
    page_id: Mapped[str] = part_of("wiki_pages")
    number: Mapped[int]
    # "compiler", "model" or "person".
    written_by: Mapped[str]
    person_id: Mapped[str | None] = refers_to("people")
    created_at: Mapped[datetime] = created_column()
    title: Mapped[str]
    # The hash of the text, and one of the text with its citations and dependencies.
    version: Mapped[str]
    digest: Mapped[str]
    disagreements: Mapped[int]
    links: Mapped[list[str]]
    # Last, so that a listing reads none of them from the disk.
    citations: Mapped[dict[str, Any]]
    text: Mapped[str]


class WikiNote(Base):
    """Work that is kept for the next compile: a file's facts, a model's batch or chapter, a verdict, a debate."""

    __tablename__ = "wiki_notes"
    id: Mapped[str] = mapped_column(primary_key=True)
    source_id: Mapped[str] = part_of("sources")
    kind: Mapped[str]
    data: Mapped[dict[str, Any]]


class WikiDependency(Base):
    """Lines of a file that a version, a note or a cited part of a page was made from."""

    __tablename__ = "wiki_dependencies"
    __table_args__ = (Index(None, "source_id", "path"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    version_id: Mapped[str | None] = part_of("wiki_versions")
    note_id: Mapped[str | None] = part_of("wiki_notes")
    passage_id: Mapped[str | None] = part_of("passages")
    source_id: Mapped[str] = part_of("sources")
    path: Mapped[str]
    # The manifest's names for the text and for the original bytes, and the hash of the text.
    key: Mapped[str]
    blob: Mapped[str]
    version: Mapped[str]
    start_line: Mapped[int]
    end_line: Mapped[int]


class WikiIndex(Base):
    """The published directory of a wiki's lexical index or of its vectors."""

    __tablename__ = "wiki_indexes"
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases", primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    spec: Mapped[str]
    identity: Mapped[str]
    directory: Mapped[str]
    holds_erased_text: Mapped[bool] = mapped_column(default=False)


class WikiDispute(Base):
    """Two passages that disagree, by place alone. It is kept apart from its page, which may cite others too."""

    __tablename__ = "wiki_disputes"
    id: Mapped[str] = mapped_column(primary_key=True)
    # A hash of the two sentences.
    key: Mapped[str] = mapped_column(index=True)
    # None if an answer found it, or its sources are in two knowledge bases.
    page_id: Mapped[str | None] = part_of("wiki_pages")
    source_id: Mapped[str] = part_of("sources")
    other_source_id: Mapped[str] = part_of("sources")
    # Names each side's path and text, and shows neither.
    file: Mapped[str] = mapped_column(index=True)
    other_file: Mapped[str] = mapped_column(index=True)
    start_line: Mapped[int]
    end_line: Mapped[int]
    other_start_line: Mapped[int]
    other_end_line: Mapped[int]


class WikiDismissal(Base):
    """An editor has said that two sentences do not disagree. The audit log says who."""

    __tablename__ = "wiki_dismissals"
    key: Mapped[str] = mapped_column(primary_key=True)
    source_id: Mapped[str] = part_of("sources")
    other_source_id: Mapped[str] = part_of("sources")
