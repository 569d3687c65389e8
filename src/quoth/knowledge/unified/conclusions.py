"""What feedback is about, and telling a review's conclusion to its submitter and to the source's editors."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.knowledge.guide.pages import shipped_guide
from quoth.knowledge.unified.references import FILE_KINDS, ReferenceId
from quoth.knowledge.wiki.pages import revision_of
from quoth.platform.access.lookups import editors_of, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import inbox
from quoth.platform.store.tables.notices import InboxEntry
from quoth.platform.store.tables.review import KnowledgeFeedback
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import KnowledgeBase, Workspace, WorkspaceMember
from quoth.platform.store.tables.wiki import WikiDependency, WikiVersion

NOTICE = "reviewed"
MOST_LISTED = 100


@dataclass(frozen=True, slots=True)
class About:
    """What a piece of feedback is about. It is looked up each time, so an erased title is never shown."""

    # A file's path, or a page's title. Empty for a memory, and for a version of a page that is gone.
    title: str
    source_ids: list[str]


@dataclass(frozen=True, slots=True)
class ConcludedReview:
    """As a submitter or an editor is told it: with neither the submitter's name nor their comment."""

    id: str
    kind: str
    # Empty if there is none, or if the person may no longer read what it is about.
    title: str
    category: str
    conclusion: str
    reviewed_at: datetime
    is_own: bool
    # Where it can be opened, if it is a file or a wiki page that they may read.
    source_id: str | None
    page_id: str | None


def version_named(db: Session, reference: ReferenceId) -> int | None:
    """The number of the version of a wiki page that a reference names, if that is still kept."""
    numbers = db.scalars(select(WikiVersion.number).filter_by(page_id=reference.source_id))
    return next(
        (n for n in numbers.all() if revision_of(reference.source_id, n).startswith(reference.revision)), None
    )


def about(db: Session, row: KnowledgeFeedback) -> About:
    reference = ReferenceId.parse(row.reference)
    if reference.kind in FILE_KINDS:
        return About(reference.path, [reference.source_id])
    if reference.kind == "guide" and (page := shipped_guide().pages.get(reference.path)):
        return About(page.title, [])
    if reference.kind == "wiki" and (number := version_named(db, reference)):
        named = select(WikiVersion.id, WikiVersion.title).filter_by(
            page_id=reference.source_id, number=number
        )
        version_id, title = db.execute(named).one()
        used = select(WikiDependency.source_id).filter_by(version_id=version_id).distinct()
        return About(title, list(db.scalars(used)))
    return About("", [row.source_id] if row.source_id else [])


def tell(db: Session, row: KnowledgeFeedback) -> None:
    """Put a conclusion in the inboxes of its submitter and of the editors of what it is about."""
    source_ids = about(db, row).source_ids
    sources = db.scalars(select(Source).where(Source.id.in_(source_ids))).all()
    editors = {editor for source in sources for editor in editors_of(db, source)}
    told = {each.person_id: each.workspace_id for each in editors if _reads_all(db, each, source_ids)}
    # The guide and memories belong to no workspace, so any of the submitter's will do.
    theirs = select(Workspace.id).join(WorkspaceMember).where(WorkspaceMember.person_id == row.person_id)
    theirs = theirs.where(Workspace.organisation_id == row.organisation_id).order_by(Workspace.id)
    if sources:
        theirs = theirs.join(KnowledgeBase).where(KnowledgeBase.id == sources[0].knowledge_base_id)
    if workspace_id := db.scalar(theirs.limit(1)):
        told[row.person_id] = workspace_id
    for person_id, workspace_id in told.items():
        inbox.notify(db, person_id, workspace_id, NOTICE, subject_id=row.id)


def told_to(db: Session, actor: Actor) -> list[ConcludedReview]:
    """The latest that the actor was told. One on another's feedback shows only while they are still its editor."""
    entries = select(InboxEntry).filter_by(
        person_id=actor.person_id, workspace_id=actor.workspace_id, kind=NOTICE
    )
    latest = db.scalars(entries.order_by(InboxEntry.created_at.desc()).limit(MOST_LISTED))
    reviewed = select(KnowledgeFeedback).where(KnowledgeFeedback.id.in_(list(map(inbox.subject_of, latest))))
    rows = db.scalars(reviewed.order_by(KnowledgeFeedback.reviewed_at.desc())).all()
    subjects = [about(db, row) for row in rows]
    ids = list({source_id for each in subjects for source_id in each.source_ids})
    readable = {source.id for source in sources_for(db, actor, "read", ids)}
    edited = {source.id for source in sources_for(db, actor, "edit", ids)}
    found = []
    for row, subject in zip(rows, subjects, strict=True):
        is_own, may_read = row.person_id == actor.person_id, readable.issuperset(subject.source_ids)
        if row.reviewed_at and (is_own or (may_read and not edited.isdisjoint(subject.source_ids))):
            title = subject.title if may_read else ""
            place = ReferenceId.parse(row.reference).source_id if title else None
            found.append(
                ConcludedReview(
                    *(row.id, row.kind, title, row.category, row.conclusion or "", row.reviewed_at, is_own),
                    source_id=place if row.kind in FILE_KINDS else None,
                    page_id=place if row.kind == "wiki" else None,
                )
            )
    return found


def _reads_all(db: Session, actor: Actor, source_ids: list[str]) -> bool:
    return len(sources_for(db, actor, "read", source_ids)) == len(source_ids)
