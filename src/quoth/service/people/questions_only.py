"""Letting a knowledge base's people ask without browsing: how things stand, and ending their browsing."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.knowledge.sources.as_one import grouped
from quoth.platform.access import grants
from quoth.platform.access.audit import audit_member
from quoth.platform.access.grants import Grant, Holder
from quoth.platform.access.lookups import access_knowledge_base, knowledge_bases_for, sources_for
from quoth.platform.access.mirrored import followed_host
from quoth.platform.access.predicate import Actor, Level
from quoth.platform.access.standing import colleagues_alike, standings
from quoth.platform.store.tables.sources import Source, SourceGrant, SourceShare
from quoth.platform.store.tables.tenancy import KnowledgeBase
from quoth.service.shapes import Shape


class SourceReach(Shape):
    source_id: str
    name: str
    # What everyone with a role here is granted.
    everyone: Level | None
    # Whether this knowledge base's switch opens it, when on. None if it is shared in, and follows another's.
    open_to_questions: bool | None
    # Its host says who reads it, so the switch cannot be made to open it.
    follows_host: bool
    # Of the people with a role here: how many can read its files, and how many can only ask.
    readers: int = 0
    askers: int = 0
    # How many more could ask if the switch opened it, in the knowledge bases that it is shared into too.
    would_gain: int = 0


def get_knowledge_base_access(app: App, actor: Actor, knowledge_base_id: str) -> list[SourceReach]:
    """For its managers: who reaches each source now, and what the questions switch would open."""
    with app.database.read() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        levels = _levels_of_everyone(db, base)
        sources = _held_by(db, actor, base)
        is_own = {source.id: source.knowledge_base_id == base.id for source in sources}
        groups = grouped(sources)
        counts = {group[0].id: {"readers": 0, "askers": 0, "would_gain": 0} for group in groups}
        for person, alike in Counter(colleagues_alike(db, actor, list(is_own)).values()).items():
            has_role = base in knowledge_bases_for(db, person, "viewer")
            found = {each.source_id: each for each in standings(db, person, list(is_own))}
            for group in groups:
                # A site's readers are those who can read any of its pages.
                each = max((found[source.id] for source in group), key=lambda each: each.level or "")
                count = counts[group[0].id]
                count["readers"] += alike if has_role and each.level == "read" else 0
                count["askers"] += alike if has_role and each.level == "ask" else 0
                count["would_gain"] += alike if is_own[each.source_id] and each.obstacle == "no_grant" else 0
        return [
            SourceReach(
                source_id=source.id,
                name=source.name,
                everyone=levels.get(source.id),
                open_to_questions=grants.follows_switch(db, source) if is_own[source.id] else None,
                follows_host=followed_host(db, source) is not None,
                **counts[source.id],
            )
            for source, *_ in groups
        ]


def end_browsing(app: App, actor: Actor, knowledge_base_id: str) -> None:
    """Lower what everyone here is granted to cited lines only. Other grants stay, and you keep reading.

    This covers sources that were shared in, as taking access away needs no one else's consent.
    """
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "manager", knowledge_base_id)
        browsed = [source_id for source_id, level in _levels_of_everyone(db, base).items() if level == "read"]
        everyone = Holder("knowledge_base", base.id)
        changes: list[tuple[str, Holder, Level]] = [(source_id, everyone, "ask") for source_id in browsed]
        # Only a source's own manager may give a grant, even to themselves.
        changes += [
            (source.id, Holder("person", actor.person_id), "read")
            for source in sources_for(db, actor, "manage", browsed)
        ]
        for source_id, holder, level in changes:
            grants.give(db, db.get_one(Source, source_id), holder, level)
            audit_member(
                db, actor, "source_grant", source=source_id, holder=holder.id, granted=True, level=level
            )


def _held_by(db: Session, actor: Actor, base: KnowledgeBase) -> list[Source]:
    """Its own sources and those shared into it, of the ones that the actor may know of."""
    shared = set(db.scalars(select(SourceShare.source_id).filter_by(knowledge_base_id=base.id)))
    known = sources_for(db, actor, "see")
    return [source for source in known if source.knowledge_base_id == base.id or source.id in shared]


def _levels_of_everyone(db: Session, base: KnowledgeBase) -> dict[str, Level]:
    rows = db.scalars(select(SourceGrant).filter_by(knowledge_base_id=base.id))
    return {row.source_id: Grant.of(row).level for row in rows}
