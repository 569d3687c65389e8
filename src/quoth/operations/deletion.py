"""Deleting a person, a workspace or an organisation, and conversations that have been kept long enough."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from quoth.access.audit import audit
from quoth.access.members import access_organisation
from quoth.access.predicate import Actor
from quoth.conversations.lifecycle import TERMINAL, end_attempt
from quoth.conversations.threads import delete_conversation
from quoth.errors import Conflict, NotFound
from quoth.jobs import queue
from quoth.operations.tenancy import audit_everywhere
from quoth.settings import Settings
from quoth.sources import work
from quoth.sources.management import delete_source
from quoth.store.database import Database
from quoth.store.tables.base import now
from quoth.store.tables.conversations import Attempt, Conversation, Turn
from quoth.store.tables.identity import Invitation, RateMark
from quoth.store.tables.jobs import Job
from quoth.store.tables.sources import Source, SourceShare
from quoth.store.tables.tenancy import (
    AuditEvent,
    Installation,
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    Workspace,
    WorkspaceMember,
)

# Each batch is one transaction, which every other writer waits for.
CONVERSATIONS_AT_ONCE = 25
EXPIRY_BATCHES = 8
LEFT_BEHIND = "Shared by a former member"


def expire_conversations(write: Callable[[], AbstractContextManager[Session]], settings: Settings) -> None:
    """A bounded share of those that have been idle for too long. The next call takes more."""
    if (days := settings.conversation_retention_days) is None:
        return
    is_answering = select(Job.id).where(Job.lane == Conversation.id).exists()
    is_expired = (Conversation.updated_at < now() - timedelta(days=days)) & ~is_answering
    for _ in range(EXPIRY_BATCHES):
        with write() as db:
            if not _delete_batch(db, is_expired):
                return


def delete_person(database: Database, person_id: str, *, by_themselves: bool = False) -> None:
    """The account goes last, so that a deletion that was interrupted can be asked for again."""

    def checked(db: Session) -> Person:
        if (person := db.get(Person, person_id)) is None:
            raise NotFound("There is no such account.")
        if db.scalar(select(Installation.id).filter_by(owner_id=person_id)):
            raise Conflict(
                "The data folder's owner cannot be deleted, as the command line acts as them.",
                "Delete their conversations, memories and sources instead.",
            )
        if by_themselves:
            _refuse_last_admin(db, person_id)
        return person

    with database.read() as db:
        checked(db)
    is_theirs = Conversation.owner_id == person_id
    _delete_in_batches(database, is_theirs)
    with database.write() as db:
        person = checked(db)
        _delete_conversations(db, is_theirs)
        for base in db.scalars(select(KnowledgeBase).filter_by(personal_to=person_id)).all():
            _empty_private_base(db, base)
        for job in db.scalars(select(Job).filter_by(person_id=person_id)).all():
            queue.withdraw(db, job)
        db.execute(update(Source).filter_by(credentials_by=person_id).values(sealed_credentials=None))
        db.execute(delete(Invitation).where(Invitation.email == person.email))
        db.execute(delete(RateMark).where(RateMark.key.contains(person_id, autoescape=True)))
        # An entry without an actor would read as an operator's.
        for entry in db.scalars(select(AuditEvent).filter_by(actor_id=person_id)).all():
            entry.detail = entry.detail | {"deleted_actor": person_id}
        audit_everywhere(
            db, person, "person_deleted", **({"deleted_actor": person_id} if by_themselves else {})
        )
        db.flush()
        # Every other row of theirs goes by its reference, or stays without their name.
        db.execute(delete(Person).filter_by(id=person_id))
        queue.enqueue(db, work.ERASE)


def delete_workspace(db: Session, admin_id: str, organisation_id: str, workspace_id: str) -> None:
    """Only an empty one, since an organisation's admin may be unable to see what it holds."""
    access_organisation(db, admin_id, organisation_id, "admin")
    siblings = db.scalars(select(Workspace.id).filter_by(organisation_id=organisation_id)).all()
    if workspace_id not in siblings:
        raise NotFound("There is no such workspace.")
    if db.scalar(select(Installation.id).filter_by(workspace_id=workspace_id)):
        raise Conflict("The command line works in this workspace, so it stays.", "Rename it instead.")
    if len(siblings) == 1:
        raise Conflict("An organisation needs one workspace.", "Create another first.")
    sources = select(Source.id).join(KnowledgeBase).filter_by(workspace_id=workspace_id)
    conversations = select(Conversation.id).filter_by(workspace_id=workspace_id)
    if db.scalar(select(sources.exists() | conversations.exists())):
        raise Conflict(
            "This workspace still holds sources or conversations, perhaps private ones.",
            "Have its members remove them first.",
        )
    db.execute(delete(Workspace).filter_by(id=workspace_id))
    audit(db, organisation_id, admin_id, "workspace_deleted", workspace=workspace_id)


