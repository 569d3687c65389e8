"""One's own memories, and the context snapshot for outside agents."""

from typing import Annotated, Any

from pydantic import Field

from quoth.answers.context.snapshot import VERSION, Role, Snapshot
from quoth.answers.conversations.turns import MAX_QUESTION_CHARACTERS
from quoth.app import App
from quoth.knowledge.memory import facts
from quoth.knowledge.memory.facts import Fact
from quoth.platform.access.predicate import Actor
from quoth.service.shapes import Body, Id, Moment, PageSize


class MemoryRequest(Body):
    text: Annotated[str, Field(min_length=1, max_length=facts.MAX_CHARACTERS)]
    valid_from: Moment | None = Field(None, description="Default: now.")
    valid_until: Moment | None = None


class ContextRequest(Body):
    question: Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]
    conversation_id: Id | None = None
    role: Role = Field("responder", description="Sets the budget for recent messages.")
    version: Id = Field(VERSION, description="The one that you can read. An unknown one is refused.")


def list_memories(
    app: App,
    actor: Actor,
    q: Annotated[str, Field(max_length=200)] = "",
    in_conflict: bool = False,
    after: str | None = None,
    limit: PageSize = 50,
) -> list[Fact]:
    """Newest first. They are the same in each of your workspaces. `after` is an id from the page before."""
    with app.database.read() as db:
        return facts.listing(db, actor, matching=q, in_conflict=in_conflict, after=after, limit=limit)


def add_memory(app: App, actor: Actor, request: MemoryRequest) -> Fact:
    with app.database.write() as db:
        return app.memories.add(db, actor, **request.model_dump())


def correct_memory(app: App, actor: Actor, memory_id: str, request: MemoryRequest) -> Fact:
    """Saves a new memory, and ends this one."""
    with app.database.write() as db:
        given: dict[str, Any] = facts.times_ahead(db, actor, memory_id) | request.model_dump(
            exclude_unset=True
        )
        return app.memories.add(db, actor, **given, corrects=memory_id)


def keep_both_memories(app: App, actor: Actor, memory_id: str) -> None:
    with app.database.write() as db:
        facts.keep_both(db, actor, memory_id)


def forget_memory(app: App, actor: Actor, memory_id: str) -> None:
    """Erases it, with every version that it corrected."""
    with app.database.write() as db:
        app.memories.forget(db, actor, memory_id)


def build_context(app: App, actor: Actor, request: ContextRequest) -> Snapshot:
    """What Quoth's own answerers would be given with this question."""
    return app.contexts.snapshot(actor, **request.model_dump())
