"""Erasing an account, at its own request or an operator's."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from quoth.answers.conversations.retention import delete_conversations, delete_in_batches
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import work
from quoth.knowledge.sources.management import delete_source
from quoth.platform.access.audit import audit_account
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
    OrganisationMember,
    Person,
    WorkspaceMember,
)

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
        detail = {"deleted_actor": person_id} if by_themselves else {}
        audit_account(db, person_id, "person_deleted", **detail)
        db.flush()
        # Every other row of theirs goes by its reference, or stays without their name.
        db.execute(delete(Person).filter_by(id=person_id))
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