def delete_organisation(database: Database, organisation_id: str) -> None:
    """With all that it holds, its ledger and its audit log. People keep their accounts and memories."""
    workspaces = select(Workspace.id).filter_by(organisation_id=organisation_id)
    with database.read() as db:
        if db.scalar(select(Installation.id).where(Installation.workspace_id.in_(workspaces))):
            raise Conflict("The command line works in this organisation, so it stays.")
    is_in_it = Conversation.workspace_id.in_(workspaces)
    _delete_in_batches(database, is_in_it)
    with database.write() as db:
        _delete_conversations(db, is_in_it)
        sources = select(Source.id).join(KnowledgeBase).where(KnowledgeBase.workspace_id.in_(workspaces))
        for source_id in db.scalars(sources).all():
            delete_source(db, source_id)
        db.flush()
        db.execute(delete(Organisation).filter_by(id=organisation_id))
        audit(db, None, None, "organisation_deleted", organisation=organisation_id)
        queue.enqueue(db, work.ERASE)


def _delete_in_batches(database: Database, which: ColumnElement[bool]) -> None:
    while True:
        with database.write() as db:
            if not _delete_batch(db, which):
                return


def _delete_batch(db: Session, which: ColumnElement[bool]) -> bool:
    ids = db.scalars(select(Conversation.id).where(which).limit(CONVERSATIONS_AT_ONCE)).all()
    _delete_conversations(db, Conversation.id.in_(ids))
    return bool(ids)


def _delete_conversations(db: Session, which: ColumnElement[bool]) -> None:
    unfinished = (
        select(Attempt.id).join(Turn).join(Conversation).where(which, Attempt.status.not_in(TERMINAL))
    )
    # This closes their calls in the ledger, while it can still be told which those are.
    for attempt_id in db.scalars(unfinished).all():
        end_attempt(db, attempt_id, "canceled")
    found = select(Conversation.id, Conversation.owner_id, Workspace.id, Workspace.organisation_id)
    for conversation_id, *owner in db.execute(found.join(Workspace).where(which)).all():
        delete_conversation(db, Actor(*owner), conversation_id)


def _empty_private_base(db: Session, base: KnowledgeBase) -> None:
    """A source that was shared into another knowledge base stays, under the same policies and grants."""
    is_shared = select(SourceShare.source_id).filter_by(source_id=Source.id).exists()
    held = db.execute(select(Source.id, is_shared).filter_by(knowledge_base_id=base.id)).all()
    for source_id, stays in held:
        if stays:
            db.execute(update(Source).filter_by(id=source_id).values(sealed_credentials=None))
            base.personal_to, base.name = None, LEFT_BEHIND
        else:
            delete_source(db, source_id)


def _refuse_last_admin(db: Session, person_id: str) -> None:
    for members, place, what in (
        (OrganisationMember, OrganisationMember.organisation_id, "an organisation"),
        (WorkspaceMember, WorkspaceMember.workspace_id, "a workspace"),
    ):
        led = select(place).where(members.person_id == person_id, members.role == "admin")
        others = select(members.role).join(Person).where(Person.id != person_id, Person.active).distinct()
        for place_id in db.scalars(led).all():
            if set(db.scalars(others.where(place == place_id))) == {"member"}:
                raise Conflict(
                    f"You are the only admin of {what} that has other members.",
                    "Make one of them an admin first.",
                    code="last_admin",
                )
