"""The event stream and the inbox."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header
from fastapi.concurrency import run_in_threadpool
from sse_starlette import EventSourceResponse, ServerSentEvent

from quoth.app import App
from quoth.base.errors import QuothError
from quoth.interfaces.api.admission import STREAMS
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Presented, Quoth
from quoth.interfaces.api.routing import Router
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.identity.tokens import Credential
from quoth.platform.jobs import events
from quoth.service import notices

router = Router(prefix=WORKSPACE, tags=["notices"])

HEARTBEAT_SECONDS = 15
# For other processes' events, and for noticing that the person may no longer listen.
POLL_SECONDS = 2
# On PostgreSQL, which passes events on. Open streams that poll are most of what an idle server does.
QUIET_POLLS = 5
_ID_PREFIX = "event:"


@router.get("/events", response_class=EventSourceResponse, dependencies=STREAMS)
def stream_events(
    app: Quoth, actor: Member, presented: Presented, last_event_id: Annotated[str | None, Header()] = None
) -> EventSourceResponse:
    """Your own events in this workspace. They hold ids, states and counts; fetch the thing itself for the rest.

    The first is `ready`, or `reset` if events since Last-Event-ID are no longer held. Then come `turn.updated`,
    `conversation.updated`, `conversation.deleted` and `inbox.updated`.
    """
    with app.database.read() as db:
        oldest, newest = events.held_range(db)
    last = _position(app, last_event_id) if last_event_id else newest
    after = last if last is not None and oldest <= last <= newest else newest
    first = ServerSentEvent("{}", event="ready" if after == last else "reset", id=_event_id(app, after))
    stream = _stream(app, actor, presented, first, after)
    return EventSourceResponse(stream, ping=HEARTBEAT_SECONDS, headers={"Cache-Control": "private, no-store"})


def _event_id(app: App, position: int) -> str:
    """Sealed, because positions count everyone's events, and their gaps would show how busy others are."""
    return app.vault.seal(f"{_ID_PREFIX}{position:020}")


def _position(app: App, event_id: str) -> int | None:
    with suppress(QuothError, ValueError):
        if (opened := app.vault.unseal(event_id)).startswith(_ID_PREFIX):
            return int(opened.removeprefix(_ID_PREFIX))
    return None


async def _stream(
    app: App, actor: Actor, presented: Credential, first: ServerSentEvent, after: int
) -> AsyncIterator[ServerSentEvent]:
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    patience = POLL_SECONDS * (1 if app.database.is_sqlite else QUIET_POLLS)

    def wake() -> None:
        loop.call_soon_threadsafe(woken.set)

    def fetch() -> list[tuple[int, ServerSentEvent]]:
        with app.database.read() as db:
            enter_workspace(db, presented.holder(db).person_id, actor.workspace_id)
            rows = events.events_after(db, actor.person_id, actor.workspace_id, after)
        return [
            (row.id, ServerSentEvent(json.dumps(row.data), event=row.type, id=_event_id(app, row.id)))
            for row in rows
        ]

    with app.database.signals.listening(events.topic_of(actor.person_id), wake), suppress(QuothError):
        yield first
        while True:
            woken.clear()
            for position, event in (page := await run_in_threadpool(fetch)):
                after = position
                yield event
            if len(page) < events.PAGE:
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), patience)


router.serve("GET /inbox", notices.list_inbox)
router.serve("POST /inbox/read", notices.mark_inbox_read, status_code=204)
router.serve("POST /inbox/{entry_id}/read", notices.mark_entry_read, status_code=204)
