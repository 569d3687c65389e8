"""The event stream and the inbox."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Header, Request
from sse_starlette import EventSourceResponse, ServerSentEvent

from quoth.app import App
from quoth.base.errors import QuothError
from quoth.interfaces.api.admission import STREAMS
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Presented, ServedApp
from quoth.interfaces.api.routing import Router
from quoth.service import notices
from quoth.service.event_streams import EventStreams

router = Router(prefix=WORKSPACE, tags=["notices"])

HEARTBEAT_SECONDS = 15
_ID_PREFIX = "event:"


@router.get("/events", response_class=EventSourceResponse, dependencies=STREAMS)
def stream_events(
    request: Request,
    app: ServedApp,
    actor: Member,
    presented: Presented,
    last_event_id: Annotated[str | None, Header()] = None,
) -> EventSourceResponse:
    """Your own events in this workspace. Most hold only ids, states and counts; fetch the thing for the rest.

    The first is `ready`, or `reset` if events since Last-Event-ID are no longer held. Then come `turn.updated`,
    `conversation.updated`, `conversation.deleted` and `inbox.updated`. `turn.claim` holds a running turn's next
    verified claim, and `turn.withdrawn` takes back all of its claims so far.
    """
    streams: EventStreams = request.app.state.event_streams
    last_seen = _position(app, last_event_id) if last_event_id else None
    after = streams.start_after(last_seen)
    has_gap = bool(last_event_id) and after != last_seen

    async def send() -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent("{}", event="reset" if has_gap else "ready", id=_event_id(app, after))
        async with aclosing(streams.follow(actor, presented, after)) as events:
            async for event in events:
                yield ServerSentEvent(json.dumps(event.data), event=event.type, id=_event_id(app, event.id))

    return EventSourceResponse(send(), ping=HEARTBEAT_SECONDS, headers={"Cache-Control": "private, no-store"})


def _event_id(app: App, position: int) -> str:
    """Sealed, because positions count everyone's events, and their gaps would show how busy others are."""
    return app.vault.seal(f"{_ID_PREFIX}{position:020}")


def _position(app: App, event_id: str) -> int | None:
    with suppress(QuothError, ValueError):
        if (opened := app.vault.unseal(event_id)).startswith(_ID_PREFIX):
            return int(opened.removeprefix(_ID_PREFIX))
    return None


router.serve("GET /inbox", notices.list_inbox)
router.serve("POST /inbox/read", notices.mark_inbox_read, status_code=204)
router.serve("POST /inbox/{entry_id}/read", notices.mark_entry_read, status_code=204)
