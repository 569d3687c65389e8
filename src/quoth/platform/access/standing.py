"""What people can really do with sources, and why. The predicate says both, run as each of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Select, and_, bindparam, select, union
from sqlalchemy.orm import Session, aliased

from quoth.platform.access import predicate
from quoth.platform.access.grants import Grant
from quoth.platform.access.predicate import Actor, Level
from quoth.platform.identity.lapsing import PLACE_HOLDS
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.identity import LinkedAccount
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import (
    GroupMember,
    Installation,
    KnowledgeBase,
    OrganisationMember,
    Person,
    RoleGrant,
    WorkspaceMember,
)

Obstacle = Literal[
    "inactive", "blocked", "no_role", "host_not_asked", "not_linked", "host_refuses", "no_grant"
]
# Why a source's host lets someone read it: by their linked account or as it is public, or by the owner's own token.
HostReason = Literal["mirrored", "own_token"]

_grant = aliased(SourceGrant)
_IS_LINKED = Source.connection_id.in_(
    select(Connection.id)
    .join(LinkedAccount, LinkedAccount.host == Connection.account_host)
    .where(LinkedAccount.person_id == predicate.ACTING_PERSON)
)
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
        predicate.FOLLOWS_HOST.label("follows_host"),
        predicate.IS_CONFIRMED.label("is_confirmed"),
        predicate.BY_MIRRORED_GRANT.label("is_mirrored"),
        predicate.BY_OWN_TOKEN.label("is_own"),
        _IS_LINKED.label("is_linked"),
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
    # Set if the source follows a host that lets them read it, even if an obstacle here keeps them out.
    by_host: HostReason | None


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
                "host_not_asked": row.follows_host and not row.is_confirmed,
                "not_linked": row.follows_host and not row.is_linked,
                "host_refuses": row.follows_host,
                "no_grant": True,
            }
            obstacle = None if level else next(name for name, holds in obstacles.items() if holds)
            by_switch, manages = bool(row.is_opened), bool(row.may_manage)
            by_host: HostReason | None = (
                "own_token" if row.is_own else "mirrored" if row.is_mirrored else None
            )
            found[row.id] = Standing(
                actor.person_id, row.id, level, obstacle, by_switch, manages, [], by_host
            )
        if (grant := row[1]) is not None:
            found[row.id].grants.append(Grant.of(grant))
    return list(found.values())


def colleagues_alike(db: Session, actor: Actor, source_ids: Sequence[str]) -> dict[str, Actor]:
    """Everyone in the actor's workspace, by name, each with the first colleague who has the same standings.

    The predicate then runs once for each kind of member. Nobody outside the workspace can reach its sources.
    """
    traits: dict[str, set[tuple[object, ...]]] = defaultdict(set)
    for query in _traits(source_ids):
        for person_id, *trait in db.execute(query):
            traits[person_id].add(tuple(trait))
    belongs = select(OrganisationMember.person_id).filter_by(organisation_id=actor.organisation_id)
    members = select(Person.id, Person.active, WorkspaceMember.role, Person.id.in_(belongs))
    members = members.join_from(Person, WorkspaceMember).filter_by(workspace_id=actor.workspace_id)
    firsts: dict[tuple[object, ...], Actor] = {}
    return {
        person_id: firsts.setdefault(
            (*membership, frozenset(traits[person_id])),
            Actor(person_id, actor.workspace_id, actor.organisation_id),
        )
        for person_id, *membership in db.execute(members.order_by(Person.name, Person.id))
    }


def _traits(source_ids: Sequence[str]) -> list[Select[*tuple[Any, ...]]]:
    """All that the predicate reads about a member for these sources. Each row starts with a person's id."""
    bases = union(
        select(Source.knowledge_base_id).where(Source.id.in_(source_ids)),
        select(SourceShare.knowledge_base_id).where(SourceShare.source_id.in_(source_ids)),
    )
    in_bases, on_sources = RoleGrant.knowledge_base_id.in_(bases), SourceGrant.source_id.in_(source_ids)
    groups = union(select(RoleGrant.group_id).where(in_bases), select(SourceGrant.group_id).where(on_sources))
    places = select(GroupMember.person_id, GroupMember.group_id, PLACE_HOLDS)
    same_account = and_(
        SourceGrant.origin == LinkedAccount.host, SourceGrant.account_id == LinkedAccount.account_id
    )
    return [
        select(KnowledgeBase.personal_to, KnowledgeBase.id).where(KnowledgeBase.id.in_(bases)),
        select(RoleGrant.person_id, RoleGrant.knowledge_base_id, RoleGrant.role).where(in_bases),
        select(SourceGrant.person_id, SourceGrant.id).where(on_sources, SourceGrant.person_id.is_not(None)),
        select(Installation.owner_id, Installation.id),
        select(LinkedAccount.person_id, LinkedAccount.host),
        select(LinkedAccount.person_id, SourceGrant.source_id)
        .join(SourceGrant, same_account)
        .where(on_sources),
        places.where(GroupMember.group_id.in_(groups)),
    ]
