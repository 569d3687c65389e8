"""What becomes of the knowledge bases that only a leaver manages.

What is theirs alone stays closed to everyone, and goes with their account. What others use gets a new manager: the heir
that was named, or else someone who can already read all of it. With neither, it waits for an admin to name one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, delete, insert, or_, select, update
from sqlalchemy.orm import Session

from quoth.base.errors import InvalidInput
from quoth.knowledge.connectors.site import SITE
from quoth.knowledge.sources.moving import move_source
from quoth.platform.access.audit import audit
from quoth.platform.access.grants import follows_switch
from quoth.platform.access.lookups import (
    knowledge_bases_for,
    managers_of,
    organisation_of,
    site_id,
    sources_for,
)
from quoth.platform.access.mirrored import kept_by_host
from quoth.platform.access.predicate import Actor
from quoth.platform.access.tenancy import personal_knowledge_base
from quoth.platform.store.tables.connections import HIDDEN_PART, Connection
from quoth.platform.store.tables.metering import ModelLimit
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import (
    GroupMember,
    KnowledgeBase,
    Person,
    RoleGrant,
    Workspace,
    WorkspaceMember,
)
from quoth.service.shapes import Shape

LEFT_BEHIND = "Shared by a former member"


class Colleague(Shape):
    id: str
    name: str
    email: str | None


class Inheritance(Shape):
    knowledge_base_id: str
    # None for a private one that you may not see.
    name: str | None
    workspace: str
    sources: int
    # None if it will wait for a workspace admin to name a manager.
    heir: Colleague | None


class HandOver(Shape):
    """What would happen if the person left now."""

    knowledge_bases: list[Inheritance]
    # How many sources are theirs alone. Nobody is given these.
    own_sources: int
    # Only for the person themselves, and the data folder's owner.
    own_source_names: list[str] | None
    possible_heirs: list[Colleague]


@dataclass(frozen=True, slots=True)
class Holding:
    """A knowledge base that a leaver manages, with its sources divided by who else has a use for them."""

    base: KnowledgeBase
    own: list[Source]
    others_use: list[Source]
    # Whether it is private, and nobody else has a role in it.
    is_solitary: bool

    @property
    def is_theirs_alone(self) -> bool:
        return self.is_solitary and not self.others_use


def holdings_of(db: Session, person_id: str, workspace_ids: Sequence[str] | None = None) -> list[Holding]:
    """Read from the grants and not the predicate, for which a deactivated person holds nothing."""
    granted = select(RoleGrant.knowledge_base_id).where(RoleGrant.role == "manager", _held_by(person_id))
    led = select(WorkspaceMember.workspace_id).filter_by(person_id=person_id, role="admin")
    query = select(KnowledgeBase).where(
        or_(
            KnowledgeBase.personal_to == person_id,
            KnowledgeBase.id.in_(granted),
            ~KnowledgeBase.private & KnowledgeBase.workspace_id.in_(led),
        )
    )
    if workspace_ids is not None:
        query = query.where(KnowledgeBase.workspace_id.in_(workspace_ids))
    bases = db.scalars(query.order_by(KnowledgeBase.name, KnowledgeBase.id)).all()
    other_roles = {base.id: _roles_of_others(db, base, person_id) for base in bases}
    solitary = {base.id for base in bases if base.private and not other_roles[base.id]}
    holdings = []
    for base in bases:
        sources = db.scalars(select(Source).filter_by(knowledge_base_id=base.id).order_by(Source.name)).all()
        is_sole_manager = base.private and "manager" not in other_roles[base.id]
        own = [s for s in sources if is_sole_manager and _is_own(db, s, base, person_id, solitary)]
        own = _with_whole_sites(sources, own)
        if base.id not in solitary or len(own) < len(sources):
            # They stay with their connection, and no heir can read what the host does not let them.
            mirrored = set(
                db.scalars(select(Connection.id).filter_by(knowledge_base_id=base.id, follows_host=True))
            )
            own = [source for source in own if source.connection_id not in mirrored]
        rest = [source for source in sources if source not in own]
        holdings.append(Holding(base, own, rest, is_solitary=base.id in solitary))
    return holdings


def _with_whole_sites(sources: Sequence[Source], own: list[Source]) -> list[Source]:
    """A site's sources go together, as those of them that are in use do."""
    own_ids = {source.id for source in own}
    in_use = [source for source in sources if site_id(source) and source.leaving_since is None]
    own_sites = {s.connection_id for s in own} - {s.connection_id for s in in_use if s.id not in own_ids}
    return [s for s in sources if (s.connection_id in own_sites if s.kind == SITE.kind else s.id in own_ids)]


