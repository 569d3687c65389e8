"""The event stream and the inbox."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header
from fastapi.concurrency import run_in_threadpool
from sse_starlette import EventSourceResponse, ServerSentEvent

from quoth.access.members import enter_workspace
from quoth.access.predicate import Actor
from quoth.api.dependencies import WORKSPACE, Credential, Member, Presented, Quoth
from quoth.app import App
from quoth.conversations import inbox
from quoth.conversations.inbox import InboxItem
from quoth.errors import QuothError
from quoth.jobs import events
from quoth.store.tables.notices import Event

router = APIRouter(prefix=WORKSPACE, tags=["notices"])

HEARTBEAT_SECONDS = 15
# For other processes' events, and for noticing that the person may no longer listen.
POLL_SECONDS = 2


@router.get("/events", response_class=EventSourceResponse)
def stream_events(
    app: Quoth, actor: Member, presented: Presented, last_event_id: Annotated[int | None, Header(ge=0)] = None
) -> EventSourceResponse:
    """Your own events in this workspace. They hold ids, states and counts; fetch the thing itself for the rest.

    The first is `ready`, or `reset` if events since Last-Event-ID are no longer held. Then come `turn.updated`,
    `conversation.updated`, `conversation.deleted` and `inbox.updated`.
    """
    with app.database.read() as db:
        oldest, newest = events.held_range(db)
    can_resume = last_event_id is not None and oldest <= last_event_id <= newest
    after = last_event_id if last_event_id is not None and can_resume else newest
    first = ServerSentEvent(
        "{}", event="ready" if can_resume or last_event_id is None else "reset", id=str(after)
    )
    stream = _stream(app, actor, presented, first, after)
    return EventSourceResponse(stream, ping=HEARTBEAT_SECONDS, headers={"Cache-Control": "private, no-store"})


async def _stream(
    app: App, actor: Actor, presented: Credential, first: ServerSentEvent, after: int
) -> AsyncIterator[ServerSentEvent]:
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(woken.set)

    def fetch() -> list[Event]:
        with app.database.read() as db:
            enter_workspace(db, presented.holder(db).person_id, actor.workspace_id)
            return events.events_after(db, actor.person_id, actor.workspace_id, after)

    with app.database.signals.listening(events.topic_of(actor.person_id), wake), suppress(QuothError):
        yield first
        while True:
            woken.clear()
            for event in (page := await run_in_threadpool(fetch)):
                after = event.id
                yield ServerSentEvent(json.dumps(event.data), event=event.type, id=str(event.id))
            if len(page) < events.PAGE:
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), POLL_SECONDS)


@router.get("/inbox")
def list_inbox(app: Quoth, actor: Member) -> list[InboxItem]:
    with app.database.read() as db:
        return inbox.list_inbox(db, actor)


@router.post("/inbox/read", status_code=204)
def mark_inbox_read(app: Quoth, actor: Member) -> None:
    with app.database.write() as db:
        inbox.mark_read(db, actor, None)


@router.post("/inbox/{entry_id}/read", status_code=204)
def mark_entry_read(app: Quoth, actor: Member, entry_id: str) -> None:
    with app.database.write() as db:
        inbox.mark_read(db, actor, entry_id)
