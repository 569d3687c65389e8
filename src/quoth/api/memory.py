"""One's own memories, and the context snapshot for outside agents."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from quoth.api.dependencies import WORKSPACE, Member, Quoth
from quoth.api.wire import Body, Id, Moment, PageSize
from quoth.context.snapshot import VERSION, Role, Snapshot
from quoth.conversations.turns import MAX_QUESTION_CHARACTERS
from quoth.memory import facts
from quoth.memory.facts import Fact

router = APIRouter(prefix=WORKSPACE, tags=["memory"])


class MemoryRequest(Body):
    text: Annotated[str, Field(min_length=1, max_length=facts.MAX_CHARACTERS)]
    valid_from: Moment | None = Field(None, description="Default: now.")
    valid_until: Moment | None = None


class ContextRequest(Body):
    question: Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]
    conversation_id: Id | None = None
    role: Role = Field("responder", description="Sets the budget for recent messages.")
    version: Id = Field(VERSION, description="The one that you can read. An unknown one is refused.")


@router.get("/memories")
def list_memories(
    app: Quoth,
    actor: Member,
    q: Annotated[str, Query(max_length=200)] = "",
    in_conflict: bool = False,
    after: str | None = None,
    limit: PageSize = 50,
) -> list[Fact]:
    """Newest first. They are the same in each of your workspaces. `after` is an id from the page before."""
    with app.database.read() as db:
        return facts.listing(db, actor, matching=q, in_conflict=in_conflict, after=after, limit=limit)


@router.post("/memories", status_code=201)
def add_memory(app: Quoth, actor: Member, body: MemoryRequest) -> Fact:
    with app.database.write() as db:
        return app.memories.add(db, actor, **body.model_dump())


@router.post("/memories/{memory_id}/corrections", status_code=201)
def correct_memory(app: Quoth, actor: Member, memory_id: str, body: MemoryRequest) -> Fact:
    """Saves a new memory, and ends this one."""
    with app.database.write() as db:
        given: dict[str, Any] = facts.times_ahead(db, actor, memory_id) | body.model_dump(exclude_unset=True)
        return app.memories.add(db, actor, **given, corrects=memory_id)


@router.delete("/memories/{memory_id}/conflicts", status_code=204)
def keep_both_memories(app: Quoth, actor: Member, memory_id: str) -> None:
    with app.database.write() as db:
        facts.keep_both(db, actor, memory_id)


@router.delete("/memories/{memory_id}", status_code=204)
def forget_memory(app: Quoth, actor: Member, memory_id: str) -> None:
    """Erases it, with every version that it corrected."""
    with app.database.write() as db:
        app.memories.forget(db, actor, memory_id)


@router.post("/context")
def build_context(app: Quoth, actor: Member, body: ContextRequest) -> Snapshot:
    """What Quoth's own answerers would be given with this question."""
    return app.contexts.snapshot(actor, **body.model_dump())
