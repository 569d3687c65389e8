"""The workspace for a program that brings only a person's token."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.tenancy import Workspace, WorkspaceMember


def choose_workspace(db: Session, person_id: str, workspace_id: str | None) -> Actor:
    """The one named, or else the one in which they can ask about the most sources."""
    if workspace_id is not None:
        return enter_workspace(db, person_id, workspace_id)
    own = select(Workspace.id).join(WorkspaceMember).filter_by(person_id=person_id)
    actors = [enter_workspace(db, person_id, each) for each in db.scalars(own.order_by(Workspace.id)).all()]
    if not actors:
        raise NotFound("You are not in any workspace.", "Ask an admin for an invitation.")
    return actors[0] if len(actors) == 1 else max(actors, key=lambda a: len(sources_for(db, a, "ask")))
