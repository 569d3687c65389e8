"""Creating organisations, workspaces and knowledge bases, and joining people to them."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.platform.access.predicate import Actor
from quoth.platform.access.switch import set_switch
from quoth.platform.store.database import Database
from quoth.platform.store.tables.identity import Removal
from quoth.platform.store.tables.tenancy import (
    Installation,
    KnowledgeBase,
    Organisation,
    OrganisationMember,
    Person,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)


def local_owner(database: Database) -> Actor:
    """The owner of the data folder, created on first use."""
    with database.read() as db:
        if owner := _find_owner(db):
            return owner
    with database.write() as db:
        return _find_owner(db) or _create_owner(db)


def create_workspace(db: Session, organisation_id: str, name: str) -> Workspace:
    db.add(workspace := Workspace(organisation_id=organisation_id, name=name))
    db.flush()
    return workspace


def create_organisation(db: Session, name: str, workspace_name: str) -> Workspace:
    """A new organisation, with its first workspace. Its Q&A switch is off until an admin sets it."""
    db.add(organisation := Organisation(name=name))
    db.flush()
    return create_workspace(db, organisation.id, workspace_name)


def join_workspace(db: Session, person_id: str, workspace: Workspace, role: str = "member") -> Actor:
    if db.get(OrganisationMember, (workspace.organisation_id, person_id)) is None:
        db.add(
            OrganisationMember(organisation_id=workspace.organisation_id, person_id=person_id, role="member")
        )
    db.execute(delete(Removal).filter_by(person_id=person_id))
    db.merge(WorkspaceMember(workspace_id=workspace.id, person_id=person_id, role=role))
    actor = Actor(person_id, workspace.id, workspace.organisation_id)
    personal_knowledge_base(db, actor)
    return actor


def personal_knowledge_base(db: Session, actor: Actor) -> KnowledgeBase:
    own = {"workspace_id": actor.workspace_id, "personal_to": actor.person_id}
    base = db.scalar(select(KnowledgeBase).filter_by(**own))
    if base is None:
        db.add(base := KnowledgeBase(name="Private", private=True, **own))
        db.flush()
    return base


def create_knowledge_base(db: Session, actor: Actor, name: str, *, private: bool = False) -> KnowledgeBase:
    db.add(base := KnowledgeBase(workspace_id=actor.workspace_id, name=name, private=private))
    db.flush()
    db.add(RoleGrant(knowledge_base_id=base.id, person_id=actor.person_id, role="manager"))
    return base


def _find_owner(db: Session) -> Actor | None:
    query = select(Installation.owner_id, Workspace.id, Workspace.organisation_id).join(Workspace)
    row = db.execute(query).first()
    return Actor(*row) if row else None


def _create_owner(db: Session) -> Actor:
    db.add(person := Person(name="Owner"))
    workspace = create_organisation(db, "My organisation", "My workspace")
    db.add(OrganisationMember(organisation_id=workspace.organisation_id, person_id=person.id, role="admin"))
    db.add(Installation(id=1, owner_id=person.id, workspace_id=workspace.id))
    set_switch(db, workspace.organisation_id, person.id, enabled=True)
    return join_workspace(db, person.id, workspace, "admin")
