"""Erasing an account, at its own request or an operator's."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from quoth.answers.conversations.retention import delete_conversations, delete_in_batches
from quoth.base.errors import Conflict, NotFound
from quoth.knowledge.sources import verified_answers, work
from quoth.knowledge.sources.management import delete_source
from quoth.platform.access.audit import audit_account
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.conversations import Conversation
from quoth.platform.store.tables.identity import Invitation, RateMark
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import (
    AuditEvent,
    Installation,
    KnowledgeBase,
    OrganisationMember,
    Person,
    WorkspaceMember,
)
from quoth.service.people.hand_over import foresee, hand_over, holdings_of


def delete_person(
    database: Database, person_id: str, *, by_themselves: bool = False, heir_id: str | None = None
) -> None:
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
        # An heir who will not do is refused before anything is erased.
        foresee(db, person_id, None, heir_id, asker_id=None)
    is_theirs = Conversation.owner_id == person_id
    delete_in_batches(database, is_theirs)
    with database.write() as db:
        person = checked(db)
        delete_conversations(db, is_theirs)
        hand_over(db, person_id, None, heir_id, by=person_id if by_themselves else None)
        _erase_own_bases(db, person_id)
        for job in db.scalars(select(Job).filter_by(person_id=person_id)).all():
            queue.withdraw(db, job)
        for table in (Source, Connection):
            db.execute(update(table).filter_by(credentials_by=person_id).values(sealed_credentials=None))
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
        verified_answers.delete_unreachable(db)
        queue.enqueue(db, work.ERASE)


def _erase_own_bases(db: Session, person_id: str) -> None:
    for holding in holdings_of(db, person_id):
        if holding.is_theirs_alone:
            for source in holding.own:
                delete_source(db, source.id)
            db.flush()
            db.execute(delete(KnowledgeBase).filter_by(id=holding.base.id))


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