def _as_shown(sources: list[Source]) -> list[Source]:
    """One stands for all of a site's: that which takes Quoth's own grants, if it is in use."""
    shown = sorted(
        (s for s in sources if s.part != HIDDEN_PART), key=lambda s: (s.name, s.leaving_since is None)
    )
    return list({site_id(source) or source.id: source for source in shown}.values())


def known_to(db: Session, person_id: str, base: KnowledgeBase, sources: list[Source]) -> list[Source]:
    """Those of their own sources that a person may be told of. A host can hide one even from whoever connected it."""
    if not any(source.connection_id for source in sources):
        return sources
    hidden = kept_by_host(db, _actor(db, person_id, base))
    return _as_shown([source for source in sources if source.id not in hidden])


def foresee(
    db: Session,
    person_id: str,
    workspace_ids: Sequence[str] | None,
    heir_id: str | None,
    *,
    asker_id: str | None,
) -> HandOver:
    """No workspaces means all of them, and no asker the data folder's owner."""
    holdings = holdings_of(db, person_id, workspace_ids)
    inheritances = _inheritances(db, holdings, person_id, heir_id)
    own = [source.name for each in holdings for source in known_to(db, person_id, each.base, each.own)]
    sees_all = asker_id in (None, person_id)
    candidates = _colleagues({holding.base.workspace_id for holding, _ in inheritances}, person_id)
    return HandOver(
        knowledge_bases=[
            _described(
                db, holding.base, len(_as_shown(holding.others_use)), heir, None if sees_all else asker_id
            )
            for holding, heir in inheritances
        ],
        own_sources=sum(len(_as_shown(holding.own)) for holding in holdings),
        own_source_names=own if sees_all else None,
        possible_heirs=[Colleague.model_validate(p) for p in db.scalars(candidates.order_by(Person.name))],
    )


def hand_over(
    db: Session, person_id: str, workspace_ids: Sequence[str] | None, heir_id: str | None, *, by: str | None
) -> None:
    """Do what `foresee` tells. Afterwards, all that is theirs alone is in knowledge bases that hold nothing else."""
    holdings = holdings_of(db, person_id, workspace_ids)
    for holding, heir in _inheritances(db, holdings, person_id, heir_id):
        base = holding.base
        if holding.is_solitary:
            _end_shares_into(db, base)
        if base.personal_to is not None:
            base.personal_to, base.name = None, LEFT_BEHIND
            # They were given for the person's own use.
            for table in (Source, Connection):
                db.execute(update(table).filter_by(knowledge_base_id=base.id).values(sealed_credentials=None))
        appoint(db, base, heir.id if heir else None, by=by)
    # Last, as their personal knowledge base may be among those that have just passed on.
    for holding in holdings:
        if holding.own and not holding.is_theirs_alone:
            _set_aside(db, holding, person_id)


def appoint(db: Session, base: KnowledgeBase, heir_id: str | None, *, by: str | None) -> None:
    if heir_id is not None:
        db.execute(delete(RoleGrant).filter_by(knowledge_base_id=base.id, person_id=heir_id))
        db.add(RoleGrant(knowledge_base_id=base.id, person_id=heir_id, role="manager"))
    audit(db, organisation_of(db, base.id), by, "handed_over", knowledge_base=base.id, heir=heir_id)


