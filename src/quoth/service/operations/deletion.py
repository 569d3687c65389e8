"""Deleting a person, a workspace or an organisation."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from quoth.answers.conversations.retention import delete_conversations, delete_in_batches
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import work
from quoth.knowledge.sources.management import delete_source
from quoth.platform.access.audit import audit
from quoth.platform.access.members import access_organisation
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.identity import Invitation, RateMark
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source, SourceShare
from quoth.platform.store.tables.tenancy import (
    AuditEvent,
    Installation,
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    Workspace,
    WorkspaceMember,
)
from quoth.service.operations.tenancy import audit_everywhere

LEFT_BEHIND = "Shared by a former member"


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
    delete_in_batches(database, is_theirs)
    with database.write() as db:
        person = checked(db)
        delete_conversations(db, is_theirs)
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
    delete_in_batches(database, is_in_it)
    with database.write() as db:
        delete_conversations(db, is_in_it)
        sources = select(Source.id).join(KnowledgeBase).where(KnowledgeBase.workspace_id.in_(workspaces))
        for source_id in db.scalars(sources).all():
            delete_source(db, source_id)
        db.flush()
        db.execute(delete(Organisation).filter_by(id=organisation_id))
        audit(db, None, None, "organisation_deleted", organisation=organisation_id)
        queue.enqueue(db, work.ERASE)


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
