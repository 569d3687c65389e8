"""Who can hold a role in a knowledge base, or a grant to read a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.platform.access.members import find_group, require_member
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import RoleGrant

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


def restrict_new_source(db: Session, actor: Actor, source: Source, holders: Sequence[Holder]) -> None:
    """For whoever adds a source: only they and these may read it, not the whole knowledge base."""
    db.execute(delete(SourceGrant).filter_by(source_id=source.id))
    for holder in dict.fromkeys((Holder("person", actor.person_id), *holders)):
        require_reader(db, actor, source, holder)
        db.add(SourceGrant(source_id=source.id, **holder.column))


def require_reader(db: Session, actor: Actor, source: Source, holder: Holder) -> None:
    if holder.kind != "knowledge_base":
        require_holder(db, actor, holder)
    elif holder.id != source.knowledge_base_id and db.get(SourceShare, (source.id, holder.id)) is None:
        raise NotFound("The source is not in that knowledge base.", "Share it there first.")


def require_holder(db: Session, actor: Actor, holder: Holder) -> None:
    if holder.kind == "group":
        find_group(db, actor, holder.id)
    else:
        require_member(db, actor.workspace_id, holder.id)