def waiting_bases(db: Session, workspace_id: str) -> list[KnowledgeBase]:
    """Those that people still use, but whose managers have all left. A deactivated one has not left yet."""
    roles = select(RoleGrant.knowledge_base_id)
    managed = roles.where(RoleGrant.role == "manager", RoleGrant.person_id.is_not(None))
    named = select(SourceGrant.source_id).filter_by(knowledge_base_id=None, origin=None)
    lent = select(Source.knowledge_base_id).where(
        or_(Source.id.in_(select(SourceShare.source_id)), Source.id.in_(named))
    )
    query = select(KnowledgeBase).filter_by(workspace_id=workspace_id, private=True, personal_to=None)
    query = query.where(KnowledgeBase.id.not_in(managed)).where(
        or_(KnowledgeBase.id.in_(roles.where(RoleGrant.role != "none")), KnowledgeBase.id.in_(lent))
    )
    return [base for base in db.scalars(query.order_by(KnowledgeBase.id)) if not managers_of(db, base.id)]


def possible_managers(base: KnowledgeBase, leaver_id: str | None = None) -> Select[Person]:
    denials = select(RoleGrant).filter_by(knowledge_base_id=base.id, role="none").subquery()
    in_denied_group = select(GroupMember.person_id).join(denials, denials.c.group_id == GroupMember.group_id)
    denied = select(denials.c.person_id).where(denials.c.person_id.is_not(None)).union(in_denied_group)
    return _colleagues({base.workspace_id}, leaver_id).where(Person.id.not_in(denied))


def _described(
    db: Session, base: KnowledgeBase, sources: int, heir: Person | None, asker_id: str | None
) -> Inheritance:
    is_visible = asker_id is None or base in knowledge_bases_for(db, _actor(db, asker_id, base), "viewer")
    return Inheritance(
        knowledge_base_id=base.id,
        name=base.name if is_visible else None,
        workspace=db.get_one(Workspace, base.workspace_id).name,
        sources=sources,
        heir=Colleague.model_validate(heir) if heir else None,
    )


def no_such_heir() -> InvalidInput:
    return InvalidInput(
        "That person cannot take over.",
        "Choose another active member of the workspace, whose role in the knowledge base is not `none`.",
        code="no_such_heir",
    )


def _inheritances(
    db: Session, holdings: list[Holding], person_id: str, heir_id: str | None
) -> list[tuple[Holding, Person | None]]:
    """Those that would be left with no manager, each with its new one."""
    stranded = [
        holding
        for holding in holdings
        if not holding.is_theirs_alone
        and all(manager.person_id == person_id for manager in managers_of(db, holding.base.id))
    ]
    named = [db.scalar(possible_managers(h.base, person_id).where(Person.id == heir_id)) for h in stranded]
    if heir_id is not None and stranded and not any(named):
        raise no_such_heir()
    return [(h, heir or _successor(db, h, person_id)) for h, heir in zip(stranded, named, strict=True)]


def _successor(db: Session, holding: Holding, leaver_id: str) -> Person | None:
    """Someone to whom managing it shows nothing new: an editor first, then an admin, then the oldest account."""
    base, source_ids = holding.base, [source.id for source in _as_shown(holding.others_use)]
    if not holding.is_solitary:
        source_ids += db.scalars(select(SourceShare.source_id).filter_by(knowledge_base_id=base.id))
    editors = select(RoleGrant.person_id).filter_by(knowledge_base_id=base.id, role="editor")
    admins = select(WorkspaceMember.person_id).filter_by(workspace_id=base.workspace_id, role="admin")
    editing, leading = set(db.scalars(editors)), set(db.scalars(admins))
    people = db.scalars(possible_managers(base, leaver_id).order_by(Person.created_at, Person.id)).all()
    organisation_id = organisation_of(db, base.id)
    for person in sorted(people, key=lambda person: (person.id not in editing, person.id not in leading)):
        actor = Actor(person.id, base.workspace_id, organisation_id)
        if source_ids and len(sources_for(db, actor, "read", source_ids)) == len(source_ids):
            return person
        if not source_ids and base in knowledge_bases_for(db, actor, "viewer"):
            return person
    return None


