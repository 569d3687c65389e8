"""Saving, correcting, forgetting and listing memories. Every query here is bound to their owner."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

from sqlalchemy import ColumnElement, and_, delete, func, or_, select, tuple_
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, LimitExceeded, NotFound
from quoth.knowledge.sources import work
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs import kinds, queue
from quoth.platform.jobs.queue import Work
from quoth.platform.store.tables.base import new_id, now
from quoth.platform.store.tables.memory import Memory, MemoryConflict, MemoryCounter

MAX_CHARACTERS = 1000
MAX_MEMORIES = 50_000

MemoryOrigin = Literal["typed", "conversation", "proposal"]
MemoryState = Literal["current", "upcoming", "expired", "superseded"]


@dataclass(frozen=True, slots=True)
class Related:
    id: str
    text: str
    valid_from: datetime
    valid_until: datetime | None


@dataclass(frozen=True, slots=True)
class Fact(Related):
    state: MemoryState
    origin: MemoryOrigin
    conversation_id: str | None
    created_at: datetime
    # What it corrected, oldest first.
    corrects: list[Related]
    # Memories that may say otherwise. Both stay until their owner settles it.
    conflicts: list[Related]


@dataclass(frozen=True, slots=True)
class NamedMemory:
    """A memory that an answer names to its owner. Its words are looked up each time, so forgetting removes them."""

    id: str
    text: str
    state: MemoryState


def check_text(text: str) -> str:
    text = " ".join(text.replace("\0", "").encode(errors="replace").decode().split())
    if not text:
        raise InvalidInput("The memory is empty.", "Say what to remember.")
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"A memory holds at most {MAX_CHARACTERS:,} characters.", "Save it as several.")
    return text


def save(
    db: Session,
    actor: Actor,
    text: str,
    *,
    origin: MemoryOrigin = "typed",
    conversation_id: str | None = None,
    valid_from: datetime | None = None,
    valid_until: datetime | None = None,
    corrects: Memory | None = None,
) -> Memory:
    text, starts = check_text(text), valid_from or now()
    if valid_until is not None and valid_until <= starts:
        raise InvalidInput("The memory would end before it begins.", "Give a later end, or an earlier start.")
    held = db.scalar(select(func.count()).where(Memory.person_id == actor.person_id)) or 0
    if held >= MAX_MEMORIES:
        raise LimitExceeded(f"You have {MAX_MEMORIES:,} memories, which is the most.", "Forget some first.")
    memory = Memory(id=new_id("mem"), person_id=actor.person_id, text=text, origin=origin)
    memory.conversation_id, memory.valid_from, memory.valid_until = conversation_id, starts, valid_until
    memory.chain = corrects.chain if corrects else memory.id
    memory.changed = count_change(db, actor.person_id)
    if corrects is not None:
        corrects.superseded_at, corrects.changed = now(), memory.changed
        corrects.valid_until = max(corrects.valid_from, min(corrects.valid_until or now(), now()))
        corrects.vector = corrects.vector_spec = None
        db.execute(delete(MemoryConflict).where(_involves([corrects.id])))
    db.add(memory)
    db.flush()
    queue.enqueue(db, embedding_of(actor))
    return memory


def embedding_of(actor: Actor) -> Work:
    owner = {"organisation_id": actor.organisation_id, "person_id": actor.person_id}
    return Work(kinds.EMBED_MEMORIES, actor.person_id, owner=owner)


def find(db: Session, actor: Actor, memory_id: str) -> Memory:
    memory = db.get(Memory, memory_id) if memory_id.isprintable() else None
    if memory is None or memory.person_id != actor.person_id:
        raise NotFound("There is no such memory.", "`quoth memory list` shows them.")
    return memory


def find_latest(db: Session, actor: Actor, memory_id: str) -> Memory:
    if (memory := find(db, actor, memory_id)).superseded_at is not None:
        raise Conflict("That memory has been corrected since.", "Use its newest version.", code="superseded")
    return memory


def times_kept(db: Session, actor: Actor, memory_id: str) -> dict[str, datetime]:
    """What a correction keeps unless it gives its own: both dates of an ended memory, or else those to come."""
    memory = find(db, actor, memory_id)
    times = {"valid_from": memory.valid_from, "valid_until": memory.valid_until}
    has_ended = _state(memory) == "expired"
    return {name: moment for name, moment in times.items() if moment and (has_ended or moment > now())}


def forget(db: Session, actor: Actor, memory_id: str) -> None:
    """Erases it with every version that it corrected."""
    memory = find(db, actor, memory_id)
    db.execute(delete(Memory).where(Memory.chain == memory.chain, Memory.created_at <= memory.created_at))
    count_change(db, actor.person_id)
    db.get_one(MemoryCounter, actor.person_id).erasures += 1
    work.erase_soon(db)


def keep_both(db: Session, actor: Actor, memory_id: str) -> None:
    db.execute(delete(MemoryConflict).where(_involves([find(db, actor, memory_id).id])))


def count_change(db: Session, person_id: str) -> int:
    if (counter := db.get(MemoryCounter, person_id)) is None:
        db.add(counter := MemoryCounter(person_id=person_id, changes=0, erasures=0))
        db.flush()
    counter.changes += 1
    return counter.changes


def is_current() -> ColumnElement[bool]:
    moment = now()
    has_not_ended = or_(Memory.valid_until.is_(None), Memory.valid_until > moment)
    return and_(Memory.superseded_at.is_(None), Memory.valid_from <= moment, has_not_ended)


def current_among(db: Session, person_id: str, ids: Collection[str]) -> set[str]:
    if not ids:
        return set()
    return set(
        db.scalars(select(Memory.id).where(Memory.person_id == person_id, Memory.id.in_(ids), is_current()))
    )


def named(db: Session, actor: Actor, ids: Collection[str]) -> dict[str, NamedMemory]:
    """Those of these that are the actor's own, and not forgotten."""
    own = select(Memory).where(Memory.person_id == actor.person_id, Memory.id.in_(ids))
    return {row.id: NamedMemory(row.id, row.text, _state(row)) for row in (db.scalars(own) if ids else ())}


