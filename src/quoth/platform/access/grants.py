"""Who can hold a role in a knowledge base, or a grant on a source, and giving and taking those grants."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.platform.access.members import find_group, require_member
from quoth.platform.access.mirrored import followed_host, refuse_if_mirrored
from quoth.platform.access.predicate import Actor, Level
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


@dataclass(frozen=True, slots=True)
class Grant:
    holder: Holder
    level: Level
    # Whether it counts only for those with a role in a knowledge base that holds the source.
    needs_role: bool

    @classmethod
    def of(cls, row: SourceGrant) -> "Grant":
        return cls(Holder.of(row), cast(Level, row.level), row.needs_role)


def give(db: Session, source: Source, holder: Holder, level: Level) -> None:
    """Replace the holder's grant. Nobody can have a role in a personal knowledge base, so there it needs none."""
    refuse_if_mirrored(db, source)
    is_personal = db.get_one(KnowledgeBase, source.knowledge_base_id).personal_to is not None
    held = select(SourceGrant.needs_role).filter_by(source_id=source.id, **holder.column)
    # One that needed none stays so after its owner has left, or changing its level would end it.
    stands_alone = is_personal or db.scalar(held) is False
    needs_role = holder.kind == "knowledge_base" or not stands_alone
    db.execute(delete(SourceGrant).filter_by(source_id=source.id, **holder.column))
    db.add(SourceGrant(source_id=source.id, level=level, needs_role=needs_role, **holder.column))


def take(db: Session, source: Source, holder: Holder) -> None:
    db.execute(delete(SourceGrant).filter_by(source_id=source.id, **holder.column))
    if holder.id == source.knowledge_base_id:
        pass_over_if_named(db, source)


def grant_new_source(db: Session, adder_id: str | None, source: Source, holders: Sequence[Holder]) -> None:
    """Its first grants. Where people are meant to ask without browsing, a new source must not undo that."""
    if followed_host(db, source):
        return
    base = db.get_one(KnowledgeBase, source.knowledge_base_id)
    for holder in holders:
        if holder.id == base.id and base.allow_knowledge_qa_without_source_access:
            give(db, source, holder, "ask")
            if adder_id is not None:
                give(db, source, Holder("person", adder_id), "read")
        else:
            give(db, source, holder, "read")
    pass_over_if_named(db, source)


def restrict_new_source(db: Session, actor: Actor, source: Source, holders: Sequence[Holder]) -> None:
    """For whoever adds a source: only they and these may read it or ask about it."""
    db.execute(delete(SourceGrant).filter_by(source_id=source.id))
    source.open_to_questions = False
    for holder in dict.fromkeys((Holder("person", actor.person_id), *holders)):
        require_reader(db, actor, source, holder)
        give(db, source, holder, "read")


def pass_over_if_named(db: Session, source: Source) -> None:
    """Keep the questions switch from a source that is granted to named people and not to its knowledge base.

    It is stored, so that the source does not open to everyone when its last reader goes.
    """
    if source.open_to_questions is None and _has_only_named_readers(db, source):
        source.open_to_questions = False


def follows_switch(db: Session, source: Source) -> bool:
    """Whether the questions switch opens the source now, or would if it were turned on."""
    if followed_host(db, source):
        return False
    if source.open_to_questions is not None:
        return source.open_to_questions
    base = db.get_one(KnowledgeBase, source.knowledge_base_id)
    return base.allow_knowledge_qa_without_source_access or not _has_only_named_readers(db, source)


def _has_only_named_readers(db: Session, source: Source) -> bool:
    bases = set(db.scalars(select(SourceGrant.knowledge_base_id).filter_by(source_id=source.id, origin=None)))
    # A person's or a group's grant names no knowledge base.
    return None in bases and source.knowledge_base_id not in bases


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