def _end_shares_into(db: Session, base: KnowledgeBase) -> None:
    """What was shared into it was meant for the leaver, and must not reach their heir."""
    shared = select(SourceShare.source_id).filter_by(knowledge_base_id=base.id)
    db.execute(
        delete(SourceGrant).filter_by(knowledge_base_id=base.id).where(SourceGrant.source_id.in_(shared))
    )
    db.execute(delete(SourceShare).filter_by(knowledge_base_id=base.id))


def _set_aside(db: Session, holding: Holding, person_id: str) -> None:
    """Move their own sources to their personal knowledge base, where no heir can grant them to anyone."""
    personal = personal_knowledge_base(db, _actor(db, person_id, holding.base))
    for source in holding.own:
        move_source(db, source, personal)
    # A connection goes with the last of its sources, or it would import them again for the heir.
    theirs = Connection.id.in_({source.connection_id for source in holding.own})
    stays = select(Source.id).filter_by(connection_id=Connection.id, knowledge_base_id=holding.base.id)
    db.execute(update(Connection).where(theirs, ~stays.exists()).values(knowledge_base_id=personal.id))
    personal.closed_to_mcp |= holding.base.closed_to_mcp
    limits = ModelLimit.__table__
    limit = db.execute(select(limits).filter_by(knowledge_base_id=holding.base.id)).mappings().first()
    if limit is not None and db.get(ModelLimit, personal.id) is None:
        db.execute(insert(ModelLimit).values({**limit, "knowledge_base_id": personal.id}))


def _roles_of_others(db: Session, base: KnowledgeBase, person_id: str) -> set[str]:
    roles = select(RoleGrant.role).filter_by(knowledge_base_id=base.id)
    return set(db.scalars(roles.where(RoleGrant.person_id.is_distinct_from(person_id)))) - {"none"}


def _is_own(db: Session, source: Source, base: KnowledgeBase, person_id: str, solitary: set[str]) -> bool:
    """Whether it reaches the person and nobody else. `solitary` are the bases in which only they have a role."""
    grants = db.scalars(select(SourceGrant).filter_by(source_id=source.id)).all()
    shared_into = set(db.scalars(select(SourceShare.knowledge_base_id).filter_by(source_id=source.id)))
    if {base.id, *shared_into} <= solitary:
        # Nobody else has a role, so a grant that needs one gives nothing.
        return all(grant.needs_role or grant.person_id == person_id for grant in grants)
    holders = {grant.person_id or grant.group_id or grant.knowledge_base_id for grant in grants}
    is_open = base.allow_knowledge_qa_without_source_access and follows_switch(db, source)
    return bool(holders) and holders | shared_into <= {person_id, *solitary} and not is_open


def _held_by(person_id: str) -> ColumnElement[bool]:
    groups = select(GroupMember.group_id).filter_by(person_id=person_id)
    return or_(RoleGrant.person_id == person_id, RoleGrant.group_id.in_(groups))


def _colleagues(workspace_ids: set[str], leaver_id: str | None) -> Select[Person]:
    members = select(WorkspaceMember.person_id).where(WorkspaceMember.workspace_id.in_(workspace_ids))
    people = select(Person).where(Person.id.in_(members), Person.active, ~Person.is_service)
    return people.where(Person.id.is_distinct_from(leaver_id))


def _actor(db: Session, person_id: str, base: KnowledgeBase) -> Actor:
    return Actor(person_id, base.workspace_id, organisation_of(db, base.id))
