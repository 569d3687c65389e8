"""Deleting a workspace with all that it holds."""

from typing import Any

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.retention import delete_conversations
from quoth.base.errors import Conflict
from quoth.base.settings import Settings
from quoth.knowledge.sources import work
from quoth.knowledge.sources.management import delete_source
from quoth.platform.jobs import queue
from quoth.platform.store.tables.connections import PAGES_PART
from quoth.platform.store.tables.conversations import Attempt, Conversation, Turn
from quoth.platform.store.tables.identity import Directory
from quoth.platform.store.tables.sharing import Share
from quoth.platform.store.tables.sources import Source, Upload
from quoth.platform.store.tables.tenancy import Group, Installation, KnowledgeBase, Workspace, WorkspaceMember
from quoth.service.shapes import Shape


class WorkspaceContents(Shape):
    """How much would go with a workspace, private things included."""

    id: str
    name: str
    members: int
    groups: int
    # Without the one that each member has to themselves.
    knowledge_bases: int
    sources: int
    # Those of the sources that are in private or personal knowledge bases.
    private_sources: int
    uploads: int
    conversations: int
    running_turns: int
    shares: int


def contents_of(db: Session, workspace: Workspace) -> WorkspaceContents:
    def count(query: Select[Any]) -> int:
        return db.scalar(select(func.count()).select_from(query.subquery())) or 0

    here = {"workspace_id": workspace.id}
    sources = select(Source.id).join(KnowledgeBase).filter_by(**here)
    # A site counts once, by the one hidden source that each has.
    shown = sources.where(Source.part.is_distinct_from(PAGES_PART))
    turns = select(Turn.id).join(Conversation).filter_by(**here)
    return WorkspaceContents(
        id=workspace.id,
        name=workspace.name,
        members=count(select(WorkspaceMember.person_id).filter_by(**here)),
        groups=count(select(Group.id).filter_by(**here)),
        knowledge_bases=count(select(KnowledgeBase.id).filter_by(**here, personal_to=None)),
        sources=count(shown),
        private_sources=count(shown.where(KnowledgeBase.private)),
        uploads=count(select(Upload.id).where(Upload.source_id.in_(sources))),
        conversations=count(select(Conversation.id).filter_by(**here)),
        running_turns=count(
            select(Attempt.id).where(Attempt.turn_id.in_(turns), Attempt.status.not_in(TERMINAL))
        ),
        shares=count(select(Share.id).where(Share.turn_id.in_(turns))),
    )


def require_deletable(db: Session, settings: Settings, workspace: Workspace) -> None:
    if db.scalar(select(Installation.id).filter_by(workspace_id=workspace.id)):
        raise Conflict("The command line works in this workspace, so it stays.", "Rename it instead.")
    if settings.oidc_workspace == workspace.id:
        raise Conflict(
            "People who sign on join this workspace, so it stays.", "Have QUOTH_OIDC_WORKSPACE changed first."
        )
    if db.scalar(select(Directory.organisation_id).filter_by(workspace_id=workspace.id)):
        raise Conflict("SCIM adds people to this workspace, so it stays.", "Switch SCIM off first.")
    siblings = select(Workspace.id).filter_by(organisation_id=workspace.organisation_id)
    if db.scalar(siblings.where(Workspace.id != workspace.id).limit(1)) is None:
        raise Conflict("An organisation needs one workspace.", "Create another first.")


def erase_workspace(db: Session, workspace_id: str) -> None:
    """Delete its conversations in batches first, so that this transaction is short. The ledger keeps its rows.

    A source is only ever shared within its workspace, so no other loses anything.
    """
    delete_conversations(db, Conversation.workspace_id == workspace_id)
    for source_id in db.scalars(
        select(Source.id).join(KnowledgeBase).filter_by(workspace_id=workspace_id)
    ).all():
        delete_source(db, source_id)
    db.flush()
    db.execute(delete(Workspace).filter_by(id=workspace_id))
    queue.enqueue(db, work.ERASE)