def newest_current(db: Session, actor: Actor, limit: int) -> list[Memory]:
    query = select(Memory).where(Memory.person_id == actor.person_id, is_current())
    return list(db.scalars(query.order_by(Memory.created_at.desc()).limit(limit)))


def current_versions(db: Session, actor: Actor, ids: Collection[str]) -> dict[str, Memory]:
    """For each of these ids, the memory that holds now in its place: itself, or its latest correction."""
    own = select(Memory).filter_by(person_id=actor.person_id)
    wanted = db.scalars(own.where(Memory.id.in_(ids))).all()
    current = db.scalars(own.where(Memory.chain.in_([memory.chain for memory in wanted]), is_current()))
    by_chain = {memory.chain: memory for memory in current}
    return {memory.id: by_chain[memory.chain] for memory in wanted if memory.chain in by_chain}


def listing(
    db: Session,
    actor: Actor,
    *,
    matching: str = "",
    in_conflict: bool = False,
    after: str | None = None,
    limit: int | None = None,
) -> list[Fact]:
    """The newest version of each, newest first. `after` is the id of the last one on the page before."""
    query = select(Memory).where(Memory.person_id == actor.person_id, Memory.superseded_at.is_(None))
    for word in matching.split():
        query = query.where(Memory.text.icontains(word, autoescape=True))
    if in_conflict:
        query = query.where(Memory.id.in_(select(MemoryConflict.newer_id)))
    if after is not None:
        last = find(db, actor, after)
        query = query.where(tuple_(Memory.created_at, Memory.id) < (last.created_at, last.id))
    rows = db.scalars(query.order_by(Memory.created_at.desc(), Memory.id.desc()).limit(limit)).all()
    return [fact for start in range(0, len(rows), 1000) for fact in describe(db, rows[start : start + 1000])]


def describe(db: Session, memories: Sequence[Memory]) -> list[Fact]:
    earlier: dict[str, list[Related]] = defaultdict(list)
    if chains := [memory.chain for memory in memories if memory.chain != memory.id]:
        query = select(Memory).where(Memory.chain.in_(chains), Memory.superseded_at.is_not(None))
        for row in db.scalars(query.order_by(Memory.created_at)):
            earlier[row.chain].append(_related(row))
    opposed = conflicts_of(db, [memory.id for memory in memories])
    return [
        Fact(
            id=memory.id,
            text=memory.text,
            valid_from=memory.valid_from,
            valid_until=memory.valid_until,
            state=_state(memory),
            origin=cast(MemoryOrigin, memory.origin),
            conversation_id=memory.conversation_id,
            created_at=memory.created_at,
            corrects=earlier[memory.chain],
            conflicts=[_related(other) for other in opposed[memory.id]],
        )
        for memory in memories
    ]


def conflicts_of(db: Session, ids: Collection[str]) -> dict[str, list[Memory]]:
    pairs = select(MemoryConflict.newer_id, MemoryConflict.older_id, Memory).join(
        Memory, or_(Memory.id == MemoryConflict.newer_id, Memory.id == MemoryConflict.older_id)
    )
    found: dict[str, list[Memory]] = defaultdict(list)
    for newer_id, older_id, memory in db.execute(pairs.where(_involves(ids))) if ids else ():
        found[newer_id if memory.id == older_id else older_id].append(memory)
    return found


def _involves(ids: Collection[str]) -> ColumnElement[bool]:
    return or_(MemoryConflict.newer_id.in_(ids), MemoryConflict.older_id.in_(ids))


def _related(memory: Memory) -> Related:
    return Related(memory.id, memory.text, memory.valid_from, memory.valid_until)


def _state(memory: Memory) -> MemoryState:
    if memory.superseded_at is not None:
        return "superseded"
    if memory.valid_until is not None and memory.valid_until <= now():
        return "expired"
    return "upcoming" if memory.valid_from > now() else "current"
