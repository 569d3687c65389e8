"""Giving and taking away access: roles in a knowledge base, grants on a source, and sharing a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, NotFound
from quoth.platform.access.audit import audit
from quoth.platform.access.groups import find_group
from quoth.platform.access.lookups import access_knowledge_base, access_source, knowledge_bases_for
from quoth.platform.access.members import require_member
from quoth.platform.access.predicate import Actor, Role
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import KnowledgeBase, RoleGrant

HolderKind = Literal["person", "group", "knowledge_base"]
_KINDS: tuple[HolderKind, ...] = ("person", "group", "knowledge_base")


@dataclass(frozen=True, slots=True)
class Holder:
    """A person, a group, or everyone who has a role in a knowledge base."""

    kind: HolderKind
    id: str

    @property
    def column(self) -> dict[str, str]:
        return {f"{self.kind}_id": self.id}

    @classmethod
    def of(cls, grant: RoleGrant | SourceGrant) -> "Holder":
        return next(cls(kind, held) for kind in _KINDS if (held := getattr(grant, f"{kind}_id")))


def roles_in(db: Session, actor: Actor, base_id: str) -> list[tuple[Holder, str]]:
    access_knowledge_base(db, actor, "manager", base_id)
    grants = db.scalars(select(RoleGrant).filter_by(knowledge_base_id=base_id).order_by(RoleGrant.id))
    return [(Holder.of(grant), grant.role) for grant in grants]


def set_role(db: Session, actor: Actor, base_id: str, holder: Holder, role: Role | None) -> None:
    """None removes the grant, which leaves the holder whatever they have by default."""
    base = access_knowledge_base(db, actor, "manager", base_id)
    if base.personal_to is not None:
        raise Conflict("Your private knowledge base is yours alone.", "Share its sources into another one.")
    if holder.kind == "knowledge_base":
        raise InvalidInput("A role goes to a person or a group.", "Choose one of those.")
    held = select(RoleGrant.id).filter_by(knowledge_base_id=base_id, **holder.column)
    # A denial outlasts its holder's membership, and can still be cleared.
    if role is not None or db.scalar(held) is None:
        _require_holder(db, actor, holder)
    db.execute(delete(RoleGrant).where(RoleGrant.id.in_(held)))
    if role is not None:
        db.add(RoleGrant(knowledge_base_id=base_id, role=role, **holder.column))
    require_still_manager(db, actor, base)
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "role",
        knowledge_base=base_id,
        holder=holder.id,
        role=role,
    )


def require_still_manager(db: Session, actor: Actor, base: KnowledgeBase) -> None:
    """So that a knowledge base is never left without a manager by one's own slip."""
    if base not in knowledge_bases_for(db, actor, "manager"):
        raise Conflict("That would take away your own manager role.", "Ask another manager to do it.")


def grants_on(db: Session, actor: Actor, source_id: str) -> tuple[list[Holder], list[str]]:
    """Who has direct access, and the ids of the knowledge bases that the source is shared into."""
    source = access_source(db, actor, "manage", source_id)
    grants = db.scalars(select(SourceGrant).filter_by(source_id=source.id).order_by(SourceGrant.id))
    shares = db.scalars(select(SourceShare.knowledge_base_id).filter_by(source_id=source.id))
    return [Holder.of(grant) for grant in grants], sorted(shares)


def set_grant(db: Session, actor: Actor, source_id: str, holder: Holder, *, granted: bool) -> None:
    source = access_source(db, actor, "manage", source_id)
    db.execute(delete(SourceGrant).filter_by(source_id=source.id, **holder.column))
    if granted:
        _grant(db, actor, source, holder)
    else:
        _require_reader(db, actor, source, holder)
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "source_grant",
        source=source.id,
        holder=holder.id,
        granted=granted,
    )


def restrict_new_source(db: Session, actor: Actor, source: Source, holders: Sequence[Holder]) -> None:
    """For whoever adds a source: only they and these may read it, not the whole knowledge base."""
    db.execute(delete(SourceGrant).filter_by(source_id=source.id))
    for holder in dict.fromkeys((Holder("person", actor.person_id), *holders)):
        _grant(db, actor, source, holder)


def share_source(db: Session, actor: Actor, source_id: str, base_id: str, *, grant_access: bool) -> None:
    source = access_source(db, actor, "manage", source_id)
    access_knowledge_base(db, actor, "manager", base_id)
    if base_id == source.knowledge_base_id:
        raise Conflict("The source already belongs to that knowledge base.", "Choose another.")
    if source.reads_uncommitted:
        raise Conflict(
            "This source holds your uncommitted changes, which are yours alone.",
            "Add the repository with `quoth add PATH --kb NAME`, which reads commits only.",
        )
    db.merge(SourceShare(source_id=source.id, knowledge_base_id=base_id))
    db.execute(delete(SourceGrant).filter_by(source_id=source.id, knowledge_base_id=base_id))
    if grant_access:
        db.add(SourceGrant(source_id=source.id, knowledge_base_id=base_id))
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "source_shared",
        source=source.id,
        knowledge_base=base_id,
        granted=grant_access,
    )


def unshare_source(db: Session, actor: Actor, source_id: str, base_id: str) -> None:
    """A manager of either side may end a share: taking access away needs no one else's consent."""
    managed = {base.id for base in knowledge_bases_for(db, actor, "manager")}
    share = db.get(SourceShare, (source_id, base_id))
    if share is None or base_id not in managed:
        access_source(db, actor, "manage", source_id)
    if share is None:
        raise NotFound("The source is not shared into that knowledge base.")
    db.delete(share)
    db.execute(delete(SourceGrant).filter_by(source_id=source_id, knowledge_base_id=base_id))
    audit(
        db,
        actor.organisation_id,
        actor.person_id,
        "source_unshared",
        source=source_id,
        knowledge_base=base_id,
    )


def _grant(db: Session, actor: Actor, source: Source, holder: Holder) -> None:
    _require_reader(db, actor, source, holder)
    db.add(SourceGrant(source_id=source.id, **holder.column))


def _require_reader(db: Session, actor: Actor, source: Source, holder: Holder) -> None:
    if holder.kind != "knowledge_base":
        _require_holder(db, actor, holder)
    elif holder.id != source.knowledge_base_id and db.get(SourceShare, (source.id, holder.id)) is None:
        raise NotFound("The source is not in that knowledge base.", "Share it there first.")


def _require_holder(db: Session, actor: Actor, holder: Holder) -> None:
    if holder.kind == "group":
        find_group(db, actor, holder.id)
    else:
        require_member(db, actor.workspace_id, holder.id)
