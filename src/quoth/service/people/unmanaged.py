"""Naming a manager for a private knowledge base that people use, and whose managers have all left."""

from sqlalchemy import func, select

from quoth.app import App
from quoth.base.errors import NotFound
from quoth.platform.access.members import require_workspace_admin
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.tables.tenancy import Person
from quoth.service.people import hand_over
from quoth.service.people.hand_over import Colleague
from quoth.service.shapes import Shape


class UnmanagedBase(Shape):
    id: str
    name: str
    sources: int
    possible_heirs: list[Colleague]


def list_unmanaged_bases(app: App, actor: Actor) -> list[UnmanagedBase]:
    with app.database.read() as db:
        require_workspace_admin(db, actor)
        return [
            UnmanagedBase(
                id=base.id,
                name=base.name,
                sources=db.scalar(select(func.count(Source.id)).filter_by(knowledge_base_id=base.id)) or 0,
                possible_heirs=[
                    Colleague.model_validate(person)
                    for person in db.scalars(hand_over.possible_managers(base).order_by(Person.name))
                ],
            )
            for base in hand_over.waiting_bases(db, actor.workspace_id)
        ]


def hand_over_unmanaged_base(app: App, actor: Actor, knowledge_base_id: str, person_id: str) -> None:
    with app.database.write() as db:
        require_workspace_admin(db, actor)
        waiting = {base.id: base for base in hand_over.waiting_bases(db, actor.workspace_id)}
        if (base := waiting.get(knowledge_base_id)) is None:
            raise NotFound("There is no such knowledge base without a manager.")
        if db.scalar(hand_over.possible_managers(base).where(Person.id == person_id)) is None:
            raise hand_over.no_such_heir()
        hand_over.appoint(db, base, person_id, by=actor.person_id)
