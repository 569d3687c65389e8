"""What people can really do with sources, and why. The predicate says both, run as each of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import and_, bindparam, select
from sqlalchemy.orm import Session, aliased

from quoth.platform.access import predicate
from quoth.platform.access.grants import Grant
from quoth.platform.access.predicate import Actor, Level
from quoth.platform.store.tables.sources import Source, SourceGrant
from quoth.platform.store.tables.tenancy import Person, WorkspaceMember

Obstacle = Literal["inactive", "blocked", "no_role", "no_grant"]

_grant = aliased(SourceGrant)
_STANDINGS = (
    select(
        Source.id,
        _grant,
        predicate.MAY_READ.label("may_read"),
        predicate.MAY_ASK.label("may_ask"),
        predicate.MAY_MANAGE.label("may_manage"),
        predicate.OPENED_BY_SWITCH.label("is_opened"),
        predicate.HAS_ROLE.label("has_role"),
        predicate.IS_DENIED.label("is_denied"),
        predicate.WORKSPACE_ROLE.exists().label("is_active"),
    )
    .outerjoin(_grant, and_(_grant.source_id == Source.id, _grant.id.in_(predicate.HELD_GRANTS)))
    .where(Source.id.in_(bindparam("ids", expanding=True)))
    .order_by(Source.name, Source.id, _grant.id)
)


@dataclass(frozen=True, slots=True)
class Standing:
    """One person's access to one source."""

    person_id: str
    source_id: str
    # None if they can neither read nor ask, and then `obstacle` says why.
    level: Level | None
    obstacle: Obstacle | None
    # Whether the switch of its knowledge base lets them ask.
    by_switch: bool
    # A manager can change all of this, for themselves too.
    manages: bool
    # The grants that they hold, even those that an obstacle keeps from counting.
    grants: list[Grant]


def standings(db: Session, actor: Actor, source_ids: Sequence[str]) -> list[Standing]:
    """The actor's standing with each of these sources. The caller checks who may be told."""
    found: dict[str, Standing] = {}
    for row in db.execute(_STANDINGS, {**actor.binding, "ids": source_ids}):
        if row.id not in found:
            level: Level | None = "read" if row.may_read else "ask" if row.may_ask else None
            obstacles: dict[Obstacle, bool] = {
                "inactive": not row.is_active,
                "blocked": row.is_denied,
                "no_role": not row.has_role,
                "no_grant": True,
            }
            obstacle = None if level else next(name for name, holds in obstacles.items() if holds)
            by_switch, manages = bool(row.is_opened), bool(row.may_manage)
            found[row.id] = Standing(actor.person_id, row.id, level, obstacle, by_switch, manages, [])
        if (grant := row[1]) is not None:
            found[row.id].grants.append(Grant.of(grant))
    return list(found.values())


def colleagues(db: Session, actor: Actor) -> list[Actor]:
    """Everyone in the actor's workspace, the actor too, by name. Nobody else can reach its sources."""
    members = select(Person.id).join(WorkspaceMember).filter_by(workspace_id=actor.workspace_id)
    return [
        Actor(person_id, actor.workspace_id, actor.organisation_id)
        for person_id in db.scalars(members.order_by(Person.name, Person.id))
    ]
